"""Two jobs files in one folder: a path belongs to the job that last wrote to it."""

import os
from collections.abc import Iterable
from contextlib import suppress

from rnnforecast.errors import RnnForecastError
from rnnforecast.jobs.archive import Publication, opened
from rnnforecast.jobs.job import Job


def last_publication(job: Job) -> Publication | None:
    """None also if the archive cannot be read, which its own batch will report."""
    with suppress(RnnForecastError, OSError):
        if job.archive.exists():
            with opened(job.archive, dry_run=True) as archive:
                return archive.publication(job)
    return None


def conflict(job: Job, neighbours: Iterable[Job]) -> str | None:
    """Why this job must not write one of its files, if another job has taken it."""
    for other in neighbours:
        theirs = {os.path.realpath(path) for path in other.written().values()}
        for key, path in job.written().items():
            real = os.path.realpath(path)
            if real not in theirs or real == os.devnull or _is_same(job, other, key):
                continue
            own, rival = last_publication(job), last_publication(other)
            if rival and (own is None or own.at < rival.at):
                return (
                    f'{key} would overwrite {path}, which belongs to job "{other.name}" of '
                    f"{other.jobs_file.name}. Name another file, or remove that job."
                )
    return None


def _is_same(job: Job, other: Job, key: str) -> bool:
    """Whether both would write the same content, as a copy of a jobs file does."""
    groups = ["reading", "training"] + ["output", "guards"] * (not key.endswith("model"))
    return job.settings.data == other.settings.data and all(
        getattr(job, group) == getattr(other, group) for group in groups
    )
