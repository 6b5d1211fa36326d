"""What a history shows that a series cannot do: leave zero at some times, fall, or pass a bound."""

from dataclasses import dataclass

import numpy as np

from rnnforecast.core.arrays import weighted_mean
from rnnforecast.core.forecaster.profiles import folding
from rnnforecast.core.forecaster.sizes import MEDIAN
from rnnforecast.core.forecaster.units import find_unit
from rnnforecast.core.forecaster.windows import Context, WindowBuilder, Windows
from rnnforecast.panel import Floats, Ints

_LEAST_CYCLES = 3  # of zeros at a phase
_BY_CHANCE = 0.05  # that any phase of a window holds only zeros
_OFTEN_ZERO = 0.3
_FEW = 16
_LONG_FALL = 48  # steps, which are enough to compare its swings
# In logarithms: how far past its largest value each point of history lets a forecast grow, and
# how much further its bounds may lie.
_GROWTH_PER_POINT, _BOUNDS_MARGIN = 0.16, 3.0
_RISING, _RUNNING_TOTAL = 8, 48  # steps without a fall that bind the median, and every quantile


def keep_zeros(
    quantiles: Floats, mean: Floats, context: Context, periods: tuple[float, ...]
) -> None:
    """Sets to zero, in place, the steps at a phase or date that has always been zero."""
    rows = np.flatnonzero((context.history == 0).sum(axis=1) >= _LEAST_CYCLES)
    if not len(rows):
        return
    history, horizon = context.history[rows], mean.shape[1]
    closed, chance = _always_zero(history, periods, horizon)
    closed = closed[:, -horizon:]
    for days in context.like_days.values.values() if context.like_days else ():
        like = days[0, rows, :horizon]
        seen = np.isfinite(like).sum(axis=-1)
        is_sure = (seen >= _LEAST_CYCLES) & (chance**seen * 365 < _BY_CHANCE)
        closed |= is_sure & ((like == 0).sum(axis=-1) == seen) & (history[:, -1:] != 0)
    window, step = np.nonzero(closed)
    quantiles[rows[window], step], mean[rows[window], step] = 0, 0


def _always_zero(
    history: Floats, periods: tuple[float, ...], horizon: int
) -> tuple[np.ndarray, Floats]:
    """[window, history + horizon], and the chance [window, 1] of a zero at any other step."""
    length = history.shape[1]
    is_seen, is_zero = 1.0 * np.isfinite(history), 1.0 * (history == 0)
    closed = np.zeros((len(history), length + horizon), bool)

    def chance_outside(excluded: np.ndarray) -> Floats:
        zeros, seen = ((one * ~excluded[:, :length]).sum(axis=1) for one in (is_zero, is_seen))
        return ((zeros + 1) / (seen + 2))[:, None]

    for period in periods:
        folds = folding(length, horizon, period)
        phases = folds.places % folds.cells.shape[1]
        seen, zeros = (folds.fold(one).sum(axis=1)[:, phases] for one in (is_seen, is_zero))
        suspect = (zeros == seen) & (seen >= _LEAST_CYCLES)
        closed |= suspect & (chance_outside(suspect | closed) ** seen * period < _BY_CHANCE)
    return closed, chance_outside(closed)


@dataclass(frozen=True)
class Limits:
    """For each window."""

    floor: Floats
    ceiling: Floats
    is_intermittent: np.ndarray  # often zero, so that the mean is what adds up
    tick: Floats  # of an intermittent series whose values are whole multiples of it; else 0
    direction: Floats  # 1 if it has never fallen, -1 if it is negative and has never risen
    largest: Floats  # in size; for a series that has never turned, its latest value
    count: Ints  # of its values

    def impose(self, quantiles: Floats, mean: Floats) -> None:
        """In place, for `quantiles` [window, step, level] and `mean` [window, step]."""
        self._limit_growth(quantiles, mean)
        self._keep_direction(quantiles, mean)

    def _limit_growth(self, quantiles: Floats, mean: Floats) -> None:
        """A few points cannot show that growth will go on compounding."""
        if not len(rows := np.flatnonzero((self.count < _FEW) & (self.largest != 0))):
            return
        limit = np.abs(self.largest[rows]) * np.exp(_GROWTH_PER_POINT * self.count[rows])
        limit, sizes = limit[:, None, None], np.abs(quantiles[rows][..., [MEDIAN]])
        shrink = limit / np.maximum(sizes, limit)
        widest = limit * np.exp(_BOUNDS_MARGIN)
        quantiles[rows] = (quantiles[rows] * shrink).clip(-widest, widest)
        mean[rows] = (mean[rows] * shrink[..., 0]).clip(-2 * limit[..., 0], 2 * limit[..., 0])

    def _keep_direction(self, quantiles: Floats, mean: Floats) -> None:
        if not len(rows := np.flatnonzero(self.direction)):
            return
        sign, latest = self.direction[rows, None, None], self.largest[rows, None, None]
        paths = sign * np.concatenate([quantiles[rows], mean[rows, :, None]], axis=-1)
        onward = np.maximum.accumulate(np.maximum(paths, sign * latest), axis=1)
        is_behind = (paths < paths[..., [MEDIAN]]) & (self.count <= _RUNNING_TOTAL)[
            rows, None, None
        ]
        is_behind[..., -1] = False
        paths = sign * np.where(is_behind, paths, onward)
        quantiles[rows], mean[rows] = paths[..., :-1], paths[..., -1]


def find_limits(builder: WindowBuilder, windows: Windows, is_percentage: np.ndarray) -> Limits:
    recent = builder.history(windows, int(builder.lookbacks(windows).max()))
    seen, zeros = np.isfinite(recent).sum(axis=1), (recent == 0).sum(axis=1)
    has_negative, has_positive = builder.signs(windows)
    sign = np.where(has_negative & ~has_positive, -1.0, 1.0)
    is_bounded = ~(has_negative & has_positive) & ~_heads_through_zero(recent * sign[:, None])
    highest = np.fmax.reduce(recent, axis=1)
    # A share shows itself by its unit, or by coming to rest at exactly 100 or 1.
    is_full = ((recent == highest[:, None]).sum(axis=1) >= 3) & (
        highest != np.fmin.reduce(recent, 1)
    )
    top = np.where((is_percentage & (highest <= 100)) | (is_full & (highest == 100)), 100, np.inf)
    top[is_full & (highest == 1) & ((recent > 0) & (recent < 1)).any(axis=1)] = 1

    tick, is_intermittent = np.zeros(len(recent)), np.zeros(len(recent), bool)
    if len(rows := np.flatnonzero(zeros > _OFTEN_ZERO * seen)):
        values = recent[rows] * sign[rows, None]
        unit = np.abs(find_unit(values))
        is_counts = (unit[:, 0] != 1) | ~(np.floor(values) < values).any(axis=1)
        closed = _always_zero(values, builder.seasons, 0)[0] & (values == 0)
        by_chance = (zeros[rows] - closed.sum(1)) > _OFTEN_ZERO * (seen[rows] - closed.sum(1))
        is_intermittent[rows] = (is_counts | by_chance) & ~(values < 0).any(axis=1)
        tick[rows] = unit[:, 0] * is_counts * is_intermittent[rows]

    onward = recent * sign[:, None]
    never_fell = ~(onward < np.fmax.accumulate(onward, axis=1)).any(axis=1)
    rises = (np.diff(onward, axis=1) > 0).sum(axis=1)
    return Limits(
        floor=np.where(is_bounded & (sign > 0), 0, -np.inf),
        ceiling=np.where(has_negative, np.where(is_bounded & (sign < 0), 0, np.inf), top),
        is_intermittent=is_intermittent,
        tick=tick,
        direction=sign * (never_fell & (rises >= _RISING) & ~(has_negative & has_positive)),
        largest=sign * np.fmax.reduce(np.abs(recent), axis=1),
        count=seen,
    )


def _heads_through_zero(values: Floats) -> np.ndarray:
    """Whether a series falls steadily and is not slowing, as a balance does and demand doesn't."""
    found = np.zeros(len(values), bool)
    highest, lowest = np.fmax.reduce(values, axis=1), np.fmin.reduce(values, axis=1)
    is_low = values[:, -1] < np.minimum(0.7 * highest, 1.5 * lowest + 0.1 * highest)
    rows = np.flatnonzero(is_low & ~(values == 0).any(axis=1))
    if not len(rows):
        return found
    values, steps = values[rows], np.arange(values.shape[1])
    peak = np.nanargmax(values, axis=1)[:, None]
    span, falling = steps[-1] - peak, np.where(steps >= peak, values, np.nan)
    top = np.nanmax(falling, axis=1, keepdims=True)
    fall = top - values[:, -1:]
    off_line = np.abs(falling - (top - fall * (steps - peak) / span)) / fall
    lately = np.fmax.reduce(np.where(steps >= steps[-1] - span // 4, values, np.nan), axis=1)
    is_slowing = lately - values[:, -1] < 0.15 * fall[:, 0]
    # The shorter the fall, the straighter it must be, to tell it from chance.
    tolerance = np.interp(span[:, 0], (5, 6, 12, 60), (0, 0.025, 0.06, 0.1))
    found[rows] = (np.nanmean(off_line, axis=1) < tolerance) & ~is_slowing
    found[rows] &= ~_swings_shrink(falling, (steps - peak) / span) | (span[:, 0] < _LONG_FALL)
    return found


def _swings_shrink(values: Floats, progress: Floats) -> np.ndarray:
    """Whether they halve from the first third of a fall to the last, as those of demand do."""
    bends, progress = np.abs(np.diff(values, 2)), progress[:, 1:-1]
    early, late = (
        weighted_mean(np.nan_to_num(bends), 1.0 * (part & np.isfinite(bends)))[:, 0]
        for part in (progress < 1 / 3, progress > 2 / 3)
    )
    return late < 0.5 * early - 1e-6 * np.nanmax(values, axis=1)
