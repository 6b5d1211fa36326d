"""What a model has learned about its drivers."""

from collections.abc import Container
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rnnforecast.core.classifier.task import Channel
from rnnforecast.data.table import folded
from rnnforecast.drivers.dates import moments_of, source_of
from rnnforecast.drivers.derived import Related, with_dates, with_means
from rnnforecast.drivers.public_holidays import Holiday
from rnnforecast.drivers.terms import Design, Term
from rnnforecast.panel import Event, Floats, Ints, Panel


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
    usual: dict[str, Floats] = field(default_factory=dict)  # [series], for each relative driver
    covariance: Floats | None = None  # of the coefficients, over the variance of the noise
    spread: Floats | None = None  # [column]: coefficients for the relative size of the errors

    def places(self, panel: Panel) -> Ints:
        """Where each series of a panel is among `keys`, or -1."""
        return pd.Index(self.keys).get_indexer(pd.Index(panel.keys)).astype(np.int64)

    def coefficients(self, places: Ints) -> Floats:
        """[series, column]."""
        own = np.zeros((len(places), 1)) if self.own is None else self.own[places]
        return self.shared + own * (places >= 0)[:, None]

    def design(self, dated: Panel, places: Ints, series: Ints, index: Ints) -> Design:
        usual = {name: np.append(values, np.nan)[places] for name, values in self.usual.items()}
        return Design(dated, series, index, usual)


@dataclass(frozen=True, kw_only=True)
class Drivers:
    holidays: str | None = None  # a place, or a column of them
    calendar: bool = False
    known_holidays: tuple[Holiday, ...] = ()
    local_weekend: bool = False  # that of the place; otherwise Saturday and Sunday
    past_events: tuple[Event, ...] = ()
    planned_events: tuple[Event, ...] = ()  # stand in if no --events are given
    related: tuple[Related, ...] = ()
    candidates: tuple[Term, ...] = ()  # the future drivers as training saw them, used or not
    optional: tuple[str, ...] = ()  # future drivers in which a blank means "none"
    effects: Effects | None = None
    inputs: tuple[Channel, ...] = ()  # what the network of a format 1 model reads for itself

    def events_for(self, panel: Panel) -> tuple[Event, ...]:
        """A list of what is coming need not repeat those known in training that have begun."""
        known = (*self.past_events, *self.planned_events)
        if panel.events is None:
            return known
        first = min((event.start for event in panel.events), default=np.inf)
        end = moments_of(panel.calendar, panel.ends.max(keepdims=True))[1][0]
        begun = (*self.past_events, *(event for event in self.planned_events if event.start < end))
        spellings = {folded(event.name): event.name for event in known}
        given = (replace(e, name=spellings.get(folded(e.name), e.name)) for e in panel.events)
        return (*(event for event in begun if event.stop <= first), *given)

    def respelled(self, panel: Panel) -> Panel:
        """With each category as training knew it, where a plan writes one in another case."""
        seen, drivers = {term.driver: term.categories for term in self.candidates}, []
        for driver in panel.drivers:
            if driver.categories and (known := seen.get(driver.name)):
                spellings = {folded(name): name for name in known}
                names = (
                    n if n in known else spellings.get(folded(n), n) for n in driver.categories
                )
                driver = replace(driver, categories=tuple(names))
            drivers.append(driver)
        return replace(panel, drivers=tuple(drivers))

    def dated(self, panel: Panel, horizon: int = 0, wanted: Container[str] | None = None) -> Panel:
        """With the `wanted` drivers that no column holds, or all of them."""
        return with_dates(
            replace(with_related(self, self.respelled(panel)), events=self.events_for(panel)),
            horizon,
            wanted,
            holidays=self.holidays,
            calendar=self.calendar,
            known=self.known_holidays,
            local_weekend=self.local_weekend,
        )

    @property
    def used(self) -> set[str]:
        """The columns, events and options that can move a forecast."""
        names = (*self.effective, *(channel.name for channel in self.inputs))
        return {*map(source_of, names), *(one.driver for one in self.related)}

    @property
    def effective(self) -> set[str]:
        """The drivers in which the regression has found an effect."""
        terms = (*self.effects.terms, *self.effects.closers) if self.effects else ()
        return {factor.driver for term in terms for factor in term.factors}


def with_related(drivers: Drivers | None, panel: Panel) -> Panel:
    """With what its series know of each other. Call it before forecasting only some of them."""
    return with_means(panel, drivers.related) if drivers else panel
