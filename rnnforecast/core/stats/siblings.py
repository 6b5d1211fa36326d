"""What existing series say about one that has no history.

A series is taken to be its size, times an index that it shares with its peers, times a curve in its
first steps, times noise. Where values can be negative these parts add up instead. Each series is
explained without its own help, so what is left over is the error to expect for a newcomer.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from rnnforecast.core.stats.regression import Block, choose_priors, covariance, posterior
from rnnforecast.panel import Floats, Ints

LEAST_SIBLINGS = 3
DRAWS = 1000

_ROUNDS = 5
_YOUNG_WEIGHT = 1e-3  # a launch shapes the index only where no settled series does
_PULLS = (0.1, 1.0, 4.0)  # how many series' worth of the common index a group's own is mixed with
_CLEAR_GAIN = 0.97
_SETTLED_HORIZONS = 4
_ENOUGH_ERRORS = 30  # with fewer, their shape is luck, and Student's curve stands in


@dataclass(frozen=True)
class Parts:
    """The arithmetic of a series' parts."""

    multiplicative: bool

    @property
    def neutral(self) -> float:
        return float(self.multiplicative)

    def join(self, first: Floats, second: Floats) -> Floats:
        return first * second if self.multiplicative else first + second

    def less(self, whole: Floats, part: Floats) -> Floats:
        return whole / np.where(part > 0, part, np.nan) if self.multiplicative else whole - part

    def size(self, values: Floats, base: Floats, weights: Floats | float = 1.0) -> Floats:
        """Of each row of `values`, relative to `base`."""
        both = 0 * (values + base)
        return self.less(_mean(values + both, weights), _mean(base + both, weights))


@dataclass(frozen=True, kw_only=True)
class Siblings:
    parts: Parts
    grouping: str | None  # the attribute that picks the peers
    index: Floats  # [group, time], with that of all series last
    curve: Floats  # [step since the launch]
    is_launch: np.ndarray  # [series]
    sizes: Floats  # [series]: logarithms if multiplicative; NaN where there is too little to say
    noise: Floats  # [series, step], with gaps

    def draw(self, sizes: Floats) -> Floats:
        """Gives each of [newcomer, DRAWS] sizes some noise from a series of about that size."""
        order = np.argsort(self.sizes)[: np.isfinite(self.sizes).sum()]
        order = order[np.isfinite(self.noise[order]).any(axis=1)]
        levels = np.exp(sizes) if self.parts.multiplicative else sizes
        if not len(order):
            return levels
        random = np.random.default_rng(0)
        places = np.interp(sizes, self.sizes[order], np.arange(len(order)))
        ranks = np.rint(places + random.uniform(-2, 2, DRAWS)).clip(0, len(order) - 1).astype(int)
        noise = np.sort(self.noise[order], axis=1)  # gaps last
        steps = (_evenly(random) * np.isfinite(noise).sum(axis=1)[ranks]).astype(int)
        return self.parts.join(levels, noise[ranks, steps])


def study_siblings(
    values: Floats, groupings: Mapping[str, Ints], *, horizon: int, margin: int
) -> Siblings:
    """`values` is [series, time]. One that begins more than `margin` steps in was launched there.

    A grouping gives each series' group, or -1 for none.
    """
    multiplicative = not (values < 0).any()
    parts, times = Parts(multiplicative), np.arange(values.shape[1])
    values = _without_lead_in(values, margin)
    seen = ~np.isnan(values)
    firsts, lasts = seen.argmax(axis=1), len(times) - 1 - seen[:, ::-1].argmax(axis=1)
    is_launch = firsts > margin
    # Among sparse sales, a launch is dated by its first sale, so that one tells nothing.
    is_sparse = is_launch & (values == 0).any(axis=1)
    values[is_sparse, firsts[is_sparse]] = np.nan
    is_young = is_launch[:, None] & (times < firsts[:, None] + horizon)
    weights = np.where(is_young, _YOUNG_WEIGHT, 1.0)

    common = np.full(len(times), parts.neutral)
    for _ in range(_ROUNDS):
        shapes = parts.less(values, parts.size(values, common, weights)[:, None])
        common = _mean(shapes, weights, axis=0)
    grouping, index, peers = _best_index(shapes, weights, groupings)

    def stretch(table: Floats) -> Floats:
        """The first steps of a launch, and the latest of a settled series."""
        steps = np.arange(_SETTLED_HORIZONS * horizon)
        at = np.where(is_launch[:, None], firsts[:, None] + steps, lasts[:, None] - steps)
        inside = (at >= 0) & (at < len(times)) & ~(is_launch[:, None] & (steps >= horizon))
        return np.where(inside, np.take_along_axis(table, at.clip(0, len(times) - 1), 1), np.nan)

    own, base = stretch(values), stretch(peers)
    whole = is_launch & (lasts - firsts >= horizon - 1)
    curve = _launch_curve(own[whole, :horizon], base[whole, :horizon], parts)
    base[is_launch, :horizon] = parts.join(base[is_launch, :horizon], curve)
    sizes = parts.size(own, base)
    noise = parts.less(own, parts.join(base, sizes[:, None]))
    if multiplicative:
        sizes = np.log(np.maximum(sizes, sizes[sizes > 0].min(initial=np.inf) / 2))
    return Siblings(
        parts=parts,
        grouping=grouping,
        index=index,
        curve=curve,
        is_launch=is_launch,
        sizes=np.where(np.isfinite(sizes), sizes, np.nan),
        noise=noise,
    )


def likely_sizes(
    sizes: Floats, known: Floats, new: Floats, blocks: Sequence[Block]
) -> tuple[Floats, Floats]:
    """Draws [newcomer, DRAWS] by a regression on attributes, and the priors that it chose."""
    centre, random = known.mean(axis=0), np.random.default_rng(1)
    design, response = known - centre, sizes - sizes.mean()
    gram = (np.c_[design, response].T @ np.c_[design, response])[None]
    priors = choose_priors(gram, len(sizes) - 1, blocks)
    fit = posterior(gram, priors, 0 * priors)
    # Each series' error, had it been left out of the fit.
    leverage = (design @ covariance(gram, priors, 0 * priors) * design).sum(axis=1) + 1 / len(sizes)
    errors = (response - design @ fit.shared) / np.maximum(1 - leverage, 1e-9)
    if len(errors) >= _ENOUGH_ERRORS:
        misses = np.quantile(errors, _evenly(random), method="weibull")
    else:
        half = random.standard_t(len(errors) - 1, DRAWS // 2).clip(-6, 6)
        misses = np.sqrt(np.mean(errors**2)) * np.append(half, -half)
    expected = sizes.mean() + (new - centre) @ fit.shared
    return expected[:, None] + misses, priors


def _evenly(random: np.random.Generator) -> Floats:
    return (random.permutation(DRAWS) + 0.5) / DRAWS


def _mean(values: Floats, weights: Floats | float = 1.0, axis: int = -1) -> Floats:
    """Skips gaps, and is NaN where there is nothing else."""
    total = (~np.isnan(values) * weights).sum(axis=axis)
    return np.nansum(values * weights, axis=axis) / np.where(total > 0, total, np.nan)


def _without_lead_in(values: Floats, margin: int) -> Floats:
    """Exports often hold zeros before a launch: a run far longer than any that follows it."""
    times, is_active = np.arange(values.shape[1]), np.nan_to_num(values) != 0
    latest = np.maximum.accumulate(np.where(is_active, times, -1), axis=1)
    lead_in = (latest < 0).sum(axis=1)
    pause = np.where((latest >= 0) & (values == 0), times - latest, 0).max(axis=1)
    return np.where((latest < 0) & (lead_in > 3 * pause + margin)[:, None], np.nan, values)


def _best_index(
    shapes: Floats, weights: Floats, groupings: Mapping[str, Ints]
) -> tuple[str | None, Floats, Floats]:
    """The grouping whose peers explain each other best, its index, and each series' peers' mean."""
    weights = weights * ~np.isnan(shapes)
    weighted, common = np.nan_to_num(shapes) * weights, _mean(shapes, weights, axis=0)
    rest = weights.sum(axis=0) - weights
    others = (weighted.sum(axis=0) - weighted) / np.where(rest > _YOUNG_WEIGHT / 2, rest, np.nan)
    best: tuple[str | None, Floats, Floats] = (None, common[None], others)
    least = _CLEAR_GAIN * np.nansum(weights * (shapes - others) ** 2)
    for name, groups in groupings.items():
        members = (groups == np.arange(groups.max() + 2)[:, None]).astype(float)
        totals, counts = members @ weighted, members @ weights
        has_group = (groups >= 0)[:, None]
        peer_totals, peer_counts = totals[groups] - has_group * weighted, counts[groups]
        for pull in _PULLS:
            peers = (peer_totals + pull * others) / (peer_counts - has_group * weights + pull)
            if (error := np.nansum(weights * (shapes - peers) ** 2)) < least:
                least, best = error, (name, (totals + pull * common) / (counts + pull), peers)
    return best


def _launch_curve(values: Floats, base: Floats, parts: Parts) -> Floats:
    """From the first steps [launch, step]: means over ever longer spans, shrunk where unsure."""
    steps = np.arange(values.shape[1])
    if len(values) < LEAST_SIBLINGS:
        return np.full(len(steps), parts.neutral)
    relative = parts.less(values, parts.size(values, base)[:, None])
    spans = np.split(steps, np.unique(np.geomspace(1, len(steps), 10).astype(int))[:-1])
    each = np.array([parts.size(relative[:, span], base[:, span]) for span in spans])
    means = np.nan_to_num(_mean(each) - parts.neutral)
    doubt = _mean((each - _mean(each)[:, None]) ** 2) / (np.isfinite(each).sum(axis=1) - 1).clip(1)
    # A few sparse launches can agree by luck, so no span counts as surer than is usual.
    lengths = np.array([len(span) for span in spans])
    doubt = np.fmax(doubt, _mean(doubt * lengths) / lengths)
    spread = max(np.mean(means**2 - np.nan_to_num(doubt)), 0)
    means *= spread / (spread + np.nan_to_num(doubt) + 1e-12)
    return parts.neutral + np.interp(steps, [span.mean() for span in spans], means)
