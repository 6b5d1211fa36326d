"""The CPU time of a batch of 50 small jobs that only predict, against a batch of one.

    python benchmarks/batch.py

Each timed run is a new night, with one more day of data, after enough nights to fill the archive
with forecasts that are still being scored.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

DAYS, HORIZON, BAR = 365, 14, 10


def prepare(folder: Path, jobs: int, model: Path) -> None:
    folder.mkdir()
    tables = [f'[jobs.job{job}]\ndata = "{job}/sales.csv"\n' for job in range(jobs)]
    defaults = f'[defaults]\nhorizon = {HORIZON}\nretrain_drift = "never"\nmax_age = "never"\n'
    (folder / "jobs.toml").write_text(defaults + "".join(tables))
    for job in range(jobs):
        (folder / str(job)).mkdir()
        shutil.copy(model, folder / f"job{job}.rnnf")


def write_sales(path: Path, days: int, seed: int) -> None:
    noise = np.random.default_rng(seed).normal(0, 3, days)
    sales = 100 + np.resize([0, 5, 10, 5, 20, -25, -35], days) + noise
    dates = pd.date_range("2024-01-01", periods=days)
    pd.DataFrame({"date": dates, "sales": sales}).to_csv(path, index=False)


def seconds_of(*arguments: object) -> float:
    """CPU time, its workers' included."""
    before = os.times()
    command = [sys.executable, "-m", "rnnforecast", *map(str, arguments), "--quiet"]
    subprocess.run(command, check=True)
    after = os.times()
    return (
        after.children_user + after.children_system - before.children_user - before.children_system
    )


def night(folder: Path, jobs: int, days: int) -> float:
    for job in range(jobs):
        write_sales(folder / str(job) / "sales.csv", days, seed=job)
    return seconds_of("batch", folder / "jobs.toml")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--warm-up", type=int, default=2 * HORIZON, help="untimed nights")
    parser.add_argument("--nights", type=int, default=5, help="timed nights")
    options = parser.parse_args()
    timings: dict[int, list[float]] = {1: [], 50: []}
    with tempfile.TemporaryDirectory() as temporary:
        root = Path(temporary)
        write_sales(root / "sales.csv", DAYS, seed=0)
        seconds_of("train", root / "sales.csv", "--horizon", HORIZON, "--model", root / "m.rnnf")
        for jobs in timings:
            prepare(root / str(jobs), jobs, root / "m.rnnf")
        for day in range(options.warm_up + options.nights):
            for jobs, seconds in timings.items():
                seconds.append(night(root / str(jobs), jobs, DAYS + day))
        if any(root.glob("*/*.previous.rnnf")):
            sys.exit("A job retrained, so these are not timings of prediction alone.")
    one, fifty = (statistics.median(seconds[options.warm_up :]) for seconds in timings.values())
    print(f"1 job: {one:.2f} s   50 jobs: {fifty:.2f} s   ratio: {fifty / one:.1f} (bar: {BAR})")
    return int(fifty / one >= BAR)


if __name__ == "__main__":
    sys.exit(main())
