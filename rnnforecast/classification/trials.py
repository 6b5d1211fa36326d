"""Try each stage of training on held-out answers, and choose a stage and how sure to be."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rnnforecast.classification.labels import Truth
from rnnforecast.classification.scoring import surprise
from rnnforecast.classification.splits import covering
from rnnforecast.core.classifier.examples import Examples
from rnnforecast.core.classifier.numpy_network import pooled, scores_in_blocks
from rnnforecast.core.classifier.stages import STAGES, Stage
from rnnforecast.core.classifier.task import Task
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.core.nn.architecture import Architecture
from rnnforecast.panel import Floats, Ints, gather

_FACTORS = 2 ** np.linspace(-2, 1, 13)
_UNCHANGED = 8  # the place of the factor 1
_MOST_POINTS, _MOST_SCORES = 20_000, 400_000  # for each group


@dataclass(frozen=True)
class Choice:
    stage: int = len(STAGES) - 1
    factor: float = 1.0  # on the scores: below one, the probabilities are more modest


@dataclass(frozen=True, kw_only=True)
class Points:
    """The known answers within some windows."""

    windows: Windows
    rows: Ints  # [point]: its window
    ahead: Ints  # [point]: steps from the window's cut
    actual: Floats  # [point]


@dataclass(frozen=True, kw_only=True)
class Trial(Points):
    """Networks' scores for a group of answers that they were not taught."""

    scores: Floats  # [stage, member, point, output]
    losses: Floats  # [stage, factor, window], summed over the window's points
    upset: Floats  # [stage, factor]: the loss of a usual window, had its classes come at random

    def answers(self, task: Task, choice: Choice) -> Floats:
        return pooled(task, choice.factor * self.scores[choice.stage])

    def loss(self, stage: int) -> float:
        return float(self.losses[stage, _UNCHANGED].sum() / len(self.actual))


@dataclass(frozen=True, kw_only=True)
class ClassifierEvaluator:
    architecture: Architecture
    task: Task
    examples: Examples
    truth: Truth
    squared: bool
    random: np.random.Generator

    def examine(self, members: Sequence[Sequence[Stage]], held_out: np.ndarray) -> Trial:
        task, span, offsets = self.task, self.examples.span, self.truth.offsets
        values = np.where(held_out, self.truth.values, np.nan)
        windows = covering(offsets, np.flatnonzero(~np.isnan(values)), span)
        most = max(4, min(_MOST_POINTS, _MOST_SCORES // task.outputs) // span)
        windows = windows[np.sort(self.random.permutation(len(windows))[:most])]
        actual = gather(values, offsets, windows.series, windows.cuts, np.arange(span))
        rows, ahead = np.nonzero(~np.isnan(actual))
        actual = actual[rows, ahead]

        weights = [stage.weights for stages in zip(*members, strict=True) for stage in stages]
        blocks = scores_in_blocks(self.architecture, task, weights, self.examples, windows)
        scores = np.concatenate(list(blocks), axis=1)[:, rows, ahead]
        scores = scores.reshape(len(STAGES), len(members), *scores.shape[1:])
        losses = np.zeros((len(STAGES), len(_FACTORS), len(windows)))
        upset = np.zeros(losses.shape[:2])
        for stage, factor in np.ndindex(upset.shape):
            answers = pooled(task, _FACTORS[factor] * scores[stage])
            losses[stage, factor] = np.bincount(rows, self._losses(answers, actual))
            if task.classes is not None:
                upset[stage, factor] = -np.log(answers.clip(min=1e-12)).mean()
        return Trial(
            windows=windows,
            rows=rows,
            ahead=ahead,
            actual=actual,
            scores=scores,
            losses=losses,
            upset=upset * len(actual) / len(windows),
        )

    def _losses(self, answers: Floats, actual: Floats) -> Floats:
        if self.task.classes is not None:
            return surprise(answers, actual)
        return np.abs((answers[:, 0] - actual) / self.task.scale) ** (2 if self.squared else 1)


def choose(trials: Sequence[Trial]) -> Choice:
    """The last stage, unless an earlier one is better by more than its standard error."""
    if not trials:
        return Choice()
    losses = np.concatenate([trial.losses for trial in trials], axis=-1)
    # Counting one upset keeps a short run of right answers from passing for certainty.
    upset = np.mean([trial.upset for trial in trials], axis=0)
    factors = (losses.sum(axis=-1) + upset).argmin(axis=1)
    best = losses[np.arange(len(losses)), factors]
    gains = best[-1] - best
    assured = gains.mean(axis=1) - gains.std(axis=1) / np.sqrt(max(gains.shape[1] - 1, 1))
    stage = len(assured) - 1 - int(assured[::-1].argmax())
    return Choice(stage, float(_FACTORS[factors[stage]]))
