"""Guards on a job's data: it holds still while it is read, is alive, and is like last night's."""

import json
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np

from rnnforecast import urls
from rnnforecast.classification.guards import is_numeric
from rnnforecast.data import Dataset, Schema, read, source_files
from rnnforecast.data.calendars.freq_option import EVENTS
from rnnforecast.data.reading import Units
from rnnforecast.errors import GuardError, InputError
from rnnforecast.forecasting.freshness import is_forecast_past, last_value_time
from rnnforecast.forecasting.horizon import choose_horizon
from rnnforecast.jobs import blobs
from rnnforecast.jobs.archive import Archive, JobState
from rnnforecast.jobs.job import Job, file_names
from rnnforecast.jobs.live import last_forecast
from rnnforecast.jobs.snapshot import FeedComparison, Snapshot
from rnnforecast.notices import warn
from rnnforecast.settings.durations import NEVER


def read_unchanged(job: Job, schema: Schema | None, units: Units) -> Dataset:
    before = _stamps(job)
    try:
        return read(job.settings.data, job.full_reading, schema, units)
    finally:
        # Also after an error: a half-written file is the better explanation.
        if changed := before.items() ^ _stamps(job).items():
            raise GuardError(
                f"{min(changed)[0]} changed while it was being read. Run the batch after the "
                "export ends, or have the export write under another name and then rename it."
            )


def check_alive(job: Job, dataset: Dataset, now: datetime | None = None) -> None:
    """Trip if the whole forecast would lie in the past."""
    if job.guards.max_age == NEVER or dataset.schema.label:
        return
    panel, timezone = dataset.panel, job.reading.timezone
    usual = panel.calendar.default_horizon
    horizon = int(choose_horizon(panel, job.training.horizon, usual, job.output).last_steps.min())
    if is_forecast_past(panel, horizon, timezone=timezone, now=now):
        raise GuardError(
            f"{job.source} ends at {last_value_time(panel, timezone=timezone, now=now)}, so its "
            "whole forecast would lie in the past. Check whatever feeds it. To forecast old data "
            f'on purpose, give the job max_age = "{NEVER}".'
        )


@dataclass(frozen=True)
class AcceptedFeed:
    """Tonight's data, which the next night's is compared with once it is saved."""

    job: str
    layout: str  # the columns and the calendar, which a snapshot only makes sense on
    snapshot: Snapshot | None
    is_restated: bool

    def save(self, archive: Archive) -> None:
        content = blobs.pack(vars(self.snapshot)) if self.snapshot else None
        archive.put("snapshots", [{"job": self.job, "layout": self.layout, "content": content}])


def check_feed(
    job: Job, dataset: Dataset, archive: Archive, state: JobState, *, accept: bool
) -> AcceptedFeed:
    """Trip if the data departs from the last that was accepted. Puts its sizes in `state`."""
    panel, schema = dataset.panel, dataset.schema
    files = {key: urls.public(name) for key, name in job.reading.files().items()}
    feed = json.dumps([file_names(job.settings.data), job.reading.changed() | files])
    layout = json.dumps([feed, panel.calendar.name, schema.ids, schema.targets])
    points = int(np.count_nonzero(~np.isnan(panel.values)))
    faults = list(_shrinkage(job, state, dataset.rows, points)) if feed == state.feed else []
    # Rows that are merely in order have no times by which to match them with last night's.
    is_comparable = is_numeric(dataset) and schema.time and job.reading.freq != EVENTS and points
    before, limit = _snapshot(archive, job.name, layout), job.settings.max_change
    comparison = FeedComparison(before, panel) if is_comparable and before else None
    if comparison and not isinstance(limit, str):
        faults += comparison.faults(limit, partial(last_forecast, archive, job.name))
    if faults and not accept:
        raise GuardError(
            f"{job.source} looks broken: {'; '.join(faults)}. If so, mend it and run the job "
            f"again. If the change is real, run once: {job.command('batch', '--accept-data')}"
        )
    if comparison and comparison.has_gone_back:
        warn("data-went-back", f"{job.source} ends earlier than it did in the last run.")
    is_restated = bool(comparison and comparison.restatement())
    state.feed, state.rows, state.points = feed, dataset.rows, points
    snapshot = Snapshot.of(panel) if is_comparable else None
    return AcceptedFeed(job.name, layout, snapshot, is_restated)


def _shrinkage(job: Job, state: JobState, rows: int, points: int) -> Iterator[str]:
    for unit, before, after in (("rows", state.rows, rows), ("values", state.points, points)):
        if after < before * (1 - job.settings.max_shrink):
            yield f"it shrank from {before:,} {unit} to {after:,}"
            return


def _snapshot(archive: Archive, job: str, layout: str) -> Snapshot | None:
    sql = "SELECT content FROM snapshots WHERE job = ? AND layout = ? AND content IS NOT NULL"
    for row in archive.query(sql, job, layout):
        with suppress(zlib.error):  # Tonight's will take the place of a damaged one.
            return Snapshot(**blobs.unpack(row["content"]))
    return None


def _stamps(job: Job) -> dict[Path, tuple[int, int, int]]:
    stamps = {}
    with suppress(InputError, OSError):  # Reading will say what is wrong.
        for path in source_files([*job.settings.data, *job.files().values()]):
            status = path.stat()
            stamps[path] = (status.st_ino, status.st_size, status.st_mtime_ns)
    return stamps
