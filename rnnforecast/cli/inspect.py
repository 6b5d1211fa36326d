from pathlib import Path
from typing import Annotated

import typer

from rnnforecast.cli._command import Json, Output, command, refuse_two_on_stdout
from rnnforecast.cli._session import is_quiet, print_json
from rnnforecast.errors import InputError
from rnnforecast.settings.commands import InspectOptions
from rnnforecast.settings.output import WriteSettings

Files = Annotated[list[str], typer.Argument(metavar="FILE", help="Data, or a model file.")]


@command(
    examples=[
        "rnnforecast inspect export.xlsx",
        "rnnforecast inspect orders.csv --freq weekly --aggregate sum --output weekly.csv",
        "rnnforecast inspect model.rnnf --json",
    ],
)
def inspect(
    files: Files,
    options: InspectOptions,
    writing: WriteSettings,
    output: Output = None,
    as_json: Json = False,
) -> None:
    """Show how data is understood, or what a model holds.

    With --output, write the data as it was read: one row for each series and time.
    """
    from rnnforecast.api import inspection
    from rnnforecast.api.delivery import write_output
    from rnnforecast.api.sources import input_files
    from rnnforecast.output.destinations import STDOUT, check_destination
    from rnnforecast.output.summaries import show_data, show_model
    from rnnforecast.store.model_file import load

    if len(files) == 1 and _is_model(Path(files[0])):
        if output is not None or options.given() or writing.given():
            raise InputError(f"{files[0]} is a model: of the options, only --json applies to it.")
        (print_json if as_json else show_model)(inspection.describe_model(load(files[0])))
        return
    refuse_two_on_stdout(output, as_json=as_json)
    check_destination(output, files, table=writing.output_table)
    found = inspection.inspect(files, options)
    panel, inputs = found.dataset.panel, input_files(found.dataset, options.reading)
    if output is not None:
        write_output(found.table, output, writing, calendar=panel.calendar, inputs=inputs)
    if as_json:
        print_json(found.summary)
    elif output is None or (output != STDOUT and not is_quiet()):
        show_data(found.summary, panel)


def _is_model(path: Path) -> bool:
    from rnnforecast.store.codec import is_ours

    try:
        return path.suffix == ".rnnf" or (path.is_file() and is_ours(path))
    except OSError:
        return False  # the reader will say why
