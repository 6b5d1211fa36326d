"""Fit the drivers' effects on a panel's history."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rnnforecast.core.forecaster.plan import Plan
from rnnforecast.core.stats.effects import fit_effects
from rnnforecast.core.stats.filters import Rows, best_filter
from rnnforecast.drivers import candidates
from rnnforecast.drivers.adjustment import is_closed, units_of
from rnnforecast.drivers.dates import is_from_dates
from rnnforecast.drivers.effects import Effects, series_keys
from rnnforecast.drivers.points import Points, in_batches, sample_points
from rnnforecast.drivers.terms import Term, blocks_of, design, first_values
from rnnforecast.panel import Driver, Floats, Ints, Panel

_LONGEST_LEAD = 200
_CYCLES_FOR_SWINGS = 4


class Estimator:
    """Effects are chosen on a sample of the series, and then carried to the others."""

    def __init__(self, panel: Panel, plan: Plan) -> None:
        self.plan, self.units = plan, units_of(panel, panel.lengths)
        # A series' own level already says what a constant could.
        drivers = [driver for driver in panel.drivers if driver.role != "static"]
        self.closers = tuple(_closers(panel, drivers))
        closed = is_closed(self.closers, panel, 0)
        self.panel = replace(panel, values=np.where(closed, np.nan, panel.values))
        self.batches = in_batches(self.panel)
        self.terms: list[Term] = []
        if self.batches:
            points = Points.latest(self.panel, self.batches[0])
            self.terms = [term for driver in drivers for term in self._first_terms(driver, points)]

    def fit(self, *, multiplicative: bool, finely: bool = True) -> Effects | None:
        """None if no driver shows an effect."""
        terms, shared, own = self._choose(self.terms, multiplicative)
        # The drivers that have shown an effect get a second look, with finer forms.
        active = {term.driver for term in terms}
        if finely and not all(map(is_from_dates, active)):
            again = [term for term in self.terms if term.driver in active]
            curves = (t for t in again if t.shape == "curve" and t.lead is None)
            again += list(self._variants(curves))
            terms, shared, own = self._choose(again, multiplicative, proven=True)
        if not terms and not self.closers:
            return None
        every_own = None
        if own.any():
            every_own = np.zeros((len(self.panel), len(shared)))
            every_own[self.batches[0]] = own
            for batch in self.batches[1:]:
                every_own[batch] = self._fit(batch, terms, multiplicative, shared)[1]
        return Effects(
            multiplicative=multiplicative,
            terms=tuple(terms),
            closers=self.closers,
            shared=shared,
            keys=series_keys(self.panel),
            units=self.units,
            own=every_own,
        )

    def _choose(
        self, terms: Sequence[Term], multiplicative: bool, *, proven: bool = False
    ) -> tuple[list[Term], Floats, Floats]:
        """The terms that matter on the first batch, with their shared and own coefficients."""
        if not terms:
            return [], np.zeros(0), np.zeros((0, 0))
        # The simplest explanations get the first chance.
        terms = sorted(terms, key=lambda t: (t.lags != (0,), t.harmonics > 0, t.shape == "curve"))
        shared, own = self._fit(self.batches[0], terms, multiplicative, None, proven=proven)
        matters = (shared != 0) | own.any(axis=0)
        kept = [matters[block.columns].any() for block in blocks_of(terms)]
        columns = np.repeat(kept, [term.width for term in terms])
        terms = [term for term, is_kept in zip(terms, kept, strict=True) if is_kept]
        return terms, shared[columns], own[:, columns]

    def _fit(
        self,
        batch: Ints,
        terms: Sequence[Term],
        multiplicative: bool,
        shared: Floats | None,
        *,
        proven: bool = False,
    ) -> tuple[Floats, Floats]:
        points = Points.latest(self.panel, batch)
        return fit_effects(
            self._rows(points),
            design(terms, self.panel, points.series, points.index),
            blocks_of(terms, proven=proven),
            self.plan.seasons,
            horizon=self.plan.horizon,
            multiplicative=multiplicative,
            shared=shared,
        )

    def _rows(self, points: Points) -> Rows:
        series = points.series
        member = np.unique(series, return_inverse=True)[1]
        positions = self.panel.starts[series] + points.index
        return Rows(points.values / self.units[series], member, positions)

    def _first_terms(self, driver: Driver, points: Points) -> Iterator[Term]:
        values = points.of(self.panel, driver)
        firsts = first_values(self.panel, driver)[points.series]
        relative = candidates.relative_term(driver, values, firsts)
        terms = [relative] if relative else list(candidates.plain_terms(driver, values))
        if blank := candidates.blank_term(driver, values, points.series, points.values):
            terms.append(blank)
        elif driver.categories is None and len(np.unique(values[~np.isnan(values)])) > 2:
            terms = [replace(term, carried=True) for term in terms]
        if driver.role == "past" and terms:
            lead = self._lead(terms, points)
            for lag in (lead, lead + 1):
                yield from (replace(term, lags=(lag,), lead=lead) for term in terms)
            return
        yield from terms
        yield from self._variants(term for term in terms if term.shape != "curve")

    def _variants(self, terms: Iterator[Term]) -> Iterator[Term]:
        typical = np.median(self.panel.lengths[self.batches[0]])
        periods = [p for p in self.plan.seasons[:1] if typical >= _CYCLES_FOR_SWINGS * p]
        for term in (term for term in terms if not is_from_dates(term.driver)):
            yield from candidates.delayed_terms(term, self.plan.naive_lag)
            yield from filter(None, (candidates.swinging_term(term, period) for period in periods))

    def _lead(self, terms: Sequence[Term], points: Points) -> int:
        """How many steps before the target a past driver moves most like it."""
        rows, index = self._rows(points), points.index
        sift = best_filter(rows, rows.values, self.plan.seasons)
        sifted = sift(np.c_[design(terms, self.panel, points.series, index), rows.values])
        target = sifted[:, -1] / np.sqrt(rows.mean(sifted[:, -1] ** 2) + 1e-18)[rows.series]
        inputs = sifted[:, :-1] / np.sqrt((sifted[:, :-1] ** 2).sum(axis=0) + 1e-18)
        longest = min(max(2 * self.plan.horizon, 12), _LONGEST_LEAD, int(rows.counts.max()) // 3)
        times = rows.series * (int(index.max()) + longest + 1) + index

        def likeness(lag: int) -> float:
            earlier = np.searchsorted(times, times - lag)
            return float(np.abs((target * (times[earlier] == times - lag)) @ inputs[earlier]).max())

        return max(range(1, max(longest, 1) + 1), key=likeness)


def _closers(panel: Panel, drivers: Sequence[Driver]) -> Iterator[Term]:
    points = sample_points(panel)
    for driver in (driver for driver in drivers if driver.role == "future"):
        values = points.of(panel, driver)
        if term := candidates.closing_term(driver, values, points.series, points.values):
            yield term
            points = points.where(term.columns(values, driver.categories)[:, 0] == 0)
