"""Temporal aggregation: data finer than hourly is forecast again in means of a few steps.

In those the network sees further back and less noise, so the forecast moves part of the way there.
"""

import numpy as np

from rnnforecast.core.arrays import weighted_mean
from rnnforecast.core.forecaster.sizes import LEVELS, MEDIAN
from rnnforecast.panel import Floats

_LONGEST = 4  # steps in one mean
_WEIGHT = 0.7  # of a small difference; a large one counts for less
_DECILE = LEVELS.index(0.1)


def steps_per_mean(seasons: tuple[float, ...]) -> int:
    """1 unless the short season is a multiple of 24 steps, as a day of quarter hours is."""
    is_fine = bool(seasons) and seasons[0] % 24 == 0
    return min(_LONGEST, int(seasons[0]) // 24) if is_fine else 1


def block_means(values: Floats, size: int) -> Floats:
    """[window, block] for `values` [window, step] in whole blocks; NaN for one that is all gaps."""
    blocks = values.reshape(len(values), -1, size)
    seen = ~np.isnan(blocks)
    means = weighted_mean(np.nan_to_num(blocks), 1.0 * seen)[..., 0]
    return np.where(seen.any(axis=2), means, np.nan)


def reconciling_shift(quantiles: Floats, coarse: Floats, size: int) -> Floats:
    """[window, step]: toward `coarse` [window, block], the median forecast of the means."""
    median, horizon = quantiles[..., MEDIAN], quantiles.shape[1]
    own = np.pad(median, ((0, 0), (0, -horizon % size)), mode="edge")
    gaps = np.nan_to_num(coarse - block_means(own, size))
    places = ((np.arange(horizon) + 0.5) / size - 0.5).clip(0, gaps.shape[1] - 1)
    before, after, share = np.floor(places).astype(int), np.ceil(places).astype(int), places % 1
    gaps = gaps[:, before] * (1 - share) + gaps[:, after] * share
    # Means lie above the median of a skewed series, which stays put if it rests on a floor.
    room = median - quantiles[..., _DECILE]
    return np.asarray(_WEIGHT * gaps * room / (room + np.abs(gaps) + 1e-300))
