"""Forecast a folder of Parquet files on two Dask workers whose memory is smaller than the data.

    python benchmarks/cluster.py
    python benchmarks/cluster.py --series 20000 --points 100 --memory 1GB --partition-rows 1000000

Every series spans every file. Dask restarts a worker that passes its limit, and the run fails if
that happened, or if a sample of the forecasts differs from what one process gives.
"""

import argparse
import logging
import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from dask.utils import parse_bytes
from distributed import Client, LocalCluster

import rnnforecast

WORKERS, HORIZON, ROWS_IN_A_FILE, ROWS_IN_A_GROUP = 2, 14, 1_000_000, 100_000


def write_data(folder: Path, series: int, points: int) -> int:
    """Daily sales, a run of dates to a file. Returns the bytes that they take as a DataFrame."""
    folder.mkdir()
    random, size = np.random.default_rng(0), 0
    names = pd.Index([f"item-{number:08}" for number in range(series)], dtype="string[pyarrow]")
    level = random.lognormal(4, 1, series)
    dates = pd.date_range(end="2025-12-31", periods=points)
    for days in np.array_split(np.arange(points), -(-series * points // ROWS_IN_A_FILE)):
        week = 1 + 0.2 * np.sin(2 * np.pi * days / 7)
        sales = week[:, None] * level * random.lognormal(0, 0.05, (len(days), series))
        items = names[np.tile(np.arange(series), len(days))]
        frame = pd.DataFrame({"item": items, "date": dates[days].repeat(series)})
        frame["sales"] = sales.ravel()
        frame.to_parquet(folder / f"from-{days[0]:06}.parquet", row_group_size=ROWS_IN_A_GROUP)
        size += frame.memory_usage(deep=True).sum()
    return size


def usage() -> tuple[int, float, int]:
    """This process' id, CPU seconds and peak resident bytes."""
    status = Path("/proc/self/status").read_text()
    return os.getpid(), time.process_time(), 1024 * int(status.split("VmHWM:")[1].split()[0])


def check_sample(data: Path, output: Path, series: int) -> None:
    forecasts = pd.read_parquet(output).set_index(["item", "date"])
    if len(forecasts) != series * HORIZON:
        sys.exit(f"There are {len(forecasts):,} rows of forecasts, not {series * HORIZON:,}.")
    names = [f"item-{number:08}" for number in range(0, series, -(-series // 20))]
    alone = rnnforecast.forecast(pd.read_parquet(data, filters=[("item", "in", names)]))
    alone = alone.set_index(["item", "date"])
    np.testing.assert_allclose(forecasts.loc[alone.index], alone, rtol=1e-4)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--series", type=int, default=6000)
    parser.add_argument("--points", type=int, default=4000, help="days in each series")
    parser.add_argument("--memory", default="400MB", help="each worker's limit")
    parser.add_argument("--partition-rows", type=int, default=250_000)
    options = parser.parse_args()
    cluster = LocalCluster(
        host="127.0.0.1",
        n_workers=WORKERS,
        threads_per_worker=1,
        memory_limit=options.memory,
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
        silence_logs=logging.ERROR,
    )
    with cluster, Client(cluster) as client, tempfile.TemporaryDirectory() as temporary:
        data, output = Path(temporary, "data"), Path(temporary, "forecasts")
        size = write_data(data, options.series, options.points)
        before = client.run(usage)
        command = [sys.executable, "-m", "rnnforecast", "forecast", data, "--output", output]
        command += ["--scheduler", cluster.scheduler_address, "--quiet"]
        subprocess.run([*command, "--partition-rows", str(options.partition_rows)], check=True)
        own, after = resource.getrusage(resource.RUSAGE_CHILDREN), client.run(usage)
        if {pid for pid, _, _ in before.values()} != {pid for pid, _, _ in after.values()}:
            sys.exit("A worker passed its memory limit and was restarted.")
        check_sample(data, output, options.series)
    seconds = sum(after[worker][1] - before[worker][1] for worker in after)
    print("| Series | Rows | As a DataFrame | Workers' limit | Peak of a worker | Workers' CPU |")
    print("|---|---|---|---|---|---|")
    print(
        f"| {options.series:,} | {options.series * options.points:,} | {size / 1e6:,.0f} MB "
        f"| {WORKERS} of {parse_bytes(options.memory) / 1e6:,.0f} MB "
        f"| {max(peak for _, _, peak in after.values()) / 1e6:,.0f} MB | {seconds:,.0f} s |"
    )
    print(f"\nThe command itself took {own.ru_utime + own.ru_stime:.0f} s of CPU.")


if __name__ == "__main__":
    main()
