"""Values of the drivers beyond the end of each series: after --until, or in --future-data."""

from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rnnforecast.data.calendars.placement import place
from rnnforecast.data.cells.dates import HOUR
from rnnforecast.data.columns.escapes import unescaped
from rnnforecast.data.columns.identity import number_series
from rnnforecast.data.columns.measures import Measure, read_measure
from rnnforecast.data.columns.numbers import NumberReader
from rnnforecast.data.columns.roles import Roles
from rnnforecast.data.columns.time_columns import is_time_like
from rnnforecast.data.columns.timed_rows import companion_times, plain_settings
from rnnforecast.data.columns.units import is_percentage
from rnnforecast.data.columns.zones import may_be_clock_change
from rnnforecast.data.gridding.rows import PlacedRows
from rnnforecast.data.sources import load
from rnnforecast.data.table import Table
from rnnforecast.data.times import Times
from rnnforecast.errors import InputError
from rnnforecast.notices import collected, warn
from rnnforecast.panel import Floats, Ints
from rnnforecast.settings.model import MAX_HORIZON
from rnnforecast.wording import listed, quoted


@dataclass(frozen=True)
class FutureRows:
    series: Ints
    positions: Ints
    measures: dict[str, Measure]


def with_planned_drivers(numbers: NumberReader, roles: Roles) -> Roles:
    """With the columns that --future-data fills in as drivers, unless that leaves no target."""
    table, settings = numbers.table, numbers.settings
    with collected(forward=False):
        plan = load(settings.future_data or (), plain_settings(settings))
    free = [c.name for c in roles.unused(table) if c.variety > 1 and not is_time_like(c)]
    free += () if settings.target else roles.target
    future = tuple(name for name in free if (column := plan.find(name)) and column.sample)
    target = tuple(name for name in roles.target if name not in future)
    return replace(roles, target=target, future=future) if target else roles


def read_future(rows: PlacedRows, ends: Ints) -> Iterator[FutureRows]:
    """`ends` is the last position of each series. Rows up to it, or of other ids, are ignored."""
    if rows.uncut:
        yield _rows_ahead(rows, rows.uncut.table, rows.uncut.times, ends)
    if source := rows.settings.future_data:
        if not rows.roles.future:
            raise InputError("--future-data needs --future, to name the columns to take from it.")
        settings, style = plain_settings(rows.settings), rows.timeline.times.style
        table, times = companion_times(
            load(source, settings), settings, rows.roles.time, style, rows.calendar
        )
        future = _rows_ahead(rows, table, times, ends)
        if not len(future.series):
            warn("future-unused", f"{table.name}: no row matches a series at a time after its end.")
        yield future


def _rows_ahead(rows: PlacedRows, table: Table, times: Times, ends: Ints) -> FutureRows:
    present = {name: column for name in rows.roles.future if (column := table.find(name))}
    if not present:
        table.column(rows.roles.future[0], "--future")  # raises, and lists the file's columns
    # A file without an id column, such as a weather forecast, holds for every series.
    keys = {n: unescaped(column, ids) for n, ids in rows.ids.items() if (column := table.find(n))}
    groups, labels = number_series(list(keys.values()), len(table))
    theirs = _keyed(labels.values(), int(groups.max()) + 1)
    ours = _keyed((rows.ids[name] for name in keys), len(ends))
    matches = theirs.reset_index(names="group").merge(ours.reset_index(names="series"))
    positions, on = place(rows.calendar, times.wall[times.codes])
    wanted = np.flatnonzero(on & (positions > ends.min()) & (positions <= ends.max() + MAX_HORIZON))
    pairs = pd.DataFrame({"row": wanted, "group": groups[wanted]})
    pairs = pairs.merge(matches[["group", "series"]])
    row, series = pairs["row"].to_numpy(np.int64), pairs["series"].to_numpy(np.int64)
    ahead = positions[row] > ends[series]
    row, series = row[ahead], series[ahead]
    numbers, measures = NumberReader(table, rows.settings, units=dict(rows.units)), {}
    for name, column in present.items():
        known = rows.measures[name].categories
        cells = column if known is None else unescaped(column, known)
        measure = read_measure(numbers, cells, categorical=known is not None)
        measures[name] = replace(measure, values=measure.values[row])
        if known is None:
            _check_percentages(rows, name, table, measures[name].values)
    future = FutureRows(series, positions[row], measures)
    if not rows.settings.aggregate:
        _check_unique(future, times.wall[times.codes[row]], table.name, keys, rows)
    return future


def _check_percentages(rows: PlacedRows, name: str, table: Table, ahead: Floats) -> None:
    """20% is read as 20, so one file's 0.2 must not pass for the other's 20%."""
    sides = ((rows.table, rows.measures[name].values), (table, ahead))
    largest = {is_percentage(t, name): np.abs(np.nan_to_num(v)).max(initial=0) for t, v in sides}
    if 0 < largest.get(False, 0) <= 1 < largest.get(True, 0):
        raise InputError(
            f"{table.name}: {quoted(name)} has percentages in one file and fractions in the other. "
            f"Write it as {rows.table.name} does; 20% is read as 20."
        )


def _keyed(ids: Iterable[NDArray[np.object_]], count: int) -> pd.DataFrame:
    return pd.DataFrame(dict(enumerate([np.zeros(count, np.int8), *ids])))


def continuing(measure: Measure, known: tuple[str, ...] | None) -> Measure:
    """With codes into the `known` categories, followed by its own."""
    if known is None or measure.categories is None:
        return measure
    categories = tuple(dict.fromkeys((*known, *measure.categories)))
    codes = np.append(pd.Index(categories).get_indexer(pd.Index(measure.categories)), np.nan)
    return Measure(codes[np.nan_to_num(measure.values, nan=-1).astype(np.int64)], categories)


def _check_unique(
    future: FutureRows, wall: Ints, file: str, keys: Container[str], rows: PlacedRows
) -> None:
    values = (measure.values for measure in future.measures.values())
    distinct = pd.DataFrame(dict(enumerate([future.series, future.positions, *values])))
    distinct = distinct.drop_duplicates()
    clashes = distinct.index[distinct.duplicated([0, 1])].to_numpy()
    if rows.calendar.unit == "time" and rows.calendar.step <= HOUR and len(clashes):
        clashes = clashes[~may_be_clock_change(wall[clashes], rows.calendar.zone)]
    if len(clashes):
        lacking = [name for name in rows.ids if name not in keys]
        fix = f"Add the column {listed(lacking)}." if lacking else "Keep one of them."
        raise InputError(
            f"{file}: several rows give different values for one series at "
            f"{rows.calendar.text(future.positions[clashes[0]])}. {fix}"
        )
