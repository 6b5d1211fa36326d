"""The user's calendar as a grid of whole numbers.

Positions count steps of the local clock from a fixed origin, so two files of one calendar share
them, and the seasons follow local time across a clock change.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rnnforecast.data.arrays import Bools
from rnnforecast.data.calendars.closures import Closures, is_closed
from rnnforecast.data.calendars.time_options import parse_time
from rnnforecast.data.cells.dates import DAY, HOUR, MINUTE, SECOND, WEEK
from rnnforecast.data.columns.zones import localised, offset_text, repeated_and_skipped
from rnnforecast.data.times import LATEST, STEP, stamps
from rnnforecast.errors import InputError
from rnnforecast.panel import Ints
from rnnforecast.settings.durations import parse_duration

MONDAY = -3 * DAY  # the origin of the grid: the Monday before 1970
EVERY_DAY = "1111111"
MONTH_END = 31

_YEAR = int(365.25 * DAY)
_UNITS = {"week": WEEK, "day": DAY, "hour": HOUR, "minute": MINUTE, "second": SECOND}
_UNITS |= {"millisecond": 1000, "microsecond": 1}
_NAMES = {
    ("time", HOUR): "hourly",
    ("time", DAY): "daily",
    ("time", WEEK): "weekly",
    ("month", 1): "monthly",
    ("month", 3): "quarterly",
    ("month", 12): "yearly",
}
_STEP_NAMES = {
    "hourly": "hour",
    "daily": "day",
    "weekdays": "weekday",
    "weekly": "week",
    "monthly": "month",
    "quarterly": "quarter",
    "yearly": "year",
}


@dataclass(frozen=True)
class Calendar:
    unit: Literal["step", "time", "month"]
    step: int  # in months, microseconds or millionths of a step number
    phase: int = 0  # how far the grid lies from the origin, in the same unit
    opening: tuple[tuple[int, int], ...] = ()  # the runs of steps in a week that exist, if not all
    days: tuple[int, ...] = (1,)  # of the month; two of them for twice a month, and so on
    weekmask: str = EVERY_DAY  # a day of the month moves to one of these weekdays
    clock: int = 0  # the time of day of a monthly time
    labels: Literal["start", "end"] | None = None  # where times stand for whole periods
    zone: str | None = None
    shows_offset: bool = False
    closures: Closures = ()  # days that keep their positions, but never have a value

    @property
    def has_dates(self) -> bool:
        return self.unit != "step"

    @property
    def step_length(self) -> float:
        """Microseconds from one position to the next, with months at their average length."""
        return self.step * _YEAR / 12 / len(self.days) if self.unit == "month" else self.step

    @property
    def name(self) -> str:
        """The frequency in plain words, such as "daily" or "every 15 minutes"."""
        if not self.has_dates:
            return "numbered steps"
        if len(self.days) > 1:
            return "twice a month" if len(self.days) == 2 else f"{len(self.days)} times a month"
        if self.opening and self.step == DAY:
            count = len(self._slots)
            return "weekdays" if self.opening == ((0, 5),) else f"{count} days a week"
        name = _NAMES.get((self.unit, self.step))
        if not name:
            units = {"month": 1} if self.unit == "month" else _UNITS
            unit = next(unit for unit, length in units.items() if self.step % length == 0)
            count = self.step // units[unit]
            name = f"every {unit}" if count == 1 else f"every {count} {unit}s"
        return f"{name} in opening hours" if self.opening else name

    @property
    def step_name(self) -> str:
        return _STEP_NAMES.get(self.name, "step")

    @property
    def seasons(self) -> tuple[float, ...]:
        """Cycle lengths in steps that the calendar suggests, shortest first: (7, 365.25)."""
        if not self.has_dates:
            return ()
        if self.unit == "month":
            cycles = [12 * len(self.days) / self.step]
        elif self.step >= DAY:
            cycles = [self._per_week, self._per_week * _YEAR / WEEK]
        elif self.step >= MINUTE:
            cycles = [self._per_day, self._per_week]
        else:
            short, long = (HOUR, DAY) if self.step >= SECOND else (SECOND, MINUTE)
            cycles = [short / self.step, self._per_day if long == DAY else long / self.step]
        lengths = sorted({round(cycle, 2) for cycle in cycles if cycle >= 2})
        return tuple(int(length) if length % 1 == 0 else length for length in lengths)

    @property
    def default_horizon(self) -> int:
        if not self.has_dates:
            return 12
        if self.unit == "month":
            return {3: 8, 6: 6}.get(self.step, 6 if self.step >= 12 else 12)
        if self.step < HOUR:
            return min(round(self._per_day), DAY // MINUTE)
        if self.step < DAY:
            return max(2 * DAY // self.step, 14)
        return 14 if self.step < WEEK else 13

    def steps(self, span: int | str) -> int:
        """The grid steps in a count or a duration such as "7d"."""
        if not isinstance(span, str) or span.strip().isdecimal():
            return int(span)
        length = parse_duration(span, option="A span").seconds * SECOND
        if not self.has_dates:
            raise InputError(f'The data has no dates, so give "{span}" as a number of steps.')
        if not self.opening or length < DAY:
            count = length / self.step_length
        else:
            count = (
                length / DAY * self._per_day if length < WEEK else length / WEEK * self._per_week
            )
        return max(round(count), 1)

    def times(self, positions: Ints) -> pd.Index:
        """Timestamps, or step numbers where the data has no dates."""
        wall = self.wall(np.asarray(positions, np.int64).ravel())
        if not self.has_dates:
            whole = self.step % STEP == 0 and self.phase % STEP == 0
            return pd.Index(wall // STEP if whole else wall / STEP)
        return localised(wall, self.zone) if self.zone and self.shows_offset else stamps(wall)

    def position(self, time: object) -> int:
        """The last grid position at or before a time."""
        return int(self.floor(np.array([parse_time(time, self.has_dates, self.zone, "A time")]))[0])

    def exists(self, positions: Ints) -> Bools:
        """False on a closing day, and where the clock skips a position as it goes forward."""
        return self.occurrences(positions) > 0

    def exists_after(self, ends: Ints, horizon: int) -> Bools:
        """[end, step]: as `exists`, for the steps that follow each end."""
        distinct, which = np.unique(ends, return_inverse=True)
        positions = distinct[:, None] + 1 + np.arange(horizon)
        return self.exists(positions.ravel()).reshape(positions.shape)[which]

    def is_open_weekday(self, days: Ints) -> Bools:
        """For days since 1970, on a calendar of days or parts of days."""
        if not self.opening:
            return np.ones(len(days), bool)
        return np.isin(
            (days - MONDAY // DAY) % 7, (self._slots * self.step + self.phase) // DAY % 7
        )

    def following(self, ends: Ints, horizon: int) -> tuple[Ints, pd.Index]:
        """The `horizon` real times after each end: steps ahead [series, horizon], and flat times.

        Steps run 1, 2, 3... except where the clock skips or repeats a position.
        """
        which, distinct = pd.factorize(np.asarray(ends, np.int64))
        if self.has_dates and len(distinct):
            room = LATEST - self.wall(distinct).max()
            if horizon * self.step_length > room:
                raise InputError(f"--horizon {horizon:,} runs past the year 9000. Shorten it.")
        if not self._changes_clock and not self.closures:
            steps = np.tile(np.arange(1, horizon + 1), (len(distinct), 1))
            times = self.times(distinct[:, None] + steps)
        else:
            ahead = [self._real_times_after(end, horizon) for end in distinct.tolist()]
            steps = np.array([steps for steps, _ in ahead], np.int64).reshape(-1, horizon)
            times = self.times(distinct[:0]).append([times for _, times in ahead])
        return steps[which], times.take((which[:, None] * horizon + np.arange(horizon)).ravel())

    def iso(self, times: pd.Index) -> NDArray[np.object_]:
        """Times as ISO 8601 text, no longer than this calendar needs."""
        codes, distinct = pd.factorize(times, use_na_sentinel=False)
        if not isinstance(distinct, pd.DatetimeIndex):
            return np.array([str(step) for step in distinct.tolist()], object)[codes]
        marks = (self.clock,) if self.unit == "month" else (self.step, self.phase)
        units = {"D": DAY, "s": SECOND, "ms": 1000, "us": 1}
        if distinct.tz is not None:
            del units["D"]
        unit = next(u for u, length in units.items() if not any(m % length for m in marks))
        local = distinct.tz_localize(None).to_numpy()
        text = np.datetime_as_string(local, unit).astype(object)  # type: ignore[call-overload]
        if distinct.tz is not None:
            minutes = (local - distinct.tz_convert(None).to_numpy()) // np.timedelta64(1, "m")
            kinds, which = np.unique(minutes, return_inverse=True)
            offsets = [offset_text(int(kind) * MINUTE) for kind in kinds]
            text = text + np.array(offsets, object)[which]
        return np.where(distinct.isna(), "", text)[codes]

    def text(self, position: int) -> str:
        return str(self.iso(self.times(np.array([position])))[0])

    def wall(self, positions: Ints) -> Ints:
        """The local clock time of each position."""
        if self.unit == "month":
            period, half = np.divmod(positions, len(self.days))
            return self._monthly(period * self.step + self.phase, np.array(self.days)[half])
        if self.opening:
            week, slot = np.divmod(positions, len(self._slots))
            positions = week * (WEEK // self.step) + self._slots[slot]
        return positions * self.step + self._origin

    def floor(self, wall: Ints) -> Ints:
        """The last position at or before each time."""
        if self.unit == "month":
            guess = ((months_of(wall) - self.phase) // self.step + 1) * len(self.days) - 1
            for _ in range(len(self.days) + 1):
                guess = guess - (self.wall(guess) > wall)
            return guess
        ticks = (wall - self._origin) // self.step
        if not self.opening:
            return ticks
        week, tick = np.divmod(ticks, WEEK // self.step)
        return week * len(self._slots) + np.searchsorted(self._slots, tick, "right") - 1

    @property
    def _origin(self) -> int:
        return self.phase + (MONDAY if self.has_dates else 0)

    @cached_property
    def _slots(self) -> Ints:
        return np.concatenate([np.arange(start, stop) for start, stop in self.opening])

    @property
    def _per_week(self) -> float:
        return len(self._slots) if self.opening else WEEK / self.step

    @property
    def _per_day(self) -> float:
        """The steps in a full working day."""
        if not self.opening:
            return DAY / self.step
        return int(np.bincount(self._slots // (DAY // self.step)).max())

    def _monthly(self, months: Ints, days: Ints) -> Ints:
        first, after = ((months + i).view("M8[M]").astype("M8[D]") for i in (0, 1))
        dates = np.minimum(first + (days - 1), after - np.timedelta64(1, "D"))
        if self.weekmask != EVERY_DAY:
            roll: Literal["backward", "forward"] = (
                "backward" if MONTH_END in self.days else "forward"
            )
            dates = np.busday_offset(dates, 0, roll, self.weekmask)
        return dates.view(np.int64) * DAY + self.clock

    @property
    def _changes_clock(self) -> bool:
        return self.zone is not None and self.unit == "time" and self.step <= HOUR

    def occurrences(self, positions: Ints) -> Ints:
        """How often each position comes up. Without offsets a repeated hour cannot be written."""
        counts = np.ones(len(positions), np.int64)
        if self.zone and self._changes_clock:
            which, distinct = pd.factorize(positions)
            repeated, skipped = repeated_and_skipped(self.wall(distinct), self.zone)
            counts = (1 + (repeated & self.shows_offset) - skipped)[which]
        if self.closures:
            counts[is_closed(self.closures, self.wall(np.asarray(positions, np.int64)) // DAY)] = 0
        return counts

    def _real_times_after(self, end: int, horizon: int) -> tuple[Ints, pd.Index]:
        counts = self.occurrences(end + (steps := np.arange(1, horizon + 1)))
        while np.count_nonzero(counts) < horizon:
            counts = self.occurrences(end + (steps := np.arange(1, 2 * len(steps) + 1)))
        once, twice = steps[counts > 0], steps[counts > 1]
        times = self.times(end + once)
        if self.zone and len(twice):
            times = times.append(localised(self.wall(end + twice), self.zone, first=False))
        order = times.argsort()[:horizon]
        return np.concatenate([once, twice])[order], times[order]


def months_of(wall: Ints) -> Ints:
    """Months since 1970."""
    return wall.view("M8[us]").astype("M8[M]").view(np.int64)
