"""Checks that no file of a batch would overwrite another, or be read back as data."""

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from rnnforecast.errors import InputError
from rnnforecast.jobs.job import Job
from rnnforecast.output.destinations import expand_name, format_of
from rnnforecast.settings.jobs import BatchSettings


def lock_path(archive: Path) -> Path:
    return archive.with_name(f"{archive.name}.lock")


def check_paths(
    jobs_file: Path, settings: BatchSettings, jobs: Sequence[Job]
) -> Iterator[tuple[str, str]]:
    """Each problem, with the table that it is in."""
    uses = {os.path.realpath(jobs_file): "the jobs file"}
    for job in jobs:
        uses |= {os.path.realpath(path): f"the data of {job.name}" for path in job.settings.data}
    for place, key, path in _written(settings, jobs):
        real = os.path.realpath(path)
        if real in uses and real != os.devnull:
            yield place, f"{key} would overwrite {path}, which is {uses[real]}. Name another file."
        uses.setdefault(real, f"the {key} of {place}")
    for job in jobs:
        try:
            _check_output(job)
        except InputError as error:
            yield f"[jobs.{job.name}]", str(error)


def _written(settings: BatchSettings, jobs: Sequence[Job]) -> Iterator[tuple[str, str, str | Path]]:
    for key in ("archive", "log", "summary", "prometheus"):
        if path := getattr(settings, key):
            yield "[batch]", key, path
    for job in jobs:
        yield f"[jobs.{job.name}]", "model", job.model
        yield f"[jobs.{job.name}]", "previous model", job.previous_model
        yield f"[jobs.{job.name}]", "output", job.settings.output
        if job.plotting.plot:
            yield f"[jobs.{job.name}]", "plot", job.plotting.plot


def _check_output(job: Job) -> None:
    output = Path(os.path.normpath(expand_name(job.settings.output)))
    format_of(output)
    for source in map(os.path.normpath, job.settings.data):
        if output.parent.is_relative_to(source) or (
            glob.has_magic(source) and output.match(source)
        ):
            raise InputError(
                f"output {output} would be read back as part of data {source}. "
                "Write it to another folder."
            )
