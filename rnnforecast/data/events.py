"""`--events`: dated events, of which each name is a driver."""

from dataclasses import replace

from rnnforecast.data.cells.dates import DAY
from rnnforecast.data.date_ranges import SeriesSelector, read_date_ranges
from rnnforecast.data.schema import Schema
from rnnforecast.data.table import folded
from rnnforecast.errors import InputError
from rnnforecast.notices import notify
from rnnforecast.panel import Event, Panel
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.wording import counted


def with_events(panel: Panel, settings: ReadSettings, schema: Schema, *, strict: bool) -> Panel:
    """Unless `strict`, a row may name series that the panel lacks, as when forecasting a few."""
    if settings.events is None:
        return panel
    if schema.label or panel.states:
        raise InputError("--events is for forecasts of numbers. Leave it out.")
    ranges = read_date_ranges(
        settings.events, schema.calendar, schema.time_style, option="--events"
    )
    table, events, spellings, idle = ranges.table, [], dict[str, str](), 0
    column, selector = table.column("event", "--events"), SeriesSelector(table, panel, ["event"])
    stops, calendar = ranges.last + 1, schema.calendar
    if calendar.has_dates and calendar.step_length < DAY:  # an end at 20:00 includes that step
        is_step = calendar.wall(calendar.floor(ranges.last)) == ranges.last
        stops[is_step] += calendar.step - 1
    for row, name in enumerate(column.cells()):
        if not name:
            raise InputError(
                f"{table.where(column)}: {table.line(row)} has no name. Name the event, using "
                "one name for all its dates, or remove the row."
            )
        series = None
        if selector.names(row):
            series = tuple(panel.keys[selector.series(row, strict=strict)])
            idle += not series
        # Each occurrence teaches the next, so "Fair" and "fair" must be one event.
        name = spellings.setdefault(folded(name), name)
        events.append(Event(name, int(ranges.first[row]), int(stops[row]), series))
    if idle:
        notify("drivers", f"{table.name}: no series in the data matches {counted(idle, 'row')}.")
    return replace(panel, events=tuple(events))
