"""Train a classifier with the one training loop, keeping checkpoints along the way."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, smooth_l1_loss

from rnnforecast.core.classifier.inputs import InputBuilder
from rnnforecast.core.classifier.network import ClassifierNetwork
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.core.nn.architecture import Weights
from rnnforecast.core.nn.layers import weights_of
from rnnforecast.core.nn.training import Run, Schedule, train
from rnnforecast.panel import Floats, Ints, gather

CHECKPOINTS = (0.1, 0.2, 0.4, 0.7, 1.0)  # shares of a run after which the weights are kept
_SMOOTHING = 0.02


@dataclass(frozen=True)
class Checkpoint:
    step: int
    loss: float | None  # in training, since the checkpoint before
    weights: Weights


@dataclass(frozen=True)
class ClassifierTrainer:
    builder: InputBuilder
    offsets: Ints  # of each series among the targets
    batch_size: int
    squared: bool  # for a number: minimise the squared error, not the absolute one
    device: torch.device
    random: np.random.Generator

    def train(
        self,
        network: ClassifierNetwork,
        targets: Floats,
        schedule: Schedule,
        advance: Callable[[float], None],
    ) -> tuple[Run, list[Checkpoint]]:
        """`targets` are class codes or scaled numbers, with NaN where unknown or held out."""
        known = np.flatnonzero(~np.isnan(targets))
        lookback, span = self.builder.lookback, self.builder.span
        steps = np.arange(-lookback, span)
        # Steps before the cut have less to go on, and together count half as much as the rest.
        emphasis = np.where(steps < 0, span / max(2 * lookback, 1), 1.0)
        kept: list[Checkpoint] = []
        losses: list[float] = []

        def batch_loss() -> Tensor:
            windows = self._draw(known)
            target = gather(targets, self.offsets, windows.series, windows.cuts, steps)
            weights = self._tensor(~np.isnan(target) * emphasis)
            logits = network(self._tensor(self.builder.inputs(windows, self.random)))
            errors = self._errors(logits, self._tensor(np.nan_to_num(target)))
            loss = (errors * weights).sum() / weights.sum()
            losses.append(loss.item())
            return loss

        def keep(done: float) -> None:
            while len(kept) < len(CHECKPOINTS) and done >= CHECKPOINTS[len(kept)]:
                recent = [x for x in losses[kept[-1].step if kept else 0 :] if np.isfinite(x)]
                loss = float(np.mean(recent)) if recent else None
                kept.append(Checkpoint(len(losses), loss, weights_of(network)))
            advance(done)

        run = train(network.to(self.device), batch_loss, schedule, advance=keep)
        keep(1.0)
        return run, kept

    def _draw(self, known: Ints) -> Windows:
        """Windows that each hold a known target, anywhere in their span."""
        points = self.random.choice(known, self.batch_size, replace=len(known) < self.batch_size)
        series = np.searchsorted(self.offsets, points, "right") - 1
        index = points - self.offsets[series]
        cuts = index - self.random.integers(self.builder.span, size=len(points))
        return Windows(series, cuts.clip(min=0))

    def _errors(self, logits: Tensor, target: Tensor) -> Tensor:
        if self.builder.task.classes is not None:
            return cross_entropy(
                logits.flatten(0, 1),
                target.flatten().long(),
                reduction="none",
                label_smoothing=_SMOOTHING,
            ).view_as(target)
        if self.squared:
            return (logits[..., 0] - target) ** 2
        return smooth_l1_loss(logits[..., 0], target, reduction="none", beta=0.05)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.device)
