"""Learn the drivers' effects from a panel's history."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace

import numpy as np

from rnnforecast.core.forecaster.plan import Plan
from rnnforecast.core.stats.effects import Regression
from rnnforecast.core.stats.filters import Grid
from rnnforecast.core.stats.regression import Block, held_out_losses
from rnnforecast.data import Calendar
from rnnforecast.drivers import forms
from rnnforecast.drivers.candidates import Candidates
from rnnforecast.drivers.checks import holiday_years
from rnnforecast.drivers.dates import (
    AFTER,
    BEFORE,
    CALENDAR,
    SEASON,
    is_from_dates,
    moments_of,
    source_of,
)
from rnnforecast.drivers.derived import related_means
from rnnforecast.drivers.effects import Drivers, Effects, with_related
from rnnforecast.drivers.public_holidays import HOLIDAYS, holidays_in
from rnnforecast.drivers.rows import means, points, units_of, with_driver_rows
from rnnforecast.drivers.sample import Sample, in_batches, prior_scales
from rnnforecast.drivers.terms import Term, columns_of
from rnnforecast.errors import InputError
from rnnforecast.metrics.paired import paired_gain
from rnnforecast.notices import notify
from rnnforecast.panel import Floats, Ints, Panel
from rnnforecast.settings.model import ForecastSettings
from rnnforecast.wording import listed

# What a term must gain in log evidence. The more forms or lags were tried, the more it takes.
_PLAIN_COST, _GUESSED_COST, _PAST_COST, _PROVEN_COST, _SPREAD_COST = 3.0, 4.5, 8.0, 1.5, 4.0
# The log error that amounts must save. Factors follow a changing level, and keep counts' zeros.
_FOR_FACTORS, _FOR_COUNTS = 0.08, 0.3
# Effects drift, so the evidence overstates them: these shrink the priors of plain and finer terms.
_PLAIN_SHARE, _FINE_SHARE = 0.6, 0.3
_ROUGH = 24  # columns of the widest term in the first fit
# What a measure must save on held-out data: in standard errors, or else as a share of the loss.
_MARGIN, _CLEAR = 1.0, 0.15
_LONG, _FEW, _NARROW = 500, 10, 8  # points, series and columns, for a series' own coefficients


def fit_drivers(
    panel: Panel, plan: Plan, settings: ForecastSettings, *, quietly: bool = False
) -> Drivers | None:
    """None if there are no drivers. No value past the end of a series has any part in it."""
    if not (panel.drivers or panel.events or settings.holidays or settings.calendar):
        return None
    panel = with_driver_rows(panel, panel.lengths).select(np.flatnonzero(panel.lengths))
    drivers = _described(panel, settings)
    effects = _Estimator(drivers, with_related(drivers, panel), plan).fit()
    drivers = replace(drivers, effects=effects)
    related = tuple(one for one in drivers.related if one.name in drivers.effective)
    drivers = replace(drivers, related=related)
    sources = [driver.name for driver in panel.drivers if driver.role != "static"]
    sources += dict.fromkeys(event.name for event in panel.events or ())
    sources += [HOLIDAYS] * bool(drivers.holidays) + [CALENDAR] * drivers.calendar
    if not quietly and (idle := [name for name in sources if name not in drivers.used]):
        notify("drivers", f"The history shows no clear effect of {listed(idle)}.")
    return drivers


def _described(panel: Panel, settings: ForecastSettings) -> Drivers:
    """All but the effects."""
    drivers = Drivers(holidays=settings.holidays, calendar=settings.calendar, local_weekend=True)
    grid = panel.calendar
    assert isinstance(grid, Calendar)
    if not grid.has_dates and (drivers.holidays or drivers.calendar):
        option = HOLIDAYS if drivers.holidays else CALENDAR
        raise InputError(f"{option} needs dates, and the data has numbered steps. See --time.")
    series, seen = points(panel.lengths)[0], ~np.isnan(panel.values)
    future = [driver for driver in panel.drivers if driver.role == "future"]
    years = holiday_years(drivers, panel) if drivers.holidays else {}
    end = moments_of(grid, panel.ends.max(keepdims=True))[1][0]
    return replace(
        drivers,
        known_holidays=tuple(one for pair in years.items() for one in holidays_in(*pair)),
        past_events=tuple(event for event in panel.events or () if event.stop <= end),
        planned_events=tuple(event for event in panel.events or () if event.stop > end),
        related=tuple(related_means(panel)),
        candidates=tuple(filter(None, (forms.describe(d, d.values[seen]) for d in future))),
        optional=tuple(
            driver.name
            for driver in future
            if forms.blank_term(driver, driver.values[seen], series[seen], panel.values[seen])
        ),
    )


class _Estimator:
    """Effects are chosen on a first batch of the series, and then carried to the others."""

    def __init__(self, drivers: Drivers, panel: Panel, plan: Plan) -> None:
        self.drivers, self.panel, self.plan = drivers, panel, plan
        self.units, series = units_of(panel, panel.lengths), points(panel.lengths)[0]
        self.usual = {
            driver.name: np.exp(means(np.log(driver.values), series, len(panel)))
            for driver in panel.drivers
            if driver.role != "static" and not driver.categories and not (driver.values <= 0).any()
        }
        self.batches, self.length = in_batches(drivers, panel)

    def fit(self) -> Effects | None:
        """None if no driver shows an effect."""
        if not self.batches:
            return None
        sample = self._sample(self.batches[0])
        effects = Effects(
            multiplicative=not (
                self.panel.values * self.units.repeat(self.panel.lengths) < 0
            ).any(),
            terms=(),
            closers=tuple(_closers(sample)),
            shared=np.zeros(0),
            keys=self.panel.keys,
            units=self.units,
        )
        grid = sample.grid(self.plan.seasons)
        offered = Candidates(sample, grid, self.plan)
        terms = offered.first
        if _has_driver(terms):
            regression = self._regression(sample, grid, terms, may_multiply=effects.multiplicative)
            terms = _confirmed(regression, sample, *_chosen(regression, sample, terms, set()))
        if _has_driver(terms):
            proven = {term.driver for term in terms if not is_from_dates(term.driver)}
            terms, priors = _chosen(regression, sample, offered.finer(terms), proven)
        if _has_driver(terms):
            return self._fitted(effects, regression, sample, terms, priors)
        return effects if effects.closers else None

    def _sample(self, batch: Ints, wanted: set[str] | None = None) -> Sample:
        usual = {name: values[batch] for name, values in self.usual.items()}
        part = self.panel.select(batch)
        return Sample(self.drivers, part, self.length, self.units[batch], usual, wanted)

    def _regression(
        self, sample: Sample, grid: Grid, terms: Sequence[Term], *, may_multiply: bool
    ) -> Regression:
        """With the link under which a rough fit leaves the least error."""
        rough = [t for t in terms if t.shape != "within" and t.width <= _ROUGH] or list(terms)
        options = [
            Regression(grid, sample.values, self.plan.horizon, multiplicative=multiplicative)
            for multiplicative in (False, True)[: 1 + may_multiply]
        ]
        columns = sample.columns(rough, grid)
        bonus = np.where(options[-1].is_sparse[:, 0], _FOR_COUNTS * sample.are_counts, _FOR_FACTORS)
        return min(options, key=lambda r: r.explore(columns) - bonus.mean() * r.multiplicative)

    def _fitted(
        self,
        effects: Effects,
        regression: Regression,
        sample: Sample,
        terms: list[Term],
        priors: Floats,
    ) -> Effects:
        columns, places = sample.columns(terms, regression.grid), columns_of(terms)
        is_fine = [not _is_plain(t) or t.shape == "curve" for t in terms]
        shares = np.where(is_fine, _FINE_SHARE, _PLAIN_SHARE)
        shared_priors, own_priors = priors * shares.repeat([term.width for term in terms])
        fit, covariance = regression.fit(columns, shared_priors, own_priors)
        plain = [Block(at, _SPREAD_COST) for at, f in zip(places, is_fine, strict=True) if not f]
        spread = regression.spread(columns, plain)
        own = np.zeros((len(self.panel), len(fit.shared)))
        own[self.batches[0]] = fit.own
        for batch in self.batches[1:] if own_priors.any() else ():
            other = self._sample(
                batch, {f.driver for t in (*terms, *effects.closers) for f in t.factors}
            )
            other.tied = sample.tied
            other.hide(effects.closers)
            own[batch] = self._own(other, terms, fit.shared, own_priors, regression.multiplicative)
        # A tied term stands for two, with the same coefficients.
        tied = [
            (sample.tied[t], at) for t, at in zip(terms, places, strict=True) if t in sample.tied
        ]
        scales = prior_scales(terms)
        terms, at = terms + [t for t, _ in tied], np.concatenate(places + [at for _, at in tied])
        relative = {factor.driver for term in terms for factor in term.factors if factor.relative}
        return replace(
            effects,
            multiplicative=regression.multiplicative,
            terms=tuple(terms),
            shared=(fit.shared * scales)[at],
            own=(own * scales)[:, at] if own.any() else None,
            usual={name: self.usual[name] for name in sorted(relative)},
            covariance=(covariance * np.outer(scales, scales))[np.ix_(at, at)],
            spread=(spread * scales)[at],
        )

    def _own(
        self,
        sample: Sample,
        terms: list[Term],
        shared: Floats,
        priors: Floats,
        multiplicative: bool,
    ) -> Floats:
        """For a later batch: each series' departures from the `shared` coefficients."""
        grid = sample.grid(self.plan.seasons)
        effect = np.tensordot(shared.astype(np.float32), sample.values_of(terms), 1)
        rest = sample.values / np.exp(effect) if multiplicative else sample.values - effect
        regression = Regression(grid, rest, self.plan.horizon, multiplicative=multiplicative)
        differing = [t for t, at in zip(terms, columns_of(terms), strict=True) if priors[at[0]]]
        own, used = np.zeros((len(rest), len(shared))), priors > 0
        regression.explore(columns := sample.columns(differing, grid))
        own[:, used] = regression.fit(columns, 0 * priors[used], priors[used])[0].own
        return own


def _chosen(
    regression: Regression, sample: Sample, terms: list[Term], proven: set[str]
) -> tuple[list[Term], Floats]:
    """The terms that the evidence supports, and their priors [(shared, own), column]."""
    counts, places, blocks = regression.grid.counts, columns_of(terms), []
    is_long = np.median(counts) > _LONG
    for term, columns in zip(terms, places, strict=True):
        cost = _PLAIN_COST if _is_plain(term) else _GUESSED_COST
        if all(
            factor.driver in proven or source_of(factor.driver) == SEASON for factor in term.factors
        ):
            # A real effect seldom has just one form, and picking among them adds noise of its own.
            cost = _PROVEN_COST
        may_differ = (
            term.width <= _NARROW and term.shape != "within" and (is_long or _is_plain(term))
        )
        may_differ |= is_long and len(counts) <= _FEW
        blocks.append(Block(columns, _PAST_COST if term.lead else cost, bool(may_differ)))
    priors = np.array(regression.choose(sample.columns(terms, regression.grid), blocks))
    used = priors.sum(axis=0) > 0
    return [term for term, at in zip(terms, places, strict=True) if used[at[0]]], priors[:, used]


def _confirmed(
    regression: Regression, sample: Sample, terms: list[Term], priors: Floats
) -> list[Term]:
    """Without the measures whose effect does not hold from one stretch of time to another.

    A column that wanders can follow the target for a while by chance. A rare flag cannot be asked
    to show in most stretches, and seldom misleads.
    """
    suspects = list(dict.fromkeys(term.driver for term in terms if term.carried or term.lead))
    if not suspects:
        return terms
    names = np.repeat([term.driver for term in terms], [term.width for term in terms])
    tested = np.isin(names, suspects)
    folds = regression.folds(sample.columns(terms, regression.grid), priors[0], priors[1], tested)

    def losses(drivers: Collection[str]) -> Floats:
        return held_out_losses(folds, *(priors * np.isin(names, list(drivers)))[:, tested])

    # The more columns and lags were tried, the better the luckiest of them looks.
    margin = _MARGIN + 0.6 * np.log(len(sample.drivers.candidates) or 1)
    margins = {term.driver: margin + 1.5 * bool(term.lead) for term in terms}
    kept = set(suspects)
    while kept:  # backward elimination, so that of two like drivers one stays
        with_all = losses(kept)
        gains = {
            name: paired_gain(with_all, losses(kept - {name}), independent=len(folds))
            for name in suspects
            if name in kept
        }
        weak = [
            n
            for n, g in gains.items()
            if not (g.is_better(margins[n]) or g.is_better(0, share=_CLEAR))
        ]
        if not weak:
            break
        kept.remove(min(weak, key=lambda name: gains[name].mean))
    return [term for term in terms if term.driver in kept or term.driver not in suspects]


def _is_plain(term: Term) -> bool:
    return term.lags == (term.lead or 0,) and not term.harmonics and not term.times


def _has_driver(terms: Sequence[Term]) -> bool:
    """The week's own pattern is left to the network unless a driver has to be told from it."""
    return any(source_of(term.driver) != SEASON for term in terms)


def _closers(sample: Sample) -> Iterator[Term]:
    """Hides the points that they mark."""
    related = [one.name for one in sample.drivers.related]
    for driver in sample.panel.drivers if (sample.values == 0).any() else ():
        if driver.role != "future" or driver.name.startswith((BEFORE, AFTER, SEASON, *related)):
            continue
        if term := forms.closing_term(driver, sample.of(driver), sample.series, sample.target):
            sample.hide([term])
            yield term
