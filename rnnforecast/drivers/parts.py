"""The effect of each driver, holiday and event on the steps ahead, by name."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from rnnforecast.core.stats.effects import LARGEST_LOG_EFFECT
from rnnforecast.drivers.adjustment import designs, units_for
from rnnforecast.drivers.dates import AFTER, BEFORE, SEASON, source_of
from rnnforecast.drivers.effects import Drivers
from rnnforecast.drivers.public_holidays import HOLIDAYS
from rnnforecast.drivers.rows import driver_named, values_at
from rnnforecast.drivers.terms import Design, Term, columns_of
from rnnforecast.panel import Floats, Panel


@dataclass(frozen=True)
class DriverParts:
    """Each is [series, step]. A name is a column's, an event's, a holiday's or "calendar".

    "season" is the week's own pattern in data finer than daily. An interaction is split evenly.
    """

    multiplicative: bool
    effects: dict[str, Floats]  # logarithms of factors, or amounts in the target's unit
    closed: dict[str, np.ndarray]  # where this driver sets the forecast to zero

    def amounts(self, baseline: Floats) -> dict[str, Floats]:
        """What each adds to the network's forecast of the adjusted panel, to make the whole."""
        total = sum(self.effects.values(), np.zeros_like(baseline))
        unit = np.ones_like(baseline)
        if self.multiplicative:  # factors share the change in proportion to their logarithms
            change = np.expm1(total.clip(-LARGEST_LOG_EFFECT, LARGEST_LOG_EFFECT))
            unit = baseline * np.divide(change, total, out=unit, where=total != 0)
        closers = sum(self.closed.values(), np.zeros_like(baseline))
        amounts = {name: unit * effect * (closers == 0) for name, effect in self.effects.items()}
        for name, closed in self.closed.items():
            amounts[name] = amounts.get(name, 0) - baseline * closed / closers.clip(1)
        return amounts


def parts_ahead(drivers: Drivers | None, panel: Panel, horizon: int) -> DriverParts:
    """Past the end of each series, as `adjustment` puts them into the forecast."""
    if drivers is None or (effects := drivers.effects) is None:
        return DriverParts(multiplicative=False, effects={}, closed={})
    parts, steps = DriverParts(effects.multiplicative, {}, {}), np.arange(horizon)
    units = np.ones(len(panel)) if effects.multiplicative else units_for(effects, panel, None)
    for chosen, coefficients, whole in designs(drivers, panel, horizon):
        series, index = np.arange(len(chosen)), whole.panel.lengths[:, None] + steps
        design = Design(whole.panel, series.repeat(horizon), index.ravel(), whole.usual)
        for term, at in zip(effects.terms, columns_of(effects.terms), strict=True):
            columns = design.columns(term).reshape(len(at), len(chosen), horizon)
            effect = np.einsum("sc,cst->st", coefficients[:, at], columns) * units[chosen, None]
            effect *= steps < (term.lead or horizon)
            for name, share in _shares(term, design):
                own = parts.effects.setdefault(name, np.zeros((len(panel), horizon)))
                own[chosen] += effect * share.reshape(effect.shape)
        for term in effects.closers:
            marks = design.columns(term)[0]
            for name, share in _shares(term, design):
                closed = parts.closed.setdefault(name, np.zeros((len(panel), horizon), bool))
                closed[chosen] |= (marks * share > 0).reshape(-1, horizon)
    return parts


def _shares(term: Term, design: Design) -> Iterator[tuple[str, Floats]]:
    """Who gets the credit for a term at each point."""
    names = [factor.driver for factor in term.factors if source_of(factor.driver) != SEASON]
    for name in names or [term.driver]:
        share = np.full(len(design.series), 1 / max(len(names), 1))
        when = next((w for w in ("eve of ", "after ") if name.startswith(f"{HOLIDAYS} {w}")), "")
        which = driver_named(design.panel, f"{HOLIDAYS} {when}name")
        if name.startswith((BEFORE, AFTER)):
            yield name.removeprefix(BEFORE).removeprefix(AFTER), share
        elif source_of(name) == HOLIDAYS and which and which.categories:
            codes = values_at(design.panel, which, design.series, design.index)
            for code in np.unique(codes[codes >= 0]):
                yield which.categories[int(code)], share * (codes == code)
            if (design.columns(term).any(axis=0) & np.isnan(codes)).any():
                yield "holidays", share * np.isnan(codes)
        else:
            yield source_of(name).removeprefix("--") if source_of(name) != name else name, share
