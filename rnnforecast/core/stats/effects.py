"""Measure what drivers add to a series beyond its own level and season.

Levels wander and seasons repeat, and a plain regression credits both to any driver that happens to
do the same. So the target and the drivers first lose what their neighbours in time predict, by
the filter that leaves the least noise: feasible generalised least squares. That finds the terms.
But it sees mostly the quick response, and a forecast also needs the slow one, so their sizes are
also fitted to the changes over half a horizon.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rnnforecast.core.stats.filters import Filter, Rows, best_filter, local_mean
from rnnforecast.core.stats.regression import Block, Moments, choose_priors, solve
from rnnforecast.panel import Floats, Ints

LARGEST_LOG_EFFECT = 8.0
_ROUNDS = 3
_LEVEL_ROWS = 128
_SLOW_SHARE = 0.75
_OUTLYING = 3  # deviations, past which a row counts for less
_OWN_COST = 5.0


def fit_effects(
    rows: Rows,
    design: Floats,
    blocks: Sequence[Block],
    seasons: Sequence[float],
    *,
    horizon: int,
    multiplicative: bool,
    shared: Floats | None = None,
) -> tuple[Floats, Floats]:
    """Coefficients that all series share, unless given, and each one's own addition to them.

    The effect is the logarithm of a factor, or else an amount. The values are of about unit size.
    """
    refits, own = shared is None, np.zeros((len(rows.firsts), design.shape[1]))
    shared = np.zeros(design.shape[1]) if shared is None else shared
    narrow, among = _differing(blocks)
    has_zeros = (rows.mean(rows.values <= 0) > 0)[rows.series] & multiplicative
    response = np.log(rows.values + 0.1 * has_zeros) if multiplicative else rows.values
    effect = given = design @ shared
    for done in range(0 if refits else 1, _ROUNDS):
        noise = response - effect
        if done and has_zeros.any():
            response = np.where(has_zeros, effect + _relative_error(rows, effect), response)
        # Before the first fit a promotion looks like an outlier, and so does any sale among zeros.
        robust = ~has_zeros & (done > 0)
        # Filtering is the slow part, so what is already settled leaves the table first.
        inputs, target = (design, response) if refits else (design[:, narrow], response - given)
        table = np.c_[inputs, target]
        gaps = (0, horizon // 2) if done == _ROUNDS - 1 and horizon > 1 else (0,)
        views = [
            _View.of(best_filter(rows, noise, seasons, gap), table, noise, robust) for gap in gaps
        ]
        if refits:
            shared = _solved([view.moments(rows.firsts[:1]) for view in views], blocks)[0]
            views = [view.less(shared, keeping=narrow) for view in views]
        if among and done and (len(own) > 1 or not refits):
            own[:, narrow] = _solved([view.moments(rows.firsts) for view in views], among)
        effect = np.einsum("rc,rc->r", design, (shared + own)[rows.series])
    return shared, own


@dataclass(frozen=True)
class _View:
    """The regression through one filter, with its rows weighted."""

    inputs: Floats
    target: Floats
    freedom: float

    @classmethod
    def of(cls, sift: Filter, table: Floats, noise: Floats, robust: np.ndarray) -> "_View":
        weights = _weights(sift.rows, sift(noise[:, None])[:, 0], robust=robust)
        sifted = sift(table) * weights[:, None]
        return cls(sifted[:, :-1], sifted[:, -1], sift.freedom)

    def less(self, coefficients: Floats, *, keeping: Ints) -> "_View":
        rest = self.target - self.inputs @ coefficients
        return replace(self, inputs=self.inputs[:, keeping], target=rest)

    def moments(self, firsts: Ints) -> Moments:
        return Moments.of(self.inputs, self.target, firsts, self.freedom)


def _solved(views: Sequence[Moments], blocks: Sequence[Block]) -> Floats:
    """Only the first view has independent errors, so it alone decides which terms are real."""
    quick, slow = views[0], views[-1]
    gram = quick.gram + _SLOW_SHARE * (slow.gram - quick.gram)
    cross = quick.cross + _SLOW_SHARE * (slow.cross - quick.cross)
    return solve(replace(quick, gram=gram, cross=cross), choose_priors(quick, blocks))


def _relative_error(rows: Rows, effect: Floats) -> Floats:
    """A Newton step toward the factors that fit the mean, where zeros rule out logarithms."""
    plain = rows.values / np.exp(effect.clip(-LARGEST_LOG_EFFECT, LARGEST_LOG_EFFECT))
    level = local_mean(plain[:, None], rows, _LEVEL_ROWS)[:, 0]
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


def _differing(blocks: Sequence[Block]) -> tuple[Ints, list[Block]]:
    """The columns in which a series may depart from the rest, and their blocks among those."""
    narrow = [block.columns for block in blocks if block.may_differ]
    columns = np.sort(np.concatenate([np.zeros(0, np.int64), *narrow]))
    return columns, [Block(np.searchsorted(columns, block), _OWN_COST) for block in narrow]
