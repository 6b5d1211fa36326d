"""The terms that a regression may choose from: first for every driver, then finer ones."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations, product

import numpy as np

from rnnforecast.core.forecaster.plan import Plan
from rnnforecast.core.stats.filters import Grid
from rnnforecast.data.cells.dates import DAY
from rnnforecast.drivers import forms
from rnnforecast.drivers.dates import AFTER, BEFORE, EVENTS, WEEKDAY, WEEKEND, is_from_dates
from rnnforecast.drivers.public_holidays import HOLIDAYS
from rnnforecast.drivers.rows import driver_named
from rnnforecast.drivers.sample import Sample
from rnnforecast.drivers.terms import Term, log_ratios
from rnnforecast.panel import Driver

_DELAYS = ((1,), (2, 3), (4, 5, 6, 7))
_MOST_LAGS = 8  # sampled for a mean over a longer span
_LONGEST_LEAD = 200
_DAY_SHAPE, _SMOOTH = 12, 3  # harmonics: for a kind of day, and for a measure's effect
_WIDEST_CYCLE, _WIDEST_PRODUCT = 64, 16  # columns
_MOST_INTERACTING = 6
_RUN_UP, _AFTERMATH = (1, 3, 7, 14, 21, 29, 45), (1, 3, 7, 14)  # days; Ramadan has 29, Lent 46
_MOST_SEASONS = 40  # run-ups and aftermaths
_WEEKEND = Term(driver=WEEKEND, shape="equal", centre=1.0)


class CandidateTerms:
    def __init__(self, sample: Sample, grid: Grid, plan: Plan) -> None:
        self.sample, self.grid, self.plan = sample, grid, plan
        calendar = sample.panel.calendar
        self.days = max(1, round(calendar.step_length / DAY))
        weekday = driver_named(sample.panel, WEEKDAY)
        self.week: list[Term] = []  # how the day's shape differs through the week
        if weekday and grid.period > 1 and (days := forms.describe(weekday, sample.of(weekday))):
            self.week = [
                _WEEKEND,
                *self._cyclic(_WEEKEND, _DAY_SHAPE),
                days,
                *self._cyclic(days, 4),
            ]
        self.plain: dict[str, list[Term]] = {}  # of each future driver: a line, then any curve
        first, seasons = self.week[:3], list[tuple[int, Term]]()
        for driver in sample.panel.drivers:
            if driver.name.startswith((BEFORE, AFTER)):
                seasons += self._around(driver)
            # A series' own level already says what a constant could.
            elif driver.role != "static" and driver.name not in (WEEKDAY, WEEKEND):
                first += self._first_terms(driver) if driver.name != f"{HOLIDAYS} hour" else []
        first += [term for _, term in sorted(seasons, key=lambda pair: -pair[0])[:_MOST_SEASONS]]
        # The simplest explanations get the first chance.
        self.first = sorted(
            first,
            key=lambda t: (t.lags != (0,), len(t.knots), t.harmonics > 0 and t not in sample.tied),
        )

    def finer(self, chosen: Sequence[Term]) -> list[Term]:
        """For the drivers that have shown an effect."""
        found = dict.fromkeys(term.driver for term in chosen)
        active = [name for name in found if name in self.plain and not is_from_dates(name)]
        terms = [*chosen, *self.week, *(term for term in self.first if term.driver in active)]
        for line, *curve in map(self.plain.__getitem__, active):
            if curve:
                delays = self._delays(is_long=bool(self.week))
                terms += [replace(t, lags=lags) for t in (line, _coarse(*curve)) for lags in delays]
                terms += self._cyclic(_coarse(*curve), 2)
            if self.week:
                at_weekends = replace(line, times=_WEEKEND)
                terms += [at_weekends, *(self._cyclic(at_weekends, _SMOOTH) if curve else ())]
        # Two drivers may matter together though one of them does nothing on average.
        flags = (name for name, (line, *_) in self.plain.items() if not line.carried)
        others = [name for name in flags if name not in active and not is_from_dates(name)]
        for pair in combinations([*active, *others][:_MOST_INTERACTING], 2):
            shapes = [self.plain[name][: 2 if pair[1] in active else 1] for name in pair]
            both = (replace(_coarse(a), times=_coarse(b)) for a, b in product(*shapes))
            terms += [term for term in both if pair[0] in active and term.width <= _WIDEST_PRODUCT]
        # No date of the year marks a season that moves, so its very first and last day are sought.
        moving = tuple(one.name for one in self.sample.drivers.known_holidays if one.moves)
        for term in (t for t in chosen if t.shape == "within" and t.driver.endswith(moving)):
            days = range(1, int(max(term.knots)) + 5) if self.days == 1 else range(0)
            terms += [replace(term, knots=tuple(days[n : n + 7])) for n in range(0, len(days), 7)]
        return list(dict.fromkeys(terms))

    def _first_terms(self, driver: Driver) -> Iterator[Term]:
        sample, name = self.sample, driver.name
        values, usual = sample.of(driver), sample.design.usual.get(name)
        blank = forms.blank_term(driver, values, sample.series, sample.target)
        relative = usual is not None and forms.is_relative(driver, values, usual[sample.series])
        if usual is not None and relative:
            values = log_ratios(values, usual[sample.series])
        terms = list(forms.plain_terms(driver, values))
        is_measure = len(terms) > 1 and not blank and not is_from_dates(name)
        terms = [replace(term, relative=relative, carried=is_measure) for term in terms]
        if name.startswith(EVENTS):  # the share of a step that it covers
            terms = [replace(term, carried=False, centre=0.0) for term in terms[:1]]
        extra = [blank] if blank and not is_from_dates(name) else []
        if not (terms := terms or extra):
            return
        if driver.role == "past":
            lead = self._lead(terms)
            yield from (replace(t, lags=(n,), lead=lead) for t in terms for n in (lead, lead + 1))
            return
        yield from dict.fromkeys([*terms, *extra])
        if any(one.name == name for one in sample.drivers.related):
            return
        self.plain[name], line = terms, terms[0]
        if not is_from_dates(name):
            delays = self._delays(is_long=False) if line.shape == "line" else _DELAYS[:1]
            yield from (replace(term, lags=lags) for term in (line, *extra) for lags in delays)
        elif name != f"{HOLIDAYS} weekday":
            return
        is_flag = len(terms) == 1 and line.width == 1
        if is_flag and self.week and line.shape == "line":
            # A day off has the shape of a weekend, which is known from many more days.
            away = sum(line.seen) - 2 * line.centre
            day_off = replace(line, scale=away or 1.0, times=replace(_WEEKEND, centre=0.0))
            for term in self._cyclic(day_off, _DAY_SHAPE):
                sample.tied[term] = self.week[1]
                yield term
        yield from self._cyclic(line, _DAY_SHAPE if is_flag else _SMOOTH)

    def _around(self, driver: Driver) -> Iterator[tuple[int, Term]]:
        """The days before or after a holiday that the history has seen twice, and their number."""
        is_near = self.sample.of(driver) <= self.days
        steps = np.bincount(self.sample.series[is_near], minlength=1)
        if steps.max() > (self.grid.period if self.week else 1) and "observed" not in driver.name:
            knots = _RUN_UP if driver.name.startswith(BEFORE) else _AFTERMATH
            yield (
                steps.sum(),
                Term(driver=driver.name, shape="within", knots=knots, scale=self.days),
            )

    def _delays(self, *, is_long: bool) -> list[tuple[int, ...]]:
        """A dip after a promotion, an advertisement's echo, or heat that a building has stored."""
        day = self.grid.period
        if not is_long or day <= _MOST_LAGS:
            return list(_DELAYS)
        spans = [(8, day)] if day <= 24 else [(8, day // 3), (day // 3 + 1, day)]
        sampled = (np.linspace(*span, _MOST_LAGS).round() for span in (*spans, (day + 1, 3 * day)))
        return [*_DELAYS, *(tuple(np.unique(lags).astype(int).tolist()) for lags in sampled)]

    def _cyclic(self, term: Term, harmonics: int) -> list[Term]:
        """A working day brings rush hours, and a promotion may count most on Saturdays."""
        period = self.plan.seasons[0] if self.grid.period > 1 else 1
        if period > 24 and self.days > 1:  # a few years cannot show an effect for every week
            harmonics = min(harmonics, 2)
        harmonics = min(harmonics, int(period // 2), _WIDEST_CYCLE // (2 * term.width))
        return [replace(term, period=period, harmonics=harmonics)] if harmonics else []

    def _lead(self, terms: Sequence[Term]) -> int:
        """How many steps before the target a past driver moves most like it, both prewhitened."""
        grid, target = self.grid, np.nan_to_num(self.sample.values)
        spectra = [
            self.sample.columns([*map(_coarse, terms)], grid).spectrum,
            grid.spectrum(target[None]),
        ]
        weights = grid.observed * 1.0
        table = grid.filtered(spectra, grid.whitening(target, weights), weights)
        spectrum = np.fft.rfft(
            table / (table.std(axis=-1, keepdims=True) + 1e-9), grid.size, norm="ortho"
        )
        longest = max(1, min(max(2 * self.plan.horizon, 12), _LONGEST_LEAD, grid.reach))
        likeness = np.fft.irfft(spectrum[-1] * spectrum[:-1].conj(), grid.size)[
            ..., 1 : longest + 1
        ]
        return 1 + int((likeness**2).sum(axis=1).max(axis=0).argmax())


def _coarse(term: Term) -> Term:
    """A curve with half the knots, to multiply by something."""
    return replace(term, knots=term.knots[:5:2] if len(term.knots) > 3 else term.knots)
