"""Send a command's table where it was asked for."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

from rnnforecast.cli._command import Options
from rnnforecast.errors import InputError
from rnnforecast.notices import notify
from rnnforecast.output.destinations import STDOUT
from rnnforecast.settings.output import WriteSettings
from rnnforecast.wording import counted

if TYPE_CHECKING:
    import pandas as pd

    from rnnforecast.atomic import StrPath
    from rnnforecast.output.classification_table import Answers
    from rnnforecast.output.tables import Prediction
    from rnnforecast.panel import Calendar


def refuse_two_on_stdout(output: str | None, *, as_json: bool) -> None:
    """For a command whose JSON is not its table."""
    if output == STDOUT and as_json:
        raise InputError("--json and --output - both want standard output. Name a file.")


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


def deliver_table(
    table: pd.DataFrame,
    options: Options,
    *,
    output: str | None,
    as_json: bool,
    calendar: Calendar,
    inputs: Iterable[StrPath],
) -> None:
    """To a file if one is named. Standard output gets JSON if asked, or CSV if there is no file."""
    from rnnforecast.output.writers import print_table

    if output not in (None, STDOUT) or not as_json:
        write_output(table, output or STDOUT, options, calendar=calendar, inputs=inputs)
    if as_json:
        print_table(table, "json", calendar=calendar)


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
    from rnnforecast.output.tables import Prediction

    plot_forecast(result, options, inputs=inputs)
    if output is not None or as_json or not sys.stdout.isatty():
        table, calendar = result.table, result.panel.calendar
        deliver_table(
            table, options, output=output, as_json=as_json, calendar=calendar, inputs=inputs
        )
    elif isinstance(result, Prediction):
        from rnnforecast.output.forecast_view import show_forecast

        show_forecast(result)
    else:
        from rnnforecast.output.classification_view import show_answers

        show_answers(result)
    check_alerts(result, options)
