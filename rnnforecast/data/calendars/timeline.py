"""Settle the calendar of a table, and put each of its rows on it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rnnforecast.data.arrays import Bools, Codes, sorted_distinct
from rnnforecast.data.calendars.calendar import Calendar
from rnnforecast.data.calendars.freq_option import parse_freq
from rnnforecast.data.calendars.frequency import infer_calendar, neighbours
from rnnforecast.data.calendars.placement import nearest, place
from rnnforecast.data.cells.dates import DAY
from rnnforecast.data.table import Column, Table
from rnnforecast.data.times import Times
from rnnforecast.errors import InputError
from rnnforecast.notices import notify, warn
from rnnforecast.panel import Ints
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.wording import counted, quoted

_RESAMPLE = (
    "Give --freq, such as daily, with --aggregate sum or mean to combine the rows, or --freq "
    "events to take each row as a step."
)
_LONE_TIMES = 3
_FAR = 300 * DAY
_BLOCK = 2**15


@dataclass(frozen=True)
class Timeline:
    """The rows of a table, each with its series and time."""

    table: Table
    columns: tuple[Column, ...]  # that hold the time
    times: Times
    series: Codes

    @cached_property
    def own_calendar(self) -> Calendar | None:
        """The calendar that the rows follow as they stand, before any resampling."""
        return infer_calendar(self.times, self.series)

    def cite_row(self, row: int) -> str:
        typed = " ".join(column.cell(row) for column in self.columns)
        return f"{self.table.line(row)} is {quoted(typed)}"

    def cite(self, which: Bools) -> str:
        """The first row with one of these distinct times."""
        return self.cite_row(int(np.argmax(which[self.times.codes])))


def choose_calendar(line: Timeline, settings: ReadSettings, usual: Calendar | None) -> Calendar:
    """`usual` is the calendar that a model was trained on."""
    if usual:
        calendar = _continued(line, settings, usual)
    elif settings.freq:
        calendar = _asked(line, settings, settings.freq)
    else:
        calendar = line.own_calendar or _refuse_irregular(line)
        if line.columns:
            notify("frequency", f"Frequency: {calendar.name} (--freq).")
    return replace(calendar, zone=line.times.zone, shows_offset=line.times.offsets is not None)


def _refuse_irregular(line: Timeline) -> Calendar:
    before, after = neighbours(line.times, line.series)
    if not len(before):
        raise InputError(
            f"{line.table.name}: all rows have the same time ({line.cite_row(0)}), so the "
            "frequency is unknown. Give it with --freq, or name another column with --time."
        )
    gaps = after - before
    odd = after[np.argmax(gaps % np.quantile(gaps, 0.5, method="lower") != 0)]
    raise InputError(
        f"{line.table.name}: the times are not evenly spaced on one calendar "
        f"({line.cite(line.times.wall == odd)}). {_RESAMPLE}"
    )


def _same_step(one: Calendar, other: Calendar) -> bool:
    return (one.unit, one.step, len(one.days)) == (other.unit, other.step, len(other.days))


def _fits(calendar: Calendar, wall: Ints) -> bool:
    return bool(np.array_equal(calendar.wall(nearest(calendar, wall)[0]), wall))


def _asked(line: Timeline, settings: ReadSettings, freq: str) -> Calendar:
    asked, anchored = parse_freq(freq, line.times.has_dates)
    own, wall = line.own_calendar, line.times.wall
    if own and not anchored and _same_step(own, asked):
        own = replace(own, opening=())
        if _fits(own, wall) or (not settings.aggregate and nearest(own, wall)[1].all()):
            return own
    return replace(asked, labels=asked.labels or "start")


def _continued(line: Timeline, settings: ReadSettings, usual: Calendar) -> Calendar:
    if usual.has_dates != line.times.has_dates:
        found, wanted = ("step numbers", "dates") if usual.has_dates else ("dates", "step numbers")
        raise InputError(f"{line.table.name}: the times are {found}, but the model has {wanted}.")
    own = line.own_calendar
    if own is None:
        return usual
    if _same_step(own, usual):
        if usual.labels or usual.opening or _fits(usual, line.times.wall):
            return usual
        return replace(own, opening=())  # weeks that end on another day, say
    if own.step_length < usual.step_length:
        changed = not settings.aggregate and len(line.times.wall) > 2
    else:
        changed = len(line.times.wall) > 4 and settings.absent != "zero"
    if changed:
        raise InputError(
            f"{line.table.name}: the frequency is {own.name}, but the model's is {usual.name}. "
            "Train a model on this data, or resample finer data with --aggregate."
        )
    return usual


def place_rows(line: Timeline, calendar: Calendar, settings: ReadSettings) -> tuple[Ints, Bools]:
    """For each distinct time, its position and whether it is on the calendar."""
    name, wall = line.table.name, line.times.wall
    positions = np.empty_like(wall)
    on, moved = np.empty(len(wall), bool), np.empty(len(wall), bool)
    for start in range(0, len(wall), _BLOCK):  # pieces that stay in the processor's cache
        some = slice(start, start + _BLOCK)
        positions[some], on[some] = place(calendar, wall[some])
        moved[some] = on[some] & (calendar.wall(positions[some]) != wall[some])
    if not on.all():
        count = int(np.count_nonzero(~on[line.times.codes]))
        problem = (
            f"{name}: {counted(count, 'row')} off the calendar, which is {calendar.name} "
            f"({line.cite(~on)})"
        )
        if np.mean(~on) > (0.99 if settings.freq and calendar.opening else 0.05):
            raise InputError(f"{problem}. {_RESAMPLE}")
        warn("off-calendar", f"{problem}, left out. Use --freq and --aggregate to include them.")
    if moved.any() and not calendar.labels and not settings.aggregate:
        times = counted(int(moved.sum()), "time")
        notify("snapped", f"{name}: {times} moved to the nearest step ({line.cite(moved)}).")
    return positions, on


def check_for_mistyped_time(line: Timeline) -> None:
    """Point out a few times that lie far from all others, before they stretch the grid."""
    wall = sorted_distinct(line.times.wall)
    if len(wall) < 4 * _LONE_TIMES:
        return
    ends = np.diff([wall[: _LONE_TIMES + 1], wall[-_LONE_TIMES - 1 :]])
    if line.times.has_dates and ends.max() <= _FAR:
        return
    gaps = np.diff(wall)
    inner = wall[_LONE_TIMES:-_LONE_TIMES]
    usual = max(10.0 * gaps[_LONE_TIMES:-_LONE_TIMES].max(), 100.0 * np.median(gaps[:100_000]))
    far = np.flatnonzero(gaps > max(usual, _FAR if line.times.has_dates else 10 * usual))
    if not len(far):
        return
    is_late = far[-1] >= len(gaps) - _LONE_TIMES
    lone = wall[-1] if is_late else wall[0]
    problem = f"{line.table.name}: {line.cite(line.times.wall == lone)}, far from all other times"
    if is_late or gaps[far[0]] > np.ptp(inner):
        fix = ", or leave out later rows with --until" if is_late else " or remove that row"
        raise InputError(f"{problem}. Is the year mistyped? Correct it{fix}.")
    warn("lone-time", f"{problem}. Is the year mistyped?")
