"""The sizes and inputs of the optional parts, shared by the torch and NumPy networks."""

from collections.abc import Sequence

import numpy as np

from rnnforecast.core.arrays import Array, constant, namespace, squash
from rnnforecast.core.forecaster.features import Features
from rnnforecast.core.forecaster.readout import Distribution
from rnnforecast.core.forecaster.sizes import MEDIAN, PATCH

# Stored weights depend on these.
FILTERS = 16
KERNEL = 3
DILATIONS = (1, 3, 9)
RECENCY = (0.0, 0.5, 1.0, 2.0)  # for each head: a patch's weight starts as its age to minus this
HEADS = len(RECENCY)
HEAD_WIDTH = 16
FEEDBACK = 3 * PATCH

CONVOLUTION_REACH = -(-(KERNEL - 1) * sum(DILATIONS) // PATCH)  # earlier patches that it reads
_OBSERVED = slice(PATCH, 2 * PATCH)  # the mask channel's place in a patch


def history_patches(features: Features) -> int:
    return features.encoded // PATCH


def attention_bias(features: Features) -> Array:
    """[window, head, 1, history patch]: tells old from recent, and hides patches with no data."""
    patches = features.patches[:, : history_patches(features)]
    age = np.log(np.arange(patches.shape[1], 0, -1))
    is_empty = (patches[..., _OBSERVED] < 0.5).all(axis=-1)
    bias = constant(-np.outer(RECENCY, age), patches)
    return namespace(patches).where(is_empty[:, None], bias - 50, bias)[:, :, None]


def feedback(forecast: Distribution, features: Features, first: int) -> Array:
    """[window, FEEDBACK] for the patch forecast from step `first`: its median, move and width."""
    quantiles = forecast.quantiles
    xp, median = namespace(quantiles), quantiles[..., MEDIAN]
    move = (median - features.reference[:, first : first + PATCH]) / features.noise
    width = xp.log1p((quantiles[..., -1] - quantiles[..., 0]) / features.noise) / 2
    return squash(xp.concatenate([median, move, width], axis=1))


def join_forecasts(parts: Sequence[Distribution]) -> Distribution:
    """Consecutive stretches of the horizon as one."""
    xp = namespace(parts[0].mean)
    return Distribution(*(xp.concatenate(arrays, axis=1) for arrays in zip(*parts, strict=True)))
