from typing import Annotated

import typer

from rnnforecast.cli._command import Json, Output, command, refuse_two_on_stdout
from rnnforecast.cli._jobs import DEFAULT_JOBS, JobNames, JobsPath
from rnnforecast.cli._session import print_json
from rnnforecast.settings.output import WriteSettings


@command(
    examples=[
        "rnnforecast history jobs.toml",
        "rnnforecast history jobs.toml --job sales --output archived.csv",
    ],
)
def history(
    writing: WriteSettings,
    jobs: JobsPath = DEFAULT_JOBS,
    names: JobNames = None,
    last: Annotated[
        int, typer.Option(metavar="N", min=1, max=1_000_000, help="Runs and surprises to show.")
    ] = 10,
    output: Output = None,
    as_json: Json = False,
) -> None:
    """Show past runs of the jobs, and their live accuracy.

    Actuals far outside their intervals are listed too. --output writes every archived forecast,
    with the actuals that have arrived.
    """
    from rnnforecast.jobs.file import load_jobs
    from rnnforecast.jobs.history import export, read_history

    refuse_two_on_stdout(output, as_json=as_json)
    file = load_jobs(jobs)
    selected = file.select(names or ())
    if output is not None:
        export(file, selected, output, escape=not writing.no_escape, table=writing.output_table)
    if as_json:
        print_json(read_history(file, selected, limit=last))
    elif output is None:
        from rnnforecast.jobs.history_view import show_history

        show_history(read_history(file, selected, limit=last))
