"""Write a result's table where it was asked for."""

from collections.abc import Iterable

import pandas as pd

from rnnforecast.atomic import StrPath
from rnnforecast.notices import notify
from rnnforecast.output.writers import write_table
from rnnforecast.panel import Calendar
from rnnforecast.settings.output import WriteSettings
from rnnforecast.wording import counted


def write_output(
    table: pd.DataFrame,
    output: StrPath,
    writing: WriteSettings,
    *,
    calendar: Calendar,
    inputs: Iterable[StrPath] = (),
) -> None:
    escape = not writing.no_escape
    if written := write_table(table, output, calendar=calendar, escape=escape, inputs=inputs):
        notify("written", f"Wrote {counted(len(table), 'row')} to {written}.")
