import sys
from typing import Annotated

from rnnforecast.cli._command import (
    DEFAULT_MODEL,
    Json,
    OptionalData,
    Output,
    command,
    model_option,
)
from rnnforecast.output.destinations import STDOUT
from rnnforecast.settings.commands import ExplainOptions

_MODEL_HELP = f"Explain this model's forecast. With no DATA, {DEFAULT_MODEL} by default."


@command(
    examples=[
        "rnnforecast explain sales.csv --future promo --holidays US --plot why.png",
        "rnnforecast explain --model sales.rnnf --total-per month --output parts.xlsx",
    ],
)
def explain(
    options: ExplainOptions,
    data: OptionalData = None,
    model: Annotated[str | None, model_option(_MODEL_HELP)] = None,
    output: Output = None,
    as_json: Json = False,
) -> None:
    """Split the forecast into level, season and drivers.

    The parts add up to the forecast, with one for each driver, holiday and event. With DATA alone
    it is the shipped network's forecast. A terminal gets a table and a chart; a pipe gets CSV.
    """
    from rnnforecast.api.explanation import run_explain
    from rnnforecast.output.writers import print_table

    destination = None if output == STDOUT else output
    model = DEFAULT_MODEL if model is None and not data else model
    result = run_explain(data or None, options, model, destination)
    if output is None and not as_json and sys.stdout.isatty():
        from rnnforecast.output.explanation_view import show_explanation

        show_explanation(result)
    elif as_json or destination is None:
        escape, calendar = not options.writing.no_escape, result.shown.panel.calendar
        print_table(result.table, "json" if as_json else "csv", calendar=calendar, escape=escape)
