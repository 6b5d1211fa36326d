"""Months or quarters whose year is written only where it changes: 2021 Jan, Feb, Mar."""

import re

import numpy as np
import pyarrow as pa

from rnnforecast.data.cells.dates import month_number
from rnnforecast.data.table import Column

_YEAR = re.compile(r"^((?:19|20)\d\d)\W*|\W+((?:19|20)\d\d)$")
_QUARTER = re.compile(r"(?i)q ?([1-4])|([1-4]) ?q")
_FIRST_ROWS = 30


def with_years(column: Column) -> Column:
    """With the year in each cell, unless the periods under one year change their direction."""
    head = map(_parts, Column("", column.data[:_FIRST_ROWS]).text().to_pylist())
    if {bool(year) for year, _, number in head if number} != {True, False}:
        return column
    codes, labels = column.distinct
    written = labels.to_pylist()
    parts = [_parts(label) for label in written]
    cells, directions, year, previous = [], set(), "", 0
    for code in codes.tolist():
        own_year, period, number = parts[code]
        if number and not own_year:
            if not year:
                return column
            directions.add(np.sign(number - previous))
        if number:
            year, previous = own_year or year, number
        cells.append(f"{year} {period}" if number else written[code])
    return column if {1, -1} <= directions else Column(column.name, pa.chunked_array([cells]))


def _parts(cell: str | None) -> tuple[str, str, int | None]:
    """Any year, the rest of the cell, and the number of the month or quarter that it names."""
    cell = (cell or "").strip()
    year, period = _YEAR.search(cell), _YEAR.sub("", cell)
    if quarter := _QUARTER.fullmatch(period):
        period = f"Q{quarter[1] or quarter[2]}"
    number = int(period[1]) if quarter else month_number(period)
    return year[1] or year[2] if year else "", period, number
