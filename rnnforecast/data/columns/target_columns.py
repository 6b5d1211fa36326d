"""Find the columns to forecast."""

from collections.abc import Sequence
from itertools import takewhile

import numpy as np

from rnnforecast.data.arrays import Codes
from rnnforecast.data.cells import names
from rnnforecast.data.columns.numbers import NumberReader
from rnnforecast.data.columns.numeric_times import is_clock_step
from rnnforecast.data.columns.roles import FILE_COLUMN, Roles
from rnnforecast.data.columns.sentinels import wraps_around
from rnnforecast.data.columns.time_columns import is_time_like
from rnnforecast.data.table import Column, folded
from rnnforecast.errors import InputError
from rnnforecast.panel import Floats
from rnnforecast.wording import listed


def named_target(numbers: NumberReader, free: Sequence[Column]) -> Column | None:
    """A column of text yields to a measure: in Graphite's JSON, "target" names the series."""
    for column in (c for name in names.TARGET_NAMES for c in free if folded(c.name) == name):
        if not numbers.is_text(column) or numbers.is_flag(column):
            return column
        measured = (c for c in _measured(numbers, free) if not names.is_id_name(c.name))
        if not any(numbers.filled(c) and not is_counter(numbers.quietly(c)) for c in measured):
            return column
    return None


def _measured(numbers: NumberReader, free: Sequence[Column]) -> list[Column]:
    numeric = [column for column in free if numbers.is_numeric(column)]
    return [c for c in numeric if not is_time_like(c) and not names.is_reference_name(c.name)]


def find_targets(numbers: NumberReader, roles: Roles, series: Codes) -> tuple[str, ...]:
    table = numbers.table
    free = roles.unused(table)
    if not roles.label and (named := named_target(numbers, free)):
        return (named.name,)
    measured = _measured(numbers, free)
    if roles.time and not all(names.is_unnamed(column.name) for column in measured):
        measured = [column for column in measured if not is_row_index(numbers, column)]
    has_channels = bool(roles.label and roles.past)
    if len(measured) > 1 or has_channels:
        informative = [
            c for c in measured if _is_informative(c, numbers.quietly(c), series, bool(roles.label))
        ]
        if has_channels and not informative:
            return ()
        measured = (
            informative or [c for c in measured if not is_counter(numbers.quietly(c))] or measured
        )
    if not measured and roles.label:
        raise InputError(
            f"{table.name}: no column of numbers to learn {listed(roles.label)} from among "
            f"{listed(table.names, 30)}. Name a column of text with --past."
        )
    if not measured:
        hint = " Count the rows with --target count." if numbers.settings.aggregate else ""
        raise InputError(
            f"{table.name}: no column of numbers to forecast among {listed(table.names, 30)}. "
            f"Name one with --target, or check --delimiter and --header-row.{hint}"
        )
    return tuple(column.name for column in measured)


def is_row_index(numbers: NumberReader, column: Column) -> bool:
    """Whole numbers with no name before the named columns, as pandas and Dask write an index."""
    columns = numbers.table.columns
    unnamed = list(takewhile(lambda c: names.is_unnamed(c.name), columns))
    is_leading = column in unnamed and any(
        not names.is_unnamed(c.name) and c.name != FILE_COLUMN for c in columns
    )
    is_numeric = is_leading and numbers.is_numeric(column)
    return is_numeric and bool(np.all(numbers.quietly(column) % 1 == 0))


def is_counter(values: Floats) -> bool:
    """Row numbers, which may start again with each series."""
    steps = np.diff(values)
    restarts = values[1:][steps != 1]
    return (
        len(values) > 3
        and values[0] in (0, 1)
        and np.mean(steps == 1) > 0.7
        and bool(np.all(restarts == values[0]))
    )


def _is_informative(column: Column, values: Floats, series: Codes, is_channel: bool) -> bool:
    """False for counters, Unix times, flags, compass angles and what is constant in each series."""
    known = ~np.isnan(values)
    if not known.any():
        return True  # skipped later, with a notice of its own
    is_flag = np.all((values == 0) | (values == 1) | ~known)
    step = np.ptp(values[:2]) if values[0] > 1e9 else 0
    if is_counter((values - values[0]) / step if is_clock_step(step) else values):
        return False
    if not is_channel and (is_flag or wraps_around(column.name, values)):
        return False
    return varies(values, series)


def varies(values: Floats, series: Codes) -> bool:
    """Whether the values change within any one series."""
    known = ~np.isnan(values)
    one_of_each = np.zeros(series.max() + 1)
    one_of_each[series[known]] = values[known]
    return bool(np.any(known & (values != one_of_each[series])))
