"""A workbook as a table of text."""

import datetime
import io
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from rnnforecast.data.cells.dates import month_number
from rnnforecast.data.cells.numbers import number_text
from rnnforecast.data.files.body import trimmed
from rnnforecast.data.files.layout import HEAD_ROWS, Row, find_header
from rnnforecast.data.files.wide import lengthened
from rnnforecast.data.table import Column, Table, check_width, folded, stacked
from rnnforecast.errors import InputError, suggestion
from rnnforecast.notices import collected, notify
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.wording import listed, quoted

_DAY_ONE = datetime.date(1900, 1, 1)  # how the number 1 arrives, formatted as a time of day


def read_workbook(name: str, data: bytes, settings: ReadSettings) -> Table:
    """The largest visible sheet, with all others that have its columns: a year or a store each."""
    sheets = _sheets(name, data, settings)
    title = max(sheets, key=lambda title: sum(map(len, sheets[title])))
    table = _table(name, sheets[title], settings)
    if len(sheets) == 1:
        return table
    parts: dict[str, Table] = {}
    with collected(forward=False):
        for other, rows in sheets.items():
            with suppress(InputError):  # a sheet of notes
                part = _table(f"{name}/{other}", rows, settings)
                months = (month_number(cell) for row in rows[:20] for cell in row[:20])
                if re.fullmatch(r"(19|20)\d\d", other) and next(filter(None, months), 0) == 1:
                    part = part.with_constant("year", other)
                parts[other] = lengthened(part, settings)
    columns = {other: {*map(folded, part.names)} for other, part in parts.items()}
    alike = {other: part for other, part in parts.items() if columns[other] == columns.get(title)}
    if len(alike) > 1:
        notify("sheet", f"{name}: reading the sheets {listed([*alike])} as one (--sheet).")
        return stacked(name, [*alike.values()])
    message = f"{name}: reading {quoted(title)}, the largest of {len(sheets)} sheets (--sheet)."
    notify("sheet", message, f"They are {listed([*sheets])}.")
    return table


def _sheets(name: str, data: bytes, settings: ReadSettings) -> dict[str, list[Row]]:
    from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(data))
        tabs = [tab for tab in book.sheets_metadata if tab.typ == SheetTypeEnum.WorkSheet]
        titles = [tab.name for tab in tabs if tab.visible == SheetVisibleEnum.Visible]
        if settings.sheet is not None:
            titles = [_named(name, settings.sheet, [tab.name for tab in tabs])]
        sheets = {}
        for sheet in (sheet for sheet in map(book.get_sheet_by_name, titles) if sheet.height):
            check_width(name, sheet.width)
            rows = sheet.to_python(skip_empty_area=False)
            sheets[sheet.name] = _as_text(rows)
    except CalamineError as error:
        raise InputError(f"{name}: not a readable workbook ({error}). Save it again.") from None
    except BaseException as error:  # calamine panics, and that class cannot be imported
        if type(error).__name__ not in ("OverflowError", "PanicException"):
            raise
        raise InputError(
            f"{name}: a cell is too large for its format as a duration or a date ({error}). "
            "Format it as a number."
        ) from None
    if not sheets:
        raise InputError(f"{name}: there are no cells to read.")
    return sheets


def _named(name: str, typed: str, titles: list[str]) -> str:
    for title in titles:
        if folded(title) == folded(typed):
            return title
    raise InputError(
        f"{name}: no sheet {quoted(typed)}.{suggestion(typed, titles)} "
        f"The sheets are {listed(titles, 30)}."
    )


def _table(name: str, rows: list[Row], settings: ReadSettings) -> Table:
    lines = range(1, len(rows) + 1)
    head = HEAD_ROWS + (settings.header_row or 0)
    header = find_header(name, rows[:head], lines, settings)
    body = rows[header.first_row :]
    columns = [Column.of_text(n, [row[i] for row in body]) for i, n in enumerate(header.names)]
    table = Table(name, tuple(columns), np.array(lines[header.first_row :], np.int64))
    return trimmed(table) if settings.holds_series else table


def _as_text(rows: Sequence[Sequence[object]]) -> list[Row]:
    """Among times of day, the first day of 1900 is the end of the day."""
    clocks = {i for row in rows[:200] for i, c in enumerate(row) if isinstance(c, datetime.time)}
    return [
        ["24:00:00" if i in clocks and c == _DAY_ONE else _text(c) for i, c in enumerate(row)]
        for row in rows
    ]


def _text(cell: object) -> str:
    if isinstance(cell, float):
        return number_text(cell)
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ", "milliseconds" if cell.microsecond else "seconds")
    if isinstance(cell, datetime.timedelta):
        minutes, seconds = divmod(round(cell.total_seconds()), 60)
        return f"{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"
    return str(cell)
