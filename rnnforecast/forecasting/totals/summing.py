"""The distribution of a sum of forecasts, from how their errors moved together in the past.

Adding up bounds assumes that all errors agree, and adding up variances that none do. Here the
model forecasts again from earlier origins, and the errors show where between the two a sum lies.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from statistics import NormalDist

import numpy as np

from rnnforecast.core.forecaster.forecast import Forecast
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.prediction import predict_at
from rnnforecast.forecasting.totals.groups import Grouping
from rnnforecast.notices import warn
from rnnforecast.panel import Floats, Ints, Panel
from rnnforecast.settings.output import IntervalSettings

# A forecast at these normal scores stands for its distribution.
SUM_SCORES = np.linspace(-3, 3, 13)
SUM_LEVELS = tuple(NormalDist().cdf(score) for score in SUM_SCORES)
_WEIGHTS = np.exp(-(SUM_SCORES**2) / 2) / np.exp(-(SUM_SCORES**2) / 2).sum()

_FEWEST_ORIGINS, _MOST_ORIGINS = 8, 48
_WANTED_WINDOWS = 20_000
_POINTS_AT_ONCE = 500_000
_LEAST_HISTORY = 3
_ENOUGH_ORIGINS = 3
_POOLING_WEIGHT = 3  # horizons of a total's own errors
_LARGEST_ERROR = 6  # deviations: one freak error must not set the correlation
_LEAST_VARIANCE = 0.02  # as a share of what independent errors would give


@dataclass(frozen=True)
class Sum:
    """Over each group of series: at every step, or over the `steps` [series, time] as well."""

    grouping: Grouping
    steps: Ints | None = None

    def __call__(self, values: np.ndarray) -> Floats:
        """From [series, step, ...] to [group, step or 1, ...]."""
        if self.steps is not None:
            series = np.arange(len(values))[:, None]
            values = values[series, self.steps - 1].sum(axis=1, keepdims=True, dtype=float)
        return self.grouping.sum(values)


@dataclass(frozen=True)
class _Moments:
    mean: Floats  # [window, step]
    deviation: Floats
    lowest: Floats
    highest: Floats


def forecast_sums(
    model: Model,
    panel: Panel,
    forecast: Forecast,
    sums: list[Sum],
    *,
    bounds: IntervalSettings,
    threads: int | None = None,
) -> list[Forecast]:
    """For each of `sums`, a forecast whose point is exactly the sum of the points.

    `forecast` holds `SUM_LEVELS`, and may have been adjusted.
    """
    horizon = forecast.point.shape[1]
    predict = partial(
        predict_at,
        model,
        panel,
        horizon=horizon,
        levels=SUM_LEVELS,
        minimum=bounds.min,
        maximum=bounds.max,
        threads=threads,
    )
    ahead = _Moments(*_moments(forecast))
    backs = _origins(panel, horizon)
    found = _correlations(sums, ahead.deviation, _past_errors(panel, backs, horizon, predict))
    correlations = [
        _pooled(add, own, ahead.deviation, apart=backs[-1] / horizon)
        for add, own in zip(sums, found, strict=True)
    ]
    if any(np.isnan(correlation).any() for correlation in correlations):
        warn(
            "summed-bounds",
            "The history is too short to show how the errors of some totals move together, so "
            "their intervals are the summed bounds, which are on the wide side.",
        )
    return [
        _summed(add, forecast, ahead, np.nan_to_num(correlation, nan=1.0)[:, None])
        for add, correlation in zip(sums, correlations, strict=True)
    ]


def _moments_at(predict: Callable[[Windows], Forecast], windows: Windows, horizon: int) -> _Moments:
    size = max(1, _POINTS_AT_ONCE // horizon)
    parts = (predict(windows[first : first + size]) for first in range(0, len(windows), size))
    return _Moments(*np.concatenate([_moments(part) for part in parts], axis=1))


def _moments(forecast: Forecast) -> Floats:
    grid = np.stack([forecast.quantile(level) for level in SUM_LEVELS], axis=-1)
    variance = (grid - (grid @ _WEIGHTS)[..., None]) ** 2 @ _WEIGHTS
    variance[grid[..., 0] == grid[..., -1]] = 0  # exactly, for a value that is certain
    return np.stack([forecast.mean, np.sqrt(variance), grid[..., 0], grid[..., -1]])


def _origins(panel: Panel, horizon: int) -> Ints:
    """How many steps before the end each earlier forecast is made, ascending."""
    origins = int(np.clip(_WANTED_WINDOWS // len(panel), _FEWEST_ORIGINS, _MOST_ORIGINS))
    # Forecasts from the first part of a history are unlike the one being made.
    room = max(int(0.6 * np.median(panel.lengths)), _ENOUGH_ORIGINS)
    nearest = max(1, min(horizon, room // 2))
    furthest = min(room, nearest + origins * -(-horizon // 2))
    return np.unique(np.linspace(nearest, furthest, origins).astype(np.int64))


def _past_errors(
    panel: Panel, backs: Ints, horizon: int, predict: Callable[[Windows], Forecast]
) -> Iterator[Floats]:
    """For each earlier origin: the errors [series, step] in deviations, with NaN where unknown."""
    count = len(panel)
    for some in np.array_split(backs, min(len(backs), -(-len(backs) * count // _WANTED_WINDOWS))):
        cuts = panel.lengths - some[:, None]
        usable = cuts >= _LEAST_HISTORY
        errors = np.full((*cuts.shape, horizon), np.nan)
        if usable.any():
            windows = Windows(np.nonzero(usable)[1], cuts[usable])
            made = _moments_at(predict, windows, horizon)
            missed = panel.take(windows.series, windows.cuts, np.arange(horizon)) - made.mean
            with np.errstate(divide="ignore", invalid="ignore"):
                errors[usable] = (missed / made.deviation).clip(-_LARGEST_ERROR, _LARGEST_ERROR)
        yield from errors


def _correlations(sums: list[Sum], deviation: Floats, past: Iterator[Floats]) -> list[Floats]:
    """For each total, the mean correlation of its terms, weighted by their size; NaN if unknown."""
    tallies = [np.zeros((5, len(add.grouping.sizes))) for add in sums]
    for errors in past:
        size, error = deviation * ~np.isnan(errors), deviation * np.nan_to_num(errors)
        for add, tally in zip(sums, tallies, strict=True):
            squares, sizes = add(error**2), add(size**2)
            products, most = add(error) ** 2 - squares, add(size) ** 2 - sizes
            tally[:4] += np.sum([products, most, squares, sizes], axis=2)
            tally[4] += (add(size > 0) > 1).any(axis=1)
    correlations = []
    for products, most, squares, sizes, origins in tallies:
        with np.errstate(divide="ignore", invalid="ignore"):
            found = np.minimum(products / squares * (sizes / most), 1)
        correlations.append(np.where(origins >= _ENOUGH_ORIGINS, found, np.nan))
    return correlations


def _pooled(add: Sum, own: Floats, deviation: Floats, *, apart: float) -> Floats:
    """A few horizons `apart` say little of one total, so it leans on the others of its kind."""
    known = own[~np.isnan(own)]
    if len(known):
        own = (apart * own + _POOLING_WEIGHT * known.mean()) / (apart + _POOLING_WEIGHT)
    is_one_term = (add(deviation > 0) <= 1).all(axis=1)
    return np.where(is_one_term, 1.0, own)


def _summed(add: Sum, forecast: Forecast, ahead: _Moments, correlation: Floats) -> Forecast:
    mean, spread, apart = add(forecast.mean), add(ahead.deviation), add(ahead.deviation**2)
    variance = np.maximum(apart + correlation * (spread**2 - apart), _LEAST_VARIANCE * apart)
    with np.errstate(divide="ignore", invalid="ignore"):
        # What the terms share keeps their skew, and the rest tends to a normal curve.
        shared = (correlation * spread**2 / variance).clip(0, 1)
        kept = shared + (1 - shared) * add(ahead.deviation**3) / apart**1.5
        own_shape = (add(forecast.quantiles) - mean[..., None]) / spread[..., None]
    kept = np.nan_to_num(kept, nan=1.0)[..., None]
    normal = np.array([NormalDist().inv_cdf(level) for level in forecast.levels])
    shape = kept * np.nan_to_num(own_shape, posinf=0, neginf=0) + (1 - kept) * normal
    quantiles = mean[..., None] + np.sqrt(variance)[..., None] * shape
    is_counts = add.grouping.sum(forecast.is_intermittent) == add.grouping.sizes
    is_sparse_sum = is_counts[:, None] & (add(ahead.deviation > 0) > 1) & (mean > 0)
    quantiles[is_sparse_sum] = _gamma(mean[is_sparse_sum], variance[is_sparse_sum], normal)
    quantiles = quantiles.clip(
        add(np.minimum(ahead.lowest[..., None], forecast.quantiles)),
        add(np.maximum(ahead.highest[..., None], forecast.quantiles)),
    )
    quantiles[is_counts] = np.rint(quantiles[is_counts])
    return Forecast(
        point=add(forecast.point),
        mean=mean,
        levels=forecast.levels,
        quantiles=quantiles,
        notes=np.where(add.grouping.sizes == 1, forecast.notes[add.grouping.leaders], ""),
        is_intermittent=is_counts,
    )


def _gamma(mean: Floats, variance: Floats, scores: Floats) -> Floats:
    """Quantiles [total, level] at normal `scores`, by Wilson and Hilferty's cube.

    Most quantiles of a sparse count are zero, so they say nothing of the shape of a sum.
    """
    ninth = (variance / (9 * mean**2)).clip(max=1)[:, None]
    return mean[:, None] * (1 - ninth + scores * np.sqrt(ninth)).clip(0) ** 3
