"""How unusual the latest values of series are. Arrays are [series, step], with NaN for a gap."""

from dataclasses import dataclass

import numpy as np

from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.prediction import predict_at
from rnnforecast.metrics.errors import window_means
from rnnforecast.panel import Floats, Ints, Panel

_TAIL, _TAIL_SCORE = 0.01, 2.326
_RESOLUTION = 1e-3  # of a forecast: a smaller miss is of no interest, however smooth the series
_MIN_SHIFT = 3  # steps
_PRIOR_STEPS = 7  # steps' worth of belief that the forecast starts at the right level
_SHARED_ERROR = 0.2  # the least part of a forecast's spread that no averaging removes


@dataclass(frozen=True, kw_only=True)
class Residuals:
    actual: Floats
    point: Floats
    mean: Floats
    spread: Floats  # the forecast's standard deviation, on the side where the value fell


def residuals(
    model: Model, panel: Panel, windows: Windows, horizon: int, *, threads: int | None
) -> Residuals:
    forecast = predict_at(
        model, panel, windows, horizon=horizon, levels=(_TAIL, 1 - _TAIL), threads=threads
    )
    actual, point = panel.take(windows.series, windows.cuts, np.arange(horizon)), forecast.point
    tail = np.where(actual > point, forecast.quantile(1 - _TAIL), forecast.quantile(_TAIL))
    # Whole numbers cannot miss by less than one.
    is_whole = ~(panel.take(windows.series, windows.cuts, np.arange(-32, 0)) % 1 > 0).any(axis=1)
    least = np.maximum(_RESOLUTION * np.abs(point), np.where(is_whole, 0.5, 1e-12)[:, None])
    spread = np.maximum(np.abs(tail - point) / _TAIL_SCORE, least)
    return Residuals(actual=actual, point=point, mean=forecast.mean, spread=spread)


def largest_jump(found: Residuals, first: Ints) -> tuple[Ints, Floats]:
    """The step, from `first` on, whose error departs most from those just before, and its score.

    A return to the forecast, as when an outage ends, is no departure.
    """
    errors = (found.actual - found.point) / found.spread
    padded = np.pad(np.nan_to_num(errors), ((0, 0), (3, 0)))
    before = np.median([padded[:, i : i - 3] for i in range(3)], axis=0)
    jumps = np.abs(errors - before)
    counts = (np.arange(errors.shape[1]) >= first[:, None]) & (np.abs(errors) > np.abs(before) / 2)
    sizes = np.where(counts, jumps, 0)
    usual = np.clip(1.25 * np.nan_to_num(window_means(jumps), nan=1), 1e-9, 1)
    return sizes.argmax(axis=1), sizes.max(axis=1) / usual


def change_point(found: Residuals) -> tuple[Ints, Floats]:
    """The step from which the errors' mean differs most from before (CUSUM), and its score."""
    errors = found.actual - found.mean
    seen = ~np.isnan(errors)
    errors = np.nan_to_num(errors / window_means(np.where(seen, found.spread, np.nan))[:, None])
    after, count = (np.cumsum(x[:, ::-1], axis=1)[:, ::-1] for x in (errors, seen))
    earlier = count[:, :1] - count + _PRIOR_STEPS
    step = after / count.clip(min=1) - (after[:, :1] - after) / earlier
    sizes = np.abs(step) * np.sqrt(count * earlier / (count + earlier)) * (count >= _MIN_SHIFT)
    return sizes.argmax(axis=1), sizes.max(axis=1)


def shift_score(found: Residuals, usual: Floats) -> Floats:
    """The mean error in standard errors, or zero unless it lasted. `usual` is the least of one."""
    errors = found.actual - found.mean
    seen = ~np.isnan(errors)
    count, mean = seen.sum(axis=1), window_means(errors)
    is_late = np.cumsum(seen, axis=1) > count[:, None] / 2
    halves = [window_means(np.where(half, errors, np.nan)) for half in (is_late, ~is_late)]
    has_lasted = np.minimum(halves[0] * mean, halves[1] * mean) > mean**2 / 2
    spread = np.sqrt(window_means(np.where(seen, found.spread**2, np.nan)))
    error = spread * np.maximum(1 / np.sqrt(count.clip(min=1)), _SHARED_ERROR)
    return has_lasted * np.abs(mean) / np.maximum(error, np.where(np.isnan(usual), spread, usual))


def jump_spread(history: Floats, back: Ints, lag: int) -> Floats:
    """The standard deviation that a series' larger jumps imply, up to `back` steps from its end."""
    past = _before(history, back)
    jumps = [np.sort(np.abs(past[:, k:] - past[:, :-k])) for k in {1, lag} if k < past.shape[1]]
    ranks = [(0.99 * (~np.isnan(each)).sum(axis=1, keepdims=True)).astype(int) for each in jumps]
    large = [np.take_along_axis(*pair, axis=1)[:, 0] for pair in zip(jumps, ranks, strict=True)]
    return np.fmin.reduce(large) / (2.576 * 2**0.5)


def shift_spread(history: Floats, back: Ints, lag: int) -> Floats:
    """How far the mean of `back` steps has moved by itself, from whole seasons earlier."""
    past, places = _before(history, back), np.arange(history.shape[1])

    def earlier(values: Floats, steps: Ints) -> Floats:
        index = places - steps[:, None]
        return np.where(index >= 0, np.take_along_axis(values, index.clip(min=0), axis=1), np.nan)

    changes = past - earlier(past, -(-back // lag) * lag)
    totals, counts = (np.cumsum(x, axis=1) for x in (np.nan_to_num(changes), ~np.isnan(changes)))
    counts = counts - earlier(counts, back)
    means = (totals - earlier(totals, back)) / np.where(counts > back[:, None] / 2, counts, np.nan)
    means[np.isnan(past)] = np.nan
    blocks = (~np.isnan(means)).sum(axis=1) / back
    variance = window_means((means - window_means(means)[:, None]) ** 2) / 2
    return np.sqrt(variance * (1 + 4 / np.where(blocks >= 1, blocks, np.nan)))


def final_run(events: Floats, *, beyond: Ints | int = 0) -> tuple[Ints, Floats]:
    """The steps since an event last failed to occur, and the chance of such a run.

    `events` are 1, 0 or NaN, and go on occurring for `beyond` steps. The chance is that of a Markov
    chain fitted to what came before, or 1 if the series has had as long a run already.
    """
    places = np.arange(events.shape[1])
    runs = places - np.maximum.accumulate(np.where(events == 0, places, -1), axis=1)
    runs = np.minimum(runs, np.cumsum(~np.isnan(events), axis=1))
    past, length = _before(events, runs[:, -1]), runs[:, -1] + beyond
    hits, stays = np.nansum(past, axis=1), np.nansum(past[:, 1:] * past[:, :-1], axis=1)
    start = (hits - stays + 0.5) / ((past == 0).sum(axis=1) + 1)
    chance = start * ((stays + start) / (hits + 1)) ** (length - 1.0)
    longest = np.where(past == 1, runs, 0).max(axis=1)
    return length, np.where(length > longest, chance, 1)


def _before(history: Floats, back: Ints) -> Floats:
    return np.where(np.arange(-history.shape[1], 0) < -back[:, None], history, np.nan)
