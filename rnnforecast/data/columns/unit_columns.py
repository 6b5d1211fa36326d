"""A column that gives the unit of each row's value."""

from itertools import repeat

import numpy as np
import pandas as pd

from rnnforecast.data.arrays import Codes
from rnnforecast.data.cells.kinds import is_value
from rnnforecast.data.cells.names import mentions
from rnnforecast.data.cells.numbers import is_missing, unit_size
from rnnforecast.data.columns.identity import Ids
from rnnforecast.data.columns.numbers import NumberReader
from rnnforecast.data.columns.roles import Roles
from rnnforecast.data.columns.units import check_one_unit
from rnnforecast.data.table import Column, Table, folded
from rnnforecast.notices import notify
from rnnforecast.panel import Floats
from rnnforecast.wording import quoted

_UNIT_WORDS = ("unit", "units", "uom", "einheit", "unité", "unidad", "currency")


def unit_columns(table: Table, roles: Roles) -> dict[str, Column]:
    """For each target, the column of units right after it; a lone one may have "unit" anywhere."""
    found: dict[str, Column] = {}
    for before, column in zip((None, *table.columns), table.columns[:200], strict=False):
        if mentions(column.name, *_UNIT_WORDS) and not any(map(is_value, column.sample)):
            is_plain = len(roles.target) == 1 and folded(column.name) in _UNIT_WORDS
            owners = (name for name in roles.target if is_plain or table.find(name) is before)
            found = dict.fromkeys(owners if column in roles.free(table) else (), column) | found
    return found


def unit_factors(
    numbers: NumberReader, column: Column, values: Floats, series: Codes, ids: Ids
) -> Floats | float:
    """For each row, its unit over its series' known or first one.

    The series' units are added to those known: under the column's name, if all share one.
    """
    name, (codes, labels), known = folded(column.name), column.distinct, numbers.units
    cells = pd.Series([None if is_missing(c) else c for c in labels[:50].to_pylist()]).dropna()
    if not len(cells):
        return 1.0
    stated = pd.Series(np.where(np.isin(codes, cells.index), codes, np.nan)).groupby(series)
    keys = ["\t".join(key) for key in zip(repeat(name), *ids.values())] if ids else [name]
    units = cells.reindex(stated.first()).fillna(cells.iloc[0]).tolist()
    for at, key in enumerate(keys if known else ()):
        if unit_size(old := known.get(key) or known.get(name, ""))[0] == unit_size(units[at])[0]:
            units[at] = old
    sizes = pd.DataFrame([*map(unit_size, cells)], cells.index, ["base", "size"])
    if any(unit_size(f"k{base}")[1] > 1 for base in sizes["base"]):
        known |= {name: units[0]} if len({*units}) == 1 else dict(zip(keys, units, strict=True))
    own = sizes.reindex(stated.ffill())  # a blank unit repeats the one above it
    wanted = pd.DataFrame([*map(unit_size, units)], columns=sizes.columns).take(series)
    if len(others := np.flatnonzero(own["base"].notna() & own["base"].ne(wanted["base"].array))):
        # It may be the unit of something else, as in a log of sales, unless the values follow it.
        rows = np.flatnonzero(series == series[others[0]])
        levels = pd.Series(np.abs(values[rows])).groupby(codes[rows]).median()
        if levels.max() > 3 * levels.min() > 0 and not numbers.settings.aggregate:
            check_one_unit(numbers.table, column, {"first": rows[0], "other": others[0]})
        return 1.0
    factors = np.nan_to_num(own["size"].to_numpy() / wanted["size"].to_numpy(), nan=1)
    if np.any(factors != 1):
        shared = quoted(units[0]) if len({*units}) == 1 else "its first unit"
        notify("units", f"{numbers.table.where(column)}: each series is read in {shared}.")
    return np.asarray(factors)
