"""Choose whether effects multiply or add, and which terms have one."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from rnnforecast.core.forecaster.plan import Plan
from rnnforecast.core.stats.effects import Regression
from rnnforecast.core.stats.filters import Grid
from rnnforecast.core.stats.regression import Block, held_out_losses
from rnnforecast.drivers.candidates import CandidateTerms
from rnnforecast.drivers.dates import AFTER, BEFORE, SEASON, WEEKEND, is_from_dates, source_of
from rnnforecast.drivers.forms import closing_term
from rnnforecast.drivers.sample import Sample
from rnnforecast.drivers.terms import Term, columns_of
from rnnforecast.metrics.paired import paired_gain
from rnnforecast.panel import Floats

# What a term must gain in log evidence. The more forms or lags were tried, the more it takes.
_PLAIN_COST, _GUESSED_COST, _PAST_COST, _PROVEN_COST = 3.0, 4.5, 8.0, 1.5
# The log error that amounts must save. Factors follow a changing level, and keep counts' zeros.
_FOR_FACTORS, _FOR_COUNTS = 0.08, 0.3
_STRAY_SIGNS = 0.01  # of a series' values, such as returns among sales, that don't rule out factors
_ROUGH = 24  # columns of the widest term in the first fit
_CLEAR = 0.15  # a share of the held-out loss that no luck saves
_LONG, _FEW, _NARROW = 500, 10, 8  # points, series and columns, for a series' own coefficients


def find_closers(sample: Sample) -> Iterator[Term]:
    """Hides the points that they mark."""
    others = (BEFORE, AFTER, SEASON, *(one.name for one in sample.drivers.related))
    for driver in sample.panel.drivers if (sample.values == 0).any() else ():
        if driver.role != "future" or driver.name.startswith(others):
            continue
        if term := closing_term(driver, sample.of(driver), sample.series, sample.target):
            sample.hide([term])
            yield term


def select(sample: Sample, plan: Plan) -> tuple[Regression, list[Term], Floats] | None:
    """With the terms' priors [(shared, own), column]. None if no driver shows an effect."""
    grid = sample.grid(plan.seasons)
    offered = CandidateTerms(sample, grid, plan)
    if not _has_driver(offered.first):
        return None
    regression = _better_link(sample, grid, offered.first, plan.horizon)
    terms = _confirmed(regression, sample, *_chosen(regression, sample, offered.first, ()))
    if not _has_driver(terms):
        return None
    proven = {term.driver for term in terms if not is_from_dates(term.driver)}
    terms, priors = _chosen(regression, sample, offered.finer(terms), {*proven, SEASON})
    return (regression, terms, priors) if _has_driver(terms) else None


def _has_driver(terms: Sequence[Term]) -> bool:
    """The week's own pattern is left to the network unless a driver has to be told from it."""
    return any(source_of(term.driver) != SEASON for term in terms)


def _better_link(sample: Sample, grid: Grid, terms: list[Term], horizon: int) -> Regression:
    """The one under which a rough fit leaves the least error."""
    has_both_signs = grid.mean(sample.values < 0) > _STRAY_SIGNS
    links = (False,) if has_both_signs.mean() > 0.1 else (False, True)
    options = [Regression(grid, sample.values, horizon, multiplicative=link) for link in links]
    # Wide cycles are slow to fit, so a day off gets only the shape of a weekend.
    rough = [
        t
        for t in terms
        if t in sample.tied or t.driver == WEEKEND or t.is_plain or t.width <= _NARROW
    ]
    rough = [term for term in rough if term.shape != "within" and term.width <= _ROUGH]
    columns = sample.columns(rough or terms, grid)
    bonus = np.where(options[-1].is_sparse[:, 0], _FOR_COUNTS * sample.are_counts, _FOR_FACTORS)
    return min(options, key=lambda one: one.explore(columns) - bonus.mean() * one.multiplicative)


def _chosen(
    regression: Regression, sample: Sample, terms: list[Term], proven: Collection[str]
) -> tuple[list[Term], Floats]:
    """The terms that the evidence supports, and their priors."""
    counts, places, blocks = regression.grid.counts, columns_of(terms), []
    is_long = bool(np.median(counts) > _LONG)
    for term, columns in zip(terms, places, strict=True):
        cost = _PLAIN_COST if term.is_plain else _GUESSED_COST
        if all(one.driver in proven or source_of(one.driver) in proven for one in term.factors):
            # A real effect seldom has just one form, and picking among them adds noise of its own.
            cost = _PROVEN_COST
        is_narrow = term.width <= _NARROW and term.shape != "within"
        may_differ = (is_narrow or len(counts) <= _FEW) if is_long else is_narrow and term.is_plain
        blocks.append(Block(columns, _PAST_COST if term.lead else cost, may_differ))
    priors = np.array(regression.choose(sample.columns(terms, regression.grid), blocks))
    used = priors.sum(axis=0) > 0
    return [term for term, at in zip(terms, places, strict=True) if used[at[0]]], priors[:, used]


def _confirmed(
    regression: Regression, sample: Sample, terms: list[Term], priors: Floats
) -> list[Term]:
    """Without the measures whose effect does not hold from one stretch of time to another.

    A column that wanders can follow the target for a while by chance. A flag or a rare discount
    cannot be asked to show in most stretches, and seldom misleads.
    """
    # In standard errors. The more columns and lags were tried, the better the luckiest looks.
    least = 1 + 0.6 * np.log(len(sample.drivers.candidates) or 1)
    margins = {
        term.driver: least + 1.5 * bool(term.lead)
        for term in terms
        if term.lead or (term.carried and (sample.design.columns(term)[0] != 0).mean() > 0.2)
    }
    if not margins:
        return terms
    names = np.repeat([term.driver for term in terms], [term.width for term in terms])
    tested, kept = np.isin(names, list(margins)), list(margins)
    folds = regression.folds(sample.columns(terms, regression.grid), priors[0], priors[1], tested)

    def losses(without: str | None) -> Floats:
        used = np.isin(names, kept) & (names != without)
        return held_out_losses(folds, *(priors * used)[:, tested])

    while kept:  # backward elimination, so that of two like drivers one stays
        with_all, weak = losses(None), {}
        for name in kept:
            gain = paired_gain(with_all, losses(name), independent=len(folds))
            if not gain.is_better(margins[name]) and not gain.is_better(0, share=_CLEAR):
                weak[name] = gain.mean
        if not weak:
            break
        kept.remove(min(weak, key=weak.__getitem__))
    return [term for term in terms if term.driver in kept or term.driver not in margins]
