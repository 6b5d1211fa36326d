"""Tables that go with a data set: series that have no history yet, and earlier forecasts."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rnnforecast import panel as panels
from rnnforecast.data.calendar import Calendar
from rnnforecast.data.frames import read_frame
from rnnforecast.data.grid import Grid, check_size, combine, extremes
from rnnforecast.data.identity import number_series
from rnnforecast.data.measures import read_measure
from rnnforecast.data.numbers import NumberReader
from rnnforecast.data.placement import place
from rnnforecast.data.schema import Schema
from rnnforecast.data.sources import Source, load
from rnnforecast.data.timed_rows import companion_times, plain_settings
from rnnforecast.errors import InputError
from rnnforecast.panel import Driver, Ints, Panel
from rnnforecast.settings.reading import ReadSettings


def read_new_series(
    source: Source, settings: ReadSettings, schema: Schema, calendar: panels.Calendar | None = None
) -> Panel:
    """Series of no length, each starting at its first row's time, with their attributes.

    Further rows of a series give the values of the future drivers.
    """
    grid_calendar = calendar if isinstance(calendar, Calendar) else schema.calendar
    settings = plain_settings(settings)
    table, times = companion_times(
        load(source, settings), settings, schema.time, schema.time_style, grid_calendar
    )
    series, ids = number_series(
        [table.column(n, "the model's --id") for n in schema.ids], len(table)
    )
    positions, on = place(grid_calendar, times.wall)
    positions = (
        positions
        if grid_calendar.labels
        else np.where(on, positions, grid_calendar.floor(times.wall) + 1)
    )[times.codes]
    count = int(series.max()) + 1
    firsts, lasts = extremes(series, positions, count)
    check_size(table.name, (lasts - firsts + 1).sum(dtype=float), len(table), grid_calendar.name)
    grid = Grid.spanning(firsts, lasts, series, positions)
    numbers, drivers = NumberReader(table, settings, schema.decimal), []
    for name in (*schema.future, *schema.past, *schema.static):
        categorical = name in schema.categorical
        column = table.column(name, "the model's --static") if name in schema.static else None
        column = column or (table.find(name) if name in schema.future else None)
        if column is None:
            role = "future" if name in schema.future else "past"
            drivers.append(
                Driver(name, role, np.full(grid.size, np.nan), () if categorical else None)
            )  # type: ignore[arg-type]
            continue
        measure = read_measure(numbers, column, categorical=categorical)
        if name in schema.static:
            values = combine(series.astype(np.int64), measure.values, count, "last")
            drivers.append(Driver(name, "static", values, measure.categories))
        else:
            values = grid.collect(measure.values, "last")
            drivers.append(Driver(name, "future", values, measure.categories))
    panel = Panel(
        values=np.zeros(0),
        offsets=np.zeros(count + 1, np.int64),
        starts=firsts,
        calendar=grid_calendar,
        time_name=schema.time[0] if len(schema.time) == 1 else "time",
        ids=dict(zip(schema.ids, ids.values(), strict=True)),
        targets=np.full(count, schema.targets[0], object),
        drivers=tuple(drivers),
        driver_offsets=grid.offsets,
    )
    each = panel.select(np.repeat(np.arange(count), len(schema.targets)))
    return replace(each, targets=np.tile(np.array(schema.targets, object), count))


def locate_times(times: pd.Series, calendar: panels.Calendar, name: str = "the forecast") -> Ints:
    """The grid positions of a forecast table's time column, whether text or timestamps."""
    assert isinstance(calendar, Calendar)
    table = read_frame(pd.DataFrame({"time": times}).reset_index(drop=True), name)
    style = None if calendar.has_dates else "steps"
    kept, read = companion_times(table, ReadSettings(), ["time"], style, calendar)
    positions, on = (part[read.codes] for part in place(calendar, read.wall))
    if len(kept) < len(table) or not on.all():
        raise InputError(f"{name}: its times are not all on the data's calendar ({calendar.name}).")
    return positions
