"""The static attributes of existing series and of new ones, on common terms."""

import numpy as np

from rnnforecast.core.classifier.signals import recode
from rnnforecast.core.stats.regression import Block
from rnnforecast.drivers.forms import plain_terms
from rnnforecast.drivers.rows import points
from rnnforecast.drivers.terms import Design, Term, columns_of
from rnnforecast.notices import notify
from rnnforecast.panel import Driver, Floats, Ints, Panel
from rnnforecast.wording import listed, quoted

_BANDS = (0.25, 0.5, 0.75)  # quantiles that cut a number into groups
_COST, _CURVE_COST = 1.5, 3.0  # in log evidence


class Attributes:
    def __init__(self, existing: Panel, new: Panel) -> None:
        self.existing, self.new = existing, new
        self.terms: dict[str, list[Term]] = {}
        self.bands: dict[str, Floats] = {}
        for driver in _static(existing):
            if terms := list(plain_terms(driver, driver.values)):
                self.terms[driver.name] = terms
                self.bands[driver.name] = np.unique(np.nanquantile(driver.values, _BANDS))
        groups = self.groupings(new)
        # [new series, attribute]: it has a value, and not a category of its own.
        self.are_known = np.reshape([*groups.values()], (len(groups), len(new))).T >= 0
        for name, group in groups.items():
            if len(odd := np.flatnonzero(group < 0)):
                notify(
                    "unseen-category",
                    f"{listed([*map(new.name, odd.tolist())])}: {quoted(name)} is blank, or "
                    "unlike that of the existing series. It is left out of the forecast.",
                )

    def groupings(self, panel: Panel) -> dict[str, Ints]:
        """For each attribute, the category or band of each series; -1 where it is unknown."""
        drivers, found = {driver.name: driver for driver in _static(panel)}, {}
        for name, (term, *_) in self.terms.items():
            values = drivers[name].values
            if term.categories:
                groups = recode(values, drivers[name].categories or (), term.categories)
            else:
                groups = np.searchsorted(self.bands[name], values) + 0 * values
            found[name] = np.nan_to_num(groups, nan=-1).astype(np.int64)
        return found

    def designs(self, wanted: np.ndarray) -> tuple[Floats, Floats, list[Block], list[str]]:
        """The `wanted` attributes' columns for both panels, their blocks, and each one's name."""
        chosen = zip(self.terms.values(), wanted, strict=True)
        terms = [term for own, is_wanted in chosen if is_wanted for term in own]
        existing, new = (
            Design(panel, *points(np.ones(len(panel), np.int64))).columns(*terms).T.astype(float)
            for panel in (self.existing, self.new)
        )
        names = [term.driver for term in terms for _ in range(term.width)]
        costs = (_CURVE_COST if term.knots else _COST for term in terms)
        return existing, new, list(map(Block, columns_of(terms), costs)), names


def _static(panel: Panel) -> list[Driver]:
    return [driver for driver in panel.drivers if driver.role == "static"]
