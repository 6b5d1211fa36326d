"""Whether the data's latest day is unlike anything that its history leads one to expect.

This is a control chart. Each day is compared with a few seasonal naive forecasts of it, and the
limit for the latest comes from the same comparison on the days before. A day is one step for data
that is daily or coarser.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rnnforecast.core.forecaster.resets import remove_resets
from rnnforecast.panel import Floats, Ints, Panel

# Gives the job's last forecast for a panel's series at some grid positions, or NaN.
LastForecast = Callable[[Panel, Ints], Floats]

_MOST_SERIES = 2000
_MOST_DAYS = 800
_FEWEST_DAYS = 4
_USUAL = 0.99  # the quantile of earlier days that sets a limit, so that one outage does not
_MARGIN = 1.5  # by which the latest day must exceed that limit
_LARGEST_RATIO = 1e6
_SHARE_MARGIN = 0.15
_ONE_SIGN = 0.98  # a series' sum over the sum of its sizes, which allows for a rare refund


@dataclass(frozen=True)
class DailyLevels:
    """A series that has kept to one sign goes by its signed mean, and any other by its size."""

    values: Floats  # [series, day], latest first: the day's mean, over that of the whole series
    published: Floats  # [series]: the job's forecast of the latest day, likewise
    new: int  # how many of the days have not been accepted
    season: int
    year: int

    @classmethod
    def of(
        cls, panel: Panel, end: int, new_steps: int, forecast: LastForecast | None
    ) -> "DailyLevels":
        """Days that end at grid position `end`. If less than one is new, only that part of each."""
        if len(panel) > _MOST_SERIES:
            panel = panel.select(np.random.default_rng(0).choice(len(panel), _MOST_SERIES, False))
        day = week = year = 1
        if panel.calendar.has_dates:
            day, week, year = (panel.calendar.steps(span) for span in ("1d", "1w", "1y"))
        count = min((end - int(panel.starts.min())) // day + 1, _MOST_DAYS)
        stops = end + 1 - day * np.arange(count) - panel.starts[:, None]
        stop, first = (
            panel.offsets[:-1, None] + index.clip(0, panel.lengths[:, None])
            for index in (stops, stops - min(new_steps, day))
        )
        signed, seen = np.nan_to_num(panel.values), ~np.isnan(panel.values)
        edges = np.stack([first, stop], axis=-1)[:, ::-1].ravel()
        sums, sizes, counts = (
            np.add.reduceat(np.append(each, 0.0), edges)[::2].reshape(stop.shape)[:, ::-1]
            for each in (signed, np.abs(signed), seen)
        )
        new = -(-new_steps // day)
        with _quietly():
            is_accepted = (stop > first) & (np.arange(count) >= new)
            balance = sums.sum(axis=1, where=is_accepted) / sizes.sum(axis=1, where=is_accepted)
            sign = np.where(np.abs(balance) > _ONE_SIGN, np.sign(balance), 0)[:, None]
            means = np.where(stop > first, np.where(sign, sign * sums, sizes) / counts, np.nan)
            scale = np.nanmean(means[:, new:], axis=1, keepdims=True)
            values = np.where(scale > 0, means / scale, np.nan * means)
            published = np.full(len(panel), np.nan)
            if forecast:
                steps = forecast(panel, end - np.arange(min(new_steps, day)))
                published = np.where(sign, sign * steps, np.abs(steps)).mean(axis=1) / scale[:, 0]
        season = week // day if week > day else year if year <= 12 else 1
        return cls(
            values, published, new, season if count > 3 * season + new else 1, round(year / day)
        )

    def earlier(self, values: Floats, days: int) -> Floats:
        shifted = np.full(values.shape, np.nan)
        shifted[:, : max(values.shape[1] - days, 0)] = values[:, days:]
        return shifted


def total_ratio(levels: DailyLevels, least: float) -> float | None:
    """The latest day's total over the nearest forecast of it, if that is out of the ordinary."""
    actual, ratios = levels.values, []
    with _quietly():
        for expected in _forecasts(levels):
            both = np.isfinite(actual + expected)
            totals = [np.where(both, each, 0) for each in (actual, expected)]
            # One series that soars is news about that series, not a fault of the feed.
            soaring = (totals[0] - totals[1]).argmax(axis=0), np.arange(actual.shape[1])
            trimmed = [each.sum(axis=0) - each[soaring] * (both.sum(axis=0) > 2) for each in totals]
            ratio = np.where(trimmed[0] == trimmed[1], 1, trimmed[0] / trimmed[1])
            ratios.append(np.where(both.any(axis=0), ratio, np.nan))
        nearest = _nearest_to_one(ratios).clip(-_LARGEST_RATIO, _LARGEST_RATIO)
        logs = np.log(nearest.clip(1 / _LARGEST_RATIO))
    limit = _usual(np.sign(logs[0]) * logs[levels.new :]) + np.log(_MARGIN)
    is_odd = abs(logs[0]) > max(limit, np.log(least))
    return float(nearest[0]) if is_odd else None


def jumping_share(levels: DailyLevels, least: float) -> float | None:
    """The share of the series that jump the same way on the latest day, if out of the ordinary."""
    with _quietly():
        ratios = _nearest_to_one([levels.values / each for each in _forecasts(levels)])
    for jumps in (ratios < 1 / least, ratios > least):
        counts = jumps.sum(axis=0)
        known = (~np.isnan(ratios)).sum(axis=0)
        shares = np.where(known > 0, counts / known.clip(1), np.nan)
        if counts[0] > 1 and shares[0] > _MARGIN * _usual(shares[levels.new :]) + _SHARE_MARGIN:
            return float(shares[0])
    return None


def usual_silent_share(levels: DailyLevels) -> float:
    """Of the series that have a value one day, how many may have none on the new days after it."""
    seen = ~np.isnan(levels.values)
    so_far = np.c_[np.zeros(len(seen)), seen.cumsum(axis=1)]
    is_silent = so_far[:, levels.new : -1] == so_far[:, : -levels.new - 1]
    before = seen[:, levels.new :]
    shares = (is_silent & before).sum(axis=0) / before.sum(axis=0).clip(1)
    usual = _usual(shares[levels.new :])
    return _MARGIN * usual if np.isfinite(usual) else 0.0


def _forecasts(levels: DailyLevels) -> list[Floats]:
    """From accepted days: the median of three seasons, that at the latest level, and last year.

    The job's own forecast counts too, since it knows of planned promotions and closures, and so
    does the level to which a series has been reset before, as a disk is by a clean-up.
    """
    values, season, new = levels.values, levels.season, levels.new
    first = -(-new // season) * season
    a, b, c = (levels.earlier(values, first + season * back) for back in range(3))
    typical = np.fmax(np.fmin(a, b), np.fmin(np.fmax(a, b), c))
    change = levels.earlier(values / typical, new) if season > 1 else a / typical
    forecasts = [typical, np.where(np.isfinite(change), typical * change, typical)]
    reset, accepted = typical[:, 0].copy(), values[:, : new - 1 : -1]
    for row, habit in remove_resets(accepted, (), 2).items() if accepted.size else ():
        reset[row] = (np.nanmin if np.diff(habit.baseline) > 0 else np.nanmax)(accepted[row])
    unknown = np.full(values[:, 1:].shape, np.nan)
    forecasts += [np.c_[levels.published, unknown], np.c_[reset, unknown]]
    if levels.year > max(new, 12):
        weeks = levels.year // season * season
        forecasts += [levels.earlier(values, lag) for lag in {weeks, levels.year}]
    return forecasts


def _nearest_to_one(ratios: list[Floats]) -> Floats:
    """One if the ratios lie on both sides of it."""
    stack = np.stack(ratios)
    low, high = np.fmin.reduce(stack), np.fmax.reduce(stack)
    return np.maximum(low, np.minimum(high, 1))


def _usual(scores: Floats) -> float:
    """A high quantile, raised where few days leave it uncertain."""
    scores = scores[~np.isnan(scores)]
    if len(scores) < _FEWEST_DAYS:
        return np.inf
    return max(np.quantile(scores, _USUAL), 0.0) * (1 + 2 / np.sqrt(len(scores)))


def _quietly() -> warnings.catch_warnings:
    """Empty days and zeros give NaN and infinities, as they are meant to."""
    return warnings.catch_warnings(action="ignore", category=RuntimeWarning)
