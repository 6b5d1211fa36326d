"""One job, as it goes to a worker, and its outcome, as it comes back."""

import dataclasses
import shlex
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from rnnforecast import urls
from rnnforecast.notices import Notice
from rnnforecast.settings.commands import RunOptions
from rnnforecast.settings.durations import parse_seconds
from rnnforecast.settings.guards import AccuracySettings
from rnnforecast.settings.jobs import JobSettings, RetrainSettings
from rnnforecast.settings.model import TrainSettings

NO_RETRAINING_DUE = "no retraining is due"


@dataclass(frozen=True, kw_only=True)
class Job(RunOptions):
    """All paths are absolute. Every field of every group of settings is a key of the jobs file."""

    name: str
    stem: str  # what {job} stands for in the names of the files that it writes
    jobs_file: Path
    archive: Path
    settings: JobSettings
    training: TrainSettings
    accuracy: AccuracySettings
    retraining: RetrainSettings

    @property
    def model(self) -> Path:
        return Path(self.settings.model)

    @property
    def previous_model(self) -> Path:
        return self.model.with_name(f"{self.model.stem}.previous{self.model.suffix}")

    @property
    def source(self) -> str:
        """What to call the data in a message."""
        return ", ".join(map(urls.public, self.settings.data))

    def written(self) -> dict[str, str]:
        """The files and objects that it writes, by key. A database keeps jobs' rows apart."""
        paths = {
            "model": self.model,
            "previous model": self.previous_model,
            "output": self.settings.output,
            "plot": self.plotting.plot,
            "crossings": self.guards.crossings,
            "review": self.settings.review,
            "explain": self.settings.explain,
        }
        return {k: urls.public(p) for k, p in paths.items() if p and not urls.is_database(p)}

    def command(self, name: str, *options: str) -> str:
        """A command about this job, for a message to offer."""
        words = ["rnnforecast", name, str(self.jobs_file), "--job", self.name, *options]
        return shlex.join(words)


@dataclass(frozen=True, kw_only=True)
class Request:
    """What the operator asked of this run, beyond the jobs file."""

    dry_run: bool = False
    retrain: bool = False
    accept_data: bool = False


@dataclass(kw_only=True)
class Outcome:
    """Filled in as a job goes, so that one that fails still says how far it got."""

    name: str
    started: str
    seconds: float = 0.0
    exit_code: int = 0
    reason: str | None = None  # why it failed
    action: str | None = None  # for the model: trained, replaced, kept, reused or challenged
    why: str | None = None  # the grounds for that action
    model: str | None = None  # the fingerprint of the model that forecast
    origin: str | None = None  # the data's last time
    output: str | None = None  # the file written
    live: dict[str, Any] | None = None  # recent accuracy, from `accuracy.live_accuracy`
    notices: list[Notice] = field(default_factory=list)
    traceback: str | None = None  # of a fault in the program, for the log

    @property
    def status(self) -> str:
        return "failed" if self.exit_code else "ok"

    def headline(self, *, dry_run: bool = False) -> str:
        if self.exit_code:
            return f"failed with exit code {self.exit_code}: {self.reason}"
        wrote, was = ("would write", "would be") if dry_run else ("wrote", "was")
        return (
            f"{wrote} {self.output} from data up to {self.origin}. "
            f"The model {was} {self.action}: {self.why}."
        )

    def report(self, *, notices: bool = True) -> dict[str, Any]:
        """This job's entry in the JSON summary."""
        fields = dataclasses.asdict(self)
        del fields["traceback"]
        if not notices:
            del fields["notices"]
        return {"name": self.name, "status": self.status} | fields


def file_names(paths: str | tuple[str, ...] | None) -> tuple[str, ...]:
    """Without secrets, and without folders, since moving a project changes nothing."""
    names = (paths,) if isinstance(paths, str) else paths or ()
    return tuple(Path(urls.public(name)).name for name in names)


def timestamp(moment: datetime) -> str:
    """UTC at a fixed width, so that text order is time order."""
    return moment.astimezone(UTC).isoformat(timespec="milliseconds")


def span(duration: str, *, key: str) -> timedelta:
    """At most a century, which is as good as for ever and still safe to add to a date."""
    return timedelta(seconds=min(parse_seconds(duration, option=key), 100 * 365 * 86_400))
