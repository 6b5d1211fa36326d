"""Ridge regression in which the evidence sets each term's penalty, or drops the term."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from rnnforecast.panel import Floats, Ints

_SWEEPS = 4
_STRENGTHS = np.logspace(-2, 8, 41)  # prior variances, times the size of their columns
_LEAST_STRENGTH = 1.0  # of a block that stays: on its own, a column keeps half its estimate


@dataclass(frozen=True)
class Block:
    """Columns that share a prior variance, and enter or leave the regression together."""

    columns: Ints
    cost: float | None  # the gain in log evidence that they must bring; None if they always stay
    may_differ: bool = False  # between series


@dataclass(frozen=True)
class Moments:
    """Of several regressions that have the same columns, priors and noise."""

    gram: Floats  # [regression, column, column]
    cross: Floats  # [regression, column]
    squares: float  # of all the responses
    freedom: float  # the number of independent rows

    @classmethod
    def of(cls, design: Floats, response: Floats, firsts: Ints, freedom: float) -> "Moments":
        """A regression starts at each of the rows `firsts`."""
        parts = np.split(design, firsts[1:])
        cross = np.add.reduceat(design * response[:, None], firsts)
        gram = np.array([part.T @ part for part in parts])
        return cls(gram, cross, float(response @ response), freedom)


def choose_priors(moments: Moments, blocks: Sequence[Block]) -> Floats:
    """Each column's prior variance over that of the noise; zero for one that is left out."""
    priors = np.zeros(moments.cross.shape[1])
    for _ in range(_SWEEPS if moments.squares > 0 else 0):
        before = priors.copy()
        for block in blocks:
            priors[block.columns] = 0
            priors[block.columns] = _best_prior(moments, priors, block)
        if np.array_equal(priors, before):
            break
    return priors


def solve(moments: Moments, priors: Floats) -> Floats:
    """The coefficients [regression, column]."""
    used, coefficients = np.flatnonzero(priors), np.zeros_like(moments.cross)
    cross = moments.cross[:, used, None]
    coefficients[:, used] = np.linalg.solve(_precision(moments, priors), cross)[..., 0]
    return coefficients


def left_out_errors(design: Floats, response: Floats, moments: Moments, priors: Floats) -> Floats:
    """For one regression on centred columns: each row's error, had it been left out."""
    used = design[:, priors > 0]
    leverage = (used.T * np.linalg.solve(_precision(moments, priors)[0], used.T)).sum(axis=0)
    errors = response - design @ solve(moments, priors)[0]
    return errors / np.maximum(1 - leverage - 1 / len(errors), 1e-9)


def _precision(moments: Moments, priors: Floats) -> Floats:
    used = np.flatnonzero(priors)
    return moments.gram[:, used[:, None], used] + np.diag(1 / priors[used])


def _best_prior(moments: Moments, priors: Floats, block: Block) -> float:
    """Maximises the marginal likelihood, with the other blocks' priors held fixed."""
    gram, cross, used, own = moments.gram, moments.cross, np.flatnonzero(priors), block.columns
    size = np.einsum("rii->r", gram[:, own[:, None], own]).mean()
    if size <= 0:
        return 0.0
    # What is left of the block's columns and of the response, once the others have had their say.
    shared = np.concatenate([gram[:, used[:, None], own], cross[:, used, None]], axis=2)
    explained = shared.mT @ np.linalg.solve(_precision(moments, priors), shared)
    spreads, directions = np.linalg.eigh(gram[:, own[:, None], own] - explained[:, :-1, :-1])
    matches = (directions.mT @ (cross[:, own] - explained[:, :-1, -1])[..., None])[..., 0]
    floor = 1e-12 * moments.squares
    unexplained = max(moments.squares - explained[:, -1, -1].sum(), floor)

    candidates = _STRENGTHS / size
    growth = 1 + candidates[:, None, None] * spreads.clip(0)
    left = unexplained - candidates * (matches**2 / growth).sum(axis=(1, 2))
    gains = moments.freedom * np.log(unexplained / left.clip(floor)) - np.log(growth).sum((1, 2))
    best = float(candidates[gains.argmax()])
    if block.cost is None:
        return max(best, _LEAST_STRENGTH / size)
    return best if gains.max() / 2 > block.cost else 0.0
