import dataclasses
import sys
from collections.abc import Iterable
from typing import Annotated

import typer

from rnnforecast.cli._command import Json, command
from rnnforecast.cli._jobs import DEFAULT_JOBS, JobNames, JobsPath
from rnnforecast.cli._session import discard, print_json, progress_bar
from rnnforecast.notices import Notice
from rnnforecast.output.text import printable
from rnnforecast.settings.cluster import ClusterSettings


@command(
    examples=[
        "rnnforecast batch jobs.toml --quiet",
        "rnnforecast batch jobs.toml --dry-run",
        "rnnforecast batch jobs.toml --job sales --retrain",
    ],
)
def batch(
    cluster: ClusterSettings,
    jobs: JobsPath = DEFAULT_JOBS,
    names: JobNames = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Say what would happen and why; write nothing.")
    ] = False,
    retrain: Annotated[
        bool, typer.Option("--retrain", help="Train new models now, whatever the policy says.")
    ] = False,
    accept_data: Annotated[
        bool,
        typer.Option(
            "--accept-data",
            "--allow-shrink",
            help="Take the data as it is now to be right, however it has changed.",
        ),
    ] = False,
    parallel: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Run this many jobs at once.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Run the jobs of a jobs file unattended.

    Each job trains if it has no model or its policy says so, then predicts. A job that fails
    stops no other and keeps its last output. Exits 3 if any job failed, and 75 if another run of
    the file is still going.
    """
    from rnnforecast.jobs.batch import run_batch
    from rnnforecast.jobs.file import load_jobs
    from rnnforecast.jobs.job import Outcome, Request

    def show(outcome: Outcome) -> None:
        _tell(outcome.notices, prefix=f"{outcome.name}: ")
        if not (outcome.exit_code or dry_run):  # The closing error lists the failures together.
            _tell([Notice("info", "job-done", outcome.headline())], prefix=f"{outcome.name}: ")
        finished.append(outcome)
        progress("running jobs", len(finished) / len(selected))

    file = load_jobs(jobs)
    overrides = cluster.given() | ({"parallel": parallel} if parallel else {})
    file = dataclasses.replace(file, settings=file.settings.updated(**overrides))
    request = Request(dry_run=dry_run, retrain=retrain, accept_data=accept_data)
    selected = file.select(names or ())
    finished: list[Outcome] = []
    with progress_bar() as progress:
        progress("running jobs", 0)
        reports = run_batch(file, selected, request, show=show)
    _tell(reports.notices)
    if as_json:
        print_json(reports.summary())
    elif dry_run:
        for outcome in (outcome for outcome in finished if not outcome.exit_code):
            print(printable(f"{outcome.name}: {outcome.headline(dry_run=True)}"))
    reports.raise_for_failures()


def _tell(notices: Iterable[Notice], prefix: str = "") -> None:
    try:
        for notice in notices:
            dataclasses.replace(notice, message=prefix + notice.message).tell()
    except OSError:  # Nobody is listening any more, which is no reason to drop the other jobs.
        discard(sys.stderr)
