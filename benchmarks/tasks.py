"""The tasks of broad.py, and how a method is scored and timed on one, in either environment."""

import json
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

DECILES = [tenth / 10 for tenth in range(1, 10)]
KEYS = ["unique_id", "ds"]

# From the history and the rows ahead, which hold only KEYS and the future drivers, to an array
# [row ahead, decile].
Forecaster = Callable[[pd.DataFrame, pd.DataFrame], np.ndarray]


@dataclass(frozen=True)
class Task:
    data: pd.DataFrame  # sorted by KEYS
    horizon: int
    season: int  # for the scale of the errors; no method is told it
    origins: int
    future: list[str]
    past: list[str]

    @property
    def step(self) -> pd.Timedelta:
        return self.data.groupby("unique_id")["ds"].diff().median()

    def splits(self) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """History and test rows for each origin, oldest first, of series with two values so far."""
        rows_left = self.data.groupby("unique_id").cumcount(ascending=False)
        for held_out in range(self.origins * self.horizon, 0, -self.horizon):
            is_history = rows_left >= held_out
            is_test = ~is_history & (rows_left >= held_out - self.horizon)
            is_value = is_history & self.data["y"].notna()
            has_begun = is_value.groupby(self.data["unique_id"]).transform("sum") >= 2
            yield self.data[is_history & has_begun], self.data[is_test & has_begun]


def read_task(folder: Path, most_origins: int | None) -> Task:
    stated = json.loads((folder / "task.json").read_text(encoding="utf-8"))
    columns = [*KEYS, "y", *stated["future"], *stated["past"]]
    data = pd.read_csv(folder / "data.csv.gz", dtype={"unique_id": str}, parse_dates=["ds"])
    return Task(
        data=data[columns].sort_values(KEYS, ignore_index=True),
        origins=min(stated["origins"], most_origins or stated["origins"]),
        **{name: stated[name] for name in ("horizon", "season", "future", "past")},
    )


def warm_up_task() -> Task:
    """Small, with drivers: a run on it loads the weights and modules before any timing."""
    noise, price, visits = np.random.default_rng(0).normal(size=(3, 100))
    days = pd.date_range("2024-01-01", periods=100)
    data = pd.DataFrame({"unique_id": "a", "ds": days, "y": 50 - 5 * price + noise})
    return Task(data.assign(price=price, visits=visits), 7, 7, 1, ["price"], ["visits"])


def evaluate(task: Task, forecaster: Forecaster) -> dict[str, float]:
    """The scores' means over series and origins, and the CPU time spent in `forecaster`."""
    scores, seconds = [], 0.0
    for history, test in task.splits():
        ahead, started = test[[*KEYS, *task.future]], time.process_time()
        deciles = forecaster(history, ahead)
        seconds += time.process_time() - started
        scores.append(_by_series(history, test, deciles, task.season))
    return pd.concat(scores).mean().to_dict() | {"cpu_s": seconds}


def _by_series(
    history: pd.DataFrame, test: pd.DataFrame, deciles: np.ndarray, season: int
) -> pd.DataFrame:
    """As in fev: the scaled quantile loss (SQL) and MASE, both over the seasonal naive error."""
    is_scored = test["y"].notna().to_numpy()
    test, deciles = test[is_scored], deciles[is_scored]
    if not np.isfinite(deciles).all():
        raise ValueError("Some test rows have no forecast.")
    errors = test[["y"]].to_numpy() - deciles
    by_row = {
        "sql": 2 * (errors * (np.array(DECILES) - (errors < 0))).mean(axis=1),
        "mase": np.abs(errors[:, DECILES.index(0.5)]),
        "cover80": test["y"].between(deciles[:, 0], deciles[:, -1]),
    }
    means = pd.DataFrame(by_row, index=test.index).groupby(test["unique_id"]).mean()
    scale = history.groupby("unique_id")["y"].agg(lambda values: values.diff(season).abs().mean())
    scale = scale.where(scale > 0)
    return means.assign(sql=means["sql"] / scale, mase=means["mase"] / scale)
