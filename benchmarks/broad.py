"""Error and CPU time of rnnforecast beside Chronos-2, on a folder of real forecasting tasks.

    python benchmarks/broad.py --folder DIR [TASK ...]
    python benchmarks/broad.py --folder DIR --origins 1 --methods forecast chronos2
    python benchmarks/broad.py --folder DIR --save scores.csv
    python benchmarks/broad.py --folder DIR --stored scores.csv     Chronos-2 is not run again

DIR/TASK/data.csv.gz has the columns unique_id, ds, y and the drivers, with a row for every time.
DIR/TASK/task.json gives `horizon`, `season`, `origins`, and the drivers, `future` and `past`.

A task is forecast from its last origins, a horizon apart. Each method gets the horizon, the drivers
and one thread. `train` trains before the first origin and predicts at each. The CPU time is that of
the calls, from DataFrames to quantiles, without imports or loading a model.

A loss is the scaled quantile loss over Chronos-2's, and for a group the geometric mean of those.
"""

import argparse
import json
import logging
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
from methods import HERE, peer_python
from tasks import DECILES, KEYS, Forecaster, Task, evaluate, read_task, warm_up_task
from threadpoolctl import threadpool_limits

import rnnforecast

OURS, PEER = ("forecast", "train"), "chronos2"
ROLES = {"id": "unique_id", "time": "ds", "target": "y"}
QUANTILE_COLUMNS = [f"q_{100 * decile:.0f}" for decile in DECILES]


def our_forecaster(method: str, task: Task) -> Forecaster:
    roles, model = ROLES | {"future": task.future, "past": task.past}, None

    def forecast(history: pd.DataFrame, ahead: pd.DataFrame) -> np.ndarray:
        nonlocal model
        data = pd.concat([history, ahead]) if task.future else history
        horizon = task.horizon + (0 if task.future else longest_final_gap(history))
        options = {"horizon": horizon, "quantile": DECILES, "threads": 1}
        if method == "forecast":
            table = rnnforecast.forecast(data, **roles, **options)
        else:
            if model is None:
                model = rnnforecast.train(
                    data, **roles, horizon=task.horizon, threads=1, device="cpu"
                )
            table = rnnforecast.predict(model, data, **options)
        return ahead[KEYS].merge(table, on=KEYS, how="left")[QUANTILE_COLUMNS].to_numpy(float)

    return forecast


def longest_final_gap(history: pd.DataFrame) -> int:
    """A forecast begins after a series' last value, so the horizon must span this gap too."""
    is_missing = history["y"].isna().iloc[::-1]
    series = history["unique_id"]
    return int(is_missing.groupby(series).cummin().groupby(series).sum().max())


@contextmanager
def chronos2(most_origins: int | None) -> Iterator[Callable[[Path], dict[str, float]]]:
    """One process for all tasks, which waits while rnnforecast has its turn."""
    command, environment = [peer_python(), HERE / "chronos2.py"], {"OMP_NUM_THREADS": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | environment, text=True, **pipes) as process:

        def figures(folder: Path) -> dict[str, float]:
            print(json.dumps([str(folder), most_origins]), file=process.stdin, flush=True)
            return json.loads(process.stdout.readline() or sys.exit("Chronos-2 failed."))

        yield figures


def measure(folders: list[Path], methods: list[str], most_origins: int | None) -> pd.DataFrame:
    """A row for each task, with its kind and columns such as `forecast_sql`."""
    rows = {}
    with ExitStack() as stack:
        stack.enter_context(threadpool_limits(1))
        for method in set(methods) - {PEER}:
            evaluate(warm_up_task(), our_forecaster(method, warm_up_task()))
        peer = stack.enter_context(chronos2(most_origins)) if PEER in methods else None
        for folder in folders:
            task = read_task(folder, most_origins)
            row = {
                "days": task.step / pd.Timedelta(days=1),
                "drivers": len(task.future + task.past),
            }
            for method in methods:
                is_peer = method == PEER
                figures = peer(folder) if is_peer else evaluate(task, our_forecaster(method, task))
                row |= {f"{method}_{name}": value for name, value in figures.items()}
                shown = ", ".join(f"{name} {value:.4f}" for name, value in figures.items())
                print(f"{folder.name}, {method}: {shown}", file=sys.stderr)
            rows[folder.name] = row
    return pd.DataFrame.from_dict(rows, orient="index").rename_axis("task")


def groups(results: pd.DataFrame) -> dict[str, pd.DataFrame]:
    members = {
        "All": results.index.notna(),
        "Finer than daily": results.days < 1,
        "Daily": results.days.between(1, 7, inclusive="left"),
        "Weekly and coarser": results.days >= 7,
        "With drivers": results.drivers > 0,
        "Without drivers": results.drivers == 0,
    }
    return {f"{name} ({rows.sum()})": results[rows] for name, rows in members.items() if rows.any()}


def cells(rows: pd.DataFrame) -> dict[str, str]:
    """Of one task or of a group, as far as they were measured."""
    found = {}
    for method in (name for name in (*OURS, PEER) if f"{name}_sql" in rows):
        if method != PEER and f"{PEER}_sql" in rows:
            ratios = rows[f"{method}_sql"] / rows[f"{PEER}_sql"]
            found[f"{method} loss"] = f"{np.exp(np.log(ratios).mean()):.3f}"
            found[f"{method} wins"] = f"{(ratios < 1).sum()}"
        found[f"{method} 80% covers"] = f"{rows[f'{method}_cover80'].mean():.0%}"
        if f"{method}_cpu_s" in rows:
            seconds = rows[f"{method}_cpu_s"].sum()
            found[f"{method} CPU"] = f"{seconds:.2f} s"
            if method != PEER and f"{PEER}_cpu_s" in rows:
                found[f"{method} times faster"] = f"{rows[f'{PEER}_cpu_s'].sum() / seconds:.1f}"
    return found


def show(title: str, parts: dict[str, pd.DataFrame]) -> None:
    lines = {name: cells(rows) for name, rows in parts.items()}
    heads = [title, *next(iter(lines.values()))]
    print(f"\n| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    for name, line in lines.items():
        print(f"| {name} | {' | '.join(line.values())} |")


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("tasks", nargs="*")
    parser.add_argument("--folder", type=Path, required=True)
    parser.add_argument("--methods", nargs="+", choices=[*OURS, PEER], default=[*OURS, PEER])
    parser.add_argument("--save", type=Path, help="write each task's figures to this CSV file")
    extent = parser.add_mutually_exclusive_group()
    extent.add_argument("--origins", type=int, help="only the last so many of each task")
    extent.add_argument(
        "--stored", type=Path, help="a full run's task, chronos2_sql and chronos2_cover80, as CSV"
    )
    args = parser.parse_args()
    logging.disable()

    found = sorted(file.parent.name for file in args.folder.glob("*/task.json"))
    names = args.tasks or found
    if not names or set(names) - set(found):
        parser.error(f"the tasks in {args.folder} are: {', '.join(found) or 'none'}")
    methods, stored = args.methods, pd.DataFrame()
    if args.stored:  # Its times are left out: they compare only within one run.
        methods = [method for method in methods if method != PEER]
        stored = pd.read_csv(args.stored, index_col="task")
        stored = stored.loc[names, [f"{PEER}_sql", f"{PEER}_cover80"]]

    results = measure([args.folder / name for name in names], methods, args.origins).join(stored)
    if args.save:
        results.to_csv(args.save)
    show("Task", {name: results.loc[[name]] for name in results.index})
    show("Tasks", groups(results))


if __name__ == "__main__":
    main()
