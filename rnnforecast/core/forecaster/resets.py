"""Series that accumulate and are reset: a counter that restarts, a disk that is cleaned up, a tank
that is refilled.

Nothing in the history says when the next reset comes, so such a series is forecast as if none did.
The resets are taken out, the recent drift is subtracted, and the network forecasts what remains.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rnnforecast.core.forecaster.readout import NORMAL_SCORES
from rnnforecast.core.forecaster.sizes import MEDIAN
from rnnforecast.panel import Floats, Ints

SEARCHED = 2048  # points before the cut
_FEWEST_POINTS = 20
_RESET_SIZE = 4  # times the upper quartile of the steps
_RESET_OVER_NOISE = 8  # the largest reset, over all but a thirtieth of the other falls
_SHORTEST_RUN = 6  # steps from one reset to the next, on average
_MONTH_IN_DAYS = (28, 31)


class Drift(NamedTuple):
    slope: float  # per step
    error: float = 0.0  # its standard error
    span: float = np.inf  # the latest steps, over which it holds


@dataclass(frozen=True)
class Accumulation:
    """One window's history, split into what the network forecasts and what is added to that."""

    residual: Floats  # [point]
    baseline: Floats  # [step]
    last: float
    direction: int  # 1 if it never falls between resets, -1 if it never rises, otherwise 0
    drift_error: float  # the standard error of the baseline's slope

    def restore(self, forecast: Floats) -> Floats:
        """From a forecast of the residual, [step] or [step, level]."""
        if forecast.ndim == 2 and self.drift_error:
            median, leads = forecast[:, [MEDIAN]], np.arange(1, len(forecast) + 1)[:, None]
            reach = np.hypot(forecast - median, self.drift_error * leads * NORMAL_SCORES)
            forecast = median + np.sign(NORMAL_SCORES) * reach
        total = (forecast.T + self.baseline).T
        if not self.direction:
            return total
        gain = (self.direction * (total - self.last)).clip(0)
        return self.last + self.direction * np.maximum.accumulate(gain)


def remove_resets(
    history: Floats, seasons: Sequence[float], horizon: int
) -> dict[int, Accumulation]:
    """For the rows of `history` [window, point] that have resets. NaN marks a gap."""
    totals = {int(row): _without_resets(history[row], seasons) for row in _candidates(history)}
    return {
        row: detrended(total, _recent_drift(total, seasons, horizon), horizon)
        for row, total in totals.items()
        if total is not None
    }


def _candidates(history: Floats) -> Ints:
    """A test of all windows at once, which spares most the full one: the ordinary steps add up to
    a drift, and some step against it dwarfs the others that are."""
    seen = ~np.isnan(history)
    if not seen.all():
        latest = np.maximum.accumulate(seen * np.arange(history.shape[1]), axis=1)
        history = np.take_along_axis(history, latest, axis=1)
    steps, count = np.nan_to_num(np.diff(history), copy=False), seen.sum(axis=1).clip(1)
    large = 2.5 * np.abs(steps).sum(axis=1) / count
    found = np.zeros(len(history), bool)
    for rises in (steps, -steps):
        others = rises * (rises > -large[:, None])
        noise = np.linalg.norm(np.minimum(others, 0), axis=1) / np.sqrt(count)
        has_drift = others.sum(axis=1) > 3 * np.linalg.norm(others, axis=1)
        found |= has_drift & (-rises.min(axis=1, initial=0) > np.maximum(large, 12 * noise))
    return np.flatnonzero(found & (count >= _FEWEST_POINTS))


def _without_resets(history: Floats, seasons: Sequence[float]) -> Floats | None:
    """The history with each reset replaced by an ordinary step, ending at its own last value."""
    at = np.flatnonzero(~np.isnan(history))
    steps, lengths = np.diff(history[at]), np.diff(at)
    rates = np.sort(np.abs(steps) / lengths)
    is_jump = np.abs(steps) > _RESET_SIZE * rates[3 * len(rates) // 4]
    for sign in (1, -1):
        values = sign * history[at]
        resets = _lasting_falls(values, np.flatnonzero(is_jump & (sign * steps < 0)))
        if not 0 < len(resets) * _SHORTEST_RUN <= len(steps):
            continue
        rises = np.diff(values)
        rate = np.delete(rises, resets).sum() / np.delete(lengths, resets).sum()
        rises[resets] = rate * lengths[resets]
        total = np.append(0, rises.cumsum())
        ordinary_fall = -np.sort(rises)[len(rises) // 30]
        if (
            np.max(values[resets] - values[resets + 1]) > _RESET_OVER_NOISE * ordinary_fall
            and _is_steady(total, lag=max(len(steps) // (4 * len(resets) + 4), 2))
            and _undoes_the_rise(values, resets, total[-1])
            and not _is_scheduled(at[resets], len(history), seasons)
        ):
            result = np.full(len(history), np.nan)
            result[at] = history[at[-1]] + sign * (total - total[-1])
            return result
    return None


def _lasting_falls(values: Floats, falls: Ints) -> Ints:
    """Those that a running median of five keeps, unlike the edge of a spike or of a dropout."""
    offsets, last = np.arange(3), len(values) - 1
    before = np.sort(values[(falls[:, None] - offsets).clip(0)])[:, 1]
    after = np.sort(values[(falls[:, None] + 1 + offsets).clip(max=last)])[:, 1]
    return falls[before - after > 0.3 * (values[falls] - values[falls + 1])]


def _is_steady(total: Floats, lag: int) -> bool:
    """Whether it rises over most spans of `lag` points, falls over hardly any, and has no surges.

    It may stand still at times, as a full disk or an idle counter does.
    """
    rises = np.sort(total[lag:] - total[:-lag])
    lowest, low, highest = rises[(np.array([0.03, 0.35, 0.97]) * len(rises)).astype(int)]
    mean = rises.mean()
    return bool(mean > 0 and lowest > -0.1 * mean and low > 0.4 * mean and highest < 4 * mean)


def _undoes_the_rise(values: Floats, resets: Ints, rise: float) -> bool:
    """Unlike a recession in a growing economy, resets are deep, or keep the level in bounds."""
    before, after = values[resets], values[resets + 1]
    depth = (before - after) / np.maximum(np.abs(before), np.abs(after))
    share = (before - after).sum() / rise
    return bool(share < 3 and (depth.max() > 0.5 or share > 0.25))


def _is_scheduled(resets: Ints, end: int, seasons: Sequence[float]) -> bool:
    """Resets like those of a month-to-date total are a season, which the network forecasts."""
    runs = np.diff(resets)
    if not len(runs) or end - 2 - resets[-1] > runs.max() + 3:
        return False
    for season in seasons:
        cycles = np.rint(runs / season)
        if (cycles == 1).mean() >= 0.5 and (np.abs(runs - cycles * season) < 1).mean() >= 0.75:
            return True
    is_monthly = _MONTH_IN_DAYS[0] <= runs.min() and runs.max() <= _MONTH_IN_DAYS[1]
    return len(runs) >= 3 and (is_monthly or runs.min() == runs.max())


def _recent_drift(total: Floats, seasons: Sequence[float], horizon: int) -> Drift:
    """Per step over the last horizon, in whole seasons so that their shape cancels."""
    at = np.flatnonzero(~np.isnan(total))
    span = max(horizon, _FEWEST_POINTS)
    fitting = [season for season in seasons if season <= min(at[-1] - at[0], 8 * span)]
    season = max(fitting, default=1)
    first = max(at[-1] - np.ceil(span / season) * season, at[0])
    return Drift((total[at[-1]] - np.interp(first, at, total[at])) / (at[-1] - first))


def detrended(total: Floats, drift: Drift, horizon: int) -> Accumulation:
    at = np.flatnonzero(~np.isnan(total))
    line = drift.slope * np.arange(-len(total), horizon).clip(-drift.span)
    line += np.nanmean(total - line[: len(total)])
    steps = np.diff(total[at])
    return Accumulation(
        residual=total - line[: len(total)],
        baseline=line[len(total) :],
        last=total[at[-1]],
        direction=int(steps.min() >= 0) - int(steps.max() <= 0),
        drift_error=drift.error,
    )
