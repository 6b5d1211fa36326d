"""Is A better than B? A paired comparison of their losses on the same cases."""

import math
from dataclasses import dataclass

import numpy as np

from rnnforecast.panel import Floats

_BATCHES = 30


@dataclass(frozen=True)
class Gain:
    """How much lower A's mean loss is than B's."""

    mean: float
    standard_error: float  # infinite with fewer than two independent cases
    rival_loss: float  # B's mean

    def lower_bound(self, margin: float) -> float:
        """The mean less `margin` standard errors."""
        return self.mean - margin * self.standard_error if margin else self.mean

    def is_better(self, margin: float, *, share: float = 0.0) -> bool:
        """Whether A wins by more than `margin` standard errors, and than this share of B's loss."""
        return self.lower_bound(margin) > 0 and self.mean > share * self.rival_loss


def paired_gain(losses: Floats, rival: Floats, *, independent: float | None = None) -> Gain:
    """From A's and B's losses, of one shape. A case that is NaN in either is left out.

    `independent` is how many independent cases they amount to, as when windows overlap. Without it,
    neighbouring cases are taken to be alike, and the standard error is that of their batch means,
    widened by the lag-one autocorrelation.
    """
    both = ~np.isnan(losses) & ~np.isnan(rival)
    if not both.any():
        return Gain(0.0, math.inf, 0.0)
    with np.errstate(all="ignore"):
        gains = rival[both] - losses[both]
        sample = batch_means(gains) if independent is None else gains
        count = _effective_count(sample) if independent is None else min(independent, len(gains))
        error = sample.std() / math.sqrt(count - 1) if count >= 2 else math.inf
        return Gain(float(gains.mean()), float(error), float(rival[both].mean()))


def batch_means(values: Floats) -> Floats:
    """The means of a few consecutive runs, which are nearer to independent than their values."""
    return np.array([run.mean() for run in np.array_split(values, min(len(values), _BATCHES))])


def _effective_count(values: Floats) -> float:
    """As for an AR(1) process."""
    centred = values - values.mean()
    correlation = max(0.0, centred[1:] @ centred[:-1] / (centred @ centred))
    return max(len(values) * (1 - correlation) / (1 + correlation), min(len(values), 2))
