"""A fitted model: what `train` writes and `predict` needs."""

from dataclasses import dataclass, field
from typing import Any

from rnnforecast.core.classifier.task import Task
from rnnforecast.core.forecaster.plan import Plan
from rnnforecast.core.nn.architecture import Architecture, Weights
from rnnforecast.drivers.effects import Drivers
from rnnforecast.panel import Floats
from rnnforecast.settings.model import TrainSettings


@dataclass(frozen=True, kw_only=True)
class LossPoint:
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
    curve: tuple[LossPoint, ...] = ()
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
