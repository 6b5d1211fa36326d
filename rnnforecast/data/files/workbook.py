"""One sheet of a workbook as a table of text."""

import datetime
import io
from typing import TYPE_CHECKING

import numpy as np

from rnnforecast.data.files.body import trimmed
from rnnforecast.data.files.layout import HEAD_ROWS, find_header
from rnnforecast.data.table import Column, Table, check_width, folded
from rnnforecast.errors import InputError, suggestion
from rnnforecast.notices import notify, warn
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.wording import listed, quoted

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook


def read_workbook(name: str, data: bytes, settings: ReadSettings) -> Table:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        sheet = _choose_sheet(name, CalamineWorkbook.from_filelike(io.BytesIO(data)), settings)
        check_width(name, sheet.width)
        rows = [[_text(cell) for cell in row] for row in sheet.to_python(skip_empty_area=False)]
    except CalamineError as error:
        raise InputError(f"{name}: not a readable workbook ({error}). Save it again.") from None
    lines = range(1, len(rows) + 1)
    head = HEAD_ROWS + (settings.header_row or 0)
    header = find_header(name, rows[:head], lines, settings.header_row)
    body = rows[header.first_row :]
    columns = [Column.of_text(n, [row[i] for row in body]) for i, n in enumerate(header.names)]
    return trimmed(Table(name, tuple(columns), np.array(lines[header.first_row :], np.int64)))


def _choose_sheet(name: str, book: "CalamineWorkbook", settings: ReadSettings) -> "CalamineSheet":
    from python_calamine import SheetTypeEnum, SheetVisibleEnum

    tabs = [tab for tab in book.sheets_metadata if tab.typ == SheetTypeEnum.WorkSheet]
    titles = [tab.name for tab in tabs]
    if settings.sheet is not None:
        matches = [title for title in titles if folded(title) == folded(settings.sheet)]
        if not matches:
            raise InputError(
                f"{name}: no sheet {quoted(settings.sheet)}.{suggestion(settings.sheet, titles)} "
                f"The sheets are {listed(titles, 30)}."
            )
        return book.get_sheet_by_name(matches[0])
    visible = [tab.name for tab in tabs if tab.visible == SheetVisibleEnum.Visible]
    sheets = [sheet for sheet in map(book.get_sheet_by_name, visible) if sheet.height]
    if not sheets:
        raise InputError(f"{name}: the workbook is empty.")
    largest = max(sheets, key=lambda sheet: sheet.height * sheet.width)
    if len(sheets) > 1:
        # Sheets of one shape are often a year or a store each, so the choice loses data.
        alike = [s for s in sheets if s.width == largest.width and 4 * s.height > largest.height]
        (warn if len(alike) > 1 else notify)(
            "sheet",
            f"{name}: reading {quoted(largest.name)}, the largest of the sheets "
            f"{listed(visible)}. Choose with --sheet.",
        )
    return largest


def _text(cell: object) -> str:
    if isinstance(cell, float):
        # The exponent marks the point as a decimal point, whatever the text cells use.
        spelled = repr(cell).removesuffix(".0")
        return f"{spelled}e0" if spelled[-4:-3] == "." and "e" not in spelled else spelled
    if isinstance(cell, datetime.datetime):
        return cell.isoformat(" ", "milliseconds" if cell.microsecond else "seconds")
    return str(cell)
