"""Ridge regression in which the marginal likelihood sets each block's penalty, or drops it.

It works on Gram matrices [regression, column + 1, column + 1] whose last column is the response.
The regressions have the same columns, priors and noise. A prior is a coefficient's variance over
that of the noise, and zero leaves the column out.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rnnforecast.panel import Floats, Ints

_SWEEPS = 3
_STRENGTHS = np.append(0, np.logspace(-1.5, 6.5, 25))  # priors, times the size of their columns


@dataclass(frozen=True)
class Block:
    """Columns that share a prior, and enter or leave the regression together."""

    columns: Ints
    cost: float  # the gain in log evidence that they must bring
    may_differ: bool = False  # between the regressions


@dataclass(frozen=True)
class Posterior:
    shared: Floats  # [column]
    own: Floats  # [regression, column]: how far each departs from `shared`


def choose_priors(
    gram: Floats, freedom: float, blocks: Sequence[Block], start: Floats | None = None
) -> Floats:
    """Tipping and Faul's coordinate ascent, a block at a time, for `freedom` independent rows."""
    priors = np.zeros(gram.shape[1] - 1) if start is None else start.copy()
    sizes, floor = np.einsum("rii->i", gram) / len(gram), 1e-12 * gram[:, -1, -1].sum()
    blocks = [block for block in blocks if sizes[block.columns].any() and floor > 0]
    if not blocks:
        return priors
    for _ in range(_SWEEPS):
        before, left, hopeful = priors > 0, _marginalised(gram, priors), []
        for block in blocks:
            rows, old = left[:, block.columns], priors[block.columns[0]]
            spreads, directions = np.linalg.eigh(rows[:, :, block.columns])
            rows, spreads = directions.mT @ rows, spreads.clip(0)
            candidates = _STRENGTHS * len(block.columns) / sizes[block.columns].sum()
            changes = (candidates - old)[:, None, None]
            growth = np.maximum(1 + changes * spreads, 1e-12)
            squares = left[:, -1, -1].sum() - (changes * rows[..., -1] ** 2 / growth).sum((1, 2))
            gains = -freedom * np.log(squares.clip(floor)) - np.log(growth).sum(axis=(1, 2))
            best = gains.argmax() if (gains.max() - gains[0]) / 2 > block.cost else 0
            hopeful += [block] * bool(best or gains.max() - gains[0] > block.cost / 2)
            # An update costs far more than a small change of a prior gains.
            if not candidates[best] / 3 <= old <= candidates[best] * 3:
                priors[block.columns] = candidates[best]
                left -= (rows.mT * (changes[best] / growth[best])[:, None]) @ rows
        if np.array_equal(priors > 0, before):
            break
        blocks = hopeful
    return priors


def posterior(gram: Floats, priors: Floats, own_priors: Floats) -> Posterior:
    """For coefficients that are the sum of a shared part and each regression's own."""
    left, used = _marginalised(gram, own_priors), np.flatnonzero(priors)
    pooled, shared = left.sum(axis=0), np.zeros(len(priors))
    shared[used] = np.linalg.solve(_precision(pooled, priors), pooled[used, -1])
    return Posterior(shared, own_priors * (left[:, :-1] @ np.append(-shared, 1)))


def covariance(gram: Floats, priors: Floats, own_priors: Floats) -> Floats:
    """Of a typical regression's coefficients, over the variance of the noise."""
    used, differing = np.flatnonzero(priors), np.flatnonzero(own_priors)
    own = np.linalg.inv(_precision(gram, own_priors))
    # What a regression's own rows settle no longer depends on the shared part.
    passed = np.eye(len(priors))[:, used]
    passed[differing] -= (own @ gram[:, differing[:, None], used]).mean(axis=0)
    pooled = _marginalised(gram, own_priors).sum(axis=0)
    result = passed @ np.linalg.solve(_precision(pooled, priors), passed.T)
    result[differing[:, None], differing] += own.mean(axis=0)
    return result


def held_out_losses(folds: Floats, priors: Floats, own_priors: Floats) -> Floats:
    """The squared error in each of `folds` [fold, ...Gram], of a fit on all the others."""
    used = np.append(priors + own_priors > 0, True)
    folds, losses = folds[..., used, :][..., used], []
    for fold, others in zip(folds, folds.sum(axis=0) - folds, strict=True):
        fit = posterior(others, priors[used[:-1]], own_priors[used[:-1]])
        losses.append(squared_error(fold, fit.shared + fit.own))
    return np.array(losses)


def squared_error(gram: Floats, coefficients: Floats) -> float:
    """Of all the regressions, with `coefficients` [regression, column]."""
    weights = np.c_[coefficients, -np.ones(len(gram))]
    return float(np.einsum("ri,rij,rj->", weights, gram, weights))


def less(gram: Floats, coefficients: Floats) -> Floats:
    """With the residuals of `coefficients` as the response."""
    weights, result = np.append(-coefficients, 1), gram.copy()
    result[:, -1] = result[:, :, -1] = gram @ weights
    result[:, -1, -1] = gram @ weights @ weights
    return result


def _precision(gram: Floats, priors: Floats) -> Floats:
    used = np.flatnonzero(priors)
    return gram[..., used[:, None], used] + np.diag(1 / priors[used])


def _marginalised(gram: Floats, priors: Floats) -> Floats:
    """What is left of each product once the used columns are integrated out, by Woodbury."""
    if not priors.any():
        return gram.copy()
    root = np.linalg.cholesky(_precision(gram, priors))
    rows = np.linalg.inv(root) @ gram[:, np.flatnonzero(priors)]
    return gram - rows.mT @ rows
