"""Seasonal profiles: what the other cycles of a window did at each phase.

The period lives in these arrays, not in the weights, so one network serves every frequency.
"""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from rnnforecast.core.arrays import (
    Array,
    columns,
    constant,
    lagged_change,
    mix_rows,
    moving_sum,
    namespace,
    pad,
    weighted_mean,
)


@dataclass(frozen=True)
class Folding:
    """Cuts a history into cycles that end at the forecast origin, and joins them up again."""

    cells: np.ndarray  # [cycle, phase] -> step of the history, or its length for none
    places: np.ndarray  # step of history and horizon -> flat [cycle + 1, phase]

    def fold(self, values: Array) -> Array:
        return columns(pad(values, 0, 1), self.cells)

    def unfold(self, cycles: Array) -> Array:
        """From [window, cycle + 1, phase]; the extra cycle repeats over the horizon."""
        return columns(cycles.reshape(len(cycles), -1), self.places)


@lru_cache(maxsize=256)
def folding(length: int, horizon: int, period: float, multiple_of: int = 1) -> Folding:
    """Cycles start at the nearest step (or multiple), so the period need not be whole."""
    past, ahead = math.ceil(length / period) + 1, math.ceil(horizon / period) + 1
    lags = np.arange(-past, ahead + 1) * period
    starts = length + multiple_of * np.rint(lags / multiple_of).astype(np.int64)
    width = math.ceil(period / multiple_of) * multiple_of
    starts = starts[np.searchsorted(starts, 0, side="right") - 1 :]
    past = int((starts < length).sum())
    cells = starts[:past, None] + np.arange(width)
    steps = np.arange(length + horizon)
    cycle = np.searchsorted(starts, steps, side="right") - 1
    places = np.minimum(cycle, past) * width + steps - starts[cycle]
    return Folding(np.where((cells >= 0) & (cells < length), cells, length), places)


@dataclass(frozen=True)
class Profiles:
    """Arrays [window, history + horizon]. No step's own value enters a profile at that step."""

    steady: Array  # over the cycles on both sides, with outliers played down
    smooth: Array  # the steady profile, averaged over neighbouring phases
    recent: dict[float, Array]  # over earlier cycles only, by their decay
    scatter: Array  # how far the cycles stray from the steady profile
    support: Array  # from 0 to 1 as more cycles stand behind it
    swings: Array  # [window, history]: the values less their trend, which the profiles explain


def seasonal_profiles(
    swings: Array, mask: Array, folds: Folding, decays: tuple[float, ...]
) -> Profiles:
    xp = namespace(swings)
    cycles, seen = folds.fold(swings), folds.fold(mask)
    count, width = folds.cells.shape
    both_sides = constant(_cycle_weights(count, 0.93, causal=False), swings)

    support = mix_rows(both_sides, seen)
    misses = (cycles - (mix_rows(both_sides, cycles) / (support + 1e-12))[:, :-1]) ** 2 * seen
    scatter = xp.sqrt(mix_rows(both_sides, misses) / (support + 1e-12))
    flat = (-1, count * width)
    typical = weighted_mean(xp.sqrt(misses).reshape(flat), seen.reshape(flat))[..., None]
    trust = seen / (1 + misses / (9 * typical**2 + 1e-10))
    trusted = cycles * trust

    def average(weights: Array) -> Array:
        return mix_rows(weights, trusted) / (mix_rows(weights, trust) + 1e-12)

    steady = folds.unfold(average(both_sides))
    recent = {
        decay: folds.unfold(average(constant(_cycle_weights(count, decay, causal=True), swings)))
        for decay in decays
    }
    span = 2 * max(1, width // 24) + 1
    smooth = moving_sum(steady, span) / moving_sum(xp.ones_like(steady[:1]), span)
    support = folds.unfold(support / (support + 1))
    return Profiles(steady, smooth, recent, folds.unfold(scatter), support, swings)


def last_cycle(values: Array, mask: Array, folds: Folding) -> tuple[Array, Array]:
    """The latest earlier value at each phase, and where there is one."""
    weights = constant(_cycle_weights(len(folds.cells), 0.002, causal=True), values)
    support = mix_rows(weights, folds.fold(mask))
    latest = mix_rows(weights, folds.fold(values)) / (support + 1e-20)
    return folds.unfold(latest), folds.unfold(support / (support + 1e-20))


def remove_trend(values: Array, mask: Array, period: float) -> Array:
    """The values less a moving average of one cycle that gaps and the two ends don't bias."""
    length, width = values.shape[-1], round(period)
    count = moving_sum(mask, width) + 1e-6
    folds = folding(length, 0, period)
    # A first look at the season, taken where the average spans a whole cycle.
    whole = mask * (count / width) ** 8
    rough = (values - moving_sum(values, width) / count) * whole
    season = folds.fold(rough).sum(axis=1) / (folds.fold(whole).sum(axis=1) + 1e-20)
    season = columns(season, folds.places % folds.cells.shape[1])
    level = moving_sum((values - season) * mask, width) / count

    change, both = lagged_change(values, mask, width)
    slope = moving_sum(change, 2 * width + 1) / (moving_sum(both, 2 * width + 1) + 1e-3) / width
    time = constant(np.arange(-length, 0.0), values)
    off_centre = time - moving_sum(mask * time, width) / count
    return (values - level - slope * off_centre) * mask


@lru_cache(maxsize=256)
def _cycle_weights(count: int, decay: float, *, causal: bool) -> np.ndarray:
    """[cycle + 1, cycle]: how much each cycle counts toward the profile of each other one."""
    age = np.arange(count + 1)[:, None] - np.arange(count)
    weights = decay ** np.maximum(np.abs(age) - 1.0, 0) * (age > 0 if causal else age != 0)
    # Tiny weights would make denormal products, which are very slow.
    return np.where(weights > 1e-9, weights, 0.0)
