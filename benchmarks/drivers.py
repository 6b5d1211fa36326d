"""What drivers gain on real data, and what ten columns of pure noise cost.

    python benchmarks/drivers.py DIR [--shipped] [--validation] [--cases NAME...]

DIR holds, at any depth: electricity_daily.csv (`elecdaily` of R's fpp2), chicago_daily/ (as for
accuracy.py), beijing_pm25.csv (UCI) and etth1.csv.gz. Each figure is the MAE of a backtest.
"""

import argparse
import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import rnnforecast

NOISE = [f"noise_{index}" for index in range(10)]


@dataclass(frozen=True)
class Case:
    data: pd.DataFrame  # with `time` and `y`, in time order
    drivers: dict[str, Any]
    horizon: int
    folds: int
    refit: str = "once"


def electricity(folder: Path) -> Case:
    data = pd.read_csv(next(folder.rglob("electricity_daily.csv")))
    data = data.rename(columns={"date": "time", "demand": "y"})
    return Case(data, {"future": ["temperature", "workday"]}, 14, 6, "always")


def chicago(folder: Path) -> Case:
    data = pd.concat(map(pd.read_csv, next(folder.rglob("chicago_daily")).glob("*.csv.gz")))
    data = data.rename(columns={"ds": "time"}).sort_values("time")
    return Case(data, {"holidays": "US"}, 28, 13)


def beijing(folder: Path) -> Case:
    data = pd.read_csv(next(folder.rglob("beijing_pm25.csv"))).rename(columns={"pm2.5": "y"})
    weather = ["DEWP", "TEMP", "PRES", "cbwd", "Iws"]
    data["time"] = pd.to_datetime(data[["year", "month", "day", "hour"]])
    return Case(data[["time", "y", *weather]], {"future": weather}, 24, 60)


def transformer(folder: Path) -> Case:
    data = pd.read_csv(next(folder.rglob("etth1.csv.gz")))
    data = data.rename(columns={data.columns[0]: "time", "OT": "y"})
    return Case(data, {"past": [name for name in data if name not in ("time", "y")]}, 24, 120)


CASES = {case.__name__: case for case in (electricity, chicago, beijing, transformer)}


def errors(case: Case, *, shipped: bool, validation: bool) -> list[float]:
    data = case.data
    if validation:
        data = data[data.time < data.time.unique()[-case.folds * case.horizon]]
    data = data.assign(**dict(zip(NOISE, np.random.default_rng(0).normal(size=(10, len(data))))))  # noqa: B905
    usual = {"time": "time", "target": "y", "horizon": case.horizon, "folds": case.folds}
    usual |= {"refit": "never" if shipped else case.refit}
    found = []
    for drivers in ({}, case.drivers, {"future": NOISE[:7], "past": NOISE[7:]}):
        table = rnnforecast.backtest(data, **usual, **drivers).table
        found.append(float((table.forecast - table.actual).abs().mean()))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--shipped", action="store_true", help="as `forecast`, with no training")
    parser.add_argument("--validation", action="store_true", help="score the folds before")
    args = parser.parse_args()
    logging.disable()
    print("| Data | No drivers | Its drivers | Ten of noise |\n|---|---|---|---|")
    for name in args.cases:
        case = CASES[name](args.folder)
        plain, *others = errors(case, shipped=args.shipped, validation=args.validation)
        cells = (f"{error:.4g} ({error / plain - 1:+.1%})" for error in others)
        print(f"| {name} | {plain:.4g} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
