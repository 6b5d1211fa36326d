"""How a driver becomes columns of a regression."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rnnforecast.core.classifier.signals import recode
from rnnforecast.core.stats.regression import Block
from rnnforecast.drivers.dates import is_from_dates
from rnnforecast.drivers.rows import driver_named, values_at
from rnnforecast.panel import Driver, Floats, Ints, Panel

_WIDEST_OWN = 8
_NAMED_COST = 1.5  # the user expects an effect
_GUESSED_COST = 3.0  # a bend, a delay or a date is only our guess


@dataclass(frozen=True, kw_only=True)
class Term:
    """Its columns are zero at the driver's mean, and wherever the driver is unknown.

    A "blank" term marks the empty cells instead, and an "equal" one those that hold `centre` or
    one of `categories`.
    """

    driver: str
    shape: Literal["line", "curve", "categories", "blank", "equal"]
    lags: tuple[int, ...] = (0,)  # the driver is averaged over these steps back
    relative: bool = False  # read as the logarithm of its ratio to its first value in the series
    carried: bool = False  # a missing value is taken to be the latest one before it
    centre: float = 0.0
    scale: float = 1.0
    seen: tuple[float, float] = (0.0, 0.0)  # the lowest and highest value in training
    knots: tuple[float, ...] = ()
    categories: tuple[str, ...] = ()
    shares: tuple[float, ...] = ()  # of the categories, in training
    period: float = 0.0  # the effect swings over a cycle of this many steps,
    harmonics: int = 0  # as a sum of this many waves
    lead: int | None = None  # of a past driver: how many steps ahead the term is known

    @property
    def width(self) -> int:
        return (len(self.knots or self.shares) or 1) * (2 * self.harmonics or 1)

    @property
    def reach(self) -> tuple[float, float]:
        """Half the known range past either end is as far as an effect is carried."""
        low, high = self.seen
        return low - (high - low) / 2, high + (high - low) / 2

    def columns(self, values: Floats, categories: Sequence[str] | None = None) -> Floats:
        """Before any swing over a cycle."""
        if self.shape == "blank":
            return np.isnan(values)[:, None] - self.centre
        if self.categories:
            codes = recode(values, categories or (), self.categories)
            is_known = ~np.isnan(codes)[:, None]
            if self.shape == "equal":
                return is_known.astype(float)
            return (codes[:, None] == np.arange(len(self.shares))) - is_known * self.shares
        if self.shape == "equal":
            return (values[:, None] == self.centre).astype(float)
        standard = np.nan_to_num((values.clip(*self.reach)[:, None] - self.centre) / self.scale)
        if self.shape == "line":
            return standard
        knots = (np.array(self.knots) - self.centre) / self.scale
        return np.abs(standard - knots) - np.abs(knots)

    def at(self, panel: Panel, series: Ints, index: Ints) -> Floats:
        """[point, column]. A driver that the panel lacks has no effect."""
        driver = driver_named(panel, self.driver)
        if driver is None:
            return np.zeros((len(series), self.width))
        if self.carried:
            driver = _carried_forward(panel, driver)
        lagged = np.array([values_at(panel, driver, series, index - lag) for lag in self.lags])
        if self.relative:
            lagged = log_ratios(lagged, first_values(panel, driver)[series])
        if len(self.lags) > 1:  # or one wild value would carry the whole mean to its limit
            lagged = lagged.clip(*self.reach)
        with np.errstate(invalid="ignore"):
            values = np.nansum(lagged, axis=0) / (~np.isnan(lagged)).sum(axis=0)
        columns = self.columns(values, driver.categories)
        if not self.harmonics:
            return columns
        turns = (panel.starts[series] + index) % self.period / self.period
        angles = 2 * np.pi * turns[:, None] * np.arange(1, self.harmonics + 1)
        waves = np.c_[np.sin(angles), np.cos(angles)]
        return (columns[:, :, None] * waves[:, None]).reshape(len(series), self.width)


def first_values(panel: Panel, driver: Driver) -> Floats:
    """Each series' first positive value, which no later row can change; NaN if it has none."""
    rows = np.append(np.flatnonzero(driver.values > 0), len(driver.values))
    first = rows[np.searchsorted(rows, panel.driver_offsets[:-1])]
    return np.where(
        first < panel.driver_offsets[1:], driver.values.take(first, mode="clip"), np.nan
    )


def _carried_forward(panel: Panel, driver: Driver) -> Driver:
    is_known = ~np.isnan(driver.values)
    if is_known.all():
        return driver
    is_known[panel.driver_offsets[:-1][np.diff(panel.driver_offsets) > 0]] = True
    latest = np.maximum.accumulate(np.where(is_known, np.arange(len(is_known)), 0))
    return replace(driver, values=driver.values[latest])


def log_ratios(values: Floats, references: Floats) -> Floats:
    return np.log(np.maximum(values / references, 1e-9))


def design(terms: Sequence[Term], panel: Panel, series: Ints, index: Ints) -> Floats:
    return np.hstack([np.zeros((len(series), 0)), *(t.at(panel, series, index) for t in terms)])


def blocks_of(terms: Sequence[Term], *, proven: bool = False) -> list[Block]:
    """In the terms' order. `proven` says that their drivers are known to have some effect."""
    firsts = np.cumsum([0, *(term.width for term in terms)])
    return [
        Block(np.arange(first, first + term.width), _cost(term, proven), _may_differ(term))
        for first, term in zip(firsts, terms, strict=False)
    ]


def _may_differ(term: Term) -> bool:
    """One series can speak for itself only on the plainest forms."""
    return term.width <= _WIDEST_OWN and not term.harmonics and term.lags == (term.lead or 0,)


def _cost(term: Term, proven: bool) -> float | None:
    if term.lead is not None or term.harmonics:
        return 2 * _GUESSED_COST  # the best of many lags, or of many shapes
    if is_from_dates(term.driver):
        return _GUESSED_COST
    if proven:
        # A real effect seldom has just one form, and picking among them adds noise of its own.
        return None
    return _NAMED_COST if term.shape != "curve" and term.lags == (0,) else _GUESSED_COST
