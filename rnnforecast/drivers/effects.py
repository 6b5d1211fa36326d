"""What a model has learned about its drivers."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rnnforecast.core.classifier.task import Channel
from rnnforecast.drivers.dates import source_of, with_dates
from rnnforecast.drivers.terms import Term, blocks_of
from rnnforecast.panel import Floats, Ints, Panel


@dataclass(frozen=True, kw_only=True)
class Effects:
    """A regression whose sum is the logarithm of a factor, or an amount in each series' unit."""

    multiplicative: bool
    terms: tuple[Term, ...]
    closers: tuple[Term, ...] = ()  # where one of these is set, the target is zero
    shared: Floats  # [column]
    keys: NDArray[np.object_]  # [series]: those that were in the training data
    units: Floats  # [series]
    own: Floats | None = None  # [series, column]: how far each departs from `shared`

    def places(self, panel: Panel) -> Ints:
        """Where each series of a panel is among `keys`, or -1."""
        return pd.Index(self.keys).get_indexer(pd.Index(series_keys(panel))).astype(np.int64)

    def coefficients(self, places: Ints) -> Iterator[tuple[Term, Floats]]:
        """Each term with its coefficients [series, column]."""
        for term, block in zip(self.terms, blocks_of(self.terms), strict=True):
            found = np.tile(self.shared[block.columns], (len(places), 1))
            if self.own is not None:
                found += self.own[places[:, None], block.columns] * (places >= 0)[:, None]
            yield term, found


@dataclass(frozen=True, kw_only=True)
class Drivers:
    holidays: str | None = None
    calendar: bool = False
    candidates: tuple[Term, ...] = ()  # the future drivers as training saw them, used or not
    optional: tuple[str, ...] = ()  # future drivers in which a blank means "none"
    effects: Effects | None = None
    inputs: tuple[Channel, ...] = ()  # what the network reads for itself

    def dated(self, panel: Panel, horizon: int = 0) -> Panel:
        return with_dates(panel, horizon, holidays=self.holidays, calendar=self.calendar)

    @property
    def used(self) -> set[str]:
        """The columns and options that can move a forecast."""
        names = (*self.effective, *(channel.name for channel in self.inputs))
        return {source_of(name) for name in names}

    @property
    def effective(self) -> set[str]:
        """The drivers in which the regression has found an effect."""
        terms = (*self.effects.terms, *self.effects.closers) if self.effects else ()
        return {term.driver for term in terms}

    @property
    def width(self) -> int:
        """The network's extra inputs at each step."""
        return sum(1 if one.categories is None else len(one.categories) for one in self.inputs)


def series_keys(panel: Panel) -> NDArray[np.object_]:
    names = zip(*panel.ids.values(), panel.targets, strict=True)
    return np.array(["\t".join(map(str, parts)) for parts in names], object)
