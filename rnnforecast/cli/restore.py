from typing import Annotated

import typer

from rnnforecast.cli._command import command
from rnnforecast.cli._jobs import DEFAULT_JOBS, JobsPath
from rnnforecast.notices import notify


@command(examples=["rnnforecast restore jobs.toml --job sales"])
def restore(
    name: Annotated[str, typer.Option("--job", "-j", metavar="NAME", help="The job.")],
    jobs: JobsPath = DEFAULT_JOBS,
) -> None:
    """Put a job's previous model back in use.

    The two models change places, so a second restore undoes the first. The job does not retrain
    for age or drift until its cooldown has passed.
    """
    from rnnforecast.jobs import models
    from rnnforecast.jobs.file import load_jobs
    from rnnforecast.jobs.lock import locked

    file = load_jobs(jobs)
    [job] = file.select([name])
    with locked(file):
        trained = models.restore(job).trained
    notify(
        "restored",
        f"{job.model} is again the model trained on data up to {trained.last_time}. "
        f"To forecast with it now, run: {job.command('batch')}",
    )
