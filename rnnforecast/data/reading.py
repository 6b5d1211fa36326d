"""The one way in: file, table, column roles, calendar, panel."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from rnnforecast.data.arrays import Codes, is_rising
from rnnforecast.data.calendars.freq_option import EVENTS
from rnnforecast.data.calendars.time_options import parse_end
from rnnforecast.data.calendars.timeline import (
    Timeline,
    check_for_mistyped_time,
    choose_calendar,
    place_rows,
)
from rnnforecast.data.cells.names import is_id_name
from rnnforecast.data.columns.attributes import latest_cells, matching_series
from rnnforecast.data.columns.id_columns import find_ids
from rnnforecast.data.columns.identity import series_of, without_lookalikes
from rnnforecast.data.columns.known_drivers import with_known_drivers
from rnnforecast.data.columns.measures import flagged_rows, read_measures
from rnnforecast.data.columns.numbers import NumberReader
from rnnforecast.data.columns.roles import Roles, stated_roles, unused_columns, with_implied_columns
from rnnforecast.data.columns.target_columns import find_targets
from rnnforecast.data.columns.time_columns import find_time_columns
from rnnforecast.data.columns.timed_rows import timed_rows
from rnnforecast.data.columns.unbooked import without_plans, without_unbooked
from rnnforecast.data.columns.unit_columns import in_stated_units
from rnnforecast.data.columns.units import is_percentage
from rnnforecast.data.events import with_events
from rnnforecast.data.gridding.absence import with_absences
from rnnforecast.data.gridding.assembly import assemble
from rnnforecast.data.gridding.future import with_planned_drivers
from rnnforecast.data.gridding.rows import PlacedRows, Uncut
from rnnforecast.data.repeated_hour import repeated_hour
from rnnforecast.data.schema import Dataset, Schema
from rnnforecast.data.sources import Source, check_query, load, named_sources, source_files
from rnnforecast.data.subtotals import find_subtotals, without_total_rows
from rnnforecast.data.table import Table, folded
from rnnforecast.data.times import STEP, Times
from rnnforecast.errors import InputError
from rnnforecast.notices import collected, notify, warn
from rnnforecast.panel import Panel
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.wording import listed

Units = Iterable[tuple[str, str]]  # the items of `Schema.units`


def read(
    source: Source, settings: ReadSettings, schema: Schema | None = None, units: Units = ()
) -> Dataset:
    """Read a data set. With a model's `schema`, read it as the training data was read.

    `units` are those of a model that is being replaced, which outlast the rest of its schema.
    """
    if schema is None:
        check_query(source, settings)
    return dataset_of(load(source, settings), source, settings, schema, units)


def dataset_of(
    table: Table, source: Source, settings: ReadSettings, schema: Schema | None, units: Units = ()
) -> Dataset:
    """From a table that was loaded from `source`."""
    rows, found = read_rows(table, settings, schema, units)
    del table
    panel, count = panel_of(rows), len(rows.table)
    twice = repeated_hour(rows, panel)
    panel = with_events(panel, settings, found, strict=schema is None)
    del rows
    pa.default_memory_pool().release_unused()
    return Dataset(panel, found, named_sources(source), source_files(source), count, twice)


def panel_of(rows: PlacedRows) -> Panel:
    """The series on their grid, with what the table says about each."""
    panel, table, series = assemble(rows), rows.table, rows.timeline.series
    unit = rows.units.get(folded(rows.roles.target[0])) if rows.roles.target else None
    units = dict.fromkeys(map(folded, rows.roles.attribute), unit) if unit else {}
    numbers = NumberReader(table, rows.settings, units=units)  # a threshold in the target's unit
    owners = matching_series(panel.ids, rows.ids, len(panel))
    columns = {name: table.column(name, "--attribute") for name in rows.roles.attribute}
    return replace(
        panel,
        attributes={
            name: latest_cells(numbers, column, series, rows.positions)[owners]
            for name, column in columns.items()
        },
        subtotals=find_subtotals(panel, owners, series),
        percentages=frozenset(name for name in rows.roles.target if is_percentage(table, name)),
    )


def identified(
    table: Table, settings: ReadSettings, schema: Schema | None
) -> tuple[NumberReader, Roles, Times | None, Uncut | None]:
    """The rows that have a time, and the columns that give it and tell the series apart.

    Rows after --until are cut off before anything else is chosen.
    """
    if not len(table) or not table.columns:
        raise InputError(f"{table.name}: there are no rows of data.")
    table = with_implied_columns(table, settings, schema)
    roles = stated_roles(table, settings, schema)
    table = without_plans(table, [] if settings.label else roles.free(table))
    table, roles, times = _with_times(table, settings, roles, schema)
    uncut = None
    if times:
        table, times, uncut = _cut(table, times, settings)
    numbers = NumberReader(table, settings, schema.decimal if schema else None)
    if not settings.id and not schema:
        when = None if settings.freq == EVENTS else times
        roles = replace(roles, id=find_ids(numbers, roles, when))
    if not times and settings.until:  # rows are counted within each series
        table, times, uncut = _cut(table, _in_order(series_of(table, roles.id)[0]), settings)
    if uncut:
        with collected(forward=False):
            uncut = replace(uncut, table=without_lookalikes(uncut.table, roles.id, uncut.times))
    return replace(numbers, table=table), roles, times, uncut


def read_rows(
    table: Table, settings: ReadSettings, schema: Schema | None, units: Units = ()
) -> tuple[PlacedRows, Schema]:
    numbers, roles, times, uncut = identified(table, settings, schema)
    table = without_lookalikes(numbers.table, roles.id, times)
    numbers = replace(numbers, table=table, units=dict(schema.units if schema else units))
    series, ids = series_of(table, roles.id)
    roles = _with_measures(numbers, roles, series, times, schema, uncut)
    uncut = uncut if roles.future and settings.freq != EVENTS else None
    time_columns, style = roles.time, times.style if times else "steps"
    if settings.freq == EVENTS:
        times, roles = _in_order(series, times), replace(roles, time=())
        settings = replace(settings, freq=None, until=None)
    line = Timeline(table, roles.time, times or _in_order(series), series)
    check_for_mistyped_time(line)
    calendar = choose_calendar(line, settings, schema)
    positions, on = place_rows(line, calendar, settings)
    if len(positions) != len(table) or not is_rising(line.times.codes):
        positions = positions[line.times.codes]
    if not on.all():
        on = on[line.times.codes]
        table, positions = table.filter(on), positions[on]
        numbers = replace(numbers, table=table)
        series, ids = series_of(table, roles.id)
        line = Timeline(table, roles.time, line.times.filter(on), series)

    measures = read_measures(numbers, roles, schema)
    measures |= in_stated_units(numbers, roles, measures, series, ids)
    if not roles.label and "0" not in settings.keep_value:
        targets = {name: measures[name] for name in roles.target}
        measures |= without_unbooked(table.name, targets, positions, calendar)
    flags = [flagged_rows(numbers, table.column(n, "--exclude-when")) for n in roles.exclude_when]
    flagged = np.any(flags, axis=0) if flags else None
    found = Schema(
        calendar=calendar,
        time=time_columns,
        ids=roles.id,
        targets=roles.target,
        label=next(iter(roles.label), None),
        future=roles.future,
        past=roles.past,
        static=roles.static,
        categorical=tuple(name for name, m in measures.items() if m.categories is not None),
        unused=unused_columns(table, replace(roles, time=time_columns), tell=not schema),
        time_style=style,
        decimal=numbers.decimal,
        units=numbers.units,
    )
    ids = dict(zip(roles.id, ids.values(), strict=True))
    rows = PlacedRows(
        line, calendar, positions, ids, roles, measures, flagged, settings, found.units, uncut
    )
    rows = with_absences(without_total_rows(rows), schema)
    absent = None if settings.absent else rows.absent
    return rows, replace(found, calendar=rows.calendar, absent=absent)


def _with_measures(
    numbers: NumberReader,
    roles: Roles,
    series: Codes,
    times: Times | None,
    schema: Schema | None,
    uncut: Uncut | None,
) -> Roles:
    """With the targets and the known drivers, where no option or model names them."""
    is_guess = not roles.target
    if is_guess:
        roles = replace(roles, target=find_targets(numbers, roles, series))
    if not (schema or numbers.settings.future or numbers.settings.label):
        if uncut:  # only the later rows show which columns are filled in ahead
            numbers, times = replace(numbers, table=uncut.table), uncut.times
            series = series_of(uncut.table, roles.id)[0]
        late = uncut.late if uncut else None
        roles = with_known_drivers(numbers, roles, series, times or _in_order(series), late)
        if numbers.settings.future_data and not roles.future:
            roles = with_planned_drivers(numbers, roles)
        if roles.future:
            notify(
                "known-drivers",
                f"Known ahead, and so used as drivers: {listed(roles.future, 10)} "
                "(--future, or --future none).",
            )
    if is_guess and roles.target:
        verb = "Reading the channels" if roles.label else "Forecasting"
        notify("targets", f"{verb} {listed(roles.target, 10)} (--target).")
    return roles


def _with_times(
    table: Table, settings: ReadSettings, roles: Roles, schema: Schema | None
) -> tuple[Table, Roles, Times | None]:
    numbers = NumberReader(table, settings)
    if not settings.time and not schema:
        found = find_time_columns(numbers, roles.free(table))
        roles = replace(roles, time=tuple(column.name for column in found))
        if found:
            notify("time-column", f"Time is read from {listed(roles.time)} (--time).")
        else:
            tell = notify if len(table.columns) == 1 or roles.label else warn
            tell("no-time", f"{table.name}: no time column, so rows are steps in order (--time).")
    if not roles.time:
        return _without_empty_rows(numbers, roles), roles, None
    columns = [table.column(name, "--time") for name in roles.time]
    style, zone = (schema.time_style, schema.calendar.zone) if schema else (None, None)
    table, times = timed_rows(numbers, columns, style, zone)
    return table, roles, times


def _without_empty_rows(numbers: NumberReader, roles: Roles) -> Table:
    """Among bare numbers an empty row is a gap. Beside ids it would be a series of its own."""
    table, free = numbers.table, roles.free(numbers.table)
    if not roles.id and all(numbers.is_numeric(c) and not is_id_name(c.name) for c in free):
        return table
    filled = table.filled_rows()
    return table.filter(filled) if filled.any() else table


def _cut(table: Table, times: Times, settings: ReadSettings) -> tuple[Table, Times, Uncut | None]:
    if not settings.until:
        return table, times, None
    late = times.wall > parse_end(settings.until, times.has_dates, times.zone, "--until")
    if late.all():
        raise InputError(f"{table.name}: every row is later than --until {settings.until}.")
    late = late[times.codes]
    uncut = Uncut(table, times, late) if late.any() else None
    return table.filter(~late), times.filter(~late), uncut


def _in_order(series: Codes, times: Times | None = None) -> Times:
    """Step numbers from 1 within each series: in the order of `times`, and then of the rows."""
    codes: Codes
    if times is None:
        codes = np.asarray(pd.Series(series).groupby(series).cumcount(), np.int64)
    else:
        ranks = pd.Series(times.instants[times.codes]).groupby(series).rank(method="first")
        codes = ranks.to_numpy(np.int64) - 1
    return Times(codes, np.arange(1, codes.max() + 2) * STEP, style="steps")
