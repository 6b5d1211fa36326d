"""Learn the drivers' effects from a panel's history."""

from dataclasses import replace
from itertools import compress

import numpy as np

from rnnforecast.core.forecaster.plan import Plan
from rnnforecast.core.stats.effects import Regression
from rnnforecast.core.stats.regression import Block
from rnnforecast.core.threads import one_blas_thread
from rnnforecast.drivers import forms
from rnnforecast.drivers.checks import holiday_years
from rnnforecast.drivers.dates import CALENDAR, moments_of
from rnnforecast.drivers.derived import related_means
from rnnforecast.drivers.effects import Drivers, Effects, with_related
from rnnforecast.drivers.public_holidays import HOLIDAYS, holidays_in
from rnnforecast.drivers.rows import means, points, units_of, with_driver_rows
from rnnforecast.drivers.sample import Sample, in_batches, prior_scales
from rnnforecast.drivers.selection import find_closers, select
from rnnforecast.drivers.terms import Term, columns_of
from rnnforecast.errors import InputError
from rnnforecast.notices import notify
from rnnforecast.panel import Floats, Ints, Panel
from rnnforecast.settings.model import ForecastSettings
from rnnforecast.wording import listed

# Effects drift, so the evidence overstates them: these shrink the priors of plain and finer terms.
_PLAIN_SHARE, _FINE_SHARE = 0.6, 0.3
_SPREAD_COST = 4.0  # in log evidence


@one_blas_thread()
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
            multiplicative=True,
            terms=(),
            closers=tuple(find_closers(sample)),
            shared=np.zeros(0),
            keys=self.panel.keys,
            units=self.units,
        )
        if (selected := select(sample, self.plan)) is None:
            return effects if effects.closers else None
        regression, terms, priors = selected
        columns, places = sample.columns(terms, regression.grid), columns_of(terms)
        is_plain = [term.is_plain and term.shape != "curve" for term in terms]
        widths = [term.width for term in terms]
        priors *= np.where(is_plain, _PLAIN_SHARE, _FINE_SHARE).repeat(widths)
        # Within the day, measures such as the weather soon leave the range that was learned.
        drifting = np.repeat([term.carried for term in terms], widths) & sample.is_intraday
        fit, covariance = regression.fit(columns, priors[0], priors[1], drifting)
        spread = np.zeros(len(fit.shared))
        if plain := [*compress(terms, is_plain)]:
            blocks = [Block(at, _SPREAD_COST) for at in columns_of(plain)]
            found = regression.spread(sample.columns(plain, regression.grid), blocks)
            spread[np.repeat(is_plain, widths)] = found
        effects = replace(
            effects, multiplicative=regression.multiplicative, terms=tuple(terms), shared=fit.shared
        )
        own = np.zeros((len(self.panel), len(fit.shared)))
        own[self.batches[0]] = fit.own
        for batch in self.batches[1:] if priors[1].any() else ():
            own[np.ix_(batch, priors[1] > 0)] = self._own(batch, effects, priors[1], sample.tied)
        # A tied term stands for two, with the same coefficients.
        is_tied, scales = [term in sample.tied for term in terms], prior_scales(terms)
        at = np.concatenate([*places, *compress(places, is_tied)])
        relative = {factor.driver for term in terms for factor in term.factors if factor.relative}
        return replace(
            effects,
            terms=(*terms, *(sample.tied[term] for term in compress(terms, is_tied))),
            shared=(fit.shared * scales)[at],
            own=(own * scales)[:, at] if own.any() else None,
            usual={name: self.usual[name] for name in sorted(relative)},
            covariance=(covariance * np.outer(scales, scales))[np.ix_(at, at)],
            spread=(spread * scales)[at],
        )

    def _sample(self, batch: Ints, wanted: set[str] | None = None) -> Sample:
        usual = {name: values[batch] for name, values in self.usual.items()}
        part = self.panel.select(batch)
        return Sample(self.drivers, part, self.length, self.units[batch], usual, wanted)

    def _own(self, batch: Ints, effects: Effects, priors: Floats, tied: dict[Term, Term]) -> Floats:
        """For a later batch: each series' departures, in the columns that have `priors`."""
        sample, terms = (
            self._sample(batch, replace(self.drivers, effects=effects).effective),
            effects.terms,
        )
        sample.tied = tied
        sample.hide(effects.closers)
        grid, is_log = sample.grid(self.plan.seasons), effects.multiplicative
        effect = np.tensordot(effects.shared.astype(np.float32), sample.values_of(terms), 1)
        rest = sample.values / np.exp(effect) if is_log else sample.values - effect
        regression = Regression(grid, rest, self.plan.horizon, multiplicative=is_log)
        columns = sample.columns(
            [*compress(terms, (priors[at[0]] for at in columns_of(terms)))], grid
        )
        regression.explore(columns)
        return regression.fit(columns, 0 * priors[priors > 0], priors[priors > 0])[0].own
