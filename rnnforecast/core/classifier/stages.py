"""Weights kept along a run, to choose among afterwards. Judging them needs no torch."""

from dataclasses import dataclass

from rnnforecast.core.nn.architecture import Weights

STAGES = (0.1, 0.2, 0.4, 0.7, 1.0)  # shares of a run after which the weights are kept


@dataclass(frozen=True)
class Stage:
    step: int
    loss: float | None  # in training, since the stage before
    weights: Weights
