"""The rows below the header, as a report lays them out."""

from dataclasses import replace
from itertools import takewhile

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from rnnforecast.data.cells.kinds import Kind, kind_of, names_a_total
from rnnforecast.data.cells.names import is_unnamed
from rnnforecast.data.files.layout import JUDGED_COLUMNS, Row, column_kinds
from rnnforecast.data.table import Column, Table
from rnnforecast.notices import notify
from rnnforecast.wording import counted, listed, quoted

_FOOTER_ROWS = 40


def trimmed(table: Table) -> Table:
    """Without unnamed empty columns or the totals and notes below, and with every label written."""
    columns = tuple(column for column in table.columns if not _is_padding(column))
    table = replace(table, columns=columns)
    judged = columns[:JUDGED_COLUMNS]
    stop, skipped = len(table), []
    kinds = column_kinds(
        [[c.cell(row) for c in judged] for row in range(min(stop // 2 + 1, stop, 9))]
    )
    for row in range(stop - 1, max(stop - _FOOTER_ROWS, 0), -1):
        cells = [column.cell(row) for column in judged]
        if _is_footer(table, cells, kinds):
            skipped.append(row)
        elif any(cells):
            break
        stop = row
    if skipped:
        example = " ".join(filter(None, (column.cell(skipped[-1]) for column in judged)))
        notify(
            "skipped-lines",
            f"{table.name}: skipped {counted(len(skipped), 'line')} below the data, "
            f"from {table.line(skipped[-1])} ({quoted(example)}).",
        )
    columns = tuple(Column(column.name, column.data[:stop]) for column in columns)
    return _filled_down(replace(table, columns=columns, lines=table.lines[:stop]))


def _is_padding(column: Column) -> bool:
    unnamed = is_unnamed(column.name) or not column.name.strip(",;|")
    if not unnamed or any(column.cell(0).strip(",;|")):
        return False
    return not pc.any(pc.match_substring_regex(column.text(), r"[^\s,;|]")).as_py()


def _is_footer(table: Table, cells: Row, kinds: list[Kind]) -> bool:
    filled = [i for i, cell in enumerate(cells) if cell]
    if not filled or kind_of(cells[filled[0]]) is not Kind.TEXT:
        return False
    first = filled[0]
    if kinds[first] in (Kind.NUMBER, Kind.TIME) and len(filled) == 1:
        return True
    if not any(kind in (Kind.NUMBER, Kind.TIME) for kind in kinds):
        return False
    if len(filled) == 1 and " " in cells[first]:
        return True
    # A series may be called Total, but then it has more than one row.
    return names_a_total(cells[first]) and (
        pc.sum(pc.equal(table.columns[first].text(), cells[first])).as_py() <= 1
    )


def _filled_down(table: Table) -> Table:
    """Repeat the labels that a pivot table or merged cells show only in the first of their rows."""
    labels = list(takewhile(_is_mostly_blank, table.columns[:4]))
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
    return bool(cells and cells[0]) and 2 * cells.count("") >= len(cells)
