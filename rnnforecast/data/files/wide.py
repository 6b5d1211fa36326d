"""Tables whose column headers are times, turned into a row for each series and time."""

import re
from dataclasses import replace

import numpy as np
import pyarrow as pa

from rnnforecast.data.cells import names
from rnnforecast.data.cells.dates import looks_like_clock, looks_like_date, month_number
from rnnforecast.data.cells.kinds import Kind, kind_of
from rnnforecast.data.table import Column, Table, unique_names
from rnnforecast.data.wording import counted, quoted
from rnnforecast.notices import notify
from rnnforecast.settings.reading import ReadSettings

_FEWEST_DATES, _FEWEST_STEPS = 3, 20


def lengthened(table: Table, settings: ReadSettings) -> Table:
    """The table in long form, if its headers are dates, months, times of day or numbered steps."""
    title, headers = _time_headers(table)
    if not headers or any(table.find(name) in headers for name in settings.target):
        return table
    kept = [column for column in table.columns if column not in headers]
    rows = np.tile(np.arange(len(table)), len(headers))
    columns = [Column.of_codes(c.name, c.distinct[0][rows], c.distinct[1]) for c in kept]
    title, value = unique_names([*(column.name for column in kept), title, "value"])[-2:]
    which = np.repeat(np.arange(len(headers)), len(table))
    columns.append(Column.of_codes(title, which, pa.array(list(headers.values()))))
    typed = all(column.holds_numbers for column in headers)
    cells = [c.data.cast(pa.float64(), safe=False) if typed else c.text() for c in headers]
    chunks = [chunk for part in cells for chunk in part.chunks]
    columns.append(Column(value, pa.chunked_array([pa.concat_arrays(chunks)])))
    first, *_, last = (quoted(column.name) for column in headers)
    notify(
        "wide",
        f"{table.name}: the headers of {counted(len(headers), 'column')}, {first} to {last}, "
        "are read as times.",
    )
    return replace(table, columns=tuple(columns), lines=table.lines[rows])


def _time_headers(table: Table) -> tuple[str, dict[Column, str]]:
    """A name for what the headers hold, and the time that each column stands for."""
    if len(table.columns) < _FEWEST_DATES or not len(table):
        return "", {}
    columns = table.columns
    dates = {column: column.name for column in columns if looks_like_date(column.name)}
    others = [column for column in columns if column not in dates][:12]
    dated = any(_holds_dates(column) for column in others)
    timed = dated or any(names.is_only_time_name(column.name) for column in others)
    numbered = all(name.isdecimal() for name in dates.values())  # perhaps stores 1001, 1002...
    if len(dates) >= max(_FEWEST_DATES, len(columns) // 3) and not (numbered and timed):
        return "time", dates
    months = {column: column.name for column in columns if month_number(column.name)}
    if len(months) == 12 and any(names.time_part(column.name) == "year" for column in others):
        return "month", months
    clocks = {column: column.name for column in columns if looks_like_clock(column.name)}
    if len(clocks) >= _FEWEST_DATES and dated:
        return "clock", clocks
    matches = ((column, re.fullmatch(r"(\D{0,5})(\d{1,6})", column.name)) for column in columns)
    steps = {column: match[2] for column, match in matches if match}
    labelled = kind_of(columns[0].cell(0)) is Kind.TEXT
    if len(steps) >= _FEWEST_STEPS and labelled and not timed:
        steps.pop(columns[0], None)
        if set(np.diff([int(step) for step in steps.values()])) == {1}:
            return "step", steps
    return "", {}


def _holds_dates(column: Column) -> bool:
    return column.holds_times or kind_of(column.cell(0)) is Kind.TIME
