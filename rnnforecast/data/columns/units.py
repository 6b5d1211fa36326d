"""The units in a column of numbers: 900 MB and 1.2 GB are brought to one, $5 and €6 refused."""

import re

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from rnnforecast.data.cells.names import is_percentage_name
from rnnforecast.data.cells.numbers import (
    Spelling,
    is_status,
    spelling_of,
    unit_size,
)
from rnnforecast.data.table import Column, Table, folded
from rnnforecast.errors import InputError
from rnnforecast.notices import notify, warn
from rnnforecast.panel import Floats
from rnnforecast.wording import listed, quoted

_SAME_SIZE = 5  # the most by which bare numbers may differ from those with a unit, and share it


def in_one_unit(table: Table, column: Column, values: Floats, known: dict[str, str]) -> Floats:
    """The values in the column's `known` unit, or else in the first row's, which is added."""
    codes, labels = column.distinct
    marks = pc.dictionary_encode(pc.replace_substring_regex(labels, r"[\d\pZ.,'()+-]", ""))
    forms = marks.indices.to_numpy()[codes]  # of each row: how it is written, less its digits
    firsts = pd.Series(forms)[np.nan_to_num(values) != 0].drop_duplicates().index
    spellings = {row: spelling_of(column.cell(row)) for row in firsts[:1000]}
    where = table.where(column)
    if bounds := [column.cell(row) for row in firsts if re.match("[<>≤≥]", column.cell(row))]:
        rule = "half the bound after <, and as the bound after >"
        notify("bounds", f"{where}: {listed(bounds)} read as {rule}.")
    check_one_unit(
        table, column, {s.currency[-1]: row for row, s in spellings.items() if s.currency}
    )

    bare = [row for row, spelling in spellings.items() if spelling == Spelling()]
    units = {row: s.unit for row, s in spellings.items() if s.unit}
    scaled = {row: s.scale.upper() for row, s in spellings.items() if s.scale and not s.unit}
    wanted = known.get(folded(column.name), "")
    if not units and {*scaled.values()} == {"B"} and unit_size(wanted)[0] == "B":
        units = scaled  # bytes, and no billions
        values = np.where(np.isin(forms, forms[[*scaled]]), values / 1e9, values)
    if {*scaled.values()} == {"B", "K"} or {*scaled.values()} > {"B", "G"}:  # as `du -h` writes
        billions = forms[[row for row, scale in scaled.items() if scale == "B"]]
        values = np.where(np.isin(forms, billions), values / 1e9, values)
    if not units or (bare and all(map(is_status, units.values()))):
        return values
    units = dict(sorted((units | scaled).items()))  # beside kB, a B is a byte and no billion
    first = next(iter(units.values()))
    if len({unit.lower().removesuffix("s") for unit in units.values()}) > 1:
        check_one_unit(table, column, {unit_size(unit)[0]: row for row, unit in units.items()})
        factors = np.ones(len(marks.dictionary))
        for row, unit in units.items():
            size = unit_size(unit)[1] / (1e9 if row in scaled else 1)
            factors[forms[row]] = size / unit_size(first)[1]
        values = values * factors[forms]
    elif len(sizes := {unit_size(u): row for row, u in units.items() if unit_size(u)[1] != 1}) > 1:
        check_one_unit(table, column, {units[row]: row for row in sizes.values()})  # mW and MW
    if bare:
        sides = (np.isin(forms, forms[rows]) & (values != 0) for rows in (bare, [*units]))
        plain, marked = (np.nanmedian(np.abs(values[side])) for side in sides)
        if not 1 / _SAME_SIZE < plain / marked < _SAME_SIZE:
            check_one_unit(table, column, {"": bare[0], first: min(units)})
        warn("mixed-units", f"{where}: numbers with no unit are taken to be in {quoted(first)}.")
    if unit_size(wanted)[0] != unit_size(first)[0]:
        wanted = known[folded(column.name)] = first
    if not bare and first != "%":
        notify("units", f"{where}: read in {quoted(wanted)}.")
    return values * (unit_size(first)[1] / unit_size(wanted)[1])


def is_percentage(table: Table, name: str) -> bool:
    cells = table.column(name, "--target").sample
    return is_percentage_name(name) or 2 * sum("%" in cell for cell in cells) > len(cells)


def check_one_unit(table: Table, column: Column, rows: dict[str, int]) -> None:
    if len(rows) > 1:
        examples = "; ".join(table.cite(column, row) for row in sorted(rows.values())[:3])
        raise InputError(
            f"{table.where(column)}: the units differ ({examples}). Use one throughout."
        )
