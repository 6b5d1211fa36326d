import sys
from typing import Annotated

from rnnforecast.cli._command import Json, OptionalData, Output, command, model_option
from rnnforecast.output.destinations import STDOUT
from rnnforecast.settings.commands import ReviewOptions

_MODEL_HELP = "Judge by this model's forecasts, not the shipped network's."


@command(
    examples=[
        "rnnforecast review sales.csv",
        "rnnforecast review --model sales.rnnf --recent 1w --output 'review/{date}.csv'",
    ],
)
def review(
    options: ReviewOptions,
    data: OptionalData = None,
    model: Annotated[str | None, model_option(_MODEL_HELP)] = None,
    output: Output = None,
    as_json: Json = False,
) -> None:
    """List the few series that need a look, and why.

    Finds anomalies, level shifts, stock-outs, dormant series and short histories, most important
    first. A terminal gets a table; a pipe gets CSV.
    """
    from rnnforecast.api.review import run_review
    from rnnforecast.output.writers import print_table

    destination = None if output == STDOUT else output
    table, panel = run_review(data or None, options, model, destination)
    if output is None and not as_json and sys.stdout.isatty():
        from rnnforecast.output.review_view import show_review

        show_review(table, panel)
    elif as_json or destination is None:
        escape = not options.writing.no_escape
        print_table(table, "json" if as_json else "csv", calendar=panel.calendar, escape=escape)
