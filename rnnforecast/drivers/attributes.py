"""The static attributes of existing series and of new ones, on common terms."""

import numpy as np

from rnnforecast.core.classifier.signals import recode
from rnnforecast.core.stats.regression import Block
from rnnforecast.drivers.candidates import plain_terms
from rnnforecast.drivers.terms import Term, blocks_of, design
from rnnforecast.notices import notify
from rnnforecast.panel import Driver, Floats, Ints, Panel
from rnnforecast.wording import listed, quoted

_BANDS = (0.25, 0.5, 0.75)  # quantiles that cut a number into groups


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
            design(terms, panel, np.arange(len(panel)), np.zeros(len(panel), np.int64))
            for panel in (self.existing, self.new)
        )
        names = [term.driver for term in terms for _ in range(term.width)]
        return existing, new, blocks_of(terms), names


def _static(panel: Panel) -> list[Driver]:
    return [driver for driver in panel.drivers if driver.role == "static"]
