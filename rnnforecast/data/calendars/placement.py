"""Which grid position each time belongs to."""

from dataclasses import replace

import numpy as np

from rnnforecast.data.arrays import Bools
from rnnforecast.data.calendars.calendar import Calendar, months_of
from rnnforecast.data.cells.dates import DAY, HOUR, WEEK
from rnnforecast.panel import Ints

_JITTER = 0.2  # of a step


def place(calendar: Calendar, wall: Ints) -> tuple[Ints, Bools]:
    """The position of each time, and whether it really lies on the calendar."""
    return _periods(calendar, wall) if calendar.labels else nearest(calendar, wall)


def nearest(calendar: Calendar, wall: Ints) -> tuple[Ints, Bools]:
    if calendar.unit == "month" and len(calendar.days) == 1:
        positions, off = np.divmod(months_of(wall) - calendar.phase, calendar.step)
        return positions, off == 0
    step = int(calendar.step_length)
    if calendar.unit == "time" and step == DAY:
        # A daily reading belongs to its date, unless it is taken close to midnight.
        early = int(np.clip(calendar.phase, 2 * HOUR, 22 * HOUR))
        positions = calendar.floor(wall + early)
        return positions, wall - calendar.wall(positions) < DAY - early
    positions = calendar.floor(wall + step // 2)
    tolerance = _JITTER * step
    if calendar.unit == "time" and step % WEEK == 0:
        tolerance = 3 * DAY  # moved by a holiday
    elif calendar.zone and step > 2 * HOUR:
        tolerance = max(tolerance, HOUR)  # kept in UTC while the clock changed
    return positions, np.abs(wall - calendar.wall(positions)) <= tolerance


def exact_share(calendar: Calendar, wall: Ints) -> float:
    """The share of these times that lie exactly on the calendar."""
    return float(np.mean(calendar.wall(nearest(calendar, wall)[0]) == wall))


def _periods(calendar: Calendar, wall: Ints) -> tuple[Ints, Bools]:
    everywhere = np.ones(len(wall), bool)
    if calendar.unit == "month" and len(calendar.days) == 1:
        months = months_of(wall) - calendar.phase
        lead = calendar.step - 1 if calendar.labels == "end" else 0
        return (months + lead) // calendar.step, everywhere
    if calendar.labels == "end":
        return calendar.floor(wall - DAY) + 1, everywhere
    positions = calendar.floor(wall)
    if not calendar.opening:
        return positions, everywhere
    return positions, wall - calendar.wall(positions) < calendar.step


def period_starts(calendar: Calendar, positions: Ints) -> Ints:
    """When the period of each position begins."""
    if calendar.unit == "month" and len(calendar.days) == 1:
        at_end = calendar.labels == "end" or (not calendar.labels and calendar.days[0] > 27)
        phase = calendar.phase - (calendar.step - 1) * at_end
        return Calendar("month", calendar.step, phase).wall(positions)
    if calendar.labels == "end":
        return calendar.wall(positions - 1) + DAY
    dated = calendar.unit == "time" and calendar.step == DAY
    return (replace(calendar, phase=0) if dated else calendar).wall(positions)


def period_ends(calendar: Calendar, positions: Ints) -> Ints:
    """The first moment after the period of each position."""
    if calendar.opening:
        return period_starts(calendar, positions) + calendar.step
    return period_starts(calendar, positions + 1)
