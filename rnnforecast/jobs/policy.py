"""Whether a job trains tonight, and why."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from rnnforecast.errors import GuardError
from rnnforecast.forecasting.alerts import check_accuracy
from rnnforecast.jobs.file import PATH_METAVARS
from rnnforecast.jobs.job import NO_RETRAINING_DUE, Job, file_names, span
from rnnforecast.settings.base import Settings
from rnnforecast.settings.durations import NEVER
from rnnforecast.store.model_file import TrainedModel

# These change how or when a run happens, not what a model should have learned.
_NOT_LEARNED_FROM = {"threads", "device", "max_time", "until", "future_data", "origin"}
_NOT_LEARNED_FROM |= {"inactive_after", "attribute", "query_timeout"}


@dataclass(frozen=True)
class RetrainDecision:
    """`fresh` replaces the model whatever it scores; `drift` and `age` train a challenger."""

    train: Literal["fresh", "drift", "age"] | None
    why: str


def decide_before_reading(job: Job, model: TrainedModel | None) -> RetrainDecision | None:
    """Whether there is no model whose way of reading the data still applies."""
    if model is None:
        return RetrainDecision("fresh", "there was no model")
    changes = [*_changes(model.reading, job.reading), *_changes(model.model.settings, job.training)]
    before, after = file_names(model.sources), file_names(job.settings.data)
    if before and before != after:
        changes.append(f"data from {_show(before)} to {_show(after)}")
    return RetrainDecision("fresh", f"settings changed: {', '.join(changes)}") if changes else None


def decide(
    job: Job,
    model: TrainedModel,
    *,
    recent: Mapping[str, float | None],
    usual: float | None,
    has_new_data: bool,
    cooldown_from: str | None,
    now: datetime,
) -> RetrainDecision:
    """`recent` holds the model's live metrics, and `usual` the MASE to expect of them."""
    due = drift(job, recent.get("mase"), usual) or _age(job, model, now)
    if due or job.retraining.retrain_drift != NEVER:
        due = _past_limit(job, recent) or due
    if due is None:
        return RetrainDecision(None, NO_RETRAINING_DUE)
    if not has_new_data:
        return RetrainDecision(None, f"{due.why}, but there is no data newer than the model")
    if cooldown_from:
        end = datetime.fromisoformat(cooldown_from) + span(job.retraining.cooldown, key="cooldown")
        if now < end:
            return RetrainDecision(
                None, f"{due.why}, but a cooldown lasts until {end:%Y-%m-%d %H:%M} UTC"
            )
    return due


def drift(job: Job, mase: float | None, usual: float | None) -> RetrainDecision | None:
    ratio = job.retraining.retrain_drift
    if isinstance(ratio, str) or mase is None or usual is None or mase <= ratio * usual:
        return None
    return RetrainDecision("drift", f"live MASE drifted to {mase:.3g} from the usual {usual:.3g}")


def check_recent(job: Job, recent: Mapping[str, float | None]) -> None:
    check_accuracy(recent, job.accuracy, subject="on recent actuals")


def _past_limit(job: Job, recent: Mapping[str, float | None]) -> RetrainDecision | None:
    try:
        check_recent(job, recent)
    except GuardError as error:
        return RetrainDecision("drift", str(error).rstrip("."))
    return None


def _age(job: Job, model: TrainedModel, now: datetime) -> RetrainDecision | None:
    limit, age = job.retraining.retrain_after, now - datetime.fromisoformat(model.created)
    if limit == NEVER or age < span(limit, key="retrain_after"):
        return None
    return RetrainDecision("age", f"the model was older than {limit}")


def _changes(before: Settings, after: Settings) -> list[str]:
    changes = []
    for field in dataclasses.fields(after):
        old, new = getattr(before, field.name), getattr(after, field.name)
        if field.metadata["option"].metavar in PATH_METAVARS:
            old, new = file_names(old), file_names(new)
        if old != new and field.name not in _NOT_LEARNED_FROM:
            changes.append(f"{field.name} from {_show(old)} to {_show(new)}")
    return changes


def _show(value: Any) -> str:
    if value is None or value == ():
        return "unset"
    return " and ".join(map(str, value)) if isinstance(value, tuple) else str(value)
