"""A column that gives the unit of each row's value."""

import re
from itertools import repeat

import numpy as np
import pandas as pd

from rnnforecast.data.arrays import Codes
from rnnforecast.data.cells.kinds import is_value
from rnnforecast.data.cells.names import mentions
from rnnforecast.data.cells.numbers import is_missing, unit_size
from rnnforecast.data.columns.identity import Ids
from rnnforecast.data.columns.measures import Measure
from rnnforecast.data.columns.numbers import NumberReader
from rnnforecast.data.columns.roles import Roles
from rnnforecast.data.columns.units import check_one_unit
from rnnforecast.data.table import Column, Table, folded
from rnnforecast.notices import notify
from rnnforecast.panel import Floats
from rnnforecast.wording import quoted

_UNIT_WORDS = ("unit", "units", "uom", "einheit", "unité", "unidad", "currency")


def in_stated_units(
    numbers: NumberReader, roles: Roles, measures: dict[str, Measure], series: Codes, ids: Ids
) -> dict[str, Measure]:
    """The targets that have a column of units: those that jump with it, or else that it names."""
    table, found = numbers.table, {}
    targets = {t: measures[t].values for t in roles.target[:200] if measures[t].categories is None}
    known = {key.partition("\t")[0] for key in numbers.units}
    for column in (c for c in roles.free(table)[:200] if not c.holds_numbers and c.variety <= 50):
        is_named = mentions(column.name, *_UNIT_WORDS) and not any(map(is_value, column.sample))
        if not is_named and not any(map(_takes_prefixes, {*column.sample})):
            continue
        name = folded(column.name)
        keys = {t: name if len(roles.target) == 1 else f"{name} of {folded(t)}" for t in targets}
        owners = [t for t, values in targets.items() if _follows(values, column, series)]
        owners = owners or [
            t for t in targets if keys[t] in known or (is_named and _names(column, t, table, roles))
        ]
        for t in owners:
            factors = _factors(numbers, column, keys[t], targets[t], series, ids)
            found[t] = Measure(targets.pop(t) * factors)
    return found


def _takes_prefixes(unit: str) -> bool:
    return unit_size(f"k{unit_size(unit)[0]}")[1] > 1


def _names(column: Column, target: str, table: Table, roles: Roles) -> bool:
    """As "size unit" does, or a plain "unit" with one target, or unchanging right after one."""
    if folded(column.name) not in _UNIT_WORDS:
        return folded(target) in re.split(
            rf"[ _.-]*(?:{'|'.join(_UNIT_WORDS)})", folded(column.name)
        )
    before = table.columns[table.columns.index(column) - 1]
    return len(roles.target) == 1 or (column.variety == 1 and table.find(target) is before)


def _follows(values: Floats, column: Column, series: Codes) -> bool:
    """Whether the values jump where the unit changes, and no longer do once converted."""
    if len(column.distinct[1]) not in range(2, 51):
        return False
    sizes = column.mapped(lambda cell: unit_size(cell)[1] if cell else np.nan, float)
    logs = pd.DataFrame({"value": np.where(values, np.abs(values), np.nan), "size": sizes})
    jumps = logs.apply(np.log).groupby(series).diff().dropna().query("size != 0")
    return bool(jumps.sum(axis=1).abs().median() < 0.5 * jumps["value"].abs().median())


def _factors(
    numbers: NumberReader, column: Column, name: str, values: Floats, series: Codes, ids: Ids
) -> Floats | float:
    """For each row, its unit over its series' known or first one.

    The series' units are added to those known: under `name`, if all share one.
    """
    (codes, labels), known = column.distinct, numbers.units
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
    if any(map(_takes_prefixes, cells)):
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
