"""Peak memory of `inspect` on the same rows in Parquet and in databases, as a Markdown table.

python benchmarks/databases.py [--rows 10000000] [--postgres URL]

PostgreSQL is measured if a URL is given. It generates the rows in the query, and stores nothing.
"""

import argparse
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

DAYS = 1000
SQLITE = f"""create table sales as
    with recursive rows(n) as (select 0 union all select n + 1 from rows where n + 1 < ?)
    select 's' || (n / {DAYS}) as store, date('2015-01-01', (n % {DAYS}) || ' days') as date,
        n * 7919 % 100003 / 100.0 as sales from rows"""
POSTGRES = f"""select 's' || (n / {DAYS}) as store, date '2015-01-01' + (n % {DAYS})::int as date,
    (n * 7919 % 100003)::float8 / 100 as sales from generate_series(0::bigint, {{}} - 1) n"""


def write_parquet(file: Path, rows: int) -> None:
    n = np.arange(rows)
    stores = pc.binary_join_element_wise("s", pa.array(n // DAYS).cast(pa.string()), "")
    dates = np.datetime64("2015-01-01") + n % DAYS
    pq.write_table(
        pa.table({"store": stores, "date": dates, "sales": n * 7919 % 100003 / 100}), file
    )


def peak_mib(*arguments: str) -> float:
    stopwatch = Path(__file__).with_name("stopwatch.py")
    command = [sys.executable, stopwatch, sys.executable, "-m", "rnnforecast", "inspect"]
    done = subprocess.run([*command, *arguments, "--json"], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr)
    return float(done.stdout.split()[1])


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--rows", type=int, default=10_000_000)
    parser.add_argument("--postgres")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        parquet, database = Path(folder, "sales.parquet"), Path(folder, "shop.db")
        write_parquet(parquet, args.rows)
        with closing(sqlite3.connect(database)) as connection:
            connection.execute(SQLITE, [args.rows])
        sources = {
            "Parquet": [str(parquet)],
            "SQLite": [f"sqlite:///{database}", "--query", "select * from sales"],
        }
        if args.postgres:
            sources["PostgreSQL"] = [args.postgres, "--query", POSTGRES.format(args.rows)]
        peaks = {name: peak_mib(*arguments) for name, arguments in sources.items()}
    print(f"| {args.rows:,} rows | Peak memory | To Parquet |\n|---|---|---|")
    for name, peak in peaks.items():
        print(f"| {name} | {peak:,.0f} MiB | {peak / peaks['Parquet']:.2f} |")


if __name__ == "__main__":
    main()
