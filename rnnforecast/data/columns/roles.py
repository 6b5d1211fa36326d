"""The role of each column: named by an option, remembered by a model, or found in the data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import PurePath

import numpy as np
import pandas as pd
import pyarrow as pa

from rnnforecast.data.cells import names
from rnnforecast.data.columns.identity import find_id_columns
from rnnforecast.data.columns.numbers import NumberReader
from rnnforecast.data.columns.time_columns import is_time_like
from rnnforecast.data.schema import Schema
from rnnforecast.data.table import Codes, Column, Table, file_numbers, folded
from rnnforecast.data.wording import listed, quoted
from rnnforecast.errors import InputError
from rnnforecast.notices import notify
from rnnforecast.panel import Floats
from rnnforecast.settings.base import flag
from rnnforecast.settings.reading import ReadSettings

FILE_COLUMN = "file"
COUNT_COLUMN = "count"


@dataclass(frozen=True)
class Roles:
    """Column names by role. The fields are named after the options."""

    time: tuple[str, ...]
    id: tuple[str, ...]
    target: tuple[str, ...]
    label: tuple[str, ...]
    future: tuple[str, ...]
    past: tuple[str, ...]
    static: tuple[str, ...]
    exclude_when: tuple[str, ...]

    def free(self, table: Table) -> list[Column]:
        taken = {table.find(name) for role in fields(self) for name in getattr(self, role.name)}
        return [column for column in table.columns if column not in taken]


def stated_roles(table: Table, settings: ReadSettings, schema: Schema | None) -> Roles:
    """The roles that options or a model give. A model's spelling of a name is kept."""
    remembered: dict[str, tuple[str, ...]] = {}
    if schema:
        remembered = {"time": schema.time, "id": schema.ids, "target": schema.targets}
        remembered |= {"future": schema.future, "past": schema.past, "static": schema.static}
    roles: dict[str, tuple[str, ...]] = {}
    owners: dict[Column, str] = {}
    for role in (field.name for field in fields(Roles)):
        typed = getattr(settings, role)
        typed = (typed,) if isinstance(typed, str) else typed or ()
        if role in ("id", "time") and typed == ("none",) and not table.find("none"):
            typed = ()
        if role == "label" and schema:
            roles[role] = (schema.label,) if schema.label else ()
            continue
        typed = [part for name in typed for part in _split(table, name)]
        usual = remembered.get(role, ())
        if not typed or list(map(folded, typed)) == list(map(folded, usual)):
            found = {name: table.column(name, f"the model's {flag(role)}") for name in usual}
        else:
            found = {column.name: column for column in (table.column(n, flag(role)) for n in typed)}
        for name, column in found.items():
            other = owners.setdefault(column, role)
            shared = {role, other} in ({"id", "static"},) or role == "exclude_when"
            if other != role and not shared:
                raise InputError(f"{quoted(name)} cannot be both {flag(other)} and {flag(role)}.")
        roles[role] = tuple(found)
    return Roles(**roles)


def _split(table: Table, name: str) -> list[str]:
    """Several names in one option, as in --id store,item."""
    parts = name.split(",")
    return parts if not table.find(name) and all(map(table.find, parts)) else [name]


def with_implied_columns(table: Table, settings: ReadSettings, schema: Schema | None) -> Table:
    """Add the columns that a user or model may name though no header does."""
    if table.files or FILE_COLUMN in (*settings.id, *(schema.ids if schema else ())):
        paths = [PurePath(file) for file in table.files or (table.name,)]
        stems = [path.name.partition(".")[0] for path in paths]
        labels = stems if len(set(stems)) == len(stems) else [path.as_posix() for path in paths]
        if not table.find(FILE_COLUMN):
            column = Column.of_codes(FILE_COLUMN, file_numbers(table), pa.array(labels))
            table = replace(table, columns=(*table.columns, column))
    if settings.aggregate and COUNT_COLUMN in (
        *settings.target,
        *(schema.targets if schema else ()),
    ):
        return table.with_constant(COUNT_COLUMN, "1")
    return table


def find_ids(numbers: NumberReader, roles: Roles, times: Codes | None) -> tuple[str, ...]:
    table = numbers.table
    free = roles.free(table)
    target = None if roles.target or roles.label else _named_target(free)
    free = [c for c in free if c is not target and not is_time_like(c)]
    if table.files and times is None:
        free = [column for column in free if column.name != FILE_COLUMN or roles.label]
    settled = bool(roles.target or target)
    ids = tuple(c.name for c in find_id_columns(numbers, free, times, spare_numbers=settled))
    if table.files and FILE_COLUMN in ids and times is not None and _overlap(table, ids, times):
        ids = tuple(name for name in ids if name != FILE_COLUMN)
    if ids:
        notify("id-columns", f"Series are told apart by {listed(ids)} (--id).")
    return ids


def _overlap(table: Table, ids: tuple[str, ...], times: Codes) -> bool:
    """Whether files repeat each other's rows, as exports of overlapping dates do."""
    counts = np.bincount(times)
    busiest = np.argsort(-counts, kind="stable")[: max(20_000 // counts.max(), 1)]
    rows = np.flatnonzero(np.isin(times, busiest[counts[busiest] > counts.max() / 2]))
    compared = [c for c in table.columns[:30] if not names.is_counter_name(c.name)]
    cells = pd.DataFrame({c.name: Column("", c.data.take(rows)).distinct[0] for c in compared})
    cells = cells.assign(**{FILE_COLUMN: times[rows]})
    keys = cells.drop_duplicates([name for name in ids if name in cells])
    return len(cells.drop_duplicates()) <= 1.1 * len(keys)


def _named_target(free: Sequence[Column]) -> Column | None:
    named = (c for name in names.TARGET_NAMES for c in free if folded(c.name) == name)
    return next(named, None)


def find_targets(numbers: NumberReader, roles: Roles, series: Codes) -> tuple[str, ...]:
    table = numbers.table
    free = [c for c in roles.free(table) if not (table.files and c.name == FILE_COLUMN)]
    if not roles.label and (named := _named_target(free)):
        return (named.name,)
    numeric = [column for column in free if numbers.is_numeric(column)]
    measured = [c for c in numeric if not is_time_like(c) and not names.is_reference_name(c.name)]
    has_channels = bool(roles.label and roles.past)
    if len(measured) > 1 or has_channels:
        telling = [c for c in measured if _tells(numbers.quietly(c), series, bool(roles.label))]
        if has_channels and not telling:
            return ()
        measured = (
            telling or [c for c in measured if not _is_counter(numbers.quietly(c))] or measured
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
    chosen = tuple(column.name for column in measured)
    verb = "Reading the channels" if roles.label else "Forecasting"
    notify("targets", f"{verb} {listed(chosen, 10)} (--target).")
    return chosen


def _is_counter(values: Floats) -> bool:
    """Row numbers, which may start again with each series."""
    steps = np.diff(values)
    restarts = values[1:][steps != 1]
    return (
        len(values) > 3
        and values[0] in (0, 1)
        and np.mean(steps == 1) > 0.7
        and bool(np.all(restarts == values[0]))
    )


def _tells(values: Floats, series: Codes, is_channel: bool) -> bool:
    """False for counters, 0/1 flags and what is constant within each series."""
    known = ~np.isnan(values)
    if not known.any():
        return True  # skipped later, with a notice of its own
    if _is_counter(values) or (not is_channel and np.all((values == 0) | (values == 1) | ~known)):
        return False
    one_of_each = np.zeros(series.max() + 1)
    one_of_each[series[known]] = values[known]
    return bool(np.any(known & (values != one_of_each[series])))


def unused_columns(table: Table, roles: Roles, *, tell: bool) -> tuple[str, ...]:
    unused = tuple(c.name for c in roles.free(table) if not (table.files and c.name == FILE_COLUMN))
    if unused and tell:
        hint = "Add a column that is known ahead with --future, or one that is not with --past."
        if roles.label:
            hint = "Add a channel with --past, or an attribute of each sequence with --static."
        notify("unused-columns", f"Not used: {listed(unused, 10)}. {hint}")
    return unused
