"""Guards on a job's data: it must hold still while it is read, and not shrink sharply."""

import dataclasses
import json
from contextlib import suppress
from pathlib import Path

import numpy as np

from rnnforecast.data import Dataset, Schema, read, source_files
from rnnforecast.errors import GuardError, InputError
from rnnforecast.jobs.archive import JobState
from rnnforecast.jobs.job import Job
from rnnforecast.jobs.live import ticks
from rnnforecast.notices import warn


def read_unchanged(job: Job, schema: Schema | None) -> Dataset:
    before = _stamps(job)
    try:
        return read(job.settings.data, job.full_reading, schema)
    finally:
        # Also after an error: a half-written file is the better explanation.
        if changed := before.items() ^ _stamps(job).items():
            raise GuardError(
                f"{min(changed)[0]} changed while it was being read. Run the batch after the "
                "export ends, or have the export write under another name and then rename it."
            )


def measured(job: Job, dataset: Dataset, state: JobState, *, allow_shrink: bool) -> JobState:
    """The state with tonight's sizes, if they are not far below the last accepted ones."""
    panel = dataset.panel
    tonight = dataclasses.replace(
        state,
        feed=json.dumps([[Path(path).name for path in job.settings.data], job.reading.changed()]),
        rows=dataset.rows,
        points=int(np.count_nonzero(~np.isnan(panel.values))),
        last_tick=int(ticks(panel.calendar.times(panel.ends.max(keepdims=True)))[0]),
    )
    if allow_shrink or tonight.feed != state.feed:
        return tonight
    sizes = {"rows": (state.rows, tonight.rows), "values": (state.points, tonight.points)}
    for unit, (before, after) in sizes.items():
        if after < before * (1 - job.settings.max_shrink):
            raise GuardError(
                f"{job.source} shrank from {before:,} {unit} to {after:,}, which is more than "
                f"max_shrink = {job.settings.max_shrink:g} allows. If the export was cut short, "
                f"repeat it. If this is right, run once: {job.command('batch', '--allow-shrink')}"
            )
    if tonight.last_tick < state.last_tick:
        warn("data-went-back", f"{job.source} ends earlier than it did in the last run.")
    return tonight


def _stamps(job: Job) -> dict[Path, tuple[int, int, int]]:
    stamps = {}
    with suppress(InputError, OSError):  # Reading will say what is wrong.
        drivers = job.files().values()
        for path in source_files([*job.settings.data, *drivers]):
            status = path.stat()
            stamps[path] = (status.st_ino, status.st_size, status.st_mtime_ns)
    return stamps
