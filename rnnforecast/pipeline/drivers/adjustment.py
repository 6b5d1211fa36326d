"""Take the drivers' effects out of a panel for the network, and put them back in its forecast."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rnnforecast.core.effects import LARGEST_LOG_EFFECT
from rnnforecast.core.sequences.signals import recode, standardise
from rnnforecast.core.sequences.task import Channel
from rnnforecast.core.windows import Windows
from rnnforecast.panel import Driver, Floats, Ints, Panel, gather, spans
from rnnforecast.pipeline.drivers.effects import Drivers, Effects

_POINTS_AT_ONCE = 100_000
_SHUT = -1.5  # a zero under a factor this low, in logarithms, says nothing about the level


@dataclass(frozen=True)
class Adjustment:
    panel: Panel  # as the network reads it
    multiplicative: bool = False
    effect: Floats | None = None  # flat, from each series' start to a horizon past its end
    offsets: Ints | None = None

    def restore(self, forecast: Floats, windows: Windows) -> Floats:
        """For [window, step] or [window, step, level]."""
        if self.effect is None or self.offsets is None:
            return forecast
        steps = np.arange(forecast.shape[1])
        effect = gather(self.effect, self.offsets, windows.series, windows.cuts, steps)
        effect = effect.reshape(*effect.shape, *(1,) * (forecast.ndim - 2))
        return forecast * np.exp(effect) if self.multiplicative else forecast + effect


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
    plain = replace(dated, drivers=tuple(_input(dated, channel) for channel in drivers.inputs))
    effects = drivers.effects
    if effects is None:
        return Adjustment(plain)
    effect, offsets = relative_effect(effects, dated, horizon, lead=lead)
    if not effects.multiplicative:
        effect *= np.repeat(_units(effects, panel, windows), np.diff(offsets))
    so_far = effect[spans(offsets[:-1], panel.lengths)[0]]
    values = panel.values - so_far
    if effects.multiplicative:
        is_shut = (panel.values == 0) & (so_far < _SHUT)
        values = np.where(is_shut, np.nan, panel.values / np.exp(so_far))
    return Adjustment(replace(plain, values=values), effects.multiplicative, effect, offsets)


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
    sizes = panel.lengths + horizon
    index, offsets = spans(np.zeros(len(panel), np.int64), sizes)
    series, total = np.repeat(np.arange(len(panel)), sizes), np.zeros(len(index))
    for term, coefficients in effects.coefficients(effects.places(panel)):
        if term.lead is not None and term.lead < lead:
            continue
        for first in range(0, len(index), _POINTS_AT_ONCE):
            part = slice(first, first + _POINTS_AT_ONCE)
            columns = term.at(panel, series[part], index[part])
            total[part] += (columns * coefficients[series[part]]).sum(axis=1)
    limit = LARGEST_LOG_EFFECT if effects.multiplicative else np.inf
    return total.clip(-limit, limit), offsets


def _units(effects: Effects, panel: Panel, windows: Windows | None) -> Floats:
    """Those of training, and for any other series that of its points before the first cut."""
    places, known = effects.places(panel), panel.lengths.copy()
    if windows is not None:
        np.minimum.at(known, windows.series, windows.cuts)
    return np.where(places < 0, units_of(panel, known), effects.units[places])


def _input(panel: Panel, channel: Channel) -> Driver:
    driver = next((driver for driver in panel.drivers if driver.name == channel.name), None)
    if driver is None:
        return Driver(channel.name, "static", np.full(len(panel), np.nan), channel.categories)
    if channel.categories is None:
        return replace(driver, values=standardise(driver.values, channel), categories=None)
    codes = recode(driver.values, driver.categories or (), channel.categories)
    return replace(driver, values=codes, categories=channel.categories)
