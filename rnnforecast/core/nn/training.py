"""The one training loop: backpropagation through time, checked now and then on held-out data."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from torch import Tensor, nn

from rnnforecast.core.nn.architecture import Weights
from rnnforecast.core.nn.layers import load_weights, weights_of
from rnnforecast.core.nn.optimiser import Optimiser, rate_schedule
from rnnforecast.errors import InputError

_CHECKS = 5
_PATIENCE = 3  # checks without a new best
_RECOVERIES = 4


@dataclass(frozen=True, kw_only=True)
class Schedule:
    steps: int
    rate: float
    seconds: float = math.inf  # the rate also falls to nothing by this time
    decay: float = 0.0


@dataclass
class Run:
    weights: Weights  # the best on held-out data, or the last where there is none
    best_step: int = 0
    steps: int = 0
    clipped: int = 0
    curve: list[tuple[int, float | None, float | None]] = field(default_factory=list)


def train(
    network: nn.Module,
    batch_loss: Callable[[], Tensor],
    schedule: Schedule,
    *,
    validation_loss: Callable[[], float] | None = None,
    advance: Callable[[float], None] = lambda done: None,
) -> Run:
    """Stops early when validation stalls. The starting weights are kept only if no step is taken.

    A loss that isn't finite sends training back to the last check, at a quarter of the rate.
    """
    run = Run(weights_of(network))
    new_optimiser = partial(Optimiser, decay=schedule.decay)
    optimiser = new_optimiser(network.parameters())
    started, rate, sound = time.monotonic(), schedule.rate, run.weights
    best, stalled, recoveries, checks = math.inf, 0, 0, 0
    losses: list[float] = []

    def share_done(steps: float) -> float:
        if not schedule.steps or not schedule.seconds:
            return 1.0
        return max(steps / schedule.steps, (time.monotonic() - started) / schedule.seconds)

    if validation_loss and share_done(0) < 1:
        network.eval()
        run.curve.append((0, None, _finite(validation_loss())))
    while share_done(run.steps) < 1 and stalled < _PATIENCE:
        network.train()
        loss = batch_loss()
        pace = rate_schedule(share_done(run.steps + 0.5), warm_up=0.08)
        norm = float(optimiser.step(loss, rate * pace))
        if not math.isfinite(norm + loss.item()):
            recoveries += 1
            if recoveries > _RECOVERIES:
                raise InputError(
                    "Training diverged: the loss stopped being a finite number, even at lower "
                    "rates. Lower --learning-rate, or use --cell lstm."
                )
            load_weights(network, sound)
            optimiser, rate = new_optimiser(network.parameters()), rate / 4
            continue
        run.steps, run.clipped = run.steps + 1, run.clipped + (norm > 1)
        losses.append(loss.item())
        advance(min(1.0, done := share_done(run.steps)))
        if done * _CHECKS < checks + 1:
            continue
        network.eval()
        held_out = _finite(validation_loss()) if validation_loss else None
        run.curve.append((run.steps, sum(losses) / len(losses), held_out))
        checks, losses, sound, stalled = checks + 1, [], weights_of(network), stalled + 1
        if validation_loss is None or (held_out is not None and held_out < best):
            run.weights, run.best_step, best, stalled = sound, run.steps, held_out or 0.0, 0
    network.eval()
    return run


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
