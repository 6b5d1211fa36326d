"""The units in a column of numbers: 900 MB and 1.2 GB are brought to one, $5 and €6 refused."""

import re
from collections.abc import Sequence
from itertools import repeat

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from rnnforecast.data.arrays import Codes
from rnnforecast.data.cells.names import is_percentage_name
from rnnforecast.data.cells.numbers import (
    Spelling,
    is_missing,
    is_status,
    spelling_of,
    unit_size,
)
from rnnforecast.data.columns.identity import Ids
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
    _check_one(table, column, {s.currency[-1]: row for row, s in spellings.items() if s.currency})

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
        _check_one(table, column, {unit_size(unit)[0]: row for row, unit in units.items()})
        factors = np.ones(len(marks.dictionary))
        for row, unit in units.items():
            size = unit_size(unit)[1] / (1e9 if row in scaled else 1)
            factors[forms[row]] = size / unit_size(first)[1]
        values = values * factors[forms]
    if bare:
        sides = (np.isin(forms, forms[rows]) & (values != 0) for rows in (bare, [*units]))
        plain, marked = (np.nanmedian(np.abs(values[side])) for side in sides)
        if not 1 / _SAME_SIZE < plain / marked < _SAME_SIZE:
            _check_one(table, column, {"": bare[0], first: min(units)})
        warn("mixed-units", f"{where}: numbers with no unit are taken to be in {quoted(first)}.")
    if unit_size(wanted)[0] != unit_size(first)[0]:
        wanted = known[folded(column.name)] = first
    if not bare and first != "%":
        notify("units", f"{where}: read in {quoted(wanted)}.")
    return values * (unit_size(first)[1] / unit_size(wanted)[1])


def unit_factors(
    table: Table, free: Sequence[Column], series: Codes, ids: Ids, known: dict[str, str]
) -> Floats | None:
    """For each row, its unit over its series' `known` or first one, given a column of units.

    The series' units are added to `known`: under the column's name, if all share one.
    """
    for column in (c for c in free if folded(c.name) in ("unit", "units", "uom", "einheit")):
        name, (codes, labels) = folded(column.name), column.distinct
        cells = pd.Series([None if is_missing(c) else c for c in labels[:21].to_pylist()])
        bases = {unit_size(cell)[0] for cell in cells.dropna()}
        if len(labels) > 20 or len(bases) != 1 or unit_size(f"k{min(bases)}")[1] == 1:
            continue
        # A blank unit repeats the one above it.
        stated = pd.Series(np.where(cells.isna(), np.nan, cells.index)[codes]).groupby(series)
        keys = ["\t".join(key) for key in zip(repeat(name), *ids.values())] if ids else [name]
        firsts = cells.reindex(stated.first()).fillna(cells.dropna().iloc[0])
        remembered = (known.get(key) or known.get(name, "") for key in keys)
        units = [
            old if unit_size(old)[0] in bases else first
            for old, first in zip(remembered, firsts, strict=True)
        ]
        known |= {name: units[0]} if len({*units}) == 1 else dict(zip(keys, units, strict=True))
        if len({*units, *cells.dropna()}) > 1:
            shared = quoted(units[0]) if len({*units}) == 1 else "its first unit"
            notify("units", f"{table.where(column)}: each series is read in {shared}.")
            sizes = cells.dropna().map(lambda cell: unit_size(cell)[1]).reindex(stated.ffill())
            factors = sizes.to_numpy() / np.array([unit_size(unit)[1] for unit in units])[series]
            return np.asarray(np.nan_to_num(factors, nan=1))
    return None


def is_percentage(table: Table, name: str) -> bool:
    cells = table.column(name, "--target").sample
    return is_percentage_name(name) or 2 * sum("%" in cell for cell in cells) > len(cells)


def _check_one(table: Table, column: Column, rows: dict[str, int]) -> None:
    if len(rows) > 1:
        examples = "; ".join(table.cite(column, row) for row in sorted(rows.values())[:3])
        raise InputError(
            f"{table.where(column)}: the units differ ({examples}). Use one throughout."
        )
