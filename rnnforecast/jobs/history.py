"""What the archive knows about each job."""

from collections.abc import Sequence
from typing import Any

from rnnforecast.errors import InputError
from rnnforecast.jobs import accuracy
from rnnforecast.jobs.archive import Archive, opened
from rnnforecast.jobs.file import JobsFile
from rnnforecast.jobs.job import Job
from rnnforecast.jobs.reports import SCHEMA_VERSION
from rnnforecast.notices import notify


def read_history(file: JobsFile, jobs: Sequence[Job], *, limit: int) -> dict[str, Any]:
    """The latest runs and surprises, newest first, and accuracy over all archived forecasts."""
    with opened(file.archive, dry_run=True) as archive:
        entries = [
            {
                "name": job.name,
                "runs": [run.report(notices=False) for run in archive.runs(job.name, limit=limit)],
                "live": accuracy.live_accuracy(archive, job.name),
                "surprises": accuracy.surprises(archive, job.name, limit=limit),
                "adjustments": _adjustments(archive, job) if job.output.adjust else None,
            }
            for job in jobs
        ]
    return {"schema_version": SCHEMA_VERSION, "jobs": entries}


def _adjustments(archive: Archive, job: Job) -> dict[str, Any] | None:
    """Whether they helped, judging each point once, by the last forecast that changed it."""
    import pandas as pd

    from rnnforecast.jobs.live import archived_tables
    from rnnforecast.metrics.adjustments import adjustment_value

    tables = (table for table in archived_tables(archive, job.name) if "unadjusted" in table)
    changed = [table[table.forecast != table.unadjusted] for table in tables]
    if not changed:
        return None
    last = pd.concat(changed).drop_duplicates(["series", "time"], keep="last")
    return adjustment_value(*last[["actual", "forecast", "unadjusted"]].to_numpy(float).T)


def export(
    file: JobsFile, jobs: Sequence[Job], path: str, *, escape: bool, table: str | None = None
) -> None:
    """Write every archived forecast of these jobs, with the actuals that have arrived."""
    import pandas as pd

    from rnnforecast.jobs.live import archived_tables
    from rnnforecast.output.writers import write_table

    with opened(file.archive, dry_run=True) as archive:
        tables = [table for job in jobs for table in archived_tables(archive, job.name)]
    if not tables:
        raise InputError(f"{file.archive} holds no forecasts of these jobs yet. Run the batch.")
    inputs = [source for job in file.jobs for source in job.settings.data]
    frame = pd.concat(tables, ignore_index=True)
    if written := write_table(frame, path, escape=escape, inputs=inputs, table=table):
        notify("written", f"Wrote the archived forecasts to {written}.")
