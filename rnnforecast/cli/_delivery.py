"""Send a command's table where it was asked for."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from rnnforecast.cli._command import Options
from rnnforecast.notices import notify
from rnnforecast.output.text import counted
from rnnforecast.settings.output import WriteSettings

if TYPE_CHECKING:
    import pandas as pd

    from rnnforecast.atomic import StrPath
    from rnnforecast.output.answers import Answers
    from rnnforecast.output.tables import Prediction
    from rnnforecast.panel import Calendar


def write_output(
    table: pd.DataFrame,
    output: str,
    options: Options,
    *,
    calendar: Calendar,
    inputs: Iterable[StrPath],
) -> None:
    from rnnforecast.output.writers import write_table

    escape = not WriteSettings.pick(options).no_escape
    if written := write_table(table, output, calendar=calendar, escape=escape, inputs=inputs):
        notify("written", f"Wrote {counted(len(table), 'row')} to {written}.")


def deliver_forecast(
    result: Prediction | Answers,
    options: Options,
    *,
    output: str | None,
    as_json: bool,
    inputs: Iterable[StrPath],
) -> None:
    """A file if one is named; otherwise CSV for a pipe, and a table and chart for a person."""
    from rnnforecast.api.plots import plot_forecast
    from rnnforecast.api.prediction import check_alerts
    from rnnforecast.output.destinations import STDOUT
    from rnnforecast.output.tables import Prediction
    from rnnforecast.output.writers import print_table

    calendar = result.panel.calendar
    plot_forecast(result, options, inputs=inputs)
    if output not in (None, STDOUT):
        write_output(result.table, output, options, calendar=calendar, inputs=inputs)
    if as_json:
        print_table(result.table, "json", calendar=calendar)
    elif output == STDOUT or (output is None and not sys.stdout.isatty()):
        write_output(result.table, STDOUT, options, calendar=calendar, inputs=inputs)
    elif output is None:
        from rnnforecast.output.answer_view import show_answers
        from rnnforecast.output.forecast_view import show_forecast

        show_forecast(result) if isinstance(result, Prediction) else show_answers(result)
    if isinstance(result, Prediction):
        check_alerts(result, options)
