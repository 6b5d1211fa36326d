"""What `predict` and `forecast` do with their run."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from rnnforecast.cli._session import progress_bar
from rnnforecast.errors import InputError
from rnnforecast.output.destinations import STDOUT

if TYPE_CHECKING:
    import pandas as pd

    from rnnforecast.api.prediction import DirectRun
    from rnnforecast.api.run import Result
    from rnnforecast.data.calendars.calendar import Calendar

FutureTemplate = Annotated[
    str | None,
    typer.Option(
        "--future-template",
        metavar="FILE",
        help="Make no forecast, but write the rows that --future-data needs, to fill in or edit.",
        rich_help_panel="Drivers",
    ),
]


def perform(run: DirectRun, output: str | None, *, as_json: bool, template: str | None) -> None:
    """To a file if one is named; otherwise CSV for a pipe, and a table and chart for a person."""
    from rnnforecast.output.writers import print_table

    def print_rows(table: pd.DataFrame, calendar: Calendar) -> None:
        if as_json or run.destination is None:
            escape = not run.options.writing.no_escape
            print_table(table, "json" if as_json else "csv", calendar=calendar, escape=escape)

    run.destination = None if output == STDOUT else output
    if template is not None:
        from rnnforecast.api.template import write_template

        write_template(run.trained, run.data, run.options, template)
    elif run.options.cluster.scheduler is not None:
        from rnnforecast.api.partitioned import forecast_partitions
        from rnnforecast.cluster.folders import PartsFolder

        if (folder := PartsFolder.named(output)) and as_json:
            raise InputError(
                "--json prints one table, and --output names a folder of parts. Drop one."
            )
        with progress_bar() as progress:
            parts = forecast_partitions(run, into=folder, progress=progress)
        if parts.table is not None:
            print_rows(parts.table, parts.schema.calendar)
        parts.check_alerts()
    else:
        for_person = output is None and not as_json and sys.stdout.isatty()
        run.show = _show if for_person else lambda it: print_rows(it.table, it.panel.calendar)
        run.perform()


def _show(result: Result) -> None:
    from rnnforecast.output.classification_view import show_classification
    from rnnforecast.output.forecast_view import show_forecast
    from rnnforecast.output.tables import Prediction

    if isinstance(result, Prediction):
        show_forecast(result)
    else:
        show_classification(result)
