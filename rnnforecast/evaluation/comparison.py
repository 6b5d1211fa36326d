"""Forecasts made at earlier cutoffs, beside what happened and what simple rules would have said."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rnnforecast.core.forecaster.forecast import Forecast
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.evaluation.totals import rows_of
from rnnforecast.forecasting.totals.periods import TimeSpans
from rnnforecast.metrics.adjustments import adjustment_value
from rnnforecast.metrics.baselines import seasonal_naive
from rnnforecast.metrics.errors import mase, naive_scale, window_means
from rnnforecast.metrics.scoring import Scores, compare, score_points
from rnnforecast.panel import Floats, Ints, Panel

Entry = dict[str, Any]
"""One line of a breakdown: what it is about, then `points` and `metrics`."""


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Comparison:
    """A row is one series from one cutoff. With `spans`, a step is a sum over one of them."""

    panel: Panel
    windows: Windows  # a cut may lie outside its series
    forecast: Forecast
    naive_lag: int
    spans: TimeSpans | None = None
    period_starts: Ints | None = None  # [row, span] on the wall clock, if the spans are periods
    booked: Floats | None = None  # [row, span], for where the panel does not go back that far
    unadjusted: Floats | None = None
    total_count: int = 0  # the panel's first series are totals of the others

    @property
    def horizon(self) -> int:
        """In steps of the data."""
        if self.spans is None:
            return self.forecast.point.shape[1]
        return int((self.spans.last.max(axis=1) - self.cutoffs).max())

    def split(self) -> tuple["Comparison", "Comparison | None"]:
        """The series, and any totals that can be scored. Pooled, these would outweigh the rest."""
        if not (is_total := self.windows.series < self.total_count).any():
            return self, None
        series, totals = (self._only(np.flatnonzero(rows)) for rows in (~is_total, is_total))
        if not len(series.windows):
            return totals, None
        return series, None if np.isnan(totals.actual).all() else totals

    @cached_property
    def cutoffs(self) -> Ints:
        """The grid position of the last point that each row's forecast could see."""
        return self.panel.starts[self.windows.series] + self.windows.cuts - 1

    @cached_property
    def actual(self) -> Floats:
        """[row, step], with NaN where there is nothing to score."""
        panel, series = self.panel, self.windows.series
        if self.spans is None:
            values = panel.take(series, self.windows.cuts, np.arange(self.horizon))
        else:
            ahead = TimeSpans(self.spans.first.clip(self.cutoffs[:, None] + 1), self.spans.last)
            values = self._so_far + ahead.actual(panel, series)
            values[ahead.first < panel.starts[series, None]] = np.nan
        return np.where(np.isnan(self.forecast.point), np.nan, values)

    @cached_property
    def points(self) -> dict[str, Floats]:
        """The point forecasts by name. The baselines are left out unless they cover every point."""
        lags = {"naive": 1, "seasonal_naive": self.naive_lag}
        rules = {
            name: seasonal_naive(self.panel, self.horizon, lag, self._histories)
            for name, lag in lags.items()
        }
        if self.spans is not None:
            rules = {name: self._so_far + self._summed(rule) for name, rule in rules.items()}
        complete = not np.isnan(rules["naive"][self._scored]).any()
        unadjusted = {} if self.unadjusted is None else {"unadjusted": self.unadjusted}
        return {"model": self.forecast.point} | unadjusted | (rules if complete else {})

    @cached_property
    def scale(self) -> Floats:
        """Each row's denominator of MASE, from the history before its cutoff."""
        scale = naive_scale(self.panel, self.naive_lag, self._histories)
        if self.spans is None:
            return scale
        steps = self._summed(np.ones((len(scale), self.horizon)))
        return scale * window_means(np.where(self._scored, steps, np.nan))

    @cached_property
    def adjustments(self) -> Entry | None:
        if self.unadjusted is None:
            return None
        return adjustment_value(self.actual, self.forecast.point, self.unadjusted)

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

    def _only(self, rows: Ints) -> "Comparison":
        names = ("windows", "spans", "period_starts", "booked", "unadjusted")
        kept = {name: value[rows] for name in names if (value := vars(self)[name]) is not None}
        return replace(self, forecast=rows_of(self.forecast, rows), **kept)

    @cached_property
    def _so_far(self) -> Floats:
        """[row, span]: what had already happened at the cutoff."""
        assert self.spans
        past = TimeSpans(self.spans.first, self.spans.last.clip(max=self.cutoffs[:, None]))
        sums = np.where(past.used, past.actual(self.panel, self.windows.series), 0.0)
        if self.booked is None:
            return sums
        return np.where(past.first < self.panel.starts.min(), self.booked, sums)

    def _summed(self, values: Floats) -> Floats:
        assert self.spans
        exists = self.panel.calendar.exists_after(self.cutoffs, self.horizon)
        return self.spans.sum_ahead(np.where(exists, values, 0.0), self.cutoffs)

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
