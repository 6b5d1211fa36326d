"""Rows that have found their series and grid position."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnnforecast.data.arrays import Bools
from rnnforecast.data.calendars.calendar import Calendar
from rnnforecast.data.calendars.timeline import Timeline
from rnnforecast.data.columns.identity import Ids
from rnnforecast.data.columns.measures import Measure
from rnnforecast.data.columns.roles import Roles
from rnnforecast.data.table import Table
from rnnforecast.panel import Ints
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.wording import listed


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
    # Where these are only some of the series: the positions at which any of them has a value.
    all_times: Ints | None = None

    @property
    def line(self) -> Timeline:
        return self.timeline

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

    def named(self, series: Ints) -> str:
        """Some series as a message counts and names them."""
        names = [" / ".join(column[i] for column in self.ids.values()) for i in series[:3]]
        more = ", ..." if len(series) > 3 else ""
        return f"{len(series):,} series ({listed(names)}{more})" if self.ids else "the series"


Rows = PlacedRows
