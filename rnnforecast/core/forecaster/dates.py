"""Which earlier days are like a day: by its date, its place in the month, or Easter."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnnforecast.core.forecaster.inputs import CALENDAR_KEYS
from rnnforecast.panel import Ints

YEARS, MONTHS = 4, 6  # of earlier occurrences that an effect rests on
_EASTER_REACH = (-48, 61)  # Shrove Monday to Corpus Christi
_THANKSGIVING_REACH = (-2, 6)  # a week and a little, with Black Friday and Cyber Monday


def calendar_keys(week: int, length: int) -> tuple[str, ...]:
    """Those that so many steps can show. Data finer than daily seldom follows the month."""
    has_year, has_month = length > 48 * week, length > 3 * week and week <= 7
    return CALENDAR_KEYS[:3] * has_year + CALENDAR_KEYS[3:] * has_month


@dataclass(frozen=True)
class GridDays:
    """The days of a run of grid positions, for data that is weekly or finer."""

    first: int  # a grid position
    days: Ints  # since 1970, for it and for those that follow
    week: int  # in steps

    def lags(self, key: str, positions: Ints) -> Ints:
        """[window, step ahead, occurrence]: the steps back to like days, or 0 for none.

        The occurrences of a step far ahead start far enough back to precede the horizon.
        """
        is_yearly = key in CALENDAR_KEYS[:3]
        ahead = np.arange(positions.shape[1]) * 7 // self.week // (365 if is_yearly else 31)
        back = ahead[:, None] + np.arange(1, 1 + (YEARS if is_yearly else MONTHS))
        starts, day_of = self._distinct
        index = day_of[np.clip(positions - self.first, 0, len(day_of) - 1)]
        used, among = np.unique(index, return_inverse=True)
        like = self._like(key, used, np.arange(1, back.max() + 1))
        table = np.where(like >= 0, starts[used, None] - starts[like], 0)
        return table[among.reshape(positions.shape)[..., None], back - 1]

    @cached_property
    def classes(self) -> list[Ints]:
        """Ways to number days or weeks so that like ones share a number; 0 is for none.

        By a moving feast, by the place in the month or year, by the working day, and by the weekday
        (the last Friday of each month, the second Sunday of May).
        """
        month = self.days.astype("M8[D]").astype("M8[M]").astype(np.int64)
        steps, first, stop = np.arange(len(month)), _first_day(month), _first_day(month + 1)
        classes = [
            _numbered(self.days - easter(month // 12), *_EASTER_REACH),
            _numbered(self.days - _thanksgiving(month // 12), *_THANKSGIVING_REACH),
            _numbered(np.searchsorted(month, month, "right") - steps, 1, 5),
            steps + 1 - np.searchsorted(month, month),
        ]
        if self.week == 1:
            return classes
        days, into, weekday = self.days.astype("M8[D]"), self.days - first, (self.days + 3) % 7
        nth, last = into // 7 * 7 + weekday + 1, (stop - self.days <= 7) * (weekday + 1)
        return [
            *classes,
            month % 12 * 31 + into + 1,
            _numbered(np.busday_count(days, stop.astype("M8[D]")), 1, 5) * (weekday < 5),
            _numbered(np.busday_count(first.astype("M8[D]"), days), 0, 4) * (weekday < 5),
            last,
            nth,
            (month % 12 * 7 + last) * (last > 0),
            month % 12 * 35 + nth,
        ]

    @cached_property
    def _distinct(self) -> tuple[Ints, Ints]:
        """The first step of each distinct day, and which of them each step falls on."""
        is_new = np.diff(self.days, prepend=self.days[0] - 1) > 0
        return np.flatnonzero(is_new), np.cumsum(is_new) - 1

    def _like(self, key: str, index: Ints, back: Ints) -> Ints:
        """[day, back]: the distinct day that is like each, so many years or months back; or -1."""
        days = self.days[self._distinct[0]]
        day = days[index, None]
        month = day.astype("M8[D]").astype("M8[M]").astype(np.int64)
        then = month - back * (12 if key in CALENDAR_KEYS[:3] else 1)
        if key in CALENDAR_KEYS[3:]:
            # Counted in days of the grid, so that weekdays have a first and a last working day.
            edge = key == "day_from_month_end"
            here, there = (np.searchsorted(days, _first_day(m + edge)) for m in (month, then))
            found = there + index[:, None] - here
            inside = days[found.clip(0, len(days) - 1)]
            is_whole = (_first_day(then) >= days[0]) & (found >= 0)
            is_in_month = (inside >= _first_day(then)) & (inside < _first_day(then + 1))
            return np.where(is_whole & is_in_month, found, -1)
        into, exists = day - _first_day(month), np.ones(day.shape, bool)
        if key == "date":
            wanted = _first_day(then) + into
        elif key == "weekday_of_month":
            wanted = _first_day(then) + (day - _first_day(then)) % 7 + into // 7 * 7
            wanted -= 7 * (wanted >= _first_day(then + 1))
        else:
            since = day - easter(month // 12)
            wanted = easter(then // 12) + since
            exists = (since >= _EASTER_REACH[0]) & (since <= _EASTER_REACH[1])
        slack = 3 * (self.week == 1)
        found = np.searchsorted(days, wanted - slack).clip(max=len(days) - 1)
        return np.where(exists & (abs(days[found] - wanted) <= slack), found, -1)


def _numbered(values: Ints, least: int, most: int) -> Ints:
    """From 1 within the bounds, and 0 outside them."""
    return np.where(values == values.clip(least, most), values + 1 - least, 0)


def _thanksgiving(years: Ints) -> Ints:
    """The fourth Thursday of November. Day 0 was a Thursday."""
    first = _first_day(12 * years + 10)
    return first + -first % 7 + 21


def _first_day(months: Ints) -> Ints:
    return months.astype("M8[M]").astype("M8[D]").astype(np.int64)


def easter(years: Ints) -> Ints:
    """Gauss's rule for the Gregorian calendar, from years to days since 1970."""
    year = years + 1970
    century, golden = year // 100, year % 19
    epact = (19 * golden + 15 + century - century // 4 - (8 * century + 13) // 25) % 30
    full_moon = _first_day(12 * years + 2) + 20 + epact - (epact + golden // 11) // 29
    return full_moon + 7 - (full_moon + 4) % 7
