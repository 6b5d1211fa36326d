"""The rows that are no history: of periods covered only in part, or dated in the future."""

import numpy as np

from rnnforecast.data.arrays import Bools, Codes, extremes, sorted_distinct
from rnnforecast.data.calendars.calendar import MONTH_END, Calendar
from rnnforecast.data.calendars.placement import nearest, period_ends, period_starts, place
from rnnforecast.data.calendars.time_options import parse_end
from rnnforecast.data.calendars.timeline import day_shifts
from rnnforecast.data.cells.dates import DAY, HOUR
from rnnforecast.data.columns.zones import now
from rnnforecast.data.gridding.rows import PlacedRows
from rnnforecast.errors import InputError
from rnnforecast.notices import notify, warn
from rnnforecast.panel import Ints
from rnnforecast.wording import counted, listed

_MAX_STRAY_TIMES = 3
_COMPARED_PERIODS = 8


def history_rows(rows: PlacedRows) -> tuple[Bools, int | None]:
    """The rows to forecast from, and the position of a period that was left out as still running.

    A part of a period would pass for a poor whole one.
    """
    history, calendar = rows.observed, rows.calendar
    if not history.any():
        return history, None
    present = now(calendar.zone)
    last = _last(rows, history)
    # Older data, which is most, needs no look at the clock.
    is_recent = calendar.has_dates and calendar.wall(np.array([last + 1]))[0] + DAY > present
    if is_recent and (stray := _future_rows(rows, present)).any():
        history = history & ~stray
        last = _last(rows, history)
    if rows.settings.aggregate and calendar.labels:
        partial = np.zeros(len(history), bool)
        partial[history] = _partly_covered(rows, history)
        history = history & ~partial
        if not history.any():
            raise InputError(
                f"{rows.table.name}: the rows cover no whole period ({calendar.name}). "
                "Choose a shorter --freq."
            )
    if not calendar.has_dates or not _is_running(rows, history, last, present):
        return history, None
    earlier = history & (rows.positions < last)
    if not earlier.any():
        return history, None
    if np.any(history & ~earlier):
        notify(
            "running-period",
            f"{rows.table.name}: left out the last period, {calendar.text(last)}, which is not "
            "over. If its values are final, give --until today.",
        )
    follows = calendar.following(np.array([_last(rows, earlier)]), 1)
    return earlier, last if _last(rows, earlier) + follows[0].max() >= last else None


def _last(rows: PlacedRows, among: Bools) -> int:
    return int((rows.positions if among.all() else rows.positions[among]).max())


def _future_rows(rows: PlacedRows, present: int) -> Bools:
    """The rows of a few times ahead of the present, past a gap that the rest never has."""
    calendar, seen = rows.calendar, sorted_distinct(rows.positions[rows.observed])
    jumps, starts = np.diff(seen), period_starts(calendar, seen[-_MAX_STRAY_TIMES - 1 :])
    if len(seen) > 2 * _MAX_STRAY_TIMES:
        usual = np.quantile(jumps[:-_MAX_STRAY_TIMES], 0.95)
        apart = (
            (jumps[-_MAX_STRAY_TIMES:] > usual) & (starts[1:] > present) & (starts[:-1] <= present)
        )
        if apart.any():
            stray = rows.observed & (rows.positions >= seen[-_MAX_STRAY_TIMES:][apart][0])
            warn(
                "future-rows",
                f"{rows.table.name}: left out {counted(int(stray.sum()), 'row')} dated in the "
                f"future ({rows.timeline.cite_row(int(stray.argmax()))}).",
            )
            return stray
    return np.zeros(len(rows.positions), bool)


def _is_running(rows: PlacedRows, history: Bools, last: int, present: int) -> bool:
    """Whether the last period is not over. Where its time may also mark a reading or a period's
    end, that takes a value well below the recent ones."""
    calendar, until, at = rows.calendar, rows.settings.until, np.array([last])
    today = present // DAY * DAY
    if rows.roles.label or not rows.is_numeric:
        return False
    if until and parse_end(until, True, calendar.zone, "--until") >= today + DAY - 1:
        return False
    label, start, end = (
        int(f(calendar, at)[0]) for f in (Calendar.wall, period_starts, period_ends)
    )
    if calendar.step_length > DAY and today <= label < today + calendar.step_length:
        return True
    is_on = start <= present < end
    # A period to date may bear the day of the export, where the others bear their last.
    is_early = calendar.step_length > DAY and rows.timeline.times.wall.max() < label - DAY
    is_cut = is_early and not calendar.labels and day_shifts(rows.timeline, calendar) is None
    if not (is_on or is_cut):
        return False
    if calendar.unit == "month":
        is_period = calendar.days == (MONTH_END,) or (calendar.days == (1,) and not calendar.phase)
    else:  # a date, or a Monday
        is_period = calendar.step % DAY == 0 and not calendar.phase
    if is_on and (calendar.labels or is_period):
        return True
    recent = history & (rows.positions >= last - _COMPARED_PERIODS)
    values, ages = rows.measures[rows.roles.target[0]].values[recent], last - rows.positions[recent]
    if calendar.step_length <= DAY and (not HOUR <= calendar.step < DAY or np.any(values % 1 > 0)):
        return False  # a reading, whose sudden fall is news
    counts = np.bincount(ages)
    means = np.bincount(ages, np.nan_to_num(values))[counts > 0] / counts[counts > 0]
    is_low = len(means) > 1 and bool(0 <= means[0] < 0.9 * means[1:].min())
    if is_low and not is_on:
        wall = rows.timeline.times.wall
        raise InputError(
            f"{rows.table.name}: the last period is low and dated early "
            f"({rows.timeline.cite(wall == wall.max())}). If it is only a part of one, give "
            f"--until {calendar.text(last - 1)}; if its values are final, --until today."
        )
    return is_low


def _partly_covered(rows: PlacedRows, history: Bools) -> Bools:
    calendar, native, settings = rows.calendar, rows.timeline.native_calendar, rows.settings
    is_filled = rows.absent in ("zero", "last")
    wall, positions = rows.wall[history], rows.positions[history]
    series, count = rows.timeline.series[history], rows.series_count
    if native is None or is_filled or not _is_dense(native, series, wall, count):
        # In a log, a series has no row until something happens, so only the data's ends count.
        series, count = np.zeros(len(wall), np.int32), 1
    first, last = extremes(series, wall, count)
    if native is None:
        lead, tail = _usual_margins(calendar, wall, positions)
        before, after = first - lead - 1, last + tail
    else:
        before, after = (
            native.wall(nearest(native, t)[0] + i) for t, i in ((first, -1), (last, 1))
        )
    if settings.until and count == 1 and is_filled:
        after = np.maximum(
            after, parse_end(settings.until, calendar.has_dates, calendar.zone, "--until") + 1
        )
    opening, closing = place(calendar, first)[0], place(calendar, last)[0]
    late_start = before >= period_starts(calendar, opening)
    early_end = after < period_ends(calendar, closing)
    partial = (late_start[series] & (positions == opening[series])) | (
        early_end[series] & (positions == closing[series])
    )
    if partial.any():
        dropped = [calendar.text(position) for position in np.unique(positions[partial])[-5:]]
        notify(
            "incomplete-period",
            f"{rows.table.name}: left out {counted(int(partial.sum()), 'row')} of a first or last "
            f"period that the data covers only in part ({listed(dropped)}).",
        )
    return partial


def _is_dense(native: Calendar, series: Codes, wall: Ints, count: int) -> bool:
    first, last = extremes(series, nearest(native, wall)[0], count)
    return 0.9 <= len(wall) / np.maximum(last - first + 1, 0).sum() <= 1.01


def _usual_margins(calendar: Calendar, wall: Ints, positions: Ints) -> tuple[int, int]:
    """How long after their start and before their end the inner periods of a log have a row."""
    periods, which = np.unique(positions, return_inverse=True)
    first, last = extremes(which, wall, len(periods))
    leads = (first - period_starts(calendar, periods))[1:]
    tails = (period_ends(calendar, periods) - last)[:-1]
    gaps: Ints = np.diff(sorted_distinct(wall))
    least = 2 * int(np.median(gaps)) if len(gaps) else 0
    return int(1.25 * leads.max(initial=least)), int(1.25 * tails.max(initial=least))
