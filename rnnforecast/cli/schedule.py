import shlex
from pathlib import Path
from typing import Annotated

import typer

from rnnforecast.cli._command import command
from rnnforecast.cli._jobs import DEFAULT_JOBS
from rnnforecast.errors import InputError
from rnnforecast.notices import notify
from rnnforecast.settings.commands import ScheduleOptions


@command(
    examples=[
        "rnnforecast schedule sales.csv load.csv --horizon 14 --max-age 2d",
        "rnnforecast schedule --at 04:30   # only the line, for an existing jobs.toml",
    ],
)
def schedule(
    options: ScheduleOptions,
    data: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[DATA]...", help="A file, folder, quoted glob or URL for each job."
        ),
    ] = None,
    jobs: Annotated[str, typer.Option(metavar="FILE", help="The jobs file.")] = DEFAULT_JOBS,
    at: Annotated[str, typer.Option(metavar="HH:MM", help="When to run each day.")] = "06:00",
) -> None:
    """Write a starter jobs file and print its crontab line.

    Each job trains a model of its own, so give the options that you would give `train` and
    `predict`. Your crontab is not changed.
    """
    from rnnforecast.jobs.file import load_jobs
    from rnnforecast.jobs.starter import crontab_line, write_starter

    path = Path(jobs).absolute()
    line = crontab_line(path, at)
    if data:
        folder = write_starter(path, data, options.given()).relative_to(path.parent)
        notify(
            "written",
            f"Wrote {jobs}. Forecasts will go to {Path(jobs).parent / folder}/. "
            f"Try it with `rnnforecast batch {shlex.quote(jobs)} --dry-run`.",
        )
    elif options.given():
        raise InputError(f"Options go into a new jobs file. Name its DATA, or edit {jobs}.")
    else:
        load_jobs(path)
    notify("crontab", "Add this line with `crontab -e`:")
    print(line)
