"""How a model's errors move together through time, seen from earlier forecast origins."""

from statistics import NormalDist

import numpy as np

from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.core.stats.error_process import log_likelihoods
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.prediction import predict_at
from rnnforecast.panel import Floats, Panel

SCORES = np.linspace(-4, 4, 81)  # a forecast at these normal scores stands for its distribution
FINE_LEVELS = tuple(NormalDist().cdf(score) for score in SCORES)

ORIGINS = 8
_MOST_STEPS = 200
_LEAST_HISTORY = 3
_DENSITIES = np.array([0, *map(NormalDist().pdf, SCORES), 0])
_PROBABILITIES = np.array([0, *FINE_LEVELS, 1])


def standardised_errors(
    model: Model, panel: Panel, windows: Windows, *, horizon: int, threads: int | None = None
) -> Floats:
    """[window, step]: the normal score of each actual value in its forecast; NaN if unknown."""
    forecast = predict_at(
        model, panel, windows, horizon=horizon, levels=FINE_LEVELS, threads=threads
    )
    actual = panel.take(windows.series, windows.cuts, np.arange(horizon))
    # A count, or a value on the floor, spans many quantiles: it gets the mean of their scores.
    low = (forecast.quantiles < actual[..., None]).sum(axis=-1)
    high = (forecast.quantiles <= actual[..., None]).sum(axis=-1) + 1
    scores = (_DENSITIES[low] - _DENSITIES[high]) / (_PROBABILITIES[high] - _PROBABILITIES[low])
    return np.where(np.isnan(actual + forecast.point), np.nan, scores)


def process_chances(
    model: Model, panel: Panel, *, horizon: int, origins: int = ORIGINS, threads: int | None = None
) -> Floats:
    """[series, process]: how likely each error process is, going by that series' history alone."""
    steps, lengths = min(horizon, _MOST_STEPS), panel.lengths
    spacing = np.clip(lengths // (2 * origins), 1, steps)
    cuts = lengths - spacing * np.arange(1, origins + 1)[:, None]
    usable = cuts >= _LEAST_HISTORY
    windows = Windows(np.nonzero(usable)[1], cuts[usable])
    errors = np.full((*cuts.shape, steps), np.nan)
    errors[usable] = standardised_errors(model, panel, windows, horizon=steps, threads=threads)
    # Overlapping windows see the same points again, which must not count as more evidence.
    distinct = np.minimum(1, origins * spacing / (1 + (~np.isnan(errors)).sum(axis=(0, 2))))
    evidence = log_likelihoods(errors) * distinct[:, None]
    chances = np.exp(evidence - evidence.max(axis=1, keepdims=True))
    return chances / chances.sum(axis=1, keepdims=True)
