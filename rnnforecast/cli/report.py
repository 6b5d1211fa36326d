from typing import Annotated

import typer

from rnnforecast.cli._command import DEFAULT_MODEL, ModelPath, OptionalData, command
from rnnforecast.cli._session import progress_bar
from rnnforecast.settings.commands import ReportOptions

_OUTPUT_HELP = "The page to write, or - for standard output. {date} in the name is filled in."


@command(
    examples=[
        "rnnforecast report",
        "rnnforecast report --title 'The plan' --total-per year --adjust changes.csv -o plan.html",
        "rnnforecast report new.csv --model load.rnnf --folds 0",
    ],
)
def report(
    options: ReportOptions,
    data: OptionalData = None,
    model: ModelPath = DEFAULT_MODEL,
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help=_OUTPUT_HELP)
    ] = "report.html",
) -> None:
    """Write one HTML page on a model, to read offline or to send.

    The total, its range and the change on last year come first, then the series, a backtest and
    the drivers. The backtest may train a second model, which takes about as long as `train` did.
    """
    from rnnforecast.api import reporting
    from rnnforecast.output.destinations import STDOUT

    path = None if output == STDOUT else output
    with progress_bar() as progress:
        page = reporting.report(model, data or None, options, output=path, progress=progress)
    if path is None:
        print(page, end="")
