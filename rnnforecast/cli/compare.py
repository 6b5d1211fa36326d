from typing import Annotated

import typer

from rnnforecast.cli._command import Json, Output, command, refuse_two_on_stdout
from rnnforecast.cli._session import is_quiet, print_json
from rnnforecast.settings.output import WriteSettings


@command(
    examples=[
        "rnnforecast compare last_month.csv forecast.csv",
        "rnnforecast compare budget.xlsx forecast.xlsx --output changes.xlsx",
    ],
)
def compare(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The earlier forecast's file.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="The later forecast's file.")],
    writing: WriteSettings,
    output: Output = None,
    as_json: Json = False,
) -> None:
    """Show what changed between two forecasts.

    Each series is summed over the times that both files have. The largest change comes first, and
    series that came or went are named.
    """
    from rnnforecast.api import revisions
    from rnnforecast.api.delivery import write_output
    from rnnforecast.output.destinations import STDOUT, check_destination
    from rnnforecast.output.revision_view import show_revision

    refuse_two_on_stdout(output, as_json=as_json)
    check_destination(output, [old, new], table=writing.output_table)
    changes = revisions.compare(old, new)
    if output is not None:
        write_output(changes.table, output, writing, calendar=None, inputs=[old, new])
    if as_json:
        print_json(changes.summary)
    elif output != STDOUT and not is_quiet():
        show_revision(changes.revision)
