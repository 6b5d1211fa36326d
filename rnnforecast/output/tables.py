"""Panels and forecasts as the tables that users get."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rnnforecast.core.forecaster.forecast import Forecast
from rnnforecast.data.times import stamps
from rnnforecast.panel import Floats, Ints, Panel
from rnnforecast.settings.output import OutputSettings
from rnnforecast.settings.totals import FIRST_TIME, LAST_TIME

if TYPE_CHECKING:
    from rnnforecast.data.adjustments import AdjustmentRow
    from rnnforecast.forecasting.adjustments import Adjustments
    from rnnforecast.forecasting.totals.forecasting import Totals
    from rnnforecast.forecasting.totals.periods import TimeSpans

_DIGITS, _EXACT_DIGITS = 6, 13


@dataclass(frozen=True, kw_only=True)
class Prediction:
    """A forecast with the history it continues and the real times it is for.

    It is NaN past a series' own horizon, which a date makes shorter for one that ends later.
    """

    panel: Panel
    forecast: Forecast  # on the grid, which a clock change makes differ from the real times
    steps: Ints  # [series, time]: how many grid steps ahead each real time is
    times: pd.Index  # flat, series by series
    settings: OutputSettings
    unadjusted: Floats | None = None  # the point forecast before --adjust, on the grid
    changes: Adjustments | None = None  # what --adjust did
    totals: Totals | None = None  # only in `table`, `with_totals` and `over_time`
    paths: Floats | None = None  # [series, step, path], on the grid
    booked: Floats | None = None  # [series, period]: the actuals within a period

    @property
    def adjustments(self) -> tuple[AdjustmentRow, ...]:
        return self.changes.rows if self.changes else ()

    @cached_property
    def numbers(self) -> dict[str, Floats]:
        """The forecast, its intervals and quantiles, `actual` and `unadjusted`: [series, time]."""
        grids = {"forecast": self.forecast.point}
        grids |= {name: self.forecast.quantile(p) for name, p in self.settings.columns.items()}
        if self.unadjusted is not None:
            grids["unadjusted"] = self.unadjusted
        if (self.steps != np.arange(1, self.steps.shape[1] + 1)).any():
            grids = {name: self.at_real_times(grid) for name, grid in grids.items()}
        decimals = _decimals(grids)
        if self.unadjusted is not None:  # one large adjustment must not coarsen the rest
            decimals = np.maximum(decimals, _decimals(grids | {"forecast": grids["unadjusted"]}))
        numbers = {name: self._bounded(_rounded(grid, decimals)) for name, grid in grids.items()}
        if self.unadjusted is not None:  # a value that a planner typed keeps its digits
            ours = [grid for name, grid in grids.items() if name != "unadjusted"]
            is_certain = np.ptp(ours, axis=0) == 0
            for name in list(grids)[:-1]:
                numbers[name][is_certain] = significant(grids[name][is_certain])
        if self.booked is not None:  # with every digit but the noise of adding up
            numbers["actual"] = significant(self.booked)
        return numbers

    @cached_property
    def with_totals(self) -> Prediction:
        """Step by step, with a series for each total over a group ahead of the others."""
        if self.totals is None:
            return self
        members, horizon = self.totals.members, self.steps.shape[1]
        return Prediction(
            panel=self.totals.panel,
            forecast=self.totals.stepwise,
            steps=self.steps[members],
            times=self.times.take((members[:, None] * horizon + np.arange(horizon)).ravel()),
            settings=replace(self.settings, min=None, max=None),  # they bound the terms, not a sum
            unadjusted=self.totals.unadjusted,
        )

    @cached_property
    def over_time(self) -> Prediction | None:
        """Each series of `with_totals`, with a step for each period or for the whole horizon."""
        if self.totals is None or (sums := self.totals.over_time) is None:
            return None
        each, shape = self.with_totals, sums.actual.shape
        return replace(
            each,
            panel=replace(each.panel, day_shifts=None) if sums.periods else each.panel,
            forecast=sums.forecast,
            steps=np.broadcast_to(np.arange(1, shape[1] + 1), shape),
            times=span_times(each.panel, sums.spans, sums.period_starts)[0],
            unadjusted=sums.unadjusted,
            booked=sums.actual if sums.periods else None,
        )

    @cached_property
    def table(self) -> pd.DataFrame:
        each = self.with_totals
        if self.over_time is None:
            return each.table_with(self._samples())
        assert self.totals and self.totals.over_time
        panel, sums, extra = each.panel, self.totals.over_time, dict[str, Any]()
        if sums.periods:
            extra["cutoff"] = panel.calendar.times(panel.ends.repeat(sums.actual.shape[1]))
        elif self.settings.details:
            extra["step"] = (~np.isnan(each.numbers["forecast"])).sum(axis=1)
        return self.over_time.table_with(
            extra | span_times(panel, sums.spans, sums.period_starts)[1]
        )

    def table_with(self, extra: Mapping[str, Any]) -> pd.DataFrame:
        """The forecast table, with further columns of one value per row at its end."""
        panel, (count, horizon) = self.panel, self.steps.shape
        series = np.repeat(np.arange(count), horizon)
        columns: dict[str, Any] = {name: grid.ravel() for name, grid in self.numbers.items()}
        if self.settings.details:
            columns["cutoff"] = panel.calendar.times(panel.ends).take(series)
            columns["step"] = np.tile(np.arange(1, horizon + 1), count)
            columns["note"] = _text(self.forecast.notes, series)
        columns.update(extra)
        table = series_table(panel, series, self.times, columns, with_target=self.settings.details)
        is_made = ~np.isnan(columns["forecast"])
        return table if is_made.all() else table[is_made].reset_index(drop=True)

    def at_real_times(self, grid: Floats) -> Floats:
        return np.take_along_axis(grid, self.steps - 1, axis=1)

    def _samples(self) -> dict[str, Floats]:
        if self.paths is None:
            return {}
        paths = self.paths[np.arange(len(self.paths))[:, None], self.steps - 1]
        flat = _rounded(paths.reshape(len(paths), -1), _decimals(self.numbers))
        columns = self._bounded(flat).reshape(self.steps.size, -1).T
        return {f"sample_{index}": column for index, column in enumerate(columns, 1)}

    def _bounded(self, grid: Floats) -> Floats:
        """Rounding may have crossed a bound."""
        low = -np.inf if self.settings.min is None else self.settings.min
        high = np.inf if self.settings.max is None else self.settings.max
        return grid.clip(low, high)


def span_times(
    panel: Panel, spans: TimeSpans, period_starts: Ints | None
) -> tuple[pd.Index, dict[str, pd.Index]]:
    """The time that each sum is dated at, and the column that gives its other end."""
    last = panel.calendar.times(spans.last.ravel())
    if period_starts is None:
        return last, {FIRST_TIME: panel.calendar.times(spans.first.ravel())}
    zone = getattr(last, "tz", None)
    days = stamps(period_starts.ravel())
    days = days.tz_localize(zone, np.ones(len(days), bool), "shift_forward")
    return days, {LAST_TIME: last}


def history_table(panel: Panel) -> pd.DataFrame:
    """The data as it was read: a row for each point of the grid, with gaps left empty."""
    series = np.repeat(np.arange(len(panel)), panel.lengths)
    positions = np.arange(len(series)) + (panel.starts - panel.offsets[:-1])[series]
    values: Any = panel.values
    if panel.states is not None:
        codes = np.nan_to_num(panel.values, nan=-1).astype(np.int64)
        values = pd.Categorical.from_codes(codes, pd.Index(panel.states))
    return series_table(panel, series, panel.calendar.times(positions), {"value": values})


def series_table(
    panel: Panel,
    series: Ints,
    times: pd.Index | None,
    columns: Mapping[str, Any],
    *,
    with_target: bool = False,
) -> pd.DataFrame:
    """The ids, target and time of each row, then `columns`."""
    with_target = with_target or panel.has_several_targets
    ours = {*columns, *(["target"] if with_target else [])}
    theirs = {*panel.ids, panel.time_name}
    table = {_free(name, ours, theirs): _text(ids, series) for name, ids in panel.ids.items()}
    if with_target:
        table["target"] = _text(panel.targets, series)
    if times is not None:
        table[_free(panel.time_name, ours | set(table), theirs)] = times
    table |= columns
    for name, cells in table.items():
        if isinstance(cells, pd.DatetimeIndex):
            table[name] = panel.own_times(series, cells)
    return pd.DataFrame(table, copy=False)


def _free(name: str, ours: set[str], theirs: set[str]) -> str:
    """A user's column name, prefixed if one of our columns has it."""
    if name in ours:
        while name in ours or name in theirs:
            name = f"input_{name}"
    return name


def _text(per_series: np.ndarray, series: Ints) -> Any:
    # Converting before repeating spares pandas a look at every row.
    return pd.Series(per_series).array.take(series)


def _decimals(grids: Mapping[str, Floats]) -> Floats:
    """For each series, the decimal places that keep six digits of its level and its movement."""
    point = grids["forecast"]
    least, most = np.fmin.reduce(point, axis=1), np.fmax.reduce(point, axis=1)
    low = np.fmin.reduce(reduce(np.minimum, grids.values()), axis=1)
    high = np.fmax.reduce(reduce(np.maximum, grids.values()), axis=1)
    sizes = np.stack([most - least, high - low, np.maximum(most, -least)])
    smallest = np.where(sizes > 0, sizes, np.inf).min(axis=0)
    # A flat forecast with no interval repeats a value of the user's, which keeps all its digits.
    return np.where(high > low, _DIGITS - 1 - np.floor(np.log10(smallest)), np.inf)


def significant(values: Floats, digits: int = _EXACT_DIGITS) -> Floats:
    with np.errstate(divide="ignore"):
        decimals = digits - 1 - np.floor(np.log10(np.abs(values).ravel()))
    return _rounded(values.reshape(-1, 1), decimals).reshape(values.shape)


def _rounded(grid: Floats, decimals: Floats) -> Floats:
    with np.errstate(all="ignore"):
        # Only positive powers of ten are exact, so one of these is 1 and the other does the work.
        up, down = (10.0 ** np.maximum(sign * decimals, 0)[:, None] for sign in (1, -1))
        rounded = grid * up
        rounded /= down
        np.rint(rounded, out=rounded)
        fits = (rounded < 2.0**52) & (rounded > -(2.0**52))
        rounded *= down
        rounded /= up
    np.copyto(rounded, grid, where=~fits)
    rounded += 0.0  # turns -0.0 into 0.0
    return rounded
