"""Whole-process time and memory of rnnforecast, each beside what it is measured against.

    python benchmarks/speed.py [--folder DIR] [--only ROW ...]

Run it on a quiet machine. The M4 Hourly rows need the folder described in accuracy.py.
"""

import argparse
import compileall
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from methods import RNNFORECAST, Cost, commands_for, measure
from sets import SETS, splits

import rnnforecast
from rnnforecast.core.threads import machine_cores

READ_CSV = [[sys.executable, "-c", "import pandas; pandas.read_csv('data.csv')"]]
FORECAST = [[*RNNFORECAST, "forecast", "data.csv", "--output", "out.csv"]]
TRAIN = [[*RNNFORECAST, "train", "data.csv", "--device", "cpu"]]


@dataclass(frozen=True)
class Bench:
    scratch: Path
    folder: Path | None
    threads: int

    def once(self, commands: list[list[str]]) -> Cost:
        return measure(commands, self.scratch, self.threads)

    def best(self, commands: list[list[str]], runs: int = 3) -> Cost:
        return min((self.once(commands) for _ in range(runs)), key=lambda cost: cost.seconds)

    def write_set(self, name: str) -> None:
        next(splits(SETS[name], self.folder))[0].to_csv(self.scratch / "data.csv", index=False)

    def write_generated(self, series: int, points: int, freq: str) -> None:
        random = np.random.default_rng(0)
        wave = 10 * np.sin(2 * np.pi * np.arange(points) / {"MS": 12, "D": 7, "min": 1440}[freq])
        values = 100 + wave + random.normal(size=(series, points))
        dates = pd.date_range("2015-01-01", periods=points, freq=freq).astype(str)
        names = np.repeat([f"s{index}" for index in range(series)], points)
        table = {"unique_id": names, "ds": np.tile(dates, series), "y": values.ravel().round(2)}
        pd.DataFrame(table).to_csv(self.scratch / "data.csv", index=False)


def show(work: str, ours: Cost, against: str, theirs: Cost) -> None:
    print(
        f"{work}: {ours.seconds:.2f} s, {ours.mebibytes:.0f} MiB | {against}: "
        f"{theirs.seconds:.2f} s, {theirs.mebibytes:.0f} MiB | "
        f"time ratio {ours.seconds / theirs.seconds:.3f}",
        flush=True,
    )


def hourly(bench: Bench) -> None:
    bench.write_set("m4_hourly")
    ours, theirs = (commands_for(method, SETS["m4_hourly"]) for method in ("train", "LSTM"))
    show("train and predict, M4 Hourly", bench.once(ours), "LSTM", bench.once(theirs))
    for threads in sorted({bench.threads, machine_cores()}):
        each, work = replace(bench, threads=threads), f"predict, M4 Hourly, threads: {threads}"
        show(work, each.best(ours[1:]), "LSTM", each.best([[*theirs[0], "load"]]))


def monthly(bench: Bench) -> None:
    bench.write_set("m3_monthly")
    for method, peer in (("train", "LSTM"), ("forecast", "AutoETS")):
        ours, theirs = (commands_for(name, SETS["m3_monthly"]) for name in (method, peer))
        show(f"{method}, M3 monthly", bench.once(ours), peer, bench.once(theirs))


def single(bench: Bench) -> None:
    bench.write_generated(1, 132, "MS")
    entry = replace(SETS["m3_monthly"], horizon=12)
    ours, theirs = (commands_for(method, entry) for method in ("train", "LSTM"))
    show("train and predict, 132 points", bench.once(ours), "LSTM", bench.once(theirs))


def many(bench: Bench) -> None:
    bench.write_generated(10_000, 100, "D")
    tenth, tenth_trained = bench.best(FORECAST), bench.once(TRAIN)
    bench.write_generated(100_000, 100, "D")
    whole = bench.best(FORECAST, 2)
    show("forecast, 100,000 series", whole, "read_csv", bench.best(READ_CSV))
    show("forecast, 100,000 series", whole, "10,000 series", tenth)
    show("train, 100,000 series", bench.once(TRAIN), "10,000 series", tenth_trained)
    bench = replace(bench, threads=machine_cores())
    work = f"forecast, 100,000 series, {bench.threads} threads"
    show(work, bench.best(FORECAST, 2), "read_csv", bench.best(READ_CSV))


def long(bench: Bench) -> None:
    bench.write_generated(1, 500_000, "min")
    tenth, tenth_trained = bench.best(FORECAST), bench.once(TRAIN)
    bench.write_generated(1, 5_000_000, "min")
    show("forecast, 5,000,000 points", bench.best(FORECAST), "500,000 points", tenth)
    show("train, 5,000,000 points", bench.once(TRAIN), "500,000 points", tenth_trained)


def start_up(bench: Bench) -> None:
    imports = [[sys.executable, "-c", "import typer, rich"]]
    show("--help", bench.best([[*RNNFORECAST, "--help"]], 9), "imports", bench.best(imports, 9))


ROWS: dict[str, Callable[[Bench], None]] = {
    row.__name__: row for row in (start_up, many, long, single, monthly, hourly)
}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=ROWS)
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    # pip has done this for the peers, as it does for our wheel, but not for a checkout.
    compileall.compile_dir(Path(rnnforecast.__file__).parent, quiet=1)
    for name in args.only or [name for name in ROWS if args.folder or name != "hourly"]:
        with tempfile.TemporaryDirectory() as scratch:
            ROWS[name](Bench(Path(scratch), args.folder, args.threads))


if __name__ == "__main__":
    main()
