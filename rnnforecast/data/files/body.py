"""The rows below the header, as a report lays them out."""

from dataclasses import replace
from itertools import takewhile, zip_longest

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from rnnforecast.data.cells.kinds import Kind, kind_of, names_a_total
from rnnforecast.data.cells.names import is_unnamed
from rnnforecast.data.files.carried_years import with_years
from rnnforecast.data.files.layout import JUDGED_COLUMNS, Row, column_kinds
from rnnforecast.data.table import Column, Table
from rnnforecast.notices import notify
from rnnforecast.wording import counted, listed, quoted

_FOOTER_ROWS = 200
_LABEL_COLUMNS = 4


def trimmed(table: Table) -> Table:
    """Without unnamed empty columns or the totals and notes below, and with every label written."""
    table = replace(table, columns=tuple(c for c in table.columns if not _is_padding(c)))
    judged = table.columns[:JUDGED_COLUMNS]
    stop = len(table)
    skipped: list[int] = []
    top = range(min(stop // 2 + 1, stop, 9))
    kinds = column_kinds([[column.cell(row) for column in judged] for row in top])
    has_footers = any(_holds_a_value(table, row, kinds) for row in top)
    for row in range(stop - 1, max(stop - _FOOTER_ROWS, 0), -1):
        cells = [column.cell(row) for column in judged]
        if has_footers and _is_footer(table, row, cells, kinds, above_one=bool(skipped)):
            skipped.append(row)
        elif any(cells):
            break
        stop = row
    if skipped:
        notify(
            "skipped-lines",
            f"{table.name}: skipped {counted(len(skipped), 'line')} below the data, "
            f"from {table.line(skipped[-1])}.",
            f"It is {quoted(' '.join(filter(None, (c.cell(skipped[-1]) for c in judged))))}.",
        )
    columns = tuple(Column(column.name, column.data[:stop]) for column in table.columns)
    columns = (*map(with_years, columns[:_LABEL_COLUMNS]), *columns[_LABEL_COLUMNS:])
    return _filled_down(replace(table, columns=columns, lines=table.lines[:stop]))


def _is_padding(column: Column) -> bool:
    unnamed = is_unnamed(column.name) or not column.name.strip(",;|")
    if not unnamed or any(column.cell(0).strip(",;|")):
        return False
    return not pc.any(pc.match_substring_regex(column.text(), r"[^\s,;|]")).as_py()


def _holds_a_value(table: Table, row: int, kinds: list[Kind]) -> bool:
    """Whether a row has a time where times belong, or a number in any column but one of text."""
    found = (kind_of(column.cell(row)) for column in table.columns)
    return any(
        own is (Kind.TIME if usual is Kind.TIME else Kind.NUMBER) and usual is not Kind.TEXT
        for own, usual in zip_longest(found, kinds)
    )


def _is_footer(table: Table, row: int, cells: Row, kinds: list[Kind], *, above_one: bool) -> bool:
    filled = [i for i, cell in enumerate(cells) if cell]
    texts = [i for i in filled if kind_of(cells[i]) is Kind.TEXT]
    if not texts:
        return False
    first = filled[0]
    if names_a_total(cells[first]):  # A series may be called Total, but then has several rows.
        return pc.sum(pc.equal(table.columns[first].text(), cells[first])).as_py() <= 1
    misplaced = [cells[i] for i in texts if kinds[i] in (Kind.NUMBER, Kind.TIME)]
    if _holds_a_value(table, row, kinds):  # perhaps only the number of a footnote
        return len(filled) == 2 and Kind.TIME not in kinds and len(" ".join(misplaced).split()) > 3
    is_sparse = len(filled) <= max(len(cells) // 3, 1)
    return bool(misplaced) or (is_sparse and (above_one or " " in cells[texts[-1]]))


def _filled_down(table: Table) -> Table:
    """Repeat the labels that a pivot table or merged cells show only in the first of their rows."""
    labels = list(takewhile(_is_mostly_blank, table.columns[:_LABEL_COLUMNS]))
    if not labels or len(labels) > len(table.columns) - 2:
        return table
    key = table.columns[len(labels)]
    rows = np.arange(len(table))
    written = [
        pc.not_equal(pc.utf8_trim_whitespace(c.text()), "").to_numpy() for c in (*labels, key)
    ]
    in_use = written.pop()
    sources = [np.maximum.accumulate(np.where(mask, rows, 0)) for mask in written]
    pairs = pd.DataFrame({"group": np.max(sources, 0), "key": key.distinct[0]})[in_use]
    # The next column starts over under each label, as months do under each year.
    if pairs.duplicated().any() or pairs["key"].duplicated().mean() < 0.25:
        return table
    filled = [
        Column(column.name, column.data.take(np.where(in_use, source, rows)))
        for column, source in zip(labels, sources, strict=True)
    ]
    names = listed([column.name for column in labels])
    notify("filled-down", f"{table.name}: a blank cell of {names} repeats the one above it.")
    return replace(table, columns=(*filled, *table.columns[len(labels) :]))


def _is_mostly_blank(column: Column) -> bool:
    cells = [cell.strip() for cell in Column("", column.data[:400]).text().to_pylist()]
    cells = [cell for cell in cells if not names_a_total(cell)]
    return bool(cells and cells[0]) and 2 * cells.count("") >= len(cells)
