"""Find the columns that are filled in past the last value of the target: drivers known ahead."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from rnnforecast.data.arrays import Bools, Codes
from rnnforecast.data.cells import names
from rnnforecast.data.columns.measures import read_measure
from rnnforecast.data.columns.numbers import NumberReader
from rnnforecast.data.columns.roles import Roles
from rnnforecast.data.columns.target_columns import is_counter, is_row_index, varies
from rnnforecast.data.columns.time_columns import is_time_like
from rnnforecast.data.columns.zones import now
from rnnforecast.data.table import Column
from rnnforecast.data.times import Times
from rnnforecast.panel import Floats, Ints

_FEWEST_STEPS = 2  # one step ahead is only a column that is reported a little sooner
_MOST_CATEGORIES = 30
_FEWEST_MARKS = 2
_MOST_COLUMNS = 200  # more are a column for each series


def with_known_drivers(
    numbers: NumberReader, roles: Roles, series: Codes, times: Times, late: Bools | None
) -> Roles:
    """The roles with `future` filled in. Targets that were only guessed may turn out drivers.

    `late` rows, those after --until, are no history to learn from.
    """
    table = numbers.table
    targets = [table.column(name, "--target") for name in roles.target]
    free = [column for column in roles.unused(table) if not is_row_index(numbers, column)]
    if not 1 < len(targets) + len(free) <= _MOST_COLUMNS:
        return roles
    observed = {c: ~np.isnan(numbers.quietly(c)) for c in targets if numbers.is_numeric(c)}
    present = now(times.zone) if times.has_dates else np.iinfo(np.int64).max
    if times.wall.max() <= present and all(rows.all() for rows in observed.values()):
        return roles
    wall = times.wall[times.codes]
    upcoming = wall > present
    are_all_filled = all((rows & upcoming).any() for rows in observed.values())
    for column in observed if are_all_filled and "0" not in numbers.settings.keep_value else ():
        if not np.nan_to_num(numbers.quietly(column)[upcoming]).any():  # not yet booked
            observed[column] = observed[column] & ~upcoming
    if not (observed := {column: rows for column, rows in observed.items() if rows.any()}):
        return roles
    outcomes = list(observed)
    if not numbers.settings.target:
        outcomes = _outcomes(observed, wall, upcoming, is_long=bool(series.max()))
    ends = np.full(series.max() + 1, np.iinfo(np.int64).min)
    for column in outcomes:
        np.maximum.at(ends, series[observed[column]], wall[observed[column]])
    ahead = wall > ends.max()
    if not ahead.any():
        return roles

    def reaches_ahead(values: Floats) -> bool:
        rows = ahead & ~np.isnan(values)
        if rows.any() and _is_marks(values[~ahead]):  # in which a blank says "none"
            rows = ahead
        return len(np.unique(wall[rows])) >= _FEWEST_STEPS or bool((rows & upcoming).any())

    others = [column for column in table.columns if column in (*observed, *free)]
    candidates = {c: _values(numbers, c) for c in others if c not in outcomes}
    known = {c: v for c, v in candidates.items() if v is not None and reaches_ahead(v)}
    history = ~ahead if late is None else ~ahead & ~late
    future = [c.name for c, values in known.items() if _can_explain(values, series, history, ahead)]
    kept = [name for name, c in zip(roles.target, targets, strict=True) if c not in known]
    return replace(roles, target=tuple(kept), future=tuple(future))


def _outcomes(
    observed: dict[Column, Bools], wall: Ints, upcoming: Bools, *, is_long: bool
) -> list[Column]:
    """Of several numeric columns, those that are certainly to be forecast.

    A column that ends early may be the target beside its drivers, or a closed store beside open
    ones. Dates to come, the columns' names and the form of the table tell which.
    """

    def narrowed(columns: Sequence[Column], keep: Sequence[bool]) -> list[Column]:
        return [c for c, kept in zip(columns, keep, strict=True) if kept or not any(keep)]

    columns = narrowed([*observed], [not (rows & upcoming).any() for rows in observed.values()])
    columns = narrowed(columns, [not names.is_driver_name(c.name) for c in columns])
    named = [names.is_outcome_name(column.name) for column in columns]
    if any(named) or not is_long:
        return narrowed(columns, named)
    ends = [wall[observed[column]].max() for column in columns]
    return narrowed(columns, [end == min(ends) for end in ends])


def _values(numbers: NumberReader, column: Column) -> Floats | None:
    """None for a column that cannot be a driver: a part of the time, a key or free text."""
    if column.holds_times or is_time_like(column) or names.is_reference_name(column.name):
        return None
    if numbers.is_numeric(column) or numbers.is_flag(column):
        return numbers.quietly(column)
    if len(column.distinct[1]) > _MOST_CATEGORIES or names.is_remark_name(column.name):
        return None
    return read_measure(numbers, column, categorical=True).values


def _is_marks(values: Floats) -> bool:
    """Whether a column is blank but for a few kinds of mark, which come and go."""
    is_blank = np.isnan(values)
    return bool(
        np.count_nonzero(is_blank) > len(values) / 2
        and np.count_nonzero(is_blank[:-1] & ~is_blank[1:]) >= _FEWEST_MARKS
        and len(np.unique(values[~is_blank])) <= min(_MOST_CATEGORIES, np.sum(~is_blank) / 2)
    )


def _can_explain(values: Floats, series: Codes, history: Bools, ahead: Bools) -> bool:
    """Whether a column has a history to learn from, and more than placeholders ahead."""
    past = values[history]
    if _is_marks(past):
        return True
    is_placeholder = not np.nan_to_num(values[ahead]).any() and len(np.unique(past[:5000])) > 20
    if (
        not len(past)
        or np.isnan(past).mean() > 0.5
        or (is_placeholder and np.mean(past == 0) < 0.05)
    ):
        return False
    return varies(past, series[history]) and not is_counter(values)
