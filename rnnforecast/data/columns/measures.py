"""Targets and drivers as numbers: quantities, or codes into their categories."""

from dataclasses import dataclass

import numpy as np

from rnnforecast.data.arrays import Bools
from rnnforecast.data.cells.names import is_angle_name
from rnnforecast.data.cells.numbers import is_missing
from rnnforecast.data.columns.identity import report_lookalikes
from rnnforecast.data.columns.numbers import NumberReader
from rnnforecast.data.columns.roles import Roles
from rnnforecast.data.columns.sentinels import wraps_around
from rnnforecast.data.limits import MAX_STATES
from rnnforecast.data.schema import Schema
from rnnforecast.data.table import Column
from rnnforecast.errors import InputError
from rnnforecast.panel import Floats
from rnnforecast.wording import listed, quoted

_REAL_CATEGORIES = ("none", "nil", "missing", "nd")  # missing markers only among numbers


@dataclass(frozen=True)
class Measure:
    values: Floats  # for each row
    categories: tuple[str, ...] | None = None

    def masked(self, rows: Bools) -> "Measure":
        return Measure(np.where(rows, np.nan, self.values), self.categories)


def read_measures(numbers: NumberReader, roles: Roles, schema: Schema | None) -> dict[str, Measure]:
    measures, forecast = {}, roles.label or roles.target
    for name in (*roles.label, *roles.target, *roles.future, *roles.past, *roles.static):
        column = numbers.table.find(name)
        if schema and name in schema.measures:
            categorical = name in schema.categorical
        else:
            categorical = column is not None and _is_categorical(numbers, roles, column)
        measure = measures[name] = read_measure(numbers, column, categorical=categorical)
        if column and name in roles.target and not categorical and not roles.label:
            _check_linear(numbers, column, measure.values, roles.id)
        if column and measure.categories and name in forecast:
            _check_states(numbers, column, measure.categories, forecast)
            report_lookalikes(numbers.table, column)
    return measures


def _is_categorical(numbers: NumberReader, roles: Roles, column: Column) -> bool:
    if column.name in roles.label:
        flags = numbers.is_numeric(column) and set(column.distinct[1][:4].to_pylist()) - {""}
        return flags == {"0", "1"} or not numbers.is_numeric(column)
    if column.name in roles.target:
        return bool(numbers.settings.target) and numbers.is_text(column)
    if column.name in roles.id:
        return True
    return not numbers.is_numeric(column) and not numbers.is_flag(column)


def read_measure(numbers: NumberReader, column: Column | None, *, categorical: bool) -> Measure:
    """With no column, such as a label that is yet to be predicted, every value is unknown."""
    if column is None:
        return Measure(np.full(len(numbers.table), np.nan), () if categorical else None)
    if not categorical:
        return Measure(numbers.read(column))
    cells, markers = column.distinct[1].to_pylist(), numbers.settings.na_value
    real = (c for c in cells if c.lower() in _REAL_CATEGORIES or not is_missing(c))
    categories = tuple(sorted(cell for cell in real if cell not in markers))
    number = {category: code for code, category in enumerate(categories)}
    return Measure(column.mapped(lambda cell: number.get(cell, np.nan), float), categories)


def _check_linear(
    numbers: NumberReader, column: Column, values: Floats, ids: tuple[str, ...]
) -> None:
    for key in (numbers.table.column(name, "--id") for name in ids):
        codes, labels = key.distinct
        for code, label in enumerate(labels.to_pylist() if len(labels) <= 200 else ()):
            if is_angle_name(label) and wraps_around(label, values[codes == code]):
                raise InputError(
                    f"{numbers.table.where(key)}: {quoted(label)} is compass angles, so 359 and 1 "
                    "would average to the south. Leave out its rows, or give their sine and cosine."
                )
    if wraps_around(column.name, values):
        raise InputError(
            f"{numbers.table.where(column)}: these are compass angles, which wrap around, so 359 "
            "and 1 would average to the south. Forecast their sine and cosine as two columns, "
            "add 360 to the low ones if they keep near one bearing, or name another --target."
        )


def _check_states(
    numbers: NumberReader, column: Column, states: tuple[str, ...], targets: tuple[str, ...]
) -> None:
    where = numbers.table.where(column)
    if len(targets) > 1:
        raise InputError(f"{where} holds text, so it must be the only --target.")
    if len(states) > MAX_STATES:
        raise InputError(
            f"{where}: {len(states):,} different states ({listed(states, 3)}), and the limit is "
            f"{MAX_STATES:,}. Group the rare ones, or choose another column."
        )


def flagged_rows(numbers: NumberReader, column: Column) -> Bools:
    """Where a column is set: a number other than 0, or any text but "no" and its like."""
    if numbers.is_numeric(column):
        return np.nan_to_num(numbers.read(column)) != 0
    unset = ("0", "false", "f", "no", "n", "off", "nein", "falsch")
    return column.mapped(lambda cell: not is_missing(cell) and cell.lower() not in unset, bool)
