"""Measure what drivers add to a series beyond its own level and season.

Levels wander and seasons repeat, and a plain regression credits both to any driver that happens to
do the same. So the target and the drivers first lose what their neighbours in time predict, by
the filter that leaves the least noise: feasible generalised least squares.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnnforecast.core.regression import Block, Moments, choose_priors, solve
from rnnforecast.panel import Floats, Ints

LARGEST_LOG_EFFECT = 8.0
_MEMORIES = (1, 2, 4, 8, 16, 64)  # earlier rows whose mean stands for the level
_CYCLES = 6  # on each side, whose mean at the same phase stands for the season
_ROUNDS = 3
_OUTLYING = 3  # deviations, past which a row counts for less
_WIDEST_OWN = 8  # columns of a term whose effect may differ between series
_OWN_COST = 3.0
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Rows:
    """Observed points, series by series and in time order. Every series has some."""

    values: Floats
    series: Ints  # from 0
    positions: Ints  # on the grid

    @cached_property
    def firsts(self) -> Ints:
        return np.flatnonzero(np.diff(self.series, prepend=-1))

    @cached_property
    def counts(self) -> Ints:
        return np.diff(self.firsts, append=len(self.series))

    def mean(self, values: np.ndarray) -> Floats:
        """For each series."""
        return np.add.reduceat(values.astype(float), self.firsts) / self.counts


class Filter:
    """Takes from each row the mean of its phase in other cycles, then that of the rows before."""

    def __init__(self, rows: Rows, period: float = 0, memory: int = 1) -> None:
        self.rows, self.period, self.memory = rows, period, memory

    def __call__(self, columns: Floats) -> Floats:
        return self.level_free(self.season_free(columns))

    def season_free(self, columns: Floats) -> Floats:
        if not self.period:
            return columns
        order, first, stop = self._phases
        # Less a local level first, or a trend would leak in wherever the cycles are one-sided.
        level = local_mean(columns, self.rows, round(self.period))
        swings = (columns - level)[order]
        others = (_sums(swings, first, stop) - swings) / np.maximum(stop - first - 1, 1)[:, None]
        result = columns.copy()
        result[order] -= others
        return result

    def level_free(self, columns: Floats) -> Floats:
        index = np.arange(len(columns))
        first = np.maximum(self.rows.firsts[self.rows.series], index - self.memory)
        surprises = columns - _sums(columns, first, index) / np.maximum(index - first, 1)[:, None]
        surprises[self.rows.firsts] = 0
        # What is left of a constant is rounding error, which a huge coefficient could still fit.
        return np.where(np.abs(surprises) > _ROUNDING, surprises, 0)

    @property
    def freedom(self) -> float:
        """How many independent rows are left."""
        spent = (1 / (self._phases[2] - self._phases[1])).sum() if self.period else 0
        return max(1.0, len(self.rows.series) - len(self.rows.firsts) - float(spent))

    @cached_property
    def _phases(self) -> tuple[Ints, Ints, Ints]:
        """The rows in order of series and phase, and the run of like rows around each."""
        phase = (self.rows.positions % self.period).astype(np.int64)
        keys = self.rows.series * (int(self.period) + 1) + phase
        order, index = np.argsort(keys, kind="stable"), np.arange(len(keys))
        keys = keys[order]
        first = np.maximum(np.searchsorted(keys, keys), index - _CYCLES)
        return order, first, np.minimum(np.searchsorted(keys, keys, "right"), index + _CYCLES + 1)


def local_mean(columns: Floats, rows: Rows, width: int) -> Floats:
    """[row, column]: over the `width` nearest rows of its series."""
    start, count = rows.firsts[rows.series], rows.counts[rows.series]
    size = np.minimum(width, count)
    first = np.clip(np.arange(len(columns)) - width // 2, start, start + count - size)
    return _sums(columns, first, first + size) / size[:, None]


def _sums(columns: Floats, first: Ints, stop: Ints) -> Floats:
    running = np.zeros((len(columns) + 1, columns.shape[1]))
    np.cumsum(columns, axis=0, out=running[1:])
    return running[stop] - running[first]


def best_filter(rows: Rows, noise: Floats, seasons: Sequence[float]) -> Filter:
    """The one that leaves the least of `noise`, with every series counted in its own terms."""
    sizes = {}
    for period in (0, *(season for season in seasons if np.median(rows.counts) >= 2 * season)):
        plain = Filter(rows, period).season_free(noise[:, None])
        for memory in _MEMORIES:
            left = np.abs(Filter(rows, memory=memory).level_free(plain)[:, 0])
            sizes[period, memory] = np.log(rows.mean(left) + 1e-9) @ rows.counts
    return Filter(rows, *min(sizes, key=sizes.__getitem__))


def fit_effects(
    rows: Rows,
    design: Floats,
    blocks: Sequence[Block],
    seasons: Sequence[float],
    *,
    multiplicative: bool,
    shared: Floats | None = None,
) -> tuple[Floats, Floats]:
    """Coefficients that all series share, unless given, and each one's own addition to them.

    The effect is the logarithm of a factor, or else an amount. The values are of about unit size.
    """
    refits, own = shared is None, np.zeros((len(rows.firsts), design.shape[1]))
    shared = np.zeros(design.shape[1]) if shared is None else shared
    has_zeros = (rows.mean(rows.values <= 0) > 0)[rows.series] & multiplicative
    response = np.log(rows.values + 0.1 * has_zeros) if multiplicative else rows.values
    effect = design @ shared
    for done in range(_ROUNDS):
        noise = response - effect
        sift = best_filter(rows, noise, seasons)
        # Before the first fit a promotion looks like an outlier, and so does any sale among zeros.
        weights = _weights(rows, sift(noise[:, None])[:, 0], robust=~has_zeros & (done > 0))
        if done and has_zeros.any():
            response = np.where(has_zeros, effect + _relative_error(rows, effect), response)
        sifted = sift(np.c_[design, response]) * weights[:, None]
        inputs, target = sifted[:, :-1], sifted[:, -1]
        if refits:
            pooled = Moments.of(inputs, target, rows.firsts[:1], sift.freedom)
            shared = solve(pooled, choose_priors(pooled, blocks))[0]
        if done and (len(own) > 1 or not refits):
            own = _own_effects(rows, inputs, target - inputs @ shared, blocks, sift.freedom)
        effect = np.einsum("rc,rc->r", design, (shared + own)[rows.series])
    return shared, own


def _relative_error(rows: Rows, effect: Floats) -> Floats:
    """A Newton step toward the factors that fit the mean, where zeros rule out logarithms."""
    plain = rows.values / np.exp(effect.clip(-LARGEST_LOG_EFFECT, LARGEST_LOG_EFFECT))
    level = local_mean(plain[:, None], rows, 2 * _MEMORIES[-1])[:, 0]
    return np.divide(plain - level, level, out=np.zeros_like(level), where=level > 1e-9)


def _weights(rows: Rows, noise: Floats, *, robust: np.ndarray) -> Floats:
    """Evens out the series' noise, and gives outliers Huber's weights."""
    sizes = np.where(robust, 1.25 * rows.mean(np.abs(noise))[rows.series], 0)
    sizes = np.where(robust, sizes, np.sqrt(rows.mean(noise**2))[rows.series])
    # A few rows can be quiet by luck, and one nearly exact series must not outvote the rest.
    typical = np.median(sizes[rows.firsts]) + 1e-9
    sizes = np.maximum(sizes + (typical - sizes) * 4 / (4 + rows.counts[rows.series]), typical / 5)
    excess = np.where(robust, np.abs(noise) / (_OUTLYING * sizes), 0)
    return 1 / (sizes * np.sqrt(np.maximum(excess, 1)))


def _own_effects(
    rows: Rows, inputs: Floats, target: Floats, blocks: Sequence[Block], freedom: float
) -> Floats:
    own = np.zeros((len(rows.firsts), inputs.shape[1]))
    narrow = [block.columns for block in blocks if len(block.columns) <= _WIDEST_OWN]
    if narrow:
        columns = np.sort(np.concatenate(narrow))
        moments = Moments.of(inputs[:, columns], target, rows.firsts, freedom)
        among = [Block(np.searchsorted(columns, block), _OWN_COST) for block in narrow]
        own[:, columns] = solve(moments, choose_priors(moments, among))
    return own
