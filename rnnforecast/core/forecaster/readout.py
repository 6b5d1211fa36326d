"""Turn the network's raw outputs into ordered quantiles and a mean, in scaled units."""

from collections.abc import Callable
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from rnnforecast.core.arrays import Array, constant, dot, mix_columns, namespace, total
from rnnforecast.core.forecaster.empirical import Empirical
from rnnforecast.core.forecaster.features import Features
from rnnforecast.core.forecaster.sizes import BASES, LEVELS, MEDIAN, SHAPE_OUTPUTS

NORMAL_SCORES = np.array([NormalDist().inv_cdf(level) for level in LEVELS])


def _gap_sums() -> np.ndarray:
    """[gap, level]: adds up the gaps outward from the median. Gaps of 1 give a normal curve."""
    gap, level = np.arange(len(LEVELS) - 1)[:, None], np.arange(len(LEVELS))
    above, below = (gap >= MEDIAN) & (gap < level), (gap < MEDIAN) & (gap >= level)
    return np.diff(NORMAL_SCORES)[:, None] * (1.0 * above - below)


_DECILE_RANGE = 2.56  # of a normal distribution, in standard deviations
_GAP_SUMS = _gap_sums()
_SHARES = np.diff([0, *np.convolve(LEVELS, [0.5, 0.5], "valid"), 1])  # of probability, by level
# From the first stage's median and spread, to a new median and changes to the other outputs.
Combine = Callable[[Array, Array], tuple[Array, Array]]


class Distribution(NamedTuple):
    quantiles: Array  # [window, step, level]
    mean: Array  # [window, step]: where the mean lies once the scaling is undone


def read_out(
    outputs: Array, features: Features, first: int = 0, combine: Combine | None = None
) -> Distribution:
    """For `outputs` [window, step, OUTPUTS], which start at step `first` of the horizon.

    All zeros give the reference with normal errors.
    """
    xp, stop = namespace(outputs), first + outputs.shape[1]
    reference, bases = features.reference[:, first:stop], features.bases[:, first:stop]
    gates, rest = outputs[..., : bases.shape[-1]], outputs[..., BASES:]
    usual = features.noise * constant(np.arange(first + 1.0, stop + 1) ** 0.25, outputs)
    spread = usual * xp.exp(6 * xp.tanh(rest[..., 0] / 6))
    median = reference + dot(gates, bases) / 2 + spread * rest[..., 1]
    if combine is not None:
        median, changes = combine(median, spread)
        rest = rest + changes[..., :SHAPE_OUTPUTS]
        spread = usual * xp.exp(6 * xp.tanh(rest[..., 0] / 6))
        median = median + spread * changes[..., 1]
    gaps = xp.exp(5 * xp.tanh(rest[..., 3:] / 5))
    scores = mix_columns(gaps, constant(_GAP_SUMS, outputs))
    quantiles = median[..., None] + spread[..., None] * scores
    skew = (quantiles[..., -1] - quantiles[..., 0]) * rest[..., 2] / 32
    forecast = Distribution(quantiles, dot(quantiles, constant(_SHARES, outputs)) + skew)
    if combine is None:
        return forecast
    return _blended(forecast, features.candidates.empirical, changes[..., SHAPE_OUTPUTS:], spread)


def _blended(
    forecast: Distribution, empirical: Empirical, scores: Array, spread: Array
) -> Distribution:
    """Averages the quantiles with those of the samples (Vincentization), and the means likewise."""
    xp, count = namespace(scores), empirical.quantiles.shape[1]
    shares = xp.exp(12 * xp.tanh(scores / 12))
    # A sample that is far wider than the forecast holds a season or a trend, and says little.
    excess = xp.clip(empirical.ranges[:, None] / (_DECILE_RANGE * spread[..., None]), None, 100)
    fit = 1 / (1 + (excess * excess) ** 2)
    of_quantiles, of_means = shares[..., :count] * fit, shares[..., count:] * fit[..., -1:]
    quantiles = forecast.quantiles
    for index in range(count):
        quantiles = quantiles + of_quantiles[..., [index]] * empirical.quantiles[:, None, index]
    mean = forecast.mean + dot(of_means, empirical.means[:, None])
    return Distribution(quantiles / (1 + total(of_quantiles)), mean / (1 + total(of_means)[..., 0]))
