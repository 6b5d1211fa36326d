"""Parameters that the commands on a jobs file share."""

from typing import Annotated

import typer

DEFAULT_JOBS = "jobs.toml"
JobsPath = Annotated[str, typer.Argument(metavar="JOBS", help="The jobs file.")]
JobNames = Annotated[
    list[str] | None,
    typer.Option("--job", "-j", metavar="NAME", help="Only this job. Repeatable."),
]
