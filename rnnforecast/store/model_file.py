"""A model with all that is needed to use it again, and its file."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from rnnforecast import atomic
from rnnforecast.atomic import StrPath
from rnnforecast.data import Schema
from rnnforecast.errors import InputError
from rnnforecast.forecasting.model import Model
from rnnforecast.metrics.scoring import SCHEMA_VERSION
from rnnforecast.notices import Notice
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.store import codec


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class TrainedModel:
    """What `train` returns and `predict` takes."""

    model: Model
    reading: ReadSettings
    schema: Schema
    sources: tuple[str, ...]  # absolute paths or globs; none for a DataFrame or a pipe
    last_time: str  # of the training data: ISO 8601, or a step number
    series: int
    rows: int
    created: str  # ISO 8601, UTC
    tool_version: str
    notices: tuple[Notice, ...] = ()
    format_version: int = codec.FORMAT_VERSION  # of the file that it was loaded from

    @property
    def metrics(self) -> dict[str, Any]:
        """The content of the metrics file."""
        return {
            "schema_version": SCHEMA_VERSION,
            **self.model.scores,
            "horizon": self.model.plan.horizon or None,
            "last_time": self.last_time,
            "created": self.created,
            "notices": [asdict(notice) for notice in self.notices],
        }

    def __repr__(self) -> str:
        cell, horizon = self.model.architecture.cell, self.model.plan.horizon
        job = f"horizon {horizon}" if horizon else f"label {self.schema.label!r}"
        return f"<TrainedModel: {cell}, {job}, {self.series} series to {self.last_time}>"


def save(trained: TrainedModel, path: StrPath, *, inputs: Iterable[StrPath] = ()) -> None:
    """Write a model file atomically, never over one of `inputs`."""
    atomic.write_bytes(path, codec.to_bytes(trained), inputs=inputs)


def load(path: StrPath) -> TrainedModel:
    """Read a model file, or say why it cannot be used."""
    if not Path(path).exists():
        raise InputError(
            f"There is no model at {path}. Make one with `rnnforecast train DATA`, "
            "or name another with --model."
        )
    trained, version = codec.read(path, TrainedModel)
    return replace(trained, format_version=version)
