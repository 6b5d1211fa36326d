"""The rows of a table that have a time, and that time on one local clock."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rnnforecast.data.arrays import Bools
from rnnforecast.data.calendars.calendar import Calendar
from rnnforecast.data.cells.kinds import is_value, names_a_total
from rnnforecast.data.columns.coded_times import summary_rows
from rnnforecast.data.columns.numbers import NumberReader
from rnnforecast.data.columns.read_times import read_times
from rnnforecast.data.columns.time_columns import find_time_columns
from rnnforecast.data.columns.zones import in_one_zone
from rnnforecast.data.table import Column, Table, folded
from rnnforecast.data.times import Times
from rnnforecast.errors import InputError
from rnnforecast.notices import notify, warn
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.wording import counted, listed

_RARE = 0.05


def timed_rows(
    numbers: NumberReader, columns: Sequence[Column], style: str | None, zone: str | None
) -> tuple[Table, Times]:
    """`style` and `zone` are those of a model's training data."""
    table = numbers.table
    if len(columns) == 1 and (summaries := summary_rows(columns[0])) is not None:
        rows, first = counted(int(summaries.sum()), "row"), int(summaries.argmax())
        message = f"{table.name}: skipped {rows} of totals for a year, a quarter or a time to date."
        notify("skipped-lines", message, f"({table.cite(columns[0], first)})")
        table = table.filter(~summaries)
        numbers, columns = replace(numbers, table=table), [table.column(columns[0].name, "--time")]
    times = read_times(numbers, columns, style)
    readable = times.readable
    if not readable.all():
        _report_unreadable(table, columns, readable)
    times = in_one_zone(times.filter(readable), table.name, numbers.settings.timezone, zone)
    return table.filter(readable), times


def _report_unreadable(table: Table, columns: Sequence[Column], readable: Bools) -> None:
    lost = table.filter(~readable)
    blank = np.ones(len(lost), bool)
    harmless = np.zeros(len(lost), bool)
    has_numbers = np.zeros(len(lost), bool)
    for column in lost.columns[:30]:
        codes, labels = column.distinct
        cells = labels[:5000].to_pylist()
        codes = np.minimum(codes, len(cells) - 1)
        blank &= np.array([not cell.strip(",;") for cell in cells])[codes]
        has_numbers |= np.array([is_value(c) for c in cells])[codes]
        heading = folded(column.name)
        harmless |= np.array([names_a_total(c) or folded(c) == heading for c in cells])[codes]
    harmless = (harmless | ~has_numbers) & ~blank
    faulty = np.flatnonzero(~blank & ~harmless)
    time = lost.column(columns[0].name, "--time")
    where = f"{table.name}, column {listed([column.name for column in columns])}"

    def cite(row: int) -> str:
        cells = (lost.column(column.name, "--time").cell(row) for column in columns)
        return f"{lost.line(row)} is {listed([' '.join(cells)])}"

    good = int(np.count_nonzero(readable))
    # Dates that change their form at one end of the file would take its latest rows with them.
    rows, known = np.flatnonzero(~readable)[faulty], np.flatnonzero(readable)
    outer = faulty[(rows < known[0]) | (rows > known[-1])] if good else faulty
    dated = sum(bool(re.search(r"\d\d", time.cell(row))) for row in outer[:50])
    if not good or dated > 1 or len(faulty) > max(_RARE * good, min(good // 5, 2)):
        raise InputError(
            f"{where}: cannot read the time of {counted(len(faulty) or len(lost), 'row')} "
            f"({cite(faulty[0] if len(faulty) else 0)}). Give its form with --date-format, "
            "or name the time column with --time."
        )
    if len(faulty):
        left = f"{counted(len(faulty), 'row')} with no valid time, from {lost.line(faulty[0])}"
        warn("unreadable-time", f"{where}: left out {left}.", f"({cite(faulty[0])})")
    if harmless.any():
        lines = counted(int(harmless.sum()), "line")
        first = lost.line(int(harmless.argmax()))
        notify("skipped-lines", f"{table.name}: skipped {lines} of notes or totals, from {first}.")


def plain_settings(settings: ReadSettings) -> ReadSettings:
    """For a second file, which need not be saved the way the data is."""
    unset = dict.fromkeys(("encoding", "delimiter", "header_row", "sheet", "query"))
    return replace(settings, target=(), **unset)  # type: ignore[arg-type]


def companion_times(
    table: Table,
    settings: ReadSettings,
    names: Sequence[str],
    style: str | None,
    calendar: Calendar,
) -> tuple[Table, Times]:
    """The times of a second file, whose time column may be named and written another way."""
    settings = replace(settings, timezone=calendar.zone)
    numbers = NumberReader(table, settings)
    columns = [column for name in names if (column := table.find(name))]
    if not columns or len(columns) < len(names):
        columns = find_time_columns(numbers, table.columns)
    if not columns:
        columns = [table.column(names[0] if names else "time", "the times")]
    if all(cell[4:5] == "-" for cell in columns[0].sample):  # ISO 8601, as in our own output
        numbers = NumberReader(table, replace(settings, date_format=None))
    table, times = timed_rows(numbers, columns, style, calendar.zone)
    if times.has_dates != calendar.has_dates:
        wanted = "dates" if calendar.has_dates else "step numbers"
        raise InputError(f"{table.where(columns[0])}: the times must be {wanted}, as in the data.")
    return table, times
