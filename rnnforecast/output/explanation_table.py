"""A forecast table with a column for each of its parts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from rnnforecast.evaluation.explanation import ACTUAL, LEVEL
from rnnforecast.forecasting.totals.forecasting import with_sums
from rnnforecast.output.tables import Prediction, significant
from rnnforecast.panel import Floats, Ints

PREFIX = "part_"
_DIGITS, _LEAST_SHARE = 6, 1e-4


@dataclass(frozen=True)
class Explanation:
    prediction: Prediction
    parts: dict[str, Floats]  # [series, step], on the grid

    @property
    def shown(self) -> Prediction:
        """The rows of the table: with the totals that were asked for."""
        return self.prediction.over_time or self.prediction.with_totals

    @cached_property
    def numbers(self) -> dict[str, Floats]:
        """[row, time] of `shown`. The level takes up the rounding, so the parts still add up."""
        parts, forecast = self._summed(), self.shown.numbers["forecast"]
        level = parts.pop(LEVEL)
        sizes = [np.abs(part).max(axis=1) for part in (_LEAST_SHARE * level, *parts.values())]
        size = np.max([*sizes, np.ptp(level, axis=1)], axis=0)
        unit = 10.0 ** (np.floor(np.log10(np.where(size > 0, size, 1))) + 1 - _DIGITS)[:, None]
        parts = {
            name: significant(part if name == ACTUAL else np.rint(part / unit) * unit)
            for name, part in parts.items()
        }
        parts = {LEVEL: significant(forecast - sum(parts.values())), **parts}
        return {name: np.where(np.isnan(forecast), np.nan, part) for name, part in parts.items()}

    @cached_property
    def table(self) -> pd.DataFrame:
        is_made = ~np.isnan(self.shown.numbers["forecast"])
        columns = {PREFIX + name: grid[is_made] for name, grid in self.numbers.items()}
        table = self.prediction.table.rename(columns={name: f"input_{name}" for name in columns})
        return pd.concat([table, pd.DataFrame(columns)], axis=1)

    def largest(self, rows: Ints, most: int) -> dict[str, Floats]:
        """The level and up to `most` other parts that move these rows, the least of them as one."""
        sizes = {name: np.nansum(np.abs(grid[rows])) for name, grid in self.numbers.items()}
        moving = [name for name, size in sizes.items() if size and name != LEVEL]
        small = sorted(moving, key=sizes.__getitem__)[: 1 - most] if len(moving) > most else []
        parts = {name: self.numbers[name] for name in (LEVEL, *moving) if name not in small}
        if small:
            parts[f"{len(small)} others"] = np.sum([self.numbers[name] for name in small], axis=0)
        return parts

    def _summed(self) -> dict[str, Floats]:
        each, totals = self.prediction.with_totals, self.prediction.totals
        groups = totals.groups if totals else []
        parts = {name: with_sums(groups, part) for name, part in self.parts.items()}
        if totals is None or (sums := totals.over_time) is None:
            return {name: each.at_real_times(part) for name, part in parts.items()}
        # A clock change skips a step of the grid, or passes it twice.
        weights = np.zeros(parts[LEVEL].shape)
        np.add.at(weights, (np.arange(len(weights))[:, None], each.steps - 1), 1)
        parts = {
            name: sums.spans.sum_ahead(weights * part, each.panel.ends)
            for name, part in parts.items()
        }
        if sums.periods:
            whole = np.nan_to_num(sums.forecast.point)
            gaps = whole - sums.actual - sum(parts.values())  # which were estimated
            parts[ACTUAL] = sums.actual + gaps * (np.abs(gaps) > 1e-9 * np.abs(whole))
        return parts
