"""`predict` and `forecast` with --future-template."""

from pathlib import Path
from typing import Annotated

import typer

from rnnforecast.cli._command import Options
from rnnforecast.cli._delivery import write_output
from rnnforecast.errors import InputError
from rnnforecast.notices import notify

FutureTemplate = Annotated[
    str | None,
    typer.Option(
        "--future-template",
        metavar="FILE",
        help="Make no forecast, but write the rows that --future-data needs, to fill in or edit.",
        rich_help_panel="Drivers",
    ),
]


def write_template(path: str, model: str | None, data: list[str] | None, options: Options) -> None:
    from rnnforecast.api.template import future_template
    from rnnforecast.output.destinations import check_destination, expand_name
    from rnnforecast.store.model_file import load

    check_destination(path)
    if Path(expand_name(path)).is_file():
        raise InputError(
            f"{path} exists, and may hold values that were typed in. Remove it, or give "
            "--future-template another name."
        )
    dataset, table = future_template(load(model) if model else None, data, options)
    write_output(table, path, options, calendar=dataset.panel.calendar, inputs=())
    notify("next", "Fill it in, and name it with --future-data.")
