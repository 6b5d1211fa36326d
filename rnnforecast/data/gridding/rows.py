"""Rows that have found their series and grid position."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rnnforecast.data.arrays import Bools, extremes
from rnnforecast.data.calendars.calendar import Calendar
from rnnforecast.data.calendars.timeline import Timeline
from rnnforecast.data.columns.identity import Ids
from rnnforecast.data.columns.measures import Measure
from rnnforecast.data.columns.roles import Roles
from rnnforecast.data.gridding.gaps import Gaps
from rnnforecast.data.gridding.grid import CellGrid, check_size
from rnnforecast.data.table import Table
from rnnforecast.data.times import Times
from rnnforecast.panel import Ints
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.wording import listed


@dataclass(frozen=True)
class Uncut:
    """The table with its rows after --until, which give the values of known drivers alone."""

    table: Table
    times: Times
    late: Bools


@dataclass(frozen=True)
class PlacedRows:
    timeline: Timeline
    calendar: Calendar
    positions: Ints
    ids: Ids
    roles: Roles
    measures: dict[str, Measure]
    flagged: Bools | None  # by --exclude-when
    settings: ReadSettings
    units: dict[str, str]  # as in `Schema`
    uncut: Uncut | None
    absent: str | None = None  # as --absent gives it, or as the data shows
    # Where these are only some of the series: the positions at which any of them has a value.
    all_times: Ints | None = None

    @property
    def table(self) -> Table:
        return self.timeline.table

    @property
    def series_count(self) -> int:
        return max(map(len, self.ids.values()), default=1)

    @property
    def wall(self) -> Ints:
        return self.timeline.times.wall[self.timeline.times.codes]

    @cached_property
    def observed(self) -> Bools:
        """The rows that are history, unlike those that only give future values of drivers."""
        observed = np.zeros(len(self.positions), bool)
        for name in self.roles.target or self.roles.past:  # a label may have only --past
            observed |= ~np.isnan(self.measures[name].values)
        return observed

    @property
    def is_numeric(self) -> bool:
        targets = [self.measures[name] for name in self.roles.target]
        return bool(targets) and all(target.categories is None for target in targets)

    @cached_property
    def grid(self) -> CellGrid:
        """From each series' first row to its last."""
        return self.grid_between(*extremes(self.timeline.series, self.positions, self.series_count))

    @cached_property
    def gaps(self) -> Gaps:
        """The times with no row, in `grid`."""
        if self.grid.is_full_in_order:
            return Gaps(self.grid.offsets, *np.zeros((3, 0), np.int64))
        return Gaps.of(self.grid.occupied, self.grid.offsets)

    def grid_between(self, firsts: Ints, lasts: Ints) -> CellGrid:
        width = len(self.roles.target or self.roles.past)
        points = (lasts - firsts + 1).sum(dtype=float) * width
        check_size(self.table.name, points, len(self.positions) * width, self.calendar.name)
        return CellGrid.spanning(firsts, lasts, self.timeline.series, self.positions)

    def filter(self, keep: Bools) -> PlacedRows:
        """Only these rows, which must include some of each series."""
        table, old = self.table.filter(keep), self.timeline
        return replace(
            self,
            timeline=Timeline(table, old.columns, old.times.filter(keep), old.series[keep]),
            positions=self.positions[keep],
            measures={name: replace(m, values=m.values[keep]) for name, m in self.measures.items()},
            flagged=None if self.flagged is None else self.flagged[keep],
        )

    def named(self, series: Ints) -> str:
        """Some series as a message counts and names them."""
        names = [" / ".join(column[i] for column in self.ids.values()) for i in series[:3]]
        more = ", ..." if len(series) > 3 else ""
        return f"{len(series):,} series ({listed(names)}{more})" if self.ids else "the series"
