"""Periods that the data covers only in part, at either end."""

import numpy as np

from rnnforecast.data.arrays import Bools, Codes, sorted_distinct
from rnnforecast.data.calendars.calendar import Calendar
from rnnforecast.data.calendars.placement import nearest, period_ends, period_starts, place
from rnnforecast.data.calendars.time_options import parse_end
from rnnforecast.data.cells.dates import DAY, HOUR, WEEK
from rnnforecast.data.columns.zones import now
from rnnforecast.data.gridding.grid import Grid, extremes
from rnnforecast.data.gridding.rows import PlacedRows
from rnnforecast.data.times import stamps
from rnnforecast.errors import InputError
from rnnforecast.notices import notify, warn
from rnnforecast.panel import Floats, Ints
from rnnforecast.wording import counted, listed, quoted


def unfinished_rows(rows: PlacedRows) -> Bools:
    """The rows to leave out, since a part of a period would pass for a poor whole one."""
    unfinished = np.zeros(len(rows.positions), bool)
    if not rows.observed.any():
        return unfinished
    if rows.settings.aggregate and rows.calendar.labels:
        unfinished[rows.observed] = _partly_covered(rows)
    finished = rows.observed & ~unfinished
    last = int(rows.positions.max(where=finished, initial=rows.positions.min()))
    if finished.any() and _is_running(rows.calendar, last):
        if (rows.settings.until or "").lower() == "yesterday":
            unfinished |= rows.positions == last
        else:
            warn(
                "running-period",
                f"{rows.table.name}: the last period, {rows.calendar.text(last)}, is not over, so "
                "its value may be too low. Leave it out with --until yesterday.",
            )
    if not (rows.observed & ~unfinished).any():
        raise InputError(
            f"{rows.table.name}: the rows cover no whole period ({rows.calendar.name}). "
            "Choose a shorter --freq."
        )
    return unfinished


def report_short_sums(rows: PlacedRows, grid: Grid, name: str, sums: Floats) -> None:
    """Warn of periods with a blank cell, or that lack a row which the native calendar has."""
    calendar, native = rows.calendar, rows.timeline.native_calendar
    short = np.zeros(grid.size, bool)
    short[grid.cells[np.isnan(rows.measures[name].values)]] = True
    # Where weekends are closed, so are holidays; and in a log, no row means that nothing happened.
    regular = (
        calendar.labels and rows.settings.absent == "missing" and native and not native.opening
    )
    if regular and native and _is_dense(native, rows.timeline.series, rows.wall, rows.series_count):
        bounds = (at(calendar, grid.positions) - 1 for at in (period_starts, period_ends))
        before, last = map(native.floor, bounds)
        skipped = HOUR // native.step if native.unit == "time" else 0  # when the clocks go forward
        short |= np.bincount(grid.cells, minlength=grid.size) < last - before - skipped
    if count := int(np.count_nonzero(short & ~np.isnan(sums))):
        warn(
            "short-sum",
            f"{rows.table.name}: {quoted(name)} lacks values in {counted(count, 'period')}, whose "
            "sum may be too low. Mask them with --exclude, or use --aggregate mean; "
            "if no row means none, use --absent zero.",
        )


def _is_running(calendar: Calendar, position: int) -> bool:
    if not calendar.has_dates or (calendar.step_length < DAY and not calendar.labels):
        return False
    at, present = np.array([position]), now(calendar.zone)
    label = calendar.wall(at)
    if calendar.step_length >= WEEK and calendar.unit == "time" and not calendar.labels:
        # Only a Monday is sure to be the start of its week.
        return bool(label[0] // DAY == present // DAY) or (
            stamps(label).day_of_week[0] == 0
            and bool(label[0] <= present < label[0] + calendar.step)
        )
    return bool(period_starts(calendar, at)[0] <= present < period_ends(calendar, at)[0])


def _partly_covered(rows: PlacedRows) -> Bools:
    calendar, native, settings = rows.calendar, rows.timeline.native_calendar, rows.settings
    wall, positions = rows.wall[rows.observed], rows.positions[rows.observed]
    series, count = rows.timeline.series[rows.observed], rows.series_count
    if native is None or settings.absent == "zero" or not _is_dense(native, series, wall, count):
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
    if settings.until and count == 1 and settings.absent == "zero":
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
