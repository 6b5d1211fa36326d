"""A job's model and the one before it."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from rnnforecast import atomic
from rnnforecast.api.training import write_metrics
from rnnforecast.errors import InputError
from rnnforecast.jobs.archive import opened
from rnnforecast.jobs.job import Job, timestamp
from rnnforecast.jobs.policy import decide_before_reading
from rnnforecast.notices import warn
from rnnforecast.panel import Panel
from rnnforecast.store import codec, model_file
from rnnforecast.store.model_file import TrainedModel


@dataclass(frozen=True)
class StoredModel:
    trained: TrainedModel
    content: bytes  # of its file

    @property
    def fingerprint(self) -> str:
        """The start of what `sha256sum` prints for the file."""
        return hashlib.sha256(self.content).hexdigest()[:12]

    @property
    def held_out(self) -> dict[str, float | None]:
        return self.trained.model.scores.get("metrics", {}).get("model", {})

    def cutoff(self, panel: Panel) -> int:
        """The grid position of the last point that the model was trained on."""
        return panel.calendar.position(self.trained.last_time)


def freshly_trained(trained: TrainedModel) -> StoredModel:
    return StoredModel(trained, codec.to_bytes(trained))


def current(job: Job, *, may_be_damaged: bool = False) -> StoredModel | None:
    """The model in use. An unusable one is for the operator to replace: it may be their file."""
    if not job.model.exists():
        return None
    try:
        return _load(job.model)
    except InputError as error:
        if job.model.suffix != ".rnnf" and not codec.is_ours(job.model):
            raise
        if may_be_damaged:
            return None
        fix = f"To train this job's model again, run: {job.command('batch', '--retrain')}"
        if job.previous_model.exists():
            fix += f"\nTo go back to the previous one, run: {job.command('restore')}"
        raise InputError(f"{error}\n{fix}") from None


def install(
    job: Job, new: StoredModel, *, replacing: StoredModel | None, inputs: Iterable[Path] = ()
) -> None:
    # In this order, a kill between the two loses neither model.
    if replacing:
        atomic.write_bytes(job.previous_model, replacing.content, inputs=inputs)
    _write(job, new, inputs)


def restore(job: Job) -> StoredModel:
    """Swap the model with the previous one, and hold off retraining for a cooldown."""
    if not job.previous_model.exists():
        raise InputError(
            f'Job "{job.name}" has no previous model: {job.previous_model} appears when a batch '
            f"first replaces {job.model.name}."
        )
    previous = _load(job.previous_model)
    replaced = current(job, may_be_damaged=True)
    with opened(job.archive) as archive, atomic.together(), archive.transaction():
        _write(job, previous)
        if replaced:
            atomic.write_bytes(job.previous_model, replaced.content)
        state = archive.state(job.name)
        state.cooldown_from = timestamp(datetime.now(UTC))
        archive.save_state(state)
    if decision := decide_before_reading(job, previous.trained):
        warn(
            "restored-settings",
            f"The next batch will replace the restored model ({decision.why}). To keep it, "
            f"change those settings back in {job.jobs_file}.",
        )
    return previous


def _write(job: Job, model: StoredModel, inputs: Iterable[Path] = ()) -> None:
    """The very bytes, since an older file saved afresh would get another fingerprint."""
    write_metrics(model.trained, job.model, inputs=inputs)
    atomic.write_bytes(job.model, model.content, inputs=inputs)


def _load(path: Path) -> StoredModel:
    return StoredModel(model_file.load(path), path.read_bytes())
