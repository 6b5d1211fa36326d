"""Whole-process time and memory of rnnforecast, each beside what it is measured against.

    python benchmarks/speed.py [--folder DIR] [--only ROW ...] [--no-peers]

Run it on a quiet machine. The M4 Hourly rows need the folder described in accuracy.py.
The rows many_trained and long, and the peers, take most of the time.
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
from sets import SETS, DataSet, splits

import rnnforecast
from rnnforecast.core.threads import machine_cores

READ_CSV = [[sys.executable, "-c", "import pandas; pandas.read_csv('data.csv')"]]
FORECAST = [[*RNNFORECAST, "forecast", "data.csv", "--output", "out.csv"]]
TRAIN = [[*RNNFORECAST, "train", "data.csv", "--device", "cpu"]]
# Each is timed beside `forecast`, and at ten times the series. `compare` reads two outputs.
COMMANDS = {
    "review": "review data.csv --output other.csv",
    "explain": "explain data.csv --output other.csv",
    "--total-per": "forecast data.csv --total-per month --output other.csv",
    "--adjust": "forecast data.csv --adjust changes.csv --output adjusted.csv",
    "compare": "compare out.csv adjusted.csv --output other.csv",
}


@dataclass(frozen=True)
class Bench:
    scratch: Path
    folder: Path | None
    threads: int
    has_peers: bool

    def once(self, commands: list[list[str]]) -> Cost:
        return measure(commands, self.scratch, self.threads)

    def best(self, commands: list[list[str]], runs: int = 3) -> Cost:
        return min((self.once(commands) for _ in range(runs)), key=lambda cost: cost.seconds)

    def peer(self, name: str, entry: DataSet, *words: str, runs: int = 1) -> Cost | None:
        if not self.has_peers:
            return None
        [command] = commands_for(name, entry)
        return self.best([[*command, *words]], runs)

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


def show(work: str, ours: Cost, against: str, theirs: Cost | None) -> None:
    line = f"{work}: {ours.seconds:.2f} s, {ours.mebibytes:.0f} MiB"
    if theirs:
        line += f" | {against}: {theirs.seconds:.2f} s, {theirs.mebibytes:.0f} MiB"
        line += f" | time ratio {ours.seconds / theirs.seconds:.3f}"
    print(line, flush=True)


def hourly(bench: Bench) -> None:
    entry = SETS["m4_hourly"]
    bench.write_set("m4_hourly")
    train, predict = commands_for("train", entry)
    trained, predicted = bench.once([train]), bench.once([predict])
    both = Cost(trained.seconds + predicted.seconds, max(trained.mebibytes, predicted.mebibytes))
    show("train and predict, M4 Hourly", both, "LSTM", bench.peer("LSTM", entry))
    for threads in sorted({bench.threads, machine_cores()}):
        each, work = replace(bench, threads=threads), f"predict, M4 Hourly, threads: {threads}"
        show(work, each.best([predict]), "LSTM", each.peer("LSTM", entry, "load", runs=3))
    bench.write_generated(1, 500_000, "min")
    show("train, 500,000 minutes", bench.once(TRAIN), "M4 Hourly", trained)


def monthly(bench: Bench) -> None:
    entry = SETS["m3_monthly"]
    bench.write_set("m3_monthly")
    for method, peer in (("train", "LSTM"), ("forecast", "AutoETS")):
        ours = bench.once(commands_for(method, entry))
        show(f"{method}, M3 monthly", ours, peer, bench.peer(peer, entry))


def single(bench: Bench) -> None:
    bench.write_generated(1, 132, "MS")
    entry = replace(SETS["m3_monthly"], horizon=12)
    ours = bench.once(commands_for("train", entry))
    show("train and predict, 132 points", ours, "LSTM", bench.peer("LSTM", entry))


def many(bench: Bench) -> None:
    bench.write_generated(10_000, 100, "D")
    tenth = bench.best(FORECAST, 2)
    bench.write_generated(100_000, 100, "D")
    whole, reading = bench.once(FORECAST), bench.best(READ_CSV)
    show("forecast, 100,000 series", whole, "read_csv", reading)
    show("forecast, 100,000 series", whole, "10,000 series", tenth)
    bench = replace(bench, threads=machine_cores())
    work = f"forecast, 100,000 series, {bench.threads} threads"
    show(work, bench.best(FORECAST, 2), "read_csv", reading)


def many_trained(bench: Bench) -> None:
    bench.write_generated(10_000, 100, "D")
    tenth = bench.once(TRAIN)
    bench.write_generated(100_000, 100, "D")
    show("train, 100,000 series", bench.once(TRAIN), "10,000 series", tenth)


def commands(bench: Bench) -> None:
    tenths: dict[str, Cost] = {}
    for series in (1_000, 10_000):
        bench.write_generated(series, 100, "D")
        changes = pd.DataFrame({"unique_id": [f"s{index}" for index in range(series)]})
        changes = changes.assign(start="2015-04-12", end="2015-04-15", factor=1.1)
        changes.to_csv(bench.scratch / "changes.csv", index=False)
        forecast = bench.best(FORECAST, 2)
        for name, words in COMMANDS.items():
            work, cost = f"{name}, {series:,} series", bench.once([RNNFORECAST + words.split()])
            show(work, cost, "forecast", forecast)
            if name in tenths:
                show(work, cost, f"{series // 10:,} series", tenths[name])
            tenths[name] = cost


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
    row.__name__: row
    for row in (start_up, many, many_trained, commands, long, single, monthly, hourly)
}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--folder", type=Path)
    parser.add_argument("--only", nargs="+", choices=ROWS)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--no-peers", action="store_true")
    args = parser.parse_args()
    # pip has done this for the peers, as it does for our wheel, but not for a checkout.
    compileall.compile_dir(Path(rnnforecast.__file__).parent, quiet=1)
    for name in args.only or [name for name in ROWS if args.folder or name != "hourly"]:
        with tempfile.TemporaryDirectory() as scratch:
            ROWS[name](Bench(Path(scratch), args.folder, args.threads, not args.no_peers))


if __name__ == "__main__":
    main()
