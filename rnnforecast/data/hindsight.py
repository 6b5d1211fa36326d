"""What the reader would have inferred at an earlier time, so that a backtest has no hindsight."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from rnnforecast.data.calendars.freq_option import EVENTS
from rnnforecast.data.calendars.placement import period_ends
from rnnforecast.data.reading import panel_of, read_rows
from rnnforecast.data.schema import Dataset, Schema
from rnnforecast.data.table import Table
from rnnforecast.errors import InputError
from rnnforecast.notices import collected
from rnnforecast.panel import Panel
from rnnforecast.settings.reading import ReadSettings


def without_hindsight(
    table: Table, settings: ReadSettings, trained: Schema | None, whole: Dataset, cutoff: int
) -> Panel:
    """The whole panel, with only the closing days and subtotals that rows up to `cutoff` show.

    Implied zeros are also the actuals, so those rows must agree with the rest about them.
    """
    if settings.freq == EVENTS:
        return whole.panel
    calendar = whole.schema.calendar
    schema = trained or replace(whole.schema, absent=None, calendar=replace(calendar, closures=()))
    until = calendar.text(cutoff)
    if calendar.has_dates:
        until = str((period_ends(calendar, np.array([cutoff])) - 1).view("M8[us]")[0])
    subtotals: frozenset[str] = frozenset()
    with collected(forward=False), suppress(InputError):  # too few rows show nothing
        rows, schema = read_rows(table, settings.updated(until=until, future_data=None), schema)
        subtotals = panel_of(replace(rows, uncut=None)).subtotals
    if not settings.absent and schema.absent != whole.schema.absent:
        raise InputError(
            f"{table.name}: the rows up to the first cutoff, {calendar.text(cutoff)}, do not show "
            "what a time with no row means, and a backtest may not learn that from later ones. "
            "Give --absent zero if it means none, or --absent missing if it means unknown."
        )
    calendar = replace(calendar, closures=schema.calendar.closures)
    return replace(whole.panel, calendar=calendar, subtotals=subtotals)
