"""Checks that no file of a batch would overwrite another, or be read back as data."""

import glob
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from rnnforecast import urls
from rnnforecast.errors import InputError
from rnnforecast.jobs.job import Job
from rnnforecast.output.destinations import expand_name, format_of
from rnnforecast.settings.jobs import BatchSettings

_TABLES = ("output", "crossings", "review", "explain")


def lock_path(archive: Path) -> Path:
    return archive.with_name(f"{archive.name}.lock")


def check_paths(
    jobs_file: Path, settings: BatchSettings, jobs: Sequence[Job]
) -> Iterator[tuple[str, str]]:
    """Each problem, with the table that it is in."""
    uses = {os.path.realpath(jobs_file): "the jobs file"}
    for job in jobs:
        for name in (*job.settings.data, *job.files().values()):
            file = urls.sqlite_file(name) or urls.public(name)
            uses[os.path.realpath(file)] = f"the data of {job.name}"
    for place, key, path in _written(settings, jobs):
        real = os.path.realpath(path)
        if real in uses and real != os.devnull:
            yield place, f"{key} would overwrite {path}, which is {uses[real]}. Name another file."
        uses.setdefault(real, f"the {key} of {place}")
    for job in jobs:
        try:
            for key, path in job.written().items():
                if key in _TABLES:
                    _check_table(job, key, path)
        except InputError as error:
            yield f"[jobs.{job.name}]", str(error)


def _written(settings: BatchSettings, jobs: Sequence[Job]) -> Iterator[tuple[str, str, str | Path]]:
    for key in ("archive", "log", "summary", "prometheus"):
        if path := getattr(settings, key):
            yield "[batch]", key, path
    for job in jobs:
        for key, path in job.written().items():
            yield f"[jobs.{job.name}]", key, path


def _check_table(job: Job, key: str, path: str) -> None:
    output = Path(os.path.normpath(expand_name(path)))
    format_of(path)
    for source in (os.path.normpath(urls.public(name)) for name in job.settings.data):
        if output.parent.is_relative_to(source) or (
            glob.has_magic(source) and output.match(source)
        ):
            raise InputError(
                f"{key} {path} would be read back as part of data {job.source}. "
                "Write it to another folder."
            )
