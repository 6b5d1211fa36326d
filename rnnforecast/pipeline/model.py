"""A fitted model: what `train` writes and `predict` needs."""

from dataclasses import dataclass, field
from typing import Any

from rnnforecast.core.architecture import Architecture, Weights
from rnnforecast.core.sequences.task import Task
from rnnforecast.panel import Floats
from rnnforecast.pipeline.drivers.effects import Drivers
from rnnforecast.settings.model import TrainSettings


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The spans, in steps, that were given or chosen from the data."""

    horizon: int
    lookback: int
    seasons: tuple[float, ...]  # shortest first
    find_cycles: bool  # whether a series may add a cycle of its own to the seasons

    @property
    def naive_lag(self) -> int:
        """The lag of the seasonal naive forecast, which also scales MASE."""
        return round(self.seasons[0]) if self.seasons else 1


@dataclass(frozen=True, kw_only=True)
class Checkup:
    """One point of the learning curve."""

    step: int
    training_loss: float | None
    validation_loss: float | None


@dataclass(frozen=True, kw_only=True)
class TrainingRecord:
    started_from: str  # "shipped", "scratch" or "model"
    steps: int = 0
    adaptation: float = 0.0  # how far the weights moved toward the tuned ones, from 0 to 1
    clipped_share: float | None = None  # of steps whose gradient was clipped
    curve: tuple[Checkup, ...] = ()
    seconds: float = 0.0
    device: str = "cpu"


@dataclass(frozen=True, kw_only=True)
class Model:
    settings: TrainSettings  # as asked for; `plan` and `architecture` hold what was chosen
    plan: Plan
    architecture: Architecture
    members: tuple[Weights, ...]
    calibration: Floats | None = None  # [horizon, level] factors on distances from the median
    record: TrainingRecord
    scores: dict[str, Any] = field(default_factory=dict)  # from `scoring.score_holdout`
    drivers: Drivers | None = None
    task: Task | None = None  # for a label or a state; None where numbers are forecast
