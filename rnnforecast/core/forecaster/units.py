"""Bring windows to the form that the network knows, whatever their sign and unit."""

from dataclasses import dataclass

import numpy as np

from rnnforecast.panel import Floats, Ints, RaggedSeries

_YEAR = 52  # weeks
_SAMPLES = 29  # of each week; a prime, so that they fall on all hours of the day
_UNPROVEN = 0.5  # the weight of a yearly season that was seen once


@dataclass(frozen=True)
class Units:
    """The data's values are the network's times `factor`, plus `shift`."""

    unit: Floats  # [window, 1]: negative for a series that is; the price of one sale, if it shows
    factor: Floats  # [window, step or 1]: the unit, times calendar peaks and the yearly season
    shift: Floats | float = 0.0

    def apply(self, ahead: Floats) -> Floats:
        return (ahead - self.shift) / self.factor

    def undo(self, ahead: Floats) -> Floats:
        """For [window, step] or [window, step, level], whose levels stay in order."""
        if not np.any(self.shift) and (self.factor == 1).all():
            return ahead
        steps = slice(ahead.shape[1])
        factor, shift = (
            self.factor[:, steps],
            np.broadcast_to(self.shift, self.factor.shape)[:, steps],
        )
        if ahead.ndim == 2:
            return ahead * factor + shift
        ahead = np.where(self.unit[..., None] < 0, ahead[..., ::-1], ahead)
        return ahead * factor[..., None] + shift[..., None]


def find_unit(history: Floats) -> Floats:
    """[window, 1]. Costs are made positive, and rare sales at one price become counts."""
    unit = np.where((history < 0).sum(axis=1) > 9 * (history > 0).sum(axis=1), -1.0, 1.0)
    if len(rows := np.flatnonzero((history == 0).any(axis=1))):
        sizes = np.nan_to_num(history[rows]) * unit[rows, None]
        least = np.where(sizes > 0, sizes, np.inf).min(axis=1, keepdims=True)
        counts = sizes / least
        is_counts = (np.abs(counts - np.rint(counts)) < 1e-5 * counts + 1e-9).all(axis=1)
        is_counts &= (counts.max(axis=1) < 1000) & ((sizes > 0).sum(axis=1) > 3)
        unit[rows[is_counts]] *= least[is_counts, 0]
    return unit[:, None]


def in_unit(values: Floats, unit: Floats) -> Floats:
    """Counts come out whole, whatever the division's rounding."""
    if (unit == 1).all():
        return values
    return np.where(np.abs(unit) == 1, values * unit, np.rint(values / unit))


def with_yearly_season(
    unit: Floats, data: RaggedSeries, series: Ints, cuts: Ints, *, week: int, horizon: int
) -> Units:
    """For data finer than daily, whose profiles reach back weeks: how earlier years moved on.

    The move counts as far as one year has foretold the next, and only from the second week on.
    """
    if week <= 7 or horizon <= week or cuts.max() < (_YEAR + 1) * week:
        return Units(unit, unit)
    weeks = np.arange(-min(4 * _YEAR, cuts.max() // week), 0)
    steps = (weeks[:, None] * week + np.arange(_SAMPLES) * week // _SAMPLES).ravel()
    values = (data.take(series, cuts, steps) * np.sign(unit)).reshape(len(cuts), len(weeks), -1)
    bounds = _nanquantiles(values.reshape(len(cuts), -1), (0.005, 0.995))[..., None, None]
    values = values.clip(bounds[:, 0], bounds[:, 1])
    levels = _mean(values, axis=2)
    is_ratio = bounds[:, 0, 0] >= 0
    floor = 0.05 * np.abs(_mean(levels, axis=1))[:, None] + 1e-300
    levels = np.where(is_ratio, np.log(np.maximum(levels, floor)), levels)
    padded = np.pad(levels, ((0, 0), (4 * _YEAR + 2 - len(weeks), 1)), constant_values=np.nan)
    smooth = _mean(np.lib.stride_tricks.sliding_window_view(padded, 3, axis=1), axis=2)

    later, earlier = smooth[:, _YEAR:], smooth[:, :-_YEAR]
    later, earlier = later + 0 * earlier, earlier + 0 * later
    later, earlier = (one - _mean(one, axis=1)[:, None] for one in (later, earlier))
    slope = np.nansum(later * earlier, axis=1) / (np.nansum(earlier**2, axis=1) + 1e-300)
    overlap = np.isfinite(later).sum(axis=1)
    weight = (slope.clip(0, 1) * overlap + _UNPROVEN * 8) / (overlap + 8)

    years = smooth[:, 1:].reshape(len(cuts), 4, _YEAR) - smooth[:, :-1:_YEAR, None]
    moves = np.nan_to_num(_mean(years, axis=1)) * weight[:, None]
    ahead = np.arange(horizon) / week
    knots = np.arange(_YEAR) + 0.5
    move = np.array([np.interp(ahead, knots, row, period=_YEAR) for row in moves])
    move *= (ahead - 1).clip(0, 1)
    return Units(unit, unit * np.exp(move * is_ratio), np.sign(unit) * move * ~is_ratio)


def _mean(values: Floats, axis: int) -> Floats:
    """NaN, with no warning, where there are no values."""
    count = np.isfinite(values).sum(axis=axis)
    return np.nansum(values, axis=axis) / np.where(count, count, np.nan)


def _nanquantiles(values: Floats, shares: tuple[float, ...]) -> Floats:
    ranks = np.rint(np.isfinite(values).sum(axis=1, keepdims=True).clip(1) - 1) * shares
    return np.take_along_axis(np.sort(values, axis=1), np.rint(ranks).astype(np.int64), axis=1)
