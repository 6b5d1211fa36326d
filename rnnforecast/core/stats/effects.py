"""Measure what drivers add to a series beyond its own level and season.

Levels wander and seasons repeat, and a plain regression credits both to any driver that happens to
do the same. So the target and the drivers are prewhitened: feasible generalised least squares.
That finds the terms. But it sees mostly the quick response, and a forecast also needs the slow
one, so their sizes are also fitted to the errors of predicting half a horizon ahead.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rnnforecast.core.stats.filters import Grid, gram_of
from rnnforecast.core.stats.regression import (
    Block,
    Posterior,
    choose_priors,
    covariance,
    less,
    posterior,
    squared_error,
)
from rnnforecast.panel import Floats

LARGEST_LOG_EFFECT = 8.0
_LEVEL_ROWS = 128
_SPARSE = 0.03  # the share of zeros past which logarithms mislead
_SLOW_SHARE = 0.6
_DRIFT = 0.3
_OUTLYING = 2.0  # mean absolute errors, past which a row gets Huber's weight
_OWN_COST = 5.0  # in log evidence
_CLUSTERS, _FOLDS = 48, 10
_SPREAD_SHARE = 0.75  # the network foresees some of the changes in spread by itself


@dataclass(frozen=True)
class Columns:
    values: np.ndarray  # [column, series, time]
    spectrum: np.ndarray  # from `Grid.spectrum`


class Regression:
    """Iteratively reweighted: each fit starts from the residuals of the one before.

    The effect is the logarithm of a factor, or else an amount. `values` are of about unit size.
    """

    def __init__(self, grid: Grid, values: Floats, horizon: int, *, multiplicative: bool) -> None:
        self.grid, self.values = grid, np.nan_to_num(values.clip(0) if multiplicative else values)
        self.gap, self.multiplicative = horizon // 2, multiplicative
        self.is_sparse = grid.mean(self.values == 0) > (_SPARSE if multiplicative else 0.5)
        self.response, self.effect = self.values, np.zeros_like(self.values)
        if multiplicative:
            offset = np.where(self.is_sparse, 0.1, 0.01 * (self.values == 0))
            self.response = np.log(self.values + offset)
        self.weights = grid.observed.astype(float)  # inverse standard deviations
        # Before the first fit a promotion looks like an outlier, as any sale does among zeros.
        self.is_robust = np.zeros_like(self.is_sparse)

    def explore(self, columns: Columns) -> float:
        """Fits all the columns loosely. Gives the log of the error left, in the values' units."""
        gram = gram_of(self._whitened(columns))
        priors = 1e3 / (np.einsum("sii->i", gram)[:-1] + 1e-9)
        own = priors / 10 * (np.median(self.grid.counts) > 10 * len(priors))
        self._accept(_sum(columns.values, posterior(gram, priors, own)))
        errors = self._errors(self.gap)[1]
        if self.multiplicative:
            errors = self.values * np.expm1(-errors.clip(-3, 3))
        if self.multiplicative and self.is_sparse.any():
            factors = np.exp(self.effect.clip(-LARGEST_LOG_EFFECT, LARGEST_LOG_EFFECT))
            unlogged = factors * self._errors(self.gap, self.values / factors)[1]
            errors = np.where(self.is_sparse, unlogged, errors)
        return float(np.log(self.grid.mean(np.abs(errors)) + 1e-9).mean())

    def choose(self, columns: Columns, blocks: Sequence[Block]) -> tuple[Floats, Floats]:
        """The priors of the shared coefficients, and of each series' departures from them."""
        table, freedom = self._whitened(columns), self.grid.freedom
        gram = gram_of(table)
        pooled = gram.sum(axis=0, keepdims=True)
        priors = choose_priors(pooled, freedom, blocks)
        differing = [Block(b.columns, _OWN_COST) for b in blocks if b.may_differ and len(gram) > 1]
        rest = less(gram, posterior(pooled, priors, 0 * priors).shared)
        own = choose_priors(rest, freedom, differing)
        # A second hearing, for blocks whose evidence the correlation of the rows has inflated.
        excess = _design_effects(table, gram, posterior(gram, priors, own)).clip(1)
        chosen = (block for block in blocks if priors[block.columns[0]])
        blocks = [
            replace(block, cost=block.cost * excess[block.columns].mean()) for block in chosen
        ]
        priors = choose_priors(pooled, freedom, blocks, priors)
        self._accept(_sum(columns.values, posterior(gram, priors, own)))
        return priors, own

    def folds(self, columns: Columns, priors: Floats, own: Floats, tested: np.ndarray) -> Floats:
        """Gram matrices of the `tested` columns by stretch of time, less the others' effect."""
        table = self._whitened(columns)
        fit = posterior(gram_of(table), priors, own)
        rest = _sum(table[:-1], Posterior(fit.shared * ~tested, fit.own * ~tested))
        table = np.r_[table[:-1][tested], table[-1:] - rest.astype(table.dtype)]
        so_far = self.grid.observed.sum(axis=0).cumsum()
        cuts = np.searchsorted(so_far, np.arange(1, _FOLDS) * so_far[-1] / _FOLDS)
        return np.array([gram_of(part) for part in np.split(table, cuts, axis=2)])

    def fit(
        self, columns: Columns, priors: Floats, own: Floats, drifting: np.ndarray | bool = False
    ) -> tuple[Posterior, Floats]:
        """The coefficients and their covariance.

        The `drifting` columns' are shrunk by the share that they leave unexplained. What is left
        out of a regression moves with them, but not in the same way for ever.
        """
        quick, slow = (gram_of(self._whitened(columns, gap)) for gap in (0, self.gap))
        gram = quick + _SLOW_SHARE * (slow - quick)
        fit = posterior(gram, priors, own)
        total = fit.shared + fit.own
        left, without = (squared_error(slow, part) for part in (total, total * (1 - drifting)))
        factors = 1 - _DRIFT * drifting * min(1, left / (without + 1e-30))
        fit = Posterior(fit.shared * factors, fit.own * factors)
        self._accept(_sum(columns.values, fit))
        return fit, covariance(gram, priors, own)

    def spread(self, columns: Columns, blocks: Sequence[Block]) -> Floats:
        """Coefficients for the size of an error as a share of the usual size: Glejser's method."""
        grid = self.grid
        sizes = np.abs(self._errors(self.gap)[1]) * self.weights
        sizes = (sizes / (grid.mean(sizes) + 1e-12)).clip(max=8)
        spectra, weights = [columns.spectrum, grid.spectrum(sizes[None])], grid.observed * 1.0
        table = grid.filtered(spectra, grid.whitening(sizes, weights), weights)
        gram = gram_of(table).sum(axis=0, keepdims=True)
        priors = choose_priors(gram, grid.freedom, blocks)
        return _SPREAD_SHARE * posterior(gram, priors, 0 * priors).shared

    def _accept(self, effect: Floats) -> None:
        """As the one that the next fit starts from."""
        self.effect, self.is_robust = effect, ~self.is_sparse
        if self.multiplicative and self.is_sparse.any():
            # Where zeros rule out logarithms: the working response of a Poisson regression.
            expected = self._expected()
            relative = (self.values - expected) / np.maximum(expected, 1e-2)
            self.response = np.where(self.is_sparse, effect + relative, self.response)
            self.weights = (
                np.where(self.is_sparse, np.sqrt(expected + 1e-6), 1) * self.grid.observed
            )

    def _expected(self) -> Floats:
        """The effect's factor, times the season's, times a local level."""
        grid, factors = self.grid, np.exp(self.effect.clip(-LARGEST_LOG_EFFECT, LARGEST_LOG_EFFECT))
        factors *= grid.profile(self.values) / (grid.profile(factors) + 1e-9)
        width = max(_LEVEL_ROWS, 4 * grid.period)
        level = grid.local_mean(self.values, width) / (grid.local_mean(factors, width) + 1e-9)
        return factors * level.clip(0)

    def _errors(self, gap: int, noise: Floats | None = None) -> tuple[np.ndarray, Floats]:
        """The filter that predicts the residuals best over a `gap`, and what it leaves of them."""
        grid, noise = self.grid, self.response - self.effect if noise is None else noise
        centred = noise - grid.profile(noise)
        size = grid.mean(np.abs(centred) * self.weights) + 1e-9
        # An outlier would pass for white noise that hides the correlation of the rest.
        tame = np.where(self.is_robust, centred.clip(-6 * size, 6 * size), centred)
        response = grid.whitening(tame, self.weights / size, gap)
        return response, grid.errors(noise, response)

    def _whitened(self, columns: Columns, gap: int = 0) -> np.ndarray:
        """The columns and then the response, filtered and weighted to have errors of unit size."""
        grid, (response, errors) = self.grid, self._errors(gap)
        sizes = np.abs(errors) * self.weights
        sizes /= grid.mean(sizes) + 1e-9
        # Some hours are noisier than others, and so are some weeks.
        scale = 0.2 + 0.8 * grid.profile(sizes.clip(max=6))
        scale *= 0.3 + 0.7 * grid.local_mean(sizes.clip(max=6) / scale, max(48, 2 * grid.period))
        scale *= np.sqrt(np.maximum(sizes / scale / _OUTLYING, 1))
        weights = self.weights / np.where(self.is_robust, scale, 1)
        size = np.sqrt(grid.mean((errors * weights) ** 2))
        # A few rows can be quiet by luck, and one nearly exact series must not outvote the rest.
        typical = np.median(size) + 1e-6
        size = np.maximum(size + (typical - size) * 4 / (4 + grid.counts[:, None]), typical / 5)
        spectra = [columns.spectrum, grid.spectrum(self.response[None])]
        return grid.filtered(spectra, response, weights / size)


def _sum(table: np.ndarray, fit: Posterior) -> Floats:
    coefficients = (fit.shared + fit.own).astype(table.dtype)
    return (coefficients[:, None] @ table.swapaxes(0, 1))[:, 0].astype(float)


def _design_effects(table: np.ndarray, gram: Floats, fit: Posterior) -> Floats:
    """For each column: the variance of its score, clustered by time, over the textbook variance.

    Series share their shocks, and so hold less evidence than their number suggests.
    """
    errors = table[-1] - _sum(table[:-1], fit).astype(table.dtype)
    scores = np.einsum("cst,st->ct", table[:-1], errors)
    starts = np.arange(0, scores.shape[1], -(-scores.shape[1] // _CLUSTERS))
    noise = (errors**2).sum() / max(np.count_nonzero(errors), 1)
    textbook = np.einsum("sii->i", gram)[:-1] * noise
    return (np.add.reduceat(scores, starts, axis=1) ** 2).sum(axis=1) / (textbook + 1e-30)
