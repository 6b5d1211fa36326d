"""Rows that share a series and a time, when no --aggregate says how to combine them."""

import numpy as np
import pandas as pd

from rnnforecast.data.arrays import Bools
from rnnforecast.data.cells import names
from rnnforecast.data.cells.dates import DAY, HOUR
from rnnforecast.data.columns.roles import FILE_COLUMN
from rnnforecast.data.columns.zones import may_be_clock_change
from rnnforecast.data.gridding.grid import CellGrid
from rnnforecast.data.gridding.rows import PlacedRows
from rnnforecast.data.table import file_numbers
from rnnforecast.errors import InputError
from rnnforecast.notices import notify, warn
from rnnforecast.panel import Ints
from rnnforecast.wording import counted, listed


def check_repeats(rows: PlacedRows, grid: CellGrid) -> None:
    """Let identical rows and a repeated clock-change hour pass, and refuse anything else."""
    repeated = np.flatnonzero(np.bincount(grid.cells)[grid.cells] > 1)
    cells, name = grid.cells[repeated], rows.table.name
    others = _other_columns(rows, repeated)
    contents = [measure.values[repeated] for measure in rows.measures.values()]
    compared = pd.DataFrame(dict(enumerate([cells, *contents, *others.values()])))
    copies = compared.duplicated().to_numpy()
    versions = np.bincount(cells[~copies])[cells]
    conflicts = ~copies & (versions > 1)
    clock_change = _is_clock_change(rows, repeated, conflicts) & (versions == 2)
    if (conflicts & ~clock_change).any():
        cell = cells[np.argmax(conflicts & ~clock_change)]
        pair = np.flatnonzero((cells == cell) & ~copies)[:2]
        differing = [title for title, codes in others.items() if len(set(codes[pair])) > 1]
        differing += [FILE_COLUMN] * (len(set(file_numbers(rows.table)[repeated[pair]])) > 1)
        hint = f" (perhaps {listed(differing, 3)})" if differing else ""
        if not differing and (empty := [c.name for c in rows.table.columns if not c.sample]):
            hint = f" (every cell of {listed(empty, 3)} is empty)"
        count = len(np.unique(cells[conflicts]))
        raise InputError(
            f"{name}: {counted(count, 'time')} with more than one row for a series "
            f"({'; '.join(rows.timeline.cite_row(row) for row in repeated[pair])}). Name the "
            f"columns that tell series apart with --id{hint}, or combine the rows with --aggregate."
        )
    if copies.any():
        are_many = copies.sum() > 0.1 * len(grid.cells)
        if are_many and _may_be_events(rows, grid):
            raise InputError(
                f"{name}: {counted(int(copies.sum()), 'row')} repeat others exactly, the first on "
                f"{rows.table.line(repeated[copies.argmax()])}, and no value differs. Give "
                "--aggregate sum if each row counts, or --aggregate last if they are copies."
            )
        tell = warn if are_many else notify
        tell(
            "identical-rows",
            f"{name}: merged {counted(int(copies.sum()), 'identical row')}, the first on "
            f"{rows.table.line(repeated[copies.argmax()])}. If each counts, use --aggregate sum.",
        )
    if conflicts.any():
        notify(
            "clock-change",
            f"{name}: the hour that repeats when clocks go back is merged by its mean "
            f"({rows.timeline.cite_row(repeated[conflicts.argmax()])}).",
        )


def _may_be_events(rows: PlacedRows, grid: CellGrid) -> bool:
    """Whether only the number of rows varies, as in a log of single sales at a fixed price."""
    if not rows.is_numeric or np.count_nonzero(np.bincount(np.bincount(grid.cells))[1:]) < 3:
        return False
    values = pd.Series(rows.measures[rows.roles.target[0]].values)
    return bool(values.groupby(rows.timeline.series).nunique().max() == 1)


def _other_columns(rows: PlacedRows, repeated: Ints) -> dict[str, np.ndarray]:
    """The unused columns of these rows, less those that differ even between copies."""
    return {
        column.name: column.codes_at(repeated)
        for column in rows.roles.free(rows.table)
        if not names.is_counter_name(column.name) and column.name != FILE_COLUMN
    }


def _is_clock_change(rows: PlacedRows, repeated: Ints, conflicts: Bools) -> Bools:
    calendar = rows.calendar
    if calendar.unit != "time" or calendar.step > HOUR or not conflicts.any():
        return np.zeros(len(repeated), bool)
    wall = calendar.wall(rows.positions[repeated])
    nights = (wall + HOUR) // DAY
    _, counts = np.unique((np.unique(wall[conflicts]) + HOUR) // DAY, return_counts=True)
    too_long = np.unique(nights[conflicts])[counts * calendar.step > HOUR]
    return may_be_clock_change(wall, calendar.zone) & ~np.isin(nights, too_long)
