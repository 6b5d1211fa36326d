"""Forecasts made at earlier cutoffs, beside what happened and what simple rules would have said."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rnnforecast.core.forecaster.forecast import Forecast
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.metrics.baselines import seasonal_naive
from rnnforecast.metrics.errors import mase, naive_scale, window_means
from rnnforecast.metrics.scoring import Scores, compare, score_points
from rnnforecast.panel import Floats, Ints, Panel

Entry = dict[str, Any]
"""One line of a breakdown: what it is about, then `points` and `metrics`."""


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Comparison:
    """A row is one series from one cutoff."""

    panel: Panel
    windows: Windows  # a cut may lie outside its series
    forecast: Forecast
    naive_lag: int

    @property
    def horizon(self) -> int:
        return self.forecast.point.shape[1]

    @cached_property
    def cutoffs(self) -> Ints:
        """The grid position of the last point that each row's forecast could see."""
        return self.panel.starts[self.windows.series] + self.windows.cuts - 1

    @cached_property
    def actual(self) -> Floats:
        """[row, step], with NaN where there is nothing to score."""
        values = self.panel.take(self.windows.series, self.windows.cuts, np.arange(self.horizon))
        return np.where(np.isnan(self.forecast.point), np.nan, values)

    @cached_property
    def points(self) -> dict[str, Floats]:
        """The point forecasts by name. The baselines are left out unless they cover every point."""
        lags = {"naive": 1, "seasonal_naive": self.naive_lag}
        rules = {
            name: seasonal_naive(self.panel, self.horizon, lag, self._histories)
            for name, lag in lags.items()
        }
        complete = not np.isnan(rules["naive"][self._scored]).any()
        return {"model": self.forecast.point} | (rules if complete else {})

    @cached_property
    def scale(self) -> Floats:
        """Each row's denominator of MASE, from the history before its cutoff."""
        return naive_scale(self.panel, self.naive_lag, self._histories)

    @cached_property
    def scores(self) -> Scores:
        scores = score_points(
            self.actual,
            self.points,
            scale=self.scale,
            targets=self.panel.targets[self.windows.series],
            quantiles=self.forecast.quantiles,
            levels=self.forecast.levels,
            naive_lag=self.naive_lag,
        )
        return scores | {"series": len(np.unique(self.windows.series[self._scored_rows]))}

    def intervals(self) -> list[Entry]:
        """The share of actual values inside each central interval, narrowest first."""
        forecast, actual = self.forecast, self.actual[self._scored]
        tails = [p for p in forecast.levels if p < 0.5 and np.isclose(forecast.levels, 1 - p).any()]
        entries = []
        for tail in reversed(tails):
            low, high = (forecast.quantile(p)[self._scored] for p in (tail, 1 - tail))
            inside = (low <= actual) & (actual <= high)
            entries.append({"level": round(100 - 200 * tail, 6), "coverage": float(inside.mean())})
        return entries

    def by_step(self) -> list[Entry]:
        return [
            {"step": step + 1} | self._errors(slice(None), slice(step, step + 1))
            for step in np.flatnonzero(self._scored.any(axis=0)).tolist()
        ]

    def by_fold(self) -> list[Entry]:
        folds, calendar = dict(self._grouped(self.cutoffs)), self.panel.calendar
        times = calendar.iso(calendar.times(np.array(list(folds))))
        return [
            {"cutoff": time} | self._errors(rows)
            for time, rows in zip(times, folds.values(), strict=True)
        ]

    def by_series(self) -> list[Entry]:
        return [self._series(index, rows) for index, rows in self._grouped(self.windows.series)]

    def series_won(self) -> int | None:
        """In how many series the error is below that of the seasonal naive rule."""
        if (rule := self.points.get("seasonal_naive")) is None:
            return None
        gains = np.abs(rule - self.actual) - np.abs(self.forecast.point - self.actual)
        return int((np.bincount(self.windows.series, np.nansum(gains, axis=1)) > 0).sum())

    def worst_series(self, count: int) -> list[Entry]:
        """By MASE, so that size does not decide. Those that have none follow, by MAE."""
        rows, point = self._scored_rows, self.forecast.point
        errors = {
            "mase": mase(self.actual, point, self.scale)[rows],
            "mae": window_means(np.abs(point - self.actual))[rows],
        }
        series = self.windows.series[rows]
        means = pd.DataFrame(errors).groupby(series).mean()
        worst = means.sort_values(["mase", "mae"], ascending=False).index[:count]
        return [self._series(index, rows[series == index]) for index in worst]

    @cached_property
    def _histories(self) -> Windows:
        series = self.windows.series
        return Windows(series, self.windows.cuts.clip(0, self.panel.lengths[series]))

    @cached_property
    def _scored(self) -> np.ndarray:
        return ~np.isnan(self.actual)

    @cached_property
    def _scored_rows(self) -> Ints:
        return np.flatnonzero(self._scored.any(axis=1))

    def _grouped(self, keys: Ints) -> Iterator[tuple[int, Ints]]:
        rows = self._scored_rows
        return ((key, rows[places]) for key, places in grouped(keys[rows]))

    def _series(self, index: int, rows: Ints) -> Entry:
        return series_names(self.panel, index) | self._errors(rows)

    def _errors(self, rows: slice | Ints, steps: slice = slice(None)) -> Entry:
        metrics = compare(
            self.actual,
            self.points,
            scale=self.scale,
            quantiles=self.forecast.quantiles,
            levels=self.forecast.levels,
            rows=rows,
            steps=steps,
        )
        return {"points": int(self._scored[rows, steps].sum()), "metrics": metrics}


def grouped(keys: Ints) -> Iterator[tuple[int, Ints]]:
    """Each distinct key, ascending, with the places that hold it."""
    order = np.argsort(keys, kind="stable")
    distinct, firsts = np.unique(keys[order], return_index=True)
    return zip(distinct.tolist(), np.split(order, firsts)[1:], strict=True)


def series_names(panel: Panel, index: int) -> Entry:
    ids = {name: column[index] for name, column in panel.ids.items()}
    return {"series": panel.name(index), "ids": ids, "target": panel.targets[index]}
