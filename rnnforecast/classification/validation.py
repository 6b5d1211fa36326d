"""Try each checkpoint on held-out labels, and choose a checkpoint and a temperature."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rnnforecast.classification.scoring import log_loss
from rnnforecast.classification.splits import covering
from rnnforecast.core.classifier.inputs import InputBuilder
from rnnforecast.core.classifier.numpy_network import ensemble_mean, logits_in_blocks
from rnnforecast.core.classifier.training import CHECKPOINTS, Checkpoint
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.core.nn.architecture import Architecture
from rnnforecast.metrics.paired import paired_gain
from rnnforecast.panel import Floats, Ints, gather

_FACTORS = 2 ** np.linspace(-2, 1, 13)  # on the logits: inverse temperatures
_UNCHANGED = 8  # the place of the factor 1
_MAX_POINTS, _MAX_LOGITS = 20_000, 400_000  # for each group


@dataclass(frozen=True, kw_only=True)
class Validation:
    """What networks predict for a group of labels that they were not trained on."""

    origins: Windows  # [point]: its window
    ahead: Ints  # [point]: steps from the window's cut
    actual: Floats  # [point]
    logits: Floats  # [checkpoint, member, point, output]
    losses: Floats  # [checkpoint, factor, window], summed over the window's points
    chance_loss: Floats  # [checkpoint, factor]: of a usual window whose classes came at random

    def loss(self, checkpoint: int) -> float:
        return float(self.losses[checkpoint, _UNCHANGED].sum() / len(self.actual))


def validate(
    architecture: Architecture,
    members: Sequence[Sequence[Checkpoint]],
    builder: InputBuilder,
    held_out: Floats,
    offsets: Ints,
    *,
    squared: bool,
    random: np.random.Generator,
) -> Validation:
    """`held_out` holds the labels to try, and NaN for the others."""
    task, span = builder.task, builder.span
    windows = covering(offsets, np.flatnonzero(~np.isnan(held_out)), span)
    most = max(4, min(_MAX_POINTS, _MAX_LOGITS // task.outputs) // span)
    windows = windows[np.sort(random.permutation(len(windows))[:most])]
    actual = gather(held_out, offsets, windows.series, windows.cuts, np.arange(span))
    rows, ahead = np.nonzero(~np.isnan(actual))
    actual = actual[rows, ahead]

    weights = [member[index].weights for index in range(len(CHECKPOINTS)) for member in members]
    logits = np.concatenate(list(logits_in_blocks(architecture, weights, builder, windows)), axis=1)
    logits = logits[:, rows, ahead].reshape(len(CHECKPOINTS), len(members), len(actual), -1)
    losses = np.zeros((len(CHECKPOINTS), len(_FACTORS), len(windows)))
    chance = np.zeros(losses.shape[:2])
    for index, factor in np.ndindex(chance.shape):
        predicted = ensemble_mean(task, _FACTORS[factor] * logits[index])
        if task.classes is None:
            each = np.abs((predicted[:, 0] - actual) / task.scale) ** (2 if squared else 1)
        else:
            each = log_loss(predicted, actual)
            chance[index, factor] = -np.log(predicted.clip(min=1e-12)).mean()
        losses[index, factor] = np.bincount(rows, each)
    return Validation(
        origins=windows[rows],
        ahead=ahead,
        actual=actual,
        logits=logits,
        losses=losses,
        chance_loss=chance * len(actual) / len(windows),
    )


def choose(validations: Sequence[Validation]) -> tuple[int, float]:
    """A checkpoint and its factor: the last, unless another is better by a standard error."""
    if not validations:
        return len(CHECKPOINTS) - 1, 1.0
    losses = np.concatenate([each.losses for each in validations], axis=-1)
    # One window of random classes keeps a short run of hits from passing for certainty.
    chance = np.mean([each.chance_loss for each in validations], axis=0)
    factors = (losses.sum(axis=-1) + chance).argmin(axis=1)
    best, count = losses[np.arange(len(losses)), factors], losses.shape[-1]
    gains = [paired_gain(own, best[-1], independent=count) for own in best]
    chosen = max(range(len(best)), key=lambda i: (gains[i].lower_bound(min(count - 1, 1)), i))
    return chosen, float(_FACTORS[factors[chosen]])
