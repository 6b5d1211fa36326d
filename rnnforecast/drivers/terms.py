"""How a driver becomes columns of a regression."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from rnnforecast.core.classifier.signals import recode
from rnnforecast.drivers.rows import carried_forward, driver_named, values_at
from rnnforecast.panel import Driver, Floats, Ints, Panel


@dataclass(frozen=True, kw_only=True)
class Term:
    """Its columns are zero at `centre` or the average category, and where the driver is unknown.

    A "blank" term marks the empty cells instead, and an "equal" one those that hold `centre` or
    one of `categories`. A "within" term reads a distance in days, and has a column for each knot:
    the share of a step of `scale` days that lies that near.
    """

    driver: str
    shape: Literal["line", "curve", "categories", "blank", "equal", "within"]
    lags: tuple[int, ...] = (0,)  # the driver is averaged over these steps back
    relative: bool = False  # read as the logarithm of its ratio to the series' usual value
    carried: bool = False  # a missing value is taken to be a recent one before it
    centre: float = 0.0
    scale: float = 1.0
    seen: tuple[float, float] = (0.0, 0.0)  # the lowest and highest value in training
    knots: tuple[float, ...] = ()
    categories: tuple[str, ...] = ()
    shares: tuple[float, ...] = ()  # of the categories, in training
    period: float = 0.0  # the effect varies over a cycle of this many steps,
    harmonics: int = 0  # as a sum of this many waves
    lead: int | None = None  # of a past driver: how many steps ahead the term is known
    times: "Term | None" = None  # in an interaction, each column is multiplied by each of these

    @property
    def width(self) -> int:
        own = (len(self.knots or self.shares) or 1) * (2 * self.harmonics or 1)
        return own * (self.times.width if self.times else 1)

    @property
    def is_plain(self) -> bool:
        """With no delay beyond its lead, no cycle and no interaction."""
        return self.lags == (self.lead or 0,) and not self.harmonics and not self.times

    @property
    def factors(self) -> tuple["Term", ...]:
        return (self, self.times) if self.times else (self,)

    @property
    def reach(self) -> tuple[float, float]:
        """Half the known range past either end is as far as an effect is carried."""
        low, high = self.seen
        return low - (high - low) / 2, high + (high - low) / 2

    def basis(self, values: Floats, categories: Sequence[str] | None = None) -> np.ndarray:
        """[column, point], before any cycle or interaction."""
        knots = np.array(self.knots)[:, None]
        if self.shape == "blank":
            return np.isnan(values)[None] - self.centre
        if self.categories:
            codes = recode(values, categories or (), self.categories)
            is_known = ~np.isnan(codes)[None]
            if self.shape == "equal":
                return is_known
            shares = np.array(self.shares, np.float32)[:, None]
            return (codes == np.arange(len(shares))[:, None]) - is_known * shares
        if self.shape == "equal":
            return values[None] == self.centre
        if self.shape == "within":
            days = np.nan_to_num(values)
            return (np.minimum(days, knots) - (days - self.scale).clip(0)).clip(0) / self.scale
        standard = np.nan_to_num((values.clip(*self.reach) - self.centre) / self.scale)[None]
        if self.shape == "line":
            return standard
        knots = (knots - self.centre) / self.scale
        return np.abs(np.subtract(standard, knots, dtype=np.float32)) - np.abs(np.float32(knots))


class Design:
    """The columns of terms at some points of a panel. A driver that it lacks has no effect.

    `usual` gives a relative driver's usual value in each series; where NaN, its first stands in.
    """

    def __init__(
        self, panel: Panel, series: Ints, index: Ints, usual: Mapping[str, Floats] | None = None
    ) -> None:
        self.panel, self.series, self.index, self.usual = panel, series, index, usual or {}
        self._values: dict[tuple[object, ...], Floats] = {}
        self._waves: dict[tuple[float, int], np.ndarray] = {}

    def columns(self, *terms: Term) -> np.ndarray:
        """[column, point], in single precision."""
        return np.concatenate([np.zeros((0, len(self.series)), np.float32), *map(self._of, terms)])

    def values(self, term: Term, driver: Driver) -> Floats:
        key = (term.driver, term.lags, term.relative, term.carried, term.seen)
        if key not in self._values:
            panel, series = self.panel, self.series
            driver = carried_forward(panel, driver) if term.carried else driver
            lagged = np.array([values_at(panel, driver, series, self.index - n) for n in term.lags])
            if term.relative:
                firsts = first_values(panel, driver)
                usual = self.usual.get(term.driver, firsts)
                lagged = log_ratios(lagged, np.where(np.isnan(usual), firsts, usual)[series])
            if len(term.lags) > 1:  # or one wild value would carry the whole mean to its limit
                known = ~np.isnan(lagged)
                with np.errstate(invalid="ignore"):
                    lagged = lagged.clip(*term.reach).sum(axis=0, where=known) / known.sum(axis=0)
            self._values[key] = lagged.ravel()
        return self._values[key]

    def _of(self, term: Term) -> np.ndarray:
        if (driver := driver_named(self.panel, term.driver)) is None:
            return np.zeros((term.width, len(self.series)), np.float32)
        columns = term.basis(self.values(term, driver), driver.categories).astype(
            np.float32, copy=False
        )
        if term.harmonics:
            columns = _products(columns, self._cycle(term.period, term.harmonics))
        return _products(columns, self._of(term.times)) if term.times else columns

    def _cycle(self, period: float, harmonics: int) -> np.ndarray:
        if (period, harmonics) not in self._waves:
            turns = (self.panel.starts[self.series] + self.index) % period / period
            angles = np.outer(2 * np.pi * np.arange(1, harmonics + 1), turns).astype(np.float32)
            self._waves[period, harmonics] = np.r_[np.sin(angles), np.cos(angles)]
        return self._waves[period, harmonics]


def _products(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return (first[:, None] * second).reshape(len(first) * len(second), first.shape[1])


def columns_of(terms: Sequence[Term]) -> list[Ints]:
    """Where each term's columns lie among those of all."""
    stops = np.cumsum([term.width for term in terms], dtype=np.int64)
    return [np.arange(stop - term.width, stop) for term, stop in zip(terms, stops, strict=True)]


def first_values(panel: Panel, driver: Driver) -> Floats:
    """Each series' first positive value, which no later row can change; NaN if it has none."""
    rows = np.append(np.flatnonzero(driver.values > 0), len(driver.values))
    first = rows[np.searchsorted(rows, panel.driver_offsets[:-1])]
    return np.where(
        first < panel.driver_offsets[1:], driver.values.take(first, mode="clip"), np.nan
    )


def log_ratios(values: Floats, references: Floats) -> Floats:
    return np.log(np.maximum(values / references, 1e-9))
