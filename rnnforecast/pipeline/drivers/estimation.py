"""Fit the drivers' effects on a panel's history."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rnnforecast.core.effects import Rows, best_filter, fit_effects
from rnnforecast.panel import Driver, Floats, Ints, Panel, spans
from rnnforecast.pipeline.drivers.adjustment import units_of
from rnnforecast.pipeline.drivers.dates import source_of, values_at
from rnnforecast.pipeline.drivers.effects import Effects, series_keys
from rnnforecast.pipeline.drivers.terms import Term, blocks_of, delayed_terms, design, plain_terms
from rnnforecast.pipeline.model import Plan

_LEAST_POINTS = 5
_LATEST_POINTS = 30_000  # of one series
_POINTS_AT_ONCE = 60_000
_SERIES_AT_ONCE = 500
_LONGEST_LEAD = 200


class Estimator:
    """Effects are chosen on a sample of the series, and then carried to the others."""

    def __init__(self, panel: Panel, plan: Plan) -> None:
        self.panel, self.plan = panel, plan
        self.units = units_of(panel, panel.lengths)
        self.batches = _batches(panel)
        self.terms: list[Term] = []
        if self.batches:
            rows, series, index = self._rows(self.batches[0])
            for driver in panel.drivers:
                self.terms += self._terms(driver, rows, series, index)
            # The simplest explanations get the first chance.
            self.terms.sort(key=lambda term: (term.lags != (0,), term.shape == "curve"))

    def fit(self, *, multiplicative: bool) -> Effects | None:
        """None if no driver shows an effect."""
        if not self.terms:
            return None
        shared, own = self._fit(self.batches[0], self.terms, multiplicative, None)
        matters = (shared != 0) | own.any(axis=0)
        blocks = zip(self.terms, blocks_of(self.terms), strict=True)
        kept = [(term, block.columns) for term, block in blocks if matters[block.columns].any()]
        if not kept:
            return None
        terms, columns = tuple(term for term, _ in kept), np.concatenate([c for _, c in kept])
        shared, every_own = shared[columns], None
        if own.any():
            every_own = np.zeros((len(self.panel), len(columns)))
            every_own[self.batches[0]] = own[:, columns]
            for batch in self.batches[1:]:
                every_own[batch] = self._fit(batch, terms, multiplicative, shared)[1]
        return Effects(
            multiplicative=multiplicative,
            terms=terms,
            shared=shared,
            keys=series_keys(self.panel),
            units=self.units,
            own=every_own,
        )

    def _fit(
        self, batch: Ints, terms: Sequence[Term], multiplicative: bool, shared: Floats | None
    ) -> tuple[Floats, Floats]:
        rows, series, index = self._rows(batch)
        return fit_effects(
            rows,
            design(terms, self.panel, series, index),
            blocks_of(terms),
            self.plan.seasons,
            multiplicative=multiplicative,
            shared=shared,
        )

    def _rows(self, batch: Ints) -> tuple[Rows, Ints, Ints]:
        """The observed points of some series, with the series and index of each in the panel."""
        panel = self.panel
        counts = np.minimum(panel.lengths[batch], _LATEST_POINTS)
        index = spans(panel.lengths[batch] - counts, counts)[0]
        member = np.repeat(np.arange(len(batch)), counts)
        values = panel.values[panel.offsets[batch][member] + index]
        member, index, values = (array[~np.isnan(values)] for array in (member, index, values))
        series = batch[member]
        rows = Rows(values / self.units[series], member, panel.starts[series] + index)
        return rows, series, index

    def _terms(self, driver: Driver, rows: Rows, series: Ints, index: Ints) -> Iterator[Term]:
        if driver.role == "static":
            return  # a series' own level already says what a constant could
        terms = list(plain_terms(driver, values_at(self.panel, driver, series, index), rows.series))
        if driver.role == "past" and terms:
            lead = self._lead(terms, rows, series, index)
            for lag in (lead, lead + 1):
                yield from (replace(term, lags=(lag,), lead=lead) for term in terms)
            return
        yield from terms
        if source_of(driver.name) == driver.name:
            for term in terms:
                yield from delayed_terms(term, self.plan.naive_lag)

    def _lead(self, terms: Sequence[Term], rows: Rows, series: Ints, index: Ints) -> int:
        """How many steps before the target a past driver moves most like it."""
        sift = best_filter(rows, rows.values, self.plan.seasons)
        sifted = sift(np.c_[design(terms, self.panel, series, index), rows.values])
        target = sifted[:, -1] / np.sqrt(rows.mean(sifted[:, -1] ** 2) + 1e-18)[rows.series]
        inputs = sifted[:, :-1] / np.sqrt((sifted[:, :-1] ** 2).sum(axis=0) + 1e-18)
        longest = min(max(2 * self.plan.horizon, 12), _LONGEST_LEAD, int(rows.counts.max()) // 3)
        times = rows.series * (int(index.max()) + longest + 1) + index

        def likeness(lag: int) -> float:
            earlier = np.searchsorted(times, times - lag)
            return float(np.abs((target * (times[earlier] == times - lag)) @ inputs[earlier]).max())

        return max(range(1, max(longest, 1) + 1), key=likeness)


def _batches(panel: Panel) -> list[Ints]:
    """The series that vary, in random groups of a size that one fit can hold."""
    counts = np.minimum(panel.lengths, _LATEST_POINTS)
    values = panel.values[spans(panel.offsets[1:] - counts, counts)[0]]
    series = np.repeat(np.arange(len(panel)), counts)[~np.isnan(values)]
    changes = (np.diff(values[~np.isnan(values)]) != 0) & (np.diff(series) == 0)
    varies = np.bincount(series[1:], changes, len(panel)) > 0
    usable = varies & (np.bincount(series, minlength=len(panel)) >= _LEAST_POINTS)
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(usable))
    if not len(chosen):
        return []
    count = max(-(-counts[chosen].sum() // _POINTS_AT_ONCE), -(-len(chosen) // _SERIES_AT_ONCE))
    return [np.sort(batch) for batch in np.array_split(chosen, count)]
