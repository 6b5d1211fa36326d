"""Panels and forecasts as the tables that users get."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from rnnforecast.core.forecaster.forecast import Forecast
from rnnforecast.panel import Floats, Ints, Panel
from rnnforecast.settings.output import OutputSettings
from rnnforecast.settings.totals import FIRST_TIME

if TYPE_CHECKING:
    from rnnforecast.forecasting.totals.forecasting import Totals

_DIGITS = 6


@dataclass(frozen=True, kw_only=True)
class Prediction:
    """A forecast with the history it continues and the real times it is for."""

    panel: Panel
    forecast: Forecast  # on the grid, which a clock change makes differ from the real times
    steps: Ints  # [series, time]: how many grid steps ahead each real time is
    times: pd.Index  # flat, series by series
    settings: OutputSettings
    totals: "Totals | None" = None  # only in `table`, `with_totals` and `over_horizon`
    paths: Floats | None = None  # [series, step, path], on the grid

    @cached_property
    def numbers(self) -> dict[str, Floats]:
        """The forecast, interval and quantile columns, each [series, time]."""
        grids = {"forecast": self.forecast.point}
        grids |= {name: self.forecast.quantile(p) for name, p in self.settings.columns.items()}
        if (self.steps != np.arange(1, self.steps.shape[1] + 1)).any():
            grids = {name: self.at_real_times(grid) for name, grid in grids.items()}
        decimals = _decimals(grids)
        return {name: self._bounded(_rounded(grid, decimals)) for name, grid in grids.items()}

    @cached_property
    def with_totals(self) -> "Prediction":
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
        )

    @cached_property
    def over_horizon(self) -> "Prediction | None":
        """The sum of each series of `with_totals`, as one step dated at its last time."""
        if self.totals is None or self.totals.over_horizon is None:
            return None
        each, horizon = self.with_totals, self.steps.shape[1]
        return replace(
            each,
            forecast=self.totals.over_horizon,
            steps=np.ones_like(each.steps[:, :1]),
            times=each.times[horizon - 1 :: horizon],
        )

    @cached_property
    def table(self) -> pd.DataFrame:
        each, horizon = self.with_totals, self.steps.shape[1]
        if self.over_horizon is None:
            return each.table_with(self._samples())
        last_step = {"step": np.full(len(each.panel), horizon)} if self.settings.details else {}
        return self.over_horizon.table_with(last_step | {FIRST_TIME: each.times[::horizon]})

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
        return series_table(panel, series, self.times, columns, with_target=self.settings.details)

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
    return pd.DataFrame(table | dict(columns), copy=False)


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
    least, most = point.min(axis=1), point.max(axis=1)
    low = reduce(np.minimum, grids.values()).min(axis=1)
    high = reduce(np.maximum, grids.values()).max(axis=1)
    sizes = np.stack([most - least, high - low, np.maximum(most, -least)])
    smallest = np.where(sizes > 0, sizes, np.inf).min(axis=0)
    # A flat forecast with no interval repeats a value of the user's, which keeps all its digits.
    return np.where(high > low, _DIGITS - 1 - np.floor(np.log10(smallest)), np.inf)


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
