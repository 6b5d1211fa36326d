"""Quantiles of sums over time, from sample paths of a Gaussian copula.

No sum runs over two series here, so all series share one set of draws. A path's value is a weighted
mean of two quantiles, which makes the sums of all paths one matrix product.
"""

import numpy as np

from rnnforecast.core.forecaster.forecast import Forecast
from rnnforecast.core.stats.error_process import PROCESSES, correlate
from rnnforecast.forecasting.dependence import ORIGINS, process_chances
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.totals.periods import TimeSpans
from rnnforecast.forecasting.totals.summing import SUM_LEVELS, SUM_SCORES
from rnnforecast.panel import Floats, Ints, Panel

_FEWEST_PATHS, _MOST_PATHS = 512, 2048
_MOST_DRAWS = 400_000  # steps times paths, for each error process
_MOST_SUMS = 10_000_000  # series times spans times paths
_PAST_VALUES, _FEWEST_PAST_VALUES = 20_000, 32  # forecast from earlier origins: in all, and each
_PAST_WINDOWS = 320  # in all, since reading a history costs more than a short horizon does
_PILOT_STEPS, _PILOT_PATHS = 200, 256
_POOLING_ROUNDS = 3


def likely_processes(model: Model, panel: Panel, horizon: int, threads: int | None) -> Floats:
    """[series, process]. Many series get few origins each, and lean on the others instead."""
    allowance = _PAST_VALUES // len(panel)
    steps = min(horizon, _PILOT_STEPS, max(allowance, _FEWEST_PAST_VALUES))
    origins = int(np.clip(min(allowance // steps, _PAST_WINDOWS // len(panel)), 1, ORIGINS))
    own = process_chances(model, panel, horizon=steps, origins=origins, threads=threads)
    chances = own
    for _ in range(_POOLING_ROUNDS):  # empirical Bayes, by expectation-maximisation
        prior = chances.sum(axis=0) - chances + ORIGINS / len(PROCESSES)
        chances = own * prior / (own * prior).sum(axis=1, keepdims=True)
    return chances


def sum_quantiles(
    forecast: Forecast,
    weights: np.ndarray,
    spans: TimeSpans,
    cutoffs: Ints,
    chances: Floats,
    levels: tuple[float, ...],
) -> Floats:
    """[row, span, level] for the steps after `cutoffs`, each counted `weights` times.

    `forecast` holds `SUM_LEVELS`.
    """
    (count, horizon), width = weights.shape, spans.first.shape[1]
    paths = min(_MOST_DRAWS // horizon, _MOST_SUMS // (count * width))
    shocks = _shocks(horizon, int(np.clip(paths, _FEWEST_PATHS, _MOST_PATHS)))
    processes = _representatives(chances, int(min((spans.last - spans.first).max() + 1, horizon)))
    grid = np.stack([forecast.quantile(level) for level in SUM_LEVELS], axis=-1)
    grid = (grid - forecast.mean[..., None]).astype(np.float32)
    positions = cutoffs[:, None] + 1 + np.arange(horizon)
    found = np.zeros((count, width, len(levels)))
    for process in np.unique(processes):
        scores = correlate(shocks[None], np.full((1, shocks.shape[1]), process))[0]
        places = np.interp(scores, SUM_SCORES, np.arange(len(SUM_SCORES))).astype(np.float32)
        for is_whole in np.unique(forecast.is_intermittent[processes == process]):
            rows = np.flatnonzero((processes == process) & (forecast.is_intermittent == is_whole))
            for span in range(width):
                first, last = spans.first[rows, span, None], spans.last[rows, span, None]
                inside = weights[rows] * ((first <= positions[rows]) & (positions[rows] <= last))
                steps = np.flatnonzero(inside.any(axis=0))
                terms = grid[rows[:, None], steps] * inside[:, steps, None]
                at = np.rint(places[steps]) if is_whole else places[steps]
                found[rows, span] = _quantiles_about_mean(terms, at, levels)
    return found + spans.sum_ahead(weights * forecast.mean, cutoffs)[..., None]


def _quantiles_about_mean(
    terms: np.ndarray, places: np.ndarray, levels: tuple[float, ...]
) -> Floats:
    """`terms` is [row, step, level]; `places` [step, path] is where among them each path lies."""
    ranks = np.arange(terms.shape[-1], dtype=np.float32)[:, None]
    shares = (1 - np.abs(places[:, None] - ranks)).clip(0).reshape(-1, places.shape[1])
    sums = terms.reshape(len(terms), -1) @ shares
    sums.sort(axis=1)
    chosen = (np.array(levels) * sums.shape[1]).astype(np.int64)
    return sums[:, chosen] - sums.mean(axis=1, keepdims=True)


def _shocks(steps: int, paths: int) -> Floats:
    """[step, path]: antithetic pairs, the same in every run."""
    half = np.random.default_rng(0).standard_normal((steps, paths // 2))
    return np.hstack([half, -half])


def _representatives(chances: Floats, steps: int) -> Ints:
    """For each row, the process under which a sum varies as much as under its mixture of them."""
    shocks = _shocks(min(steps, _PILOT_STEPS), _PILOT_PATHS)
    every = np.repeat(np.arange(len(PROCESSES))[:, None], _PILOT_PATHS, axis=1)
    variances = correlate(np.tile(shocks, (len(PROCESSES), 1, 1)), every).sum(axis=1).var(axis=1)
    return np.abs(np.log((chances @ variances)[:, None] / variances)).argmin(axis=1)
