"""How a driver becomes columns of a regression."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from rnnforecast.core.regression import Block
from rnnforecast.core.sequences.signals import centre_and_scale, recode
from rnnforecast.panel import Driver, Floats, Ints, Panel
from rnnforecast.pipeline.drivers.dates import source_of, values_at

_KNOTS = (0.1, 0.3, 0.5, 0.7, 0.85, 0.95)  # quantiles at which a curve may bend
_MOST_CATEGORIES = 64
_MOST_LAGS = 8  # sampled for a mean over the last season
_NAMED_COST = 1.5  # the user expects an effect
_GUESSED_COST = 3.0  # a bend, a delay or a date is only our guess


@dataclass(frozen=True, kw_only=True)
class Term:
    """Its columns are zero at the driver's mean, and wherever the driver is unknown."""

    driver: str
    shape: Literal["line", "curve", "categories", "blank"]
    lags: tuple[int, ...] = (0,)  # the driver is averaged over these steps back
    centre: float = 0.0
    scale: float = 1.0
    seen: tuple[float, float] = (0.0, 0.0)  # the lowest and highest value in training
    knots: tuple[float, ...] = ()
    categories: tuple[str, ...] = ()
    shares: tuple[float, ...] = ()  # of the categories, in training
    lead: int | None = None  # of a past driver: how many steps ahead the term is known

    @property
    def width(self) -> int:
        return len(self.knots or self.categories) or 1

    @property
    def reach(self) -> tuple[float, float]:
        """Half the known range past either end is as far as an effect is carried."""
        low, high = self.seen
        return low - (high - low) / 2, high + (high - low) / 2

    def columns(self, values: Floats, categories: Sequence[str] | None = None) -> Floats:
        if self.shape == "blank":
            return np.isnan(values)[:, None] - self.centre
        if self.shape == "categories":
            codes = recode(values, categories or (), self.categories)
            marks = codes[:, None] == np.arange(self.width)
            return marks - marks.any(axis=1, keepdims=True) * np.array(self.shares)
        standard = np.nan_to_num((values.clip(*self.reach)[:, None] - self.centre) / self.scale)
        if self.shape == "line":
            return standard
        knots = (np.array(self.knots) - self.centre) / self.scale
        return np.abs(standard - knots) - np.abs(knots)

    def at(self, panel: Panel, series: Ints, index: Ints) -> Floats:
        """[point, column]. A driver that the panel lacks has no effect."""
        driver = next((driver for driver in panel.drivers if driver.name == self.driver), None)
        if driver is None:
            return np.zeros((len(series), self.width))
        lagged = np.array([values_at(panel, driver, series, index - lag) for lag in self.lags])
        with np.errstate(invalid="ignore"):
            values = np.nansum(lagged, axis=0) / (~np.isnan(lagged)).sum(axis=0)
        return self.columns(values, driver.categories)


def design(terms: Sequence[Term], panel: Panel, series: Ints, index: Ints) -> Floats:
    return np.hstack([np.zeros((len(series), 0)), *(t.at(panel, series, index) for t in terms)])


def blocks_of(terms: Sequence[Term]) -> list[Block]:
    """In the terms' order."""
    firsts = np.cumsum([0, *(term.width for term in terms)])
    return [
        Block(np.arange(first, first + term.width), _cost(term))
        for first, term in zip(firsts, terms, strict=False)
    ]


def _cost(term: Term) -> float:
    if term.lead is not None:
        return 2 * _GUESSED_COST  # its lag was the best of many
    is_plain = term.shape != "curve" and term.lags == (0,) and source_of(term.driver) == term.driver
    return _NAMED_COST if is_plain else _GUESSED_COST


def plain_terms(driver: Driver, values: Floats, series: Ints) -> Iterator[Term]:
    """With no delay, for the `values` that the driver takes in training. None if it is constant."""
    term = describe(driver, values)
    if term is None:
        return
    if len(term.categories) > 1 or term.seen[0] < term.seen[1]:
        yield term
    known = values[~np.isnan(values)]
    if not term.categories and len(distinct := np.unique(known)) > 2:
        knots = np.unique(np.quantile(distinct[1:-1], _KNOTS, method="nearest"))
        spread = np.unique(np.quantile(known, _KNOTS, method="nearest").clip(*knots[[0, -1]]))
        # A discount that is mostly zero would otherwise bend in one place only.
        knots = spread if len(spread) == len(_KNOTS) else knots
        yield replace(term, shape="curve", knots=tuple(knots.tolist()))
    if driver.role != "static" and blank_means_none(driver, values, series):
        yield Term(driver=driver.name, shape="blank", centre=1 - len(known) / len(values))


def describe(driver: Driver, values: Floats) -> Term | None:
    """The driver's simplest term, which records the `values` that it takes. None if it has none."""
    known = values[~np.isnan(values)]
    if not len(known):
        return None
    if driver.categories is None:
        centre, scale = centre_and_scale(known)
        seen = (float(known.min()), float(known.max()))
        return Term(driver=driver.name, shape="line", centre=centre, scale=scale, seen=seen)
    counts = np.bincount(known.astype(np.int64))
    common = np.argsort(-counts, kind="stable")[: min(np.count_nonzero(counts), _MOST_CATEGORIES)]
    shares = {
        driver.categories[code]: float(counts[code] / counts[common].sum()) for code in common
    }
    names = tuple(sorted(shares))
    return Term(
        driver=driver.name,
        shape="categories",
        categories=names,
        shares=tuple(shares[name] for name in names),
    )


def blank_means_none(driver: Driver, values: Floats, series: Ints) -> bool:
    """As in a column of events. The `values` come series by series, in time order."""
    blank = np.isnan(values)
    # Blanks before a series' first value may only say that nobody kept a record yet.
    latest = np.maximum.accumulate(np.where(blank, -1, series))
    since = blank[latest == series]
    is_mark = driver.categories is not None or len(np.unique(values[~blank])) == 1
    return bool(len(since)) and bool(since.mean() > (0.2 if is_mark else 0.5))


def delayed_terms(term: Term, season: int) -> Iterator[Term]:
    """A dip after a promotion, or the heat that a building has stored."""
    yield replace(term, lags=(1,))
    if term.shape in ("line", "curve") and season > 2:
        lags = np.unique(np.linspace(1, season, _MOST_LAGS).round().astype(int))
        yield replace(term, lags=tuple(lags.tolist()))
