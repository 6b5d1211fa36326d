"""Drivers that follow from the dates alone: holidays, events, and places in the calendar.

Each is named by its source and then what it is, as in "--calendar month".
"""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from rnnforecast.data import Calendar
from rnnforecast.data.calendars.calendar import MONTH_END
from rnnforecast.data.cells.dates import DAY, HOUR, WEEK
from rnnforecast.drivers.public_holidays import HOLIDAYS, Holiday, recognised, year_in, years_of
from rnnforecast.panel import Ints

CALENDAR, EVENTS, SEASON = "--calendar", "--events", "--season"
BEFORE, AFTER = f"{HOLIDAYS} days before ", f"{HOLIDAYS} days after "
WEEKEND, WEEKDAY = f"{SEASON} weekend", f"{SEASON} weekday"

Column = tuple[str, np.ndarray]  # numbers, or text with None where no category applies
_PAYDAYS = (10, 15, 20, 25)


def source_of(name: str) -> str:
    """What the user calls a driver: the option that made it, an event's name, or its column."""
    made = next((made for made in (HOLIDAYS, CALENDAR, SEASON) if name.startswith(f"{made} ")), "")
    return made or name.removeprefix(f"{EVENTS} ")


def is_from_dates(name: str) -> bool:
    return source_of(name) in (HOLIDAYS, CALENDAR, SEASON)


def moments_of(grid: Calendar, positions: Ints) -> tuple[Ints, Ints]:
    """When each step starts on the wall clock, and when it is over."""
    wall = grid.wall(positions)
    if not grid.has_dates or grid.step_length < DAY:
        return wall, wall + grid.step
    day = wall // DAY * DAY
    if grid.step_length == DAY:
        return day, day + DAY
    if grid.labels == "end" or MONTH_END in grid.days:
        return grid.wall(positions - 1) // DAY * DAY + DAY, day + DAY
    return day, grid.wall(positions + 1) // DAY * DAY


class Dates:
    """Some steps of a calendar in one place, which is empty for none. Days count from 1970."""

    def __init__(
        self,
        grid: Calendar,
        positions: Ints,
        place: str,
        known: Sequence[Holiday],
        *,
        shift: int,
        local_weekend: bool,
    ) -> None:
        self.grid, self.positions, self.place, self.known = grid, positions, place, known
        start, stop = np.add(moments_of(grid, positions), shift * DAY)
        self.first = start // DAY  # of the days that each step covers
        self.stop = np.maximum(stop // DAY, self.first + 1)
        margin = 62 + int((self.stop - self.first).max())
        low, high = years_of(np.array([self.first.min() - margin, self.stop.max() + margin]))
        self.years = range(low, high + 1)
        weekends = [year_in(place * local_weekend, year).weekend for year in self.years]
        self.weekend = np.concatenate(weekends)  # for each of `days`
        self.days = np.arange(len(self.weekend)) + np.datetime64(int(low - 1970), "Y").astype(
            "M8[D]"
        ).astype(int)

    @cached_property
    def holidays(self) -> list[Holiday]:
        return list(recognised(self.place, self.years, self.known))

    def season_columns(self) -> Iterator[Column]:
        if self.grid.step_length < DAY:
            yield WEEKEND, self._count(self.weekend)
            yield WEEKDAY, _labels((self.first + 3) % 7)

    def holiday_columns(self) -> Iterator[Column]:
        """Counts give all holidays one effect, and names let each depart from it as it is seen."""
        names: dict[int, list[str]] = {}
        for holiday in self.holidays:
            for day in holiday.days:
                names.setdefault(day, []).append(holiday.name)
        days, length = np.array(sorted(names), np.int64), self.stop - self.first
        labels = np.array([*("; ".join(sorted(names[day])) for day in days.tolist()), None], object)
        is_holiday = np.isin(self.days, days)
        for when, shift in (("", 0), ("eve of ", length), ("after ", -length)):
            low, high = np.searchsorted(days, [self.first + shift, self.stop + shift])
            yield f"{HOLIDAYS} {when}weekday", self._count(is_holiday & ~self.weekend, shift)
            yield f"{HOLIDAYS} {when}name", labels[np.where(high > low, high - 1, -1)]
        yield f"{HOLIDAYS} weekend", self._count(is_holiday & self.weekend)
        yield f"{HOLIDAYS} working weekend", self._count(self._made_up)
        if self.grid.step_length < DAY:
            is_off = self._count(is_holiday & ~self.weekend) > 0
            yield f"{HOLIDAYS} hour", np.where(is_off, self._hours(), None)  # type: ignore[call-overload]
        for holiday in self.holidays:
            days = np.array(holiday.days)
            firsts = np.append(days[np.diff(days, prepend=-np.inf) > 7], np.nan)
            lasts = np.append(np.nan, days[np.diff(days, append=np.inf) > 7])
            until = firsts[np.searchsorted(firsts, self.first, "right")] - self.first
            yield BEFORE + holiday.name, until
            yield (
                AFTER + holiday.name,
                self.stop - 1 - lasts[np.searchsorted(lasts[1:], self.stop - 1)],
            )

    def calendar_columns(self) -> Iterator[Column]:
        first, stop, step = (
            self.first.astype("M8[D]"),
            self.stop.astype("M8[D]"),
            self.grid.step_length,
        )
        days, month = pd.DatetimeIndex(first), first.astype("M8[M]")
        if step <= WEEK:
            for name, marks in self._working_days():
                yield f"{CALENDAR} {name}", self._count(marks)
            starts = (days.day == 1) | (month < (stop - 1).astype("M8[M]"))
            yield f"{CALENDAR} start of the month", starts
            yield f"{CALENDAR} end of the month", month < stop.astype("M8[M]")
            yield f"{CALENDAR} progress of the month", np.asarray(days.day / days.days_in_month)
        else:
            yield f"{CALENDAR} days", self.stop - self.first
            yield f"{CALENDAR} weekdays", self._count(~self.weekend)
        if step < DAY:
            yield f"{CALENDAR} hour", self._hours()
        if step <= DAY:
            yield f"{CALENDAR} weekday", _labels(days.day_of_week)
            yield f"{CALENDAR} day of the month", _labels(days.day)
        yield f"{CALENDAR} month", _labels(days.month)

    def _working_days(self) -> Iterator[tuple[str, np.ndarray]]:
        """Marks among `days`. Books are closed, and wages paid, on working days."""
        is_holiday = np.isin(self.days, [day for holiday in self.holidays for day in holiday.days])
        weeks = {"working": (~self.weekend | self._made_up) & ~is_holiday}
        if self.grid.opening:  # the data has a week of its own, which may be of six days
            opened = self.grid.wall(self.positions[0] + np.arange(-7 * DAY // self.grid.step, 0))
            weeks["open"] = np.isin(self.days % 7, opened // DAY % 7)
        months = np.unique(self.days.astype("M8[D]").astype("M8[M]"))
        starts, stops = (part.astype("M8[D]").astype(np.int64) for part in (months, months + 1))
        anchors = {"last": (stops, -1), "first": (starts, 0)}
        anchors |= {"second last": (stops, -2), "second": (starts, 1)}
        for kind, is_working in weeks.items():
            working = self.days[is_working]
            marked = {f"{n} {kind} day of the month": anchor for n, anchor in anchors.items()}
            marked[f"last {kind} day of the quarter"] = (stops[2::3], -1)
            marked |= {f"{kind} day by the {day}th": (starts + day, -1) for day in _PAYDAYS}
            for name, (days, shift) in marked.items():
                found = working.take(np.searchsorted(working, days) + shift, mode="clip")
                yield name, np.isin(self.days, found)

    @cached_property
    def _made_up(self) -> np.ndarray:
        return np.isin(self.days, [d for y in self.years for d in year_in(self.place, y).made_up])

    def _count(self, marks: np.ndarray, shift: Ints | int = 0) -> Ints:
        """How many of the marked `days` each step covers."""
        so_far, origin = np.append(0, np.cumsum(marks)), self.days[0] - shift
        return so_far[self.stop - origin] - so_far[self.first - origin]

    def _hours(self) -> np.ndarray:
        return _labels(self.grid.wall(self.positions) % DAY // HOUR)


def _labels(numbers: pd.Index | Ints) -> np.ndarray:
    return np.array([str(number) for number in range(32)], object)[np.asarray(numbers)]
