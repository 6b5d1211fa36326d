"""The series that a regression is fitted on, in batches of a bounded size."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from rnnforecast.core.stats.effects import Columns
from rnnforecast.core.stats.filters import Grid
from rnnforecast.drivers.dates import WEEKDAY
from rnnforecast.drivers.effects import Drivers
from rnnforecast.drivers.public_holidays import places_of
from rnnforecast.drivers.rows import driver_named, points, values_at
from rnnforecast.drivers.terms import Design, Term, columns_of
from rnnforecast.panel import Driver, Floats, Ints, Panel

_LEAST_POINTS = 5
_MOST_GAPS = 0.25
_LEAST_SERIES, _MOST_SERIES = 6, 400  # in a batch, if the panel has them
_POINTS = (10_000, 48_000)  # in a batch: with many drivers, and with few


class Sample:
    """The latest `length` points of some series, side by side and each in its own unit."""

    def __init__(
        self,
        drivers: Drivers,
        panel: Panel,
        length: int,
        units: Floats,
        usual: Mapping[str, Floats],
        wanted: set[str] | None = None,
    ) -> None:
        steps = np.arange(-min(length, int(panel.lengths.max())), 0)
        values = abs(raw := panel.take(np.arange(len(panel)), panel.lengths, steps))
        self.values = raw / units[:, None]
        # Small counts or rare sales, as opposed to a measure that comes to rest on zero.
        is_lumpy = values.min(axis=1, where=values > 0, initial=np.inf) > 0.01 * abs(units)
        is_rare = (values == 0).sum(axis=1) > (values > 0).sum(axis=1) / 2
        self.are_counts = is_lumpy & (is_rare | ~(values % 1 > 0).any(axis=1))
        self.drivers, self.panel = drivers, drivers.dated(panel, 0, wanted)
        series, index = np.arange(len(panel)).repeat(len(steps)), panel.lengths[:, None] + steps
        self.design = Design(self.panel, series, index.ravel(), usual)
        # A term that is fitted as one with another: its columns are the sum of theirs.
        self.tied: dict[Term, Term] = {}
        self._columns: dict[Term, tuple[np.ndarray, np.ndarray]] = {}

    def of(self, driver: Driver) -> Floats:
        """The driver at the points that have a value."""
        return values_at(self.panel, driver, self.design.series, self.design.index)[self._seen]

    @property
    def is_intraday(self) -> bool:
        return driver_named(self.panel, WEEKDAY) is not None

    @property
    def series(self) -> Ints:
        return self.design.series[self._seen]

    @property
    def target(self) -> Floats:
        return self.values.ravel()[self._seen]

    def hide(self, closers: Sequence[Term]) -> None:
        self._hide(self.design.columns(*closers).sum(axis=0) > 0)

    def grid(self, seasons: Sequence[float]) -> Grid:
        """Less the points at which a measure has a gap, unless too many would go."""
        is_gap = np.zeros(self.values.size, bool)
        for driver in self.panel.drivers:
            if driver.name in (t.driver for t in self.drivers.candidates if not t.categories):
                more = is_gap[self._seen] | np.isnan(self.of(driver)) & (self.target != 0)
                if more.mean() < _MOST_GAPS and driver.name not in self.drivers.optional:
                    is_gap[self._seen] = more
        self._hide(is_gap)
        return Grid(~np.isnan(self.values), seasons)

    def _hide(self, points: np.ndarray) -> None:
        """But never all of a series."""
        hidden = points.reshape(self.values.shape)
        self.values[hidden & (~hidden & ~np.isnan(self.values)).any(axis=1)[:, None]] = np.nan

    def values_of(self, terms: Sequence[Term]) -> np.ndarray:
        """[column, series, time], each multiplied by its `prior_scales`."""
        values = self.design.columns(*terms)
        for term, columns in zip(terms, columns_of(terms), strict=True):
            if term in self.tied:
                values[columns] += self.design.columns(self.tied[term])
        values *= prior_scales(terms)[:, None]
        return values.reshape(-1, *self.values.shape)

    def columns(self, terms: Sequence[Term], grid: Grid) -> Columns:
        if new := [term for term in terms if term not in self._columns]:
            values, stops = self.values_of(new), np.cumsum([term.width for term in new])
            parts = (np.split(part, stops[:-1]) for part in (values, grid.spectrum(values)))
            self._columns |= zip(new, zip(*parts, strict=True), strict=True)
        known = zip(*(self._columns[term] for term in terms), strict=True)
        return Columns(*map(np.concatenate, known))

    @property
    def _seen(self) -> np.ndarray:
        return ~np.isnan(self.values).ravel()


def prior_scales(terms: Sequence[Term]) -> np.ndarray:
    """[column]: quick waves are expected to be smaller than slow ones."""
    parts = []
    for term in terms:
        waves = np.tile(1 / np.arange(1, term.harmonics + 1), 2) if term.harmonics else np.ones(1)
        parts.append(np.resize(waves.repeat(term.times.width if term.times else 1), term.width))
    return np.concatenate(parts, dtype=np.float32)


def in_batches(drivers: Drivers, panel: Panel) -> tuple[list[Ints], int]:
    """The series that vary, in groups that one fit can hold, and how many points of each.

    The first group has some series of every target, country, event and driver.
    """
    sources = len(panel.drivers) + len({event.name for event in panel.events or ()}) / 4
    size = int(np.clip(500_000 / (sources + 10 * bool(drivers.holidays) + 1), *_POINTS))
    length = int(min(np.quantile(panel.lengths, 0.9), size // min(len(panel), _LEAST_SERIES))) + 1
    series, index = points(panel.lengths)
    is_recent = index >= panel.lengths[series] - length
    usable = _varies(panel.values[is_recent], series[is_recent], len(panel))
    usable &= np.bincount(series, is_recent & ~np.isnan(panel.values), len(panel)) >= _LEAST_POINTS
    count = min(size // length, _MOST_SERIES)
    order = np.random.default_rng(0).permutation(np.flatnonzero(usable))
    if len(order) > count:
        kinds = [panel.targets, *([places_of(panel, drivers.holidays)] if drivers.holidays else [])]
        owners = points(np.diff(panel.driver_offsets))[0]
        varying = (driver for driver in panel.drivers if driver.role != "static")
        kinds += [_varies(driver.values, owners, len(panel)) for driver in varying]
        named: dict[str, set[str]] = {}
        for event in panel.events or ():
            named.setdefault(event.name, set()).update(event.series or ())
        kinds += [pd.Index(panel.keys).isin(keys) for keys in named.values()]
        ranks = [pd.Series(order).groupby(kind[order]).cumcount() for kind in kinds]
        order = order[np.argsort(np.min(ranks, axis=0), kind="stable")]
    return [np.sort(order[first : first + count]) for first in range(0, len(order), count)], length


def _varies(values: Floats, series: Ints, count: int) -> np.ndarray:
    values, series = values[~np.isnan(values)], series[~np.isnan(values)]
    return np.bincount(series[1:], (np.diff(values) != 0) & (np.diff(series) == 0), count) > 0
