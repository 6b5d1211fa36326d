"""Take from each point what its neighbours in time predict: its level and its season."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnnforecast.panel import Floats, Ints

_MEMORIES = (1, 2, 4, 8, 16, 64)  # earlier rows whose mean stands for the level
_CYCLES = 6  # on each side, whose mean at the same phase stands for the season
_ROUNDING = 1e-9
_COLUMNS_AT_ONCE = 8  # running sums down a wider table miss the CPU's cache


@dataclass(frozen=True)
class Rows:
    """Observed points, series by series and in time order. Every series has several."""

    values: Floats
    series: Ints  # from 0
    positions: Ints  # on the grid

    @cached_property
    def firsts(self) -> Ints:
        return np.flatnonzero(np.diff(self.series, prepend=-1))

    @cached_property
    def counts(self) -> Ints:
        return np.diff(self.firsts, append=len(self.series))

    def mean(self, values: np.ndarray) -> Floats:
        """For each series."""
        return np.add.reduceat(values.astype(float), self.firsts) / self.counts


class Filter:
    """Takes from each row the mean of its phase in other cycles, then that of the rows before.

    Those are `memory` rows that end `gap` rows early.
    """

    def __init__(self, rows: Rows, period: float = 0, memory: int = 1, gap: int = 0) -> None:
        self.rows, self.period, self.memory, self.gap = rows, period, memory, gap

    def __call__(self, columns: Floats) -> Floats:
        starts = range(0, columns.shape[1], _COLUMNS_AT_ONCE)
        parts = (columns[:, start : start + _COLUMNS_AT_ONCE].copy() for start in starts)
        return np.hstack([self.level_free(self.season_free(part)) for part in parts])

    def season_free(self, columns: Floats) -> Floats:
        if not self.period:
            return columns
        order, first, stop = self._phases
        # Less a local level first, or a trend would leak in wherever the cycles are one-sided.
        level = local_mean(columns, self.rows, round(self.period))
        swings = (columns - level).take(order, axis=0)
        others = (_sums(swings, first, stop) - swings) / np.maximum(stop - first - 1, 1)[:, None]
        result = columns.copy()
        result[order] -= others
        return result

    def level_free(self, columns: Floats) -> Floats:
        start = self.rows.firsts[self.rows.series]
        stop = np.maximum(np.arange(len(columns)) - self.gap, start + 1)
        first = np.maximum(start, stop - self.memory)
        surprises = columns - _sums(columns, first, stop) / (stop - first)[:, None]
        # Less their mean, or two series that merely drift would seem to explain each other.
        drift = np.add.reduceat(surprises, self.rows.firsts) / (self.rows.counts - 1)[:, None]
        surprises -= drift[self.rows.series]
        surprises[self.rows.firsts] = 0
        # What is left of a constant is rounding error, which a huge coefficient could still fit.
        return np.where(np.abs(surprises) > _ROUNDING, surprises, 0)

    @property
    def freedom(self) -> float:
        """How many independent rows are left."""
        spent = (1 / (self._phases[2] - self._phases[1])).sum() if self.period else 0
        return max(1.0, len(self.rows.series) - 2 * len(self.rows.firsts) - float(spent))

    @cached_property
    def _phases(self) -> tuple[Ints, Ints, Ints]:
        """The rows in order of series and phase, and the run of like rows around each."""
        phase = (self.rows.positions % self.period).astype(np.int64)
        keys = self.rows.series * (int(self.period) + 1) + phase
        order, index = np.argsort(keys, kind="stable"), np.arange(len(keys))
        keys = keys[order]
        first = np.maximum(np.searchsorted(keys, keys), index - _CYCLES)
        return order, first, np.minimum(np.searchsorted(keys, keys, "right"), index + _CYCLES + 1)


def local_mean(columns: Floats, rows: Rows, width: int) -> Floats:
    """[row, column]: over the `width` nearest rows of its series."""
    start, count = rows.firsts[rows.series], rows.counts[rows.series]
    size = np.minimum(width, count)
    first = np.clip(np.arange(len(columns)) - width // 2, start, start + count - size)
    return _sums(columns, first, first + size) / size[:, None]


def _sums(columns: Floats, first: Ints, stop: Ints) -> Floats:
    running = np.zeros((len(columns) + 1, columns.shape[1]))
    np.cumsum(columns, axis=0, out=running[1:])
    return running.take(stop, axis=0) - running.take(first, axis=0)


def best_filter(rows: Rows, noise: Floats, seasons: Sequence[float], gap: int = 0) -> Filter:
    """The one that leaves the least of `noise`, with every series counted in its own terms."""
    sizes = {}
    for period in (0, *(season for season in seasons if np.median(rows.counts) >= 2 * season)):
        plain = Filter(rows, period).season_free(noise[:, None])
        for memory in _MEMORIES:
            left = np.abs(Filter(rows, memory=memory, gap=gap).level_free(plain)[:, 0])
            sizes[period, memory] = np.log(rows.mean(left) + 1e-9) @ rows.counts
    return Filter(rows, *min(sizes, key=sizes.__getitem__), gap)
