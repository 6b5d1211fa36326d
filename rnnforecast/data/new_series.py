"""`--new-series`: a table of series that have no history yet."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rnnforecast.data.arrays import extremes
from rnnforecast.data.calendars.placement import place
from rnnforecast.data.columns.attributes import latest_cells
from rnnforecast.data.columns.escapes import unescaped
from rnnforecast.data.columns.identity import number_series
from rnnforecast.data.columns.measures import Measure, read_measure
from rnnforecast.data.columns.numbers import NumberReader
from rnnforecast.data.columns.timed_rows import companion_times, plain_settings
from rnnforecast.data.events import with_events
from rnnforecast.data.gridding.grid import CellGrid, check_size, combine
from rnnforecast.data.schema import Schema
from rnnforecast.data.sources import Source, load
from rnnforecast.data.table import Column
from rnnforecast.panel import Driver, Panel
from rnnforecast.settings.reading import ReadSettings


def read_new_series(source: Source, settings: ReadSettings, schema: Schema) -> Panel:
    """Series of no length, each starting at its first row's time, with their attributes.

    Further rows of a series give the values of the future drivers.
    """
    calendar = schema.calendar
    given, settings = settings, plain_settings(settings)
    table = load(source, settings)
    table, times = companion_times(table, settings, schema.time, schema.time_style, calendar)
    id_columns = [unescaped(table.column(name, "the model's --id")) for name in schema.ids]
    series, ids = number_series(id_columns, len(table))
    positions, on = place(calendar, times.wall)
    positions = np.where(on, positions, calendar.floor(times.wall) + 1)[times.codes]
    count = int(series.max()) + 1
    firsts, lasts = extremes(series, positions, count)
    check_size(table.name, (lasts - firsts + 1).sum(dtype=float), len(table), calendar.name)
    grid = CellGrid.spanning(firsts, lasts, series, positions)
    numbers = NumberReader(table, settings, schema.decimal, dict(schema.units))
    panel = Panel(
        values=np.zeros(0),
        offsets=np.zeros(count + 1, np.int64),
        starts=firsts,
        calendar=calendar,
        time_name=schema.time[0] if len(schema.time) == 1 else "time",
        ids=dict(zip(schema.ids, ids.values(), strict=True)),
        targets=np.full(count, schema.targets[0], object),
        drivers=tuple(_drivers(numbers, schema, grid)),
        driver_offsets=grid.offsets,
        attributes={
            name: latest_cells(numbers, column, series, positions)
            for name in given.attribute
            if (column := table.find(name))
        },
    )
    each = panel.select(np.repeat(np.arange(count), len(schema.targets)))
    each = replace(each, targets=np.tile(np.array(schema.targets, object), count))
    return with_events(each, given, schema, strict=False)


def _drivers(numbers: NumberReader, schema: Schema, grid: CellGrid) -> Iterator[Driver]:
    def measure(name: str, column: Column | None) -> Measure:
        categorical = name in schema.categorical
        cells = unescaped(column) if column and categorical else column
        return read_measure(numbers, cells, categorical=categorical)

    for name in schema.future:
        given = measure(name, numbers.table.find(name))
        yield Driver(name, "future", grid.collect(given.values, "last"), given.categories)
    for name in schema.past:
        yield Driver(name, "past", np.full(grid.size, np.nan), measure(name, None).categories)
    for name in schema.static:
        given = measure(name, numbers.table.column(name, "the model's --static"))
        values = combine(grid.series.astype(np.int64), given.values, len(grid.firsts), "last")
        yield Driver(name, "static", values, given.categories)
