"""Values for the cells with no row: `--absent zero` and `--absent last`."""

import numpy as np

from rnnforecast.data.arrays import Bools, sorted_distinct
from rnnforecast.data.calendars.placement import period_ends, period_starts
from rnnforecast.data.cells.dates import WEEK
from rnnforecast.data.gridding.grid import CellGrid, combine
from rnnforecast.data.gridding.rows import PlacedRows
from rnnforecast.panel import Floats, Ints


def zero_cells(rows: PlacedRows, grid: CellGrid, history: Bools, end: int) -> Bools:
    """The empty cells up to `end`, but for times that all series lack against the odds.

    Such a time is a fault in the export, or a day when the shop was shut, and stays a gap.
    """
    seen = sorted_distinct(rows.positions[history]) if rows.all_times is None else rows.all_times
    empty = ~grid.occupied & (grid.positions >= seen[0]) & (grid.positions <= end)
    if len(seen) == end - seen[0] + 1 or (rows.series_count == 1 and rows.all_times is None):
        return empty
    is_seen = np.zeros(end - seen[0] + 1, bool)
    is_seen[seen - seen[0]] = True
    index = (grid.positions - seen[0]).clip(0, len(is_seen) - 1)
    outage = ~is_seen & ~_closes_weekly(rows, is_seen)
    if rows.all_times is None:
        # The chance that every series that has started is zero at once, were they independent.
        chances = np.bincount(grid.owners, is_seen[index] & (grid.positions <= end)).clip(1)
        zero_share = (np.bincount(grid.owners, empty & is_seen[index]) / chances).clip(1e-9)
        outage &= np.bincount(index, np.log(zero_share)[grid.owners], len(outage)) < np.log(0.02)
    return empty & ~outage[index]


def _closes_weekly(rows: PlacedRows, is_seen: Bools) -> Bools:
    """The times of the week that mostly have no row at all, such as nights and Sundays."""
    calendar = rows.calendar
    if calendar.unit != "time" or calendar.step >= WEEK or len(is_seen) < 2 * calendar.steps("1w"):
        return np.full(len(is_seen), is_seen.mean() < 0.7)
    slots: Ints = np.arange(len(is_seen)) % calendar.steps("1w")
    return (np.bincount(slots, is_seen) < 0.5 * np.bincount(slots))[slots]


def held_values(
    rows: PlacedRows, grid: CellGrid, values: Floats, history: Bools, end: int
) -> Floats:
    """A value for each cell up to `end`, where each row's holds until the next row.

    A mean over a period weights each value by how long it held. A blank row holds nothing.
    """
    some = np.flatnonzero(history | (~rows.observed & (rows.positions <= end)))
    order = some[np.lexsort((rows.wall[some], grid.cells[some]))]
    cells, wall, values = grid.cells[order], rows.wall[order], values[order]
    everywhere = np.arange(grid.size)

    def latest(side: str) -> Floats:
        row = np.searchsorted(cells, everywhere, side) - 1  # type: ignore[call-overload]
        has_one = (row >= 0) & (grid.owners[cells[row]] == grid.owners) & (grid.positions <= end)
        return np.where(has_one, values[row], np.nan)

    how = rows.settings.aggregate
    if how not in ("mean", "max") or not rows.calendar.labels:
        return latest("right")
    starts, ends = (at(rows.calendar, grid.positions) for at in (period_starts, period_ends))
    is_last = np.append(cells[1:] != cells[:-1], True)
    durations = np.where(is_last, ends[cells], np.roll(wall, -1)) - wall
    # The value from before a period holds until its first row.
    leads = ends - starts - np.bincount(cells, durations, grid.size)
    cells, values = np.append(everywhere, cells), np.append(latest("left"), values)
    durations = np.append(leads, durations)
    values[durations <= 0] = np.nan
    if how == "max":
        return combine(cells, values, grid.size, "max")
    known = combine(cells, durations + 0 * values, grid.size, "sum")
    return combine(cells, values * durations, grid.size, "sum") / known
