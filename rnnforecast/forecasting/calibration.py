"""Conformal calibration: widen or narrow each interval until it covers held-out errors."""

import math

import numpy as np

from rnnforecast.core.forecaster.sizes import LEVELS, MEDIAN
from rnnforecast.panel import Floats

_POINTS_PER_STEP = 600  # with fewer, neighbouring steps are pooled
_DOUBT = 25  # windows' worth of trust in the network's own intervals
_LUCK = 0.05  # about how far a calm or a rough period moves the log factor of all series at once
_CAUTION = 1.05  # real series surprise the network more than generated ones do

UNCHECKED = np.full((1, len(LEVELS)), _CAUTION)  # the factors where nothing was held out


def fit_calibration(quantiles: Floats, actual: Floats) -> Floats:
    """Factors [step, level] on the distances from the median.

    Both ends of an interval share a factor, since a lopsided miss is mostly that period's luck.
    """
    median = quantiles[..., [MEDIAN]]
    error = actual[..., None] - median
    above, below = quantiles[..., :MEDIAN:-1] - median, median - quantiles[..., :MEDIAN]
    reach = np.where(error >= 0, above, below)
    usable = ~np.isnan(actual) & (reach > 0).all(axis=-1)
    if not usable.any():
        return UNCHECKED
    needed = np.abs(error) / np.where(reach > 0, reach, 1)  # [window, step, interval]
    coverages = 1 - 2 * np.array(LEVELS[:MEDIAN])
    horizon = actual.shape[1]
    groups = np.array_split(np.arange(horizon), min(horizon, 1 + usable.sum() // _POINTS_PER_STEP))
    centres, logs = [], []
    for steps in groups:
        scores = np.sort(needed[:, steps][usable[:, steps]], axis=0)
        if not len(scores):
            continue
        ranks = np.minimum(np.ceil((len(scores) + 1) * coverages).astype(int), len(scores))
        factors = scores[ranks - 1, np.arange(MEDIAN)].clip(0.2, 5)
        # Errors within one window move together, and a tail needs more of them than the middle.
        evidence = usable[:, steps].any(axis=1).sum() * math.sqrt(len(scores) / len(actual))
        evidence = evidence * np.minimum(1, 5 * (1 - coverages))
        centres.append(steps.mean())
        change = np.log(factors / _CAUTION) * evidence / (evidence + _DOUBT)
        # More series don't average out the luck of their times, so a small change counts by half.
        logs.append(np.log(_CAUTION) + change - (change / 2).clip(-_LUCK, _LUCK))
    lower = np.exp([np.interp(np.arange(horizon), centres, log) for log in np.transpose(logs)]).T
    return np.hstack([lower, np.ones((horizon, 1)), lower[:, ::-1]])


def calibrate(quantiles: Floats, factors: Floats) -> Floats:
    """Steps past the calibrated horizon take the last step's factors."""
    factors = factors[np.minimum(np.arange(quantiles.shape[1]), len(factors) - 1)]
    by_level = np.moveaxis(quantiles, -1, 0).copy("K")
    median = by_level[MEDIAN]
    # Each side stays ordered outward from the median.
    for outward, further in ((1, np.maximum), (-1, np.minimum)):
        for level in range(MEDIAN + outward, MEDIAN + outward * (MEDIAN + 1), outward):
            moved = median + (by_level[level] - median) * factors[:, level]
            further(moved, by_level[level - outward], out=by_level[level])
    return np.moveaxis(by_level, 0, -1)
