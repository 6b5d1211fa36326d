"""Cells for each series from its first position to its last, and the rows that fall in them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnnforecast.data import limits
from rnnforecast.data.arrays import Bools, Codes
from rnnforecast.errors import InputError
from rnnforecast.panel import Floats, Ints


@dataclass(frozen=True)
class CellGrid:
    """Series `i` has the cells `offsets[i]:offsets[i + 1]`, from position `firsts[i]`."""

    firsts: Ints
    offsets: Ints
    series: Codes  # of each row
    row_positions: Ints

    @classmethod
    def spanning(cls, firsts: Ints, lasts: Ints, series: Codes, positions: Ints) -> CellGrid:
        return cls(firsts, np.concatenate([[0], np.cumsum(lasts - firsts + 1)]), series, positions)

    @cached_property
    def cells(self) -> Ints:
        """Of each row."""
        cells = (self.offsets[:-1] - self.firsts)[self.series]
        cells += self.row_positions
        return cells

    @property
    def size(self) -> int:
        return int(self.offsets[-1])

    @cached_property
    def is_full_in_order(self) -> bool:
        """Whether each row is simply the next cell, as in a sorted file with no gaps."""
        series, positions = self.series, self.row_positions
        if len(series) != self.size or np.any(series[1:] < series[:-1]):
            return False
        return bool(np.all((positions[1:] > positions[:-1]) | (series[1:] != series[:-1])))

    @cached_property
    def occupied(self) -> Bools:
        if self.is_full_in_order:
            return np.ones(self.size, bool)
        occupied = np.zeros(self.size, bool)
        occupied[self.cells] = True
        return occupied

    @cached_property
    def has_repeats(self) -> bool:
        return bool(np.count_nonzero(self.occupied) < len(self.series))

    @cached_property
    def positions(self) -> Ints:
        """Of each cell."""
        shifts = np.repeat(self.firsts - self.offsets[:-1], np.diff(self.offsets))
        return np.arange(self.size) + shifts

    @cached_property
    def owners(self) -> Ints:
        """The series of each cell."""
        return np.repeat(np.arange(len(self.firsts)), np.diff(self.offsets))

    def collect(self, values: Floats, how: str, order: Ints | None = None) -> Floats:
        """One value for each cell, NaN where it has none. `order` sorts the rows by time."""
        if self.is_full_in_order:
            return values if values.flags.writeable else values.copy()
        if not self.has_repeats:
            collected = np.full(self.size, np.nan)
            collected[self.cells] = values
            return collected
        return combine(self.cells, values, self.size, how, order)

    def extents(self, marked: Bools) -> tuple[Ints, Ints]:
        """The first marked cell of each series and the one past its last; equal if it has none."""
        if marked[self.offsets[:-1]].all() and marked[self.offsets[1:] - 1].all():
            return self.offsets[:-1], self.offsets[1:]
        cells = np.append(np.flatnonzero(marked), self.size)
        bounds = np.searchsorted(cells, self.offsets)
        empty = np.diff(bounds) == 0
        starts = np.where(empty, self.offsets[:-1], cells[bounds[:-1]])
        return starts, np.where(empty, starts, cells[bounds[1:] - 1] + 1)


def combine(cells: Ints, values: Floats, size: int, how: str, order: Ints | None = None) -> Floats:
    """The sum, mean, max or last of the values in each cell, with NaN where there are none."""
    if order is not None:
        cells, values = cells[order], values[order]
    known = ~np.isnan(values)
    cells, values = cells[known], values[known]
    combined = np.full(size, np.nan)
    if how == "max":
        np.fmax.at(combined, cells, values)
    elif how == "last":
        latest = np.full(size, -1)
        np.maximum.at(latest, cells, np.arange(len(cells)))
        combined[latest >= 0] = values[latest[latest >= 0]]
    else:
        counts, sums = np.bincount(cells, minlength=size), np.bincount(cells, values, size)
        np.divide(sums, counts if how == "mean" else 1, out=combined, where=counts > 0)
    return combined


def check_size(name: str, points: float, rows: int, frequency: str) -> None:
    if points > limits.MAX_GRID_POINTS or points > 1e7 + 1000 * rows:
        raise InputError(
            f"{name}: {rows:,} rows at this frequency ({frequency}) span {points:,.0f} points; the "
            f"limit is {limits.MAX_GRID_POINTS:,}, or 1,000 for each row. Look for a mistyped "
            "time, choose a longer --freq with --aggregate, or split the data."
        )
