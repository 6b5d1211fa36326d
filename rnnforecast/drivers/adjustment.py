"""Take the drivers' effects out of a panel for the network, and put them back in its forecast."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from rnnforecast.core.classifier.signals import recode, standardise
from rnnforecast.core.classifier.task import Channel
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.core.stats.effects import LARGEST_LOG_EFFECT
from rnnforecast.drivers.effects import Drivers, Effects
from rnnforecast.drivers.rows import driver_named
from rnnforecast.drivers.terms import Term, design
from rnnforecast.panel import Driver, Floats, Ints, Panel, spans

_POINTS_AT_ONCE = 100_000
_SHUT = -1.5  # a zero under a factor this low, in logarithms, says nothing about the level


@dataclass(frozen=True)
class _Removed:
    multiplicative: bool
    effect: Floats  # flat, from each series' start to a horizon past its end
    closed: np.ndarray  # likewise
    offsets: Ints
    seen: Ints  # how many values the panel holds before each point of `effect`


@dataclass(frozen=True)
class Adjustment:
    panel: Panel  # as the network reads it
    removed: _Removed | None = None

    def restore(self, forecast: Floats, windows: Windows) -> Floats:
        """For [window, step] or [window, step, level]."""
        if (removed := self.removed) is None:
            return forecast
        firsts = removed.offsets[windows.series]
        shape = (len(windows), -1, *(1,) * (forecast.ndim - 2))
        rows = ((firsts + windows.cuts)[:, None] + np.arange(forecast.shape[1])).reshape(shape)
        effect = removed.effect[rows]
        restored = forecast * np.exp(effect) if removed.multiplicative else forecast + effect
        # A series that has only ever been shut leaves the network nothing to go on.
        has_past = (removed.seen[firsts + windows.cuts] > removed.seen[firsts]).reshape(shape)
        return np.where(has_past & (removed.closed[rows] | np.isnan(restored)), 0.0, restored)


def adjust(
    drivers: Drivers | None,
    panel: Panel,
    windows: Windows | None = None,
    *,
    horizon: int = 0,
    lead: int = 0,
) -> Adjustment:
    """For forecasts from `windows`, with the past drivers that are known `lead` steps ahead."""
    if drivers is None:
        return Adjustment(replace(panel, drivers=()))
    dated = drivers.dated(panel, horizon)
    plain = replace(dated, drivers=tuple(_input(dated, one, drivers) for one in drivers.inputs))
    effects = drivers.effects
    if effects is None:
        return Adjustment(plain)
    effect, offsets = relative_effect(effects, dated, horizon, lead=lead)
    if not effects.multiplicative:
        effect *= np.repeat(_units(effects, panel, windows), np.diff(offsets))
    closed = is_closed(effects.closers, dated, horizon)
    history = spans(offsets[:-1], panel.lengths)[0]
    so_far, is_silent = effect[history], closed[history]
    values = panel.values - so_far
    if effects.multiplicative:
        is_silent |= (panel.values == 0) & (so_far < _SHUT)
        values = panel.values / np.exp(so_far)
    adjusted = replace(plain, values=np.where(is_silent, np.nan, values))
    seen = np.bincount(history[~np.isnan(panel.values)] + 1, minlength=len(effect) + 1).cumsum()
    return Adjustment(adjusted, _Removed(effects.multiplicative, effect, closed, offsets, seen))


def is_closed(closers: Sequence[Term], panel: Panel, horizon: int) -> np.ndarray:
    """For each point from each series' start to a horizon past its end."""
    return design(closers, panel, *_points(panel, horizon)).sum(axis=1) > 0


def _points(panel: Panel, horizon: int) -> tuple[Ints, Ints]:
    """The series and the index of each."""
    sizes = panel.lengths + horizon
    return np.repeat(np.arange(len(panel)), sizes), spans(np.zeros_like(sizes), sizes)[0]


def stretches(drivers: Drivers | None, horizon: int) -> Iterator[slice]:
    """The runs of steps ahead over which the same past drivers are still known."""
    terms = drivers.effects.terms if drivers and drivers.effects else ()
    bounds = sorted({0, horizon, *(min(term.lead or horizon, horizon) for term in terms)})
    return map(slice, bounds, bounds[1:])


def units_of(panel: Panel, lengths: Ints) -> Floats:
    """The mean size of each series' first `lengths` points: what an additive effect scales with."""
    head = replace(panel, drivers=()).head(lengths)
    series = np.repeat(np.arange(len(head)), head.lengths)
    totals = np.bincount(series, np.nan_to_num(np.abs(head.values)), len(head))
    return totals / np.bincount(series, ~np.isnan(head.values), len(head)).clip(1)


def relative_effect(
    effects: Effects, panel: Panel, horizon: int, *, lead: int
) -> tuple[Floats, Ints]:
    """The regression's sum from each series' start to a horizon past its end, and its offsets."""
    offsets, places = np.cumsum(np.append(0, panel.lengths + horizon)), effects.places(panel)
    total = np.zeros(offsets[-1])
    starts = np.flatnonzero(np.diff(offsets[:-1] // _POINTS_AT_ONCE)) + 1
    for chosen in np.split(np.arange(len(panel)), starts):
        part, own = panel.select(chosen), total[offsets[chosen[0]] : offsets[chosen[-1] + 1]]
        series, index = _points(part, horizon)
        for term, coefficients in effects.coefficients(places[chosen]):
            if term.lead is None or term.lead >= lead:
                own += (term.at(part, series, index) * coefficients[series]).sum(axis=1)
    limit = LARGEST_LOG_EFFECT if effects.multiplicative else np.inf
    return total.clip(-limit, limit), offsets


def _units(effects: Effects, panel: Panel, windows: Windows | None) -> Floats:
    """Those of training, and for any other series that of its points before the first cut."""
    places, known = effects.places(panel), panel.lengths.copy()
    if windows is not None:
        np.minimum.at(known, windows.series, windows.cuts)
    return np.where(places < 0, units_of(panel, known), effects.units[places])


def _input(panel: Panel, channel: Channel, drivers: Drivers) -> Driver:
    driver = driver_named(panel, channel.name)
    if driver is None:
        return Driver(channel.name, "static", np.full(len(panel), np.nan), channel.categories)
    if channel.categories is None:
        reaches = (term.reach for term in drivers.candidates if term.driver == channel.name)
        values = driver.values.clip(*next(reaches, (-np.inf, np.inf)))
        return replace(driver, values=standardise(values, channel), categories=None)
    codes = recode(driver.values, driver.categories or (), channel.categories)
    return replace(driver, values=codes, categories=channel.categories)
