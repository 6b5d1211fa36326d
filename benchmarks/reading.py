"""CPU time of reading a clean CSV file, beside pandas.read_csv, as a Markdown table.

python benchmarks/reading.py [--rows 10000000] [--runs 3] [--only SHAPE ...]
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from rnnforecast.data import read
from rnnforecast.settings.reading import ReadSettings

POINTS = 100


def many_series(rows: int) -> dict[str, pa.Array]:
    series, day = np.divmod(np.arange(rows), POINTS)
    names = pc.binary_join_element_wise("s", pa.array(series).cast(pa.string()), "")
    return {"store": names, "date": pa.array(np.datetime64("2015-01-01") + day)}


def one_series(rows: int) -> dict[str, pa.Array]:
    return {"time": pa.array(np.datetime64("2005-01-01T00:00:00") + 60 * np.arange(rows))}


SHAPES = {"many": ("Series of 100 days", many_series), "one": ("One series of minutes", one_series)}


def write(file: Path, columns: dict[str, pa.Array], rows: int) -> None:
    sales = np.random.default_rng(0).normal(100, 10, rows).round(2)
    table = pa.table(columns | {"sales": sales})
    pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(quoting_style="none"))


def seconds(work: Callable[[], object], runs: int) -> float:
    """The least of several runs."""
    times = []
    for _ in range(runs):
        started = time.process_time()
        work()
        times.append(time.process_time() - started)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--only", nargs="+", choices=SHAPES, default=list(SHAPES))
    args = parser.parse_args()
    print(f"| {args.rows:,} rows | Ours | `pandas.read_csv` | Ratio | To a tenth of the rows |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder) / "data.csv"
        for title, columns in map(SHAPES.__getitem__, args.only):
            ours = []
            for rows in (args.rows // 10, args.rows):
                write(file, columns(rows), rows)
                ours.append(seconds(partial(read, file, ReadSettings()), args.runs))
            tenth, whole = ours
            theirs = seconds(partial(pd.read_csv, file), args.runs)
            ratios = f"{whole / theirs:.2f} | {whole / tenth:.1f}"
            print(f"| {title} | {whole:.1f} s | {theirs:.1f} s | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
