"""Settle the calendar of a table, and put each of its rows on it."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from rnnforecast.data.arrays import Bools, Codes, sorted_distinct
from rnnforecast.data.calendars.calendar import Calendar
from rnnforecast.data.calendars.freq_option import parse_freq
from rnnforecast.data.calendars.frequency import consecutive_times, infer_calendar
from rnnforecast.data.calendars.placement import exact_share, nearest, place
from rnnforecast.data.cells.dates import DAY, WEEK
from rnnforecast.data.schema import Schema
from rnnforecast.data.table import Table
from rnnforecast.data.times import Times
from rnnforecast.errors import InputError
from rnnforecast.notices import notify, warn
from rnnforecast.panel import Ints
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.wording import counted, quoted

_RESAMPLE = (
    "Give --freq, such as daily, with --aggregate sum or mean to combine the rows, or --freq "
    "events to take each row as a step. For a row at each change, add --absent last."
)
_MAX_OUTLIERS = 3
_OUTLIER_GAP = 300 * DAY
_BLOCK = 2**15


@dataclass(frozen=True)
class Timeline:
    """The rows of a table, each with its series and time."""

    table: Table
    columns: tuple[str, ...]  # that hold the time
    times: Times
    series: Codes

    @cached_property
    def native_calendar(self) -> Calendar | None:
        """The calendar that the rows follow as they stand, before any resampling."""
        return infer_calendar(self.times, self.series)

    def cite_row(self, row: int) -> str:
        typed = " ".join(self.table.column(name, "--time").cell(row) for name in self.columns)
        return f"{self.table.line(row)} is {quoted(typed)}"

    def cite(self, which: Bools) -> str:
        """The first row with one of these distinct times."""
        return self.cite_row(int(np.argmax(which[self.times.codes])))


def choose_calendar(timeline: Timeline, settings: ReadSettings, schema: Schema | None) -> Calendar:
    """`schema` is that of a model's training data."""
    if schema:
        calendar = _model_calendar(timeline, settings, schema)
    elif settings.freq:
        calendar = _requested_calendar(timeline, settings, settings.freq)
    else:
        calendar = timeline.native_calendar or _refuse_irregular(timeline)
        if timeline.columns:
            notify("frequency", f"Frequency: {calendar.name} (--freq).")
    return replace(
        calendar, zone=timeline.times.zone, shows_offset=timeline.times.offsets is not None
    )


def _refuse_irregular(timeline: Timeline) -> Calendar:
    before, after = consecutive_times(timeline.times, timeline.series)
    if not len(before):
        raise InputError(
            f"{timeline.table.name}: all rows have the same time ({timeline.cite_row(0)}), so the "
            "frequency is unknown. Give it with --freq, or name another column with --time."
        )
    gaps = after - before
    odd = after[np.argmax(gaps % np.quantile(gaps, 0.5, method="lower") != 0)]
    raise InputError(
        f"{timeline.table.name}: the times are not evenly spaced on one calendar "
        f"({timeline.cite(timeline.times.wall == odd)}). {_RESAMPLE}"
    )


def _same_step(one: Calendar, other: Calendar) -> bool:
    return (one.unit, one.step, len(one.days)) == (other.unit, other.step, len(other.days))


def _requested_calendar(timeline: Timeline, settings: ReadSettings, freq: str) -> Calendar:
    asked, anchored = parse_freq(freq, timeline.times.has_dates)
    native, wall = timeline.native_calendar, timeline.times.wall
    if native and not anchored and _same_step(native, asked):
        native = replace(native, opening=())
        if exact_share(native, wall) == 1 or (
            not settings.aggregate and nearest(native, wall)[1].all()
        ):
            return native
    return replace(asked, labels=asked.labels or "start")


def _model_calendar(timeline: Timeline, settings: ReadSettings, schema: Schema) -> Calendar:
    trained = schema.calendar
    if trained.has_dates != timeline.times.has_dates:
        kinds = {True: "dates", False: "step numbers"}
        raise InputError(
            f"{timeline.table.name}: the times are {kinds[timeline.times.has_dates]}, but the "
            f"model has {kinds[trained.has_dates]}."
        )
    native = timeline.native_calendar
    if native is None:
        return trained
    if _same_step(native, trained):
        if trained.labels or trained.opening or exact_share(trained, timeline.times.wall) == 1:
            return trained
        return replace(native, opening=())  # weeks that end on another day, say
    if native.step_length < trained.step_length:
        changed = not settings.aggregate and len(timeline.times.wall) > 2
    else:
        is_filled = (settings.absent or schema.absent) in ("zero", "last")
        changed = not is_filled and len(timeline.times.wall) > 4
    if changed:
        raise InputError(
            f"{timeline.table.name}: the frequency is {native.name}, but the model's is "
            f"{trained.name}. Train a model on this data, or resample finer data with --aggregate."
        )
    return trained


def place_rows(
    timeline: Timeline, calendar: Calendar, settings: ReadSettings
) -> tuple[Ints, Bools]:
    """For each distinct time, its position and whether it is on the calendar."""
    name, wall = timeline.table.name, timeline.times.wall
    positions = np.empty_like(wall)
    on, moved = np.empty(len(wall), bool), np.empty(len(wall), bool)
    for start in range(0, len(wall), _BLOCK):  # pieces that stay in the processor's cache
        some = slice(start, start + _BLOCK)
        positions[some], on[some] = place(calendar, wall[some])
        moved[some] = on[some] & (calendar.wall(positions[some]) != wall[some])
    if not on.all():
        count = int(np.count_nonzero(~on[timeline.times.codes]))
        problem = (
            f"{name}: {counted(count, 'row')} off the calendar, which is {calendar.name} "
            f"({timeline.cite(~on)})"
        )
        is_asked = settings.freq and calendar.opening
        if np.mean(~on) > (0.99 if is_asked else 0.05) or (
            not is_asked and _are_not_stray(timeline, ~on)
        ):
            raise InputError(f"{problem}. {_RESAMPLE}")
        warn("off-calendar", f"{problem}, left out. Use --freq and --aggregate to include them.")
    is_snapped = moved.any() and not calendar.labels and not settings.aggregate
    if is_snapped and day_shifts(timeline, calendar) is None:
        times = counted(int(moved.sum()), "time")
        notify("snapped", f"{name}: {times} moved to the nearest step ({timeline.cite(moved)}).")
    return positions, on


def _are_not_stray(timeline: Timeline, off: Bools) -> bool:
    """Whether these times are a whole series, or so many of the latest that the calendar moved."""
    kept = np.bincount(timeline.series, ~off[timeline.times.codes])
    if np.any((kept == 0) & (np.bincount(timeline.series) >= 3)):
        return True
    return bool(off[np.argsort(timeline.times.wall)[-20:]].sum() >= 3)


def day_shifts(timeline: Timeline, calendar: Calendar) -> Ints | None:
    """The days from the calendar to the weekday, or day of the month, that each series keeps.

    None if all keep the calendar's own.
    """
    is_weekly = calendar.unit == "time" and calendar.step % WEEK == 0
    is_monthly = calendar.unit == "month" and len(calendar.days) == 1 and calendar.days[0] <= 28
    changes_offset = calendar.shows_offset and "/" in (calendar.zone or "")
    if not (is_weekly or is_monthly) or calendar.labels or changes_offset:
        return None
    wall, series = timeline.times.wall, timeline.series
    days = wall // DAY - calendar.wall(nearest(calendar, wall)[0]) // DAY
    if not days.any() or not series.any():
        return None
    by_series = pd.Series(days[timeline.times.codes]).groupby(series)
    shifts = by_series.quantile(0.5, "lower").to_numpy(np.int64)
    keeps = np.bincount(series, by_series.obj == shifts[series]) >= 0.8 * np.bincount(series)
    keeps &= is_weekly | (shifts + calendar.days[0] <= 28)
    return shifts * keeps if np.any(shifts * keeps) else None


def check_for_mistyped_time(timeline: Timeline) -> None:
    """Point out a few times that lie far from all others, before they stretch the grid."""
    wall = sorted_distinct(timeline.times.wall)
    if len(wall) < 4 * _MAX_OUTLIERS:
        return
    ends = np.diff([wall[: _MAX_OUTLIERS + 1], wall[-_MAX_OUTLIERS - 1 :]])
    if timeline.times.has_dates and ends.max() <= _OUTLIER_GAP:
        return
    gaps = np.diff(wall)
    inner = wall[_MAX_OUTLIERS:-_MAX_OUTLIERS]
    usual = max(10.0 * gaps[_MAX_OUTLIERS:-_MAX_OUTLIERS].max(), 100.0 * np.median(gaps[:100_000]))
    far = np.flatnonzero(
        gaps > max(usual, _OUTLIER_GAP if timeline.times.has_dates else 10 * usual)
    )
    if not len(far):
        return
    is_late = far[-1] >= len(gaps) - _MAX_OUTLIERS
    lone = wall[-1] if is_late else wall[0]
    row = timeline.cite(timeline.times.wall == lone)
    problem = f"{timeline.table.name}: {row}, far from all other times"
    if is_late or gaps[far[0]] > np.ptp(inner):
        fix = ", or leave out later rows with --until" if is_late else " or remove that row"
        raise InputError(f"{problem}. Is the year mistyped? Correct it{fix}.")
    warn("lone-time", f"{problem}. Is the year mistyped?")
