"""Sums over periods that an outage has left short of rows."""

import numpy as np
import pandas as pd

from rnnforecast.data.arrays import Bools, sorted_distinct
from rnnforecast.data.calendars.closures import find_closures, is_closed, searched_days
from rnnforecast.data.calendars.placement import period_ends, period_starts, place
from rnnforecast.data.cells.dates import DAY, HOUR, WEEK
from rnnforecast.data.gridding.grid import CellGrid
from rnnforecast.data.gridding.rows import PlacedRows
from rnnforecast.notices import notify
from rnnforecast.panel import Floats, Ints
from rnnforecast.wording import counted, quoted

_MIN_COVERAGE = 0.95  # of a series' usual, for a sum to be scaled up rather than masked


def is_metered(rows: PlacedRows) -> Bools:
    """The series that have a row at nearly every step of the data, unlike a log of events."""
    return _metered_coverage(rows, rows.grid, rows.observed)[1]


def correct_short_sums(
    rows: PlacedRows, grid: CellGrid, name: str, sums: Floats, history: Bools
) -> Floats:
    """The sums, scaled up where few rows are lacking, and masked where more are."""
    values = rows.measures[name].values
    known = history & ~np.isnan(values)
    coverage, metered = _metered_coverage(rows, grid, known)
    # In counts that are often 1 and never 0, a time with no row is a zero.
    is_log = metered.mean() < 0.8 or (np.mean(values == 1) >= 0.05 and np.mean(values == 2) >= 0.05)
    if is_log and not (metered.all() and np.any(values == 0)):
        coverage, usual = _log_coverage(rows, grid, known), np.ones(grid.size)
        corrected = sums
    else:
        coverage = np.where(metered[grid.owners] & ~_is_lasting(coverage), coverage, 1.0)
        usual = _medians(coverage, grid)[grid.owners]
        corrected = sums / np.where(coverage >= _MIN_COVERAGE * usual, coverage, 1.0)
    masked = (coverage < _MIN_COVERAGE * usual) & ~np.isnan(sums)
    is_scaled = np.abs(corrected) > np.abs(sums)
    scaled = np.count_nonzero(is_scaled)
    if masked.any() or scaled:
        first = grid.positions[np.argmax(masked if masked.any() else is_scaled)]
        notify(
            "short-sum",
            f"{rows.table.name}: {quoted(name)} lacks rows in "
            f"{counted(int(masked.sum() + scaled), 'period')}, such as "
            f"{rows.calendar.text(first)}: masked {masked.sum():,}, and scaled up {scaled:,} that "
            "lack few. If no row means none, give --absent zero.",
        )
    return np.where(masked, np.nan, corrected)


def _metered_coverage(rows: PlacedRows, grid: CellGrid, known: Bools) -> tuple[Floats, Bools]:
    """The share of its expected rows that each cell has, and the series for which that is known."""
    calendar, native = rows.calendar, rows.timeline.native_calendar
    if native is None or not known.any():
        return np.ones(grid.size), np.zeros(rows.series_count, bool)
    counts = np.bincount(grid.cells[known], minlength=grid.size)
    steps = _native_steps(rows, grid) if calendar.labels else np.ones(grid.size, np.int64)
    with np.errstate(divide="ignore", invalid="ignore"):
        rate = _medians(np.where((counts > 0) & (steps > 0), counts / steps, np.nan), grid)
    per_step = np.rint(np.nan_to_num(rate)).clip(1)  # above 1 where several sources are added
    each = per_step[grid.owners]
    lacking = steps - counts / each
    if native.unit == "time" and native.step <= HOUR and calendar.step_length >= DAY:
        lacking[np.abs(lacking) == HOUR // native.step] = 0  # the clocks change
    if native.opening and calendar.step_length >= DAY:
        lacking[np.isin(lacking / native.steps("1d"), (1, 2))] = 0  # holidays
    excess = np.bincount(grid.owners, lacking < 0) / np.diff(grid.offsets)
    metered = (rate >= 0.85 * per_step) & (excess <= 0.05)
    return 1 - lacking.clip(0) / steps.clip(1), metered


def _native_steps(rows: PlacedRows, grid: CellGrid) -> Ints:
    """How many steps of the data's own calendar each cell spans, less its closing days."""
    native = rows.timeline.native_calendar
    assert native
    which, positions = pd.factorize(grid.positions)
    starts, ends = (at(rows.calendar, positions) for at in (period_starts, period_ends))
    steps = native.floor(ends - 1) - native.floor(starts - 1)
    if native.unit == "time" and native.step == DAY and not native.opening:
        seen = sorted_distinct(rows.timeline.times.wall // DAY)
        days = searched_days(seen)
        missing = ~np.isin(days, seen)
        closures = find_closures(days, missing, may_be_market=False)
        closed = days[missing][is_closed(closures, days[missing])] * DAY
        steps -= np.searchsorted(closed, ends) - np.searchsorted(closed, starts)
    return steps[which]


def _is_lasting(coverage: Floats) -> Bools:
    """Three or more periods in a row that are short alike: fewer sources, or slower sampling."""
    steady = (np.abs(np.diff(coverage)) < 0.005) & (coverage[1:] > 0) & (coverage[1:] < 0.9)
    middle = np.concatenate([[False], steady[1:] & steady[:-1], [False]])[: len(coverage)]
    return middle | np.roll(middle, 1) | np.roll(middle, -1)


def _log_coverage(rows: PlacedRows, grid: CellGrid, known: Bools) -> Floats:
    """The share of each cell outside the log's outages: rare silences, ten times the usual."""
    calendar, coverage = rows.calendar, np.ones(grid.size)
    if not calendar.labels or not calendar.has_dates:
        return coverage
    wall = sorted_distinct(rows.wall[known])
    silences = np.diff(wall)
    longest = pd.Series(silences).groupby(place(calendar, wall[:-1])[0]).max()
    if len(longest) < 5:
        return coverage
    least = max(10 * longest.median(), (1 - _MIN_COVERAGE) * calendar.step_length)
    outages = np.flatnonzero(silences > least)
    if not 0 < len(outages) <= max(1, np.ptp(wall) / WEEK / 3):
        return coverage
    # The time lost up to each moment rises only during an outage.
    edges = np.column_stack([wall[outages], wall[outages + 1]]).ravel()
    lost = np.repeat(np.append(0, np.cumsum(silences[outages])), 2)[1:-1]
    starts, ends = (at(calendar, grid.positions) for at in (period_starts, period_ends))
    lost = np.interp(ends, edges, lost) - np.interp(starts, edges, lost)
    return np.asarray(1 - lost / (ends - starts), float)


def _medians(values: Floats, grid: CellGrid) -> Floats:
    return np.asarray(pd.Series(values).groupby(grid.owners).median(), float)
