"""All series of a data set on one regular grid: the one type between reading and modelling."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Literal, Self

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas as pd

    from rnnforecast.data.calendars.calendar import Calendar

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]


@dataclass(frozen=True)
class Driver:
    """A column that helps to explain the target. A categorical one holds codes; NaN is unknown."""

    name: str
    role: Literal["future", "past", "static"]
    values: Floats  # [series] if static, otherwise laid out by Panel.driver_offsets
    categories: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Event:
    """One occurrence of a named event, for some series or all."""

    name: str
    start: int  # on the calendar's wall clock
    stop: int  # likewise, and excluded
    series: tuple[str, ...] | None = None  # their `Panel.keys`


@dataclass(frozen=True)
class RaggedSeries:
    """Series `i` is `values[offsets[i]:offsets[i + 1]]`, from grid position `starts[i]`."""

    values: Floats  # NaN marks a gap
    offsets: Ints
    starts: Ints

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def lengths(self) -> Ints:
        return np.diff(self.offsets)

    @cached_property
    def ends(self) -> Ints:
        """The grid position of each series' last point."""
        return self.starts + self.lengths - 1

    def series(self, index: int) -> Floats:
        return self.values[self.offsets[index] : self.offsets[index + 1]]

    def take(self, series: Ints, cuts: Ints, steps: Ints) -> Floats:
        """Values [window, step] at index `cuts + steps` of each series; NaN outside it."""
        return gather(self.values, self.offsets, series, cuts, steps)

    def select(self, series: Ints) -> Self:
        """Only these series, in this order."""
        points, offsets = spans(self.offsets[series], self.lengths[series])
        return replace(
            self, values=self.values[points], offsets=offsets, starts=self.starts[series]
        )


@dataclass(frozen=True)
class Panel(RaggedSeries):
    """Series with their names, calendar and drivers.

    Forecasts start after a series' last point, which may be a gap. For a categorical target the
    values are codes into `states`. For `--label` there is one series per id: its values are the
    label at each step, and its channels are past drivers.
    """

    calendar: Calendar
    time_name: str
    ids: dict[str, NDArray[np.object_]]  # id column -> its text for each series
    targets: NDArray[np.object_]  # the target column of each series
    states: tuple[str, ...] | None = None
    drivers: tuple[Driver, ...] = ()
    # Driver rows start with their series, and run past its end where the future is known.
    driver_offsets: Ints = field(default_factory=lambda: np.zeros(0, np.int64))
    events: tuple[Event, ...] | None = None
    # Columns that describe each series and reach no model: column -> its text for each series.
    attributes: dict[str, NDArray[np.object_]] = field(default_factory=dict)
    subtotals: frozenset[str] = frozenset()  # the names of the series that add up others
    percentages: frozenset[str] = frozenset()  # the target columns that are written or named so
    # Where series keep their own weekday or day of the month: its distance from the calendar's.
    day_shifts: Ints | None = None
    discontinued: NDArray[np.bool_] | None = None  # the series that stopped before a common origin
    running: int | None = None  # the position of a last period that was left out as not yet over
    so_far: Floats | None = None  # each series' value in that period, or NaN
    is_summed: bool = False  # whether the rows that share a point were added up
    is_sample: bool = False  # of a larger data set, so that a series' relatives may be missing

    @cached_property
    def keys(self) -> NDArray[np.object_]:
        """What tells each series from the others, in any data set."""
        names = zip(*self.ids.values(), self.targets, strict=True)
        return np.array(["\t".join(map(str, parts)) for parts in names], object)

    @cached_property
    def has_several_targets(self) -> bool:
        return bool((self.targets != self.targets[:1]).any())

    def name(self, index: int) -> str:
        """What to call a series in a message."""
        parts = [str(column[index]) for column in self.ids.values()]
        if self.has_several_targets or not parts:
            parts.append(str(self.targets[index]))
        return " / ".join(parts)

    def names(self, series: Ints) -> str:
        """The first of several series by name, and how many more there are."""
        return self.name(series[0]) + f" and {len(series) - 1:,} more" * (len(series) > 1)

    def own_times(self, series: Ints, times: pd.Index) -> pd.Index:
        """Times of the calendar, each moved to the day that its series keeps."""
        if self.day_shifts is None:
            return times
        return times + self.day_shifts[series].astype("m8[D]")

    def select(self, series: Ints) -> Self:
        rows, driver_offsets = series, self.driver_offsets
        if len(driver_offsets):
            sizes = np.diff(driver_offsets)[series]
            rows, driver_offsets = spans(driver_offsets[series], sizes)
        return replace(
            super().select(series),
            ids={name: column[series] for name, column in self.ids.items()},
            attributes={name: column[series] for name, column in self.attributes.items()},
            targets=self.targets[series],
            discontinued=None if self.discontinued is None else self.discontinued[series],
            day_shifts=None if self.day_shifts is None else self.day_shifts[series],
            so_far=None if self.so_far is None else self.so_far[series],
            drivers=tuple(
                replace(driver, values=driver.values[series if driver.role == "static" else rows])
                for driver in self.drivers
            ),
            driver_offsets=driver_offsets,
        )

    def head(self, lengths: Ints) -> Panel:
        """As it stood when each series had this many points: only future drivers go further."""
        lengths = np.clip(lengths, 0, self.lengths)
        points, offsets = spans(self.offsets[:-1], lengths)
        drivers = self.drivers
        if any(driver.role == "past" for driver in drivers):
            known, _ = spans(self.driver_offsets[:-1], lengths)
            seen = np.zeros(self.driver_offsets[-1], bool)
            seen[known] = True
            drivers = tuple(
                replace(driver, values=np.where(seen, driver.values, np.nan))
                if driver.role == "past"
                else driver
                for driver in drivers
            )
        return replace(self, values=self.values[points], offsets=offsets, drivers=drivers)

    def until(self, position: int) -> Panel:
        """As it stood at a grid position. Series that start later are left with no points."""
        return self.head(position + 1 - self.starts)


def gather(values: Floats, offsets: Ints, series: Ints, cuts: Ints, steps: Ints) -> Floats:
    """Windows [window, step] from a flat array with offsets; NaN outside each series."""
    first, stop = offsets[series, None], offsets[series + 1, None]
    index = first + cuts[:, None] + steps
    if not len(values):
        return np.full(index.shape, np.nan)
    return np.where((index >= first) & (index < stop), values.take(index, mode="clip"), np.nan)


def spans(firsts: Ints, sizes: Ints) -> tuple[Ints, Ints]:
    """The indices of consecutive runs laid end to end, and the offsets of the runs."""
    offsets = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)
    return np.arange(offsets[-1]) + np.repeat(firsts - offsets[:-1], sizes), offsets
