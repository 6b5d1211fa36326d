"""Teach the network its answers with the one training loop, keeping its weights along the way."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, smooth_l1_loss

from rnnforecast.core.classifier.examples import Examples
from rnnforecast.core.classifier.network import SequenceNetwork
from rnnforecast.core.classifier.stages import STAGES, Stage
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.core.nn.layers import weights_of
from rnnforecast.core.nn.training import Run, Schedule, train
from rnnforecast.panel import Floats, Ints, gather

_SMOOTHING = 0.02


@dataclass(frozen=True, kw_only=True)
class ClassifierTrainer:
    examples: Examples
    offsets: Ints  # of each series among the answers
    batch_size: int
    squared: bool  # for a number: minimise the squared error, not the absolute one
    device: torch.device
    random: np.random.Generator

    def teach(
        self,
        network: SequenceNetwork,
        answers: Floats,
        schedule: Schedule,
        advance: Callable[[float], None],
    ) -> tuple[Run, list[Stage]]:
        """`answers` are class codes or scaled numbers, with NaN where unknown or held out."""
        known = np.flatnonzero(~np.isnan(answers))
        lookback, span = self.examples.lookback, self.examples.span
        steps = np.arange(-lookback, span)
        # Steps before the cut have less to go on, and together count half as much as the rest.
        emphasis = np.where(steps < 0, span / max(2 * lookback, 1), 1.0)
        stages: list[Stage] = []
        losses: list[float] = []

        def batch_loss() -> Tensor:
            windows = self._draw(known)
            target = gather(answers, self.offsets, windows.series, windows.cuts, steps)
            weights = self._tensor(~np.isnan(target) * emphasis)
            scores = network(self._tensor(self.examples.inputs(windows, self.random)))
            errors = self._errors(network, scores, self._tensor(np.nan_to_num(target)))
            loss = (errors * weights).sum() / weights.sum()
            losses.append(loss.item())
            return loss

        def keep_stages(done: float) -> None:
            while len(stages) < len(STAGES) and done >= STAGES[len(stages)]:
                recent = [x for x in losses[stages[-1].step if stages else 0 :] if np.isfinite(x)]
                loss = float(np.mean(recent)) if recent else None
                stages.append(Stage(len(losses), loss, weights_of(network)))
            advance(done)

        run = train(network.to(self.device), batch_loss, schedule, advance=keep_stages)
        keep_stages(1.0)
        return run, stages

    def _draw(self, known: Ints) -> Windows:
        """Windows that each hold a known answer, anywhere in their span."""
        points = self.random.choice(known, self.batch_size, replace=len(known) < self.batch_size)
        series = np.searchsorted(self.offsets, points, "right") - 1
        index = points - self.offsets[series]
        cuts = index - self.random.integers(self.examples.span, size=len(points))
        return Windows(series, cuts.clip(min=0))

    def _errors(self, network: SequenceNetwork, scores: Tensor, target: Tensor) -> Tensor:
        if network.task.classes is not None:
            return cross_entropy(
                scores.flatten(0, 1),
                target.flatten().long(),
                reduction="none",
                label_smoothing=_SMOOTHING,
            ).view_as(target)
        if self.squared:
            return (scores[..., 0] - target) ** 2
        return smooth_l1_loss(scores[..., 0], target, reduction="none", beta=0.05)

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.as_tensor(array, dtype=torch.float32, device=self.device)
