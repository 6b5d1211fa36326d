"""Take the drivers' effects out of a panel for the network, and put them back in its forecast."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rnnforecast.core.classifier.signals import recode, standardise
from rnnforecast.core.classifier.task import Channel
from rnnforecast.core.forecaster.sizes import LEVELS, MEDIAN
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.core.stats.effects import LARGEST_LOG_EFFECT
from rnnforecast.core.threads import one_blas_thread
from rnnforecast.drivers.effects import Drivers, Effects, with_related
from rnnforecast.drivers.public_holidays import HOLIDAYS
from rnnforecast.drivers.rows import driver_named, points, units_of, values_at
from rnnforecast.drivers.terms import Design, columns_of
from rnnforecast.panel import Driver, Floats, Ints, Panel, spans

_CELLS_AT_ONCE = 8_000_000
_SHUT = -1.5  # a zero under a factor this low, in logarithms, says nothing about the level
_RECENT = 96  # steps, whose noise the network's intervals mostly reflect
_WIDTHS = (0.6, 4.0)  # the least and the most by which an interval is stretched


@dataclass(frozen=True)
class Removed:
    """Flat arrays, from each series' start to a horizon past its end."""

    multiplicative: bool
    offsets: Ints
    effect: Floats
    closed: np.ndarray
    noise: Floats  # the relative size of an error
    variance: Floats  # of the effect, over that of the usual noise
    unknown: Floats  # how far off the effect may be, where a driver's value is missing


@dataclass(frozen=True)
class Adjustment:
    panel: Panel  # as the network reads it
    removed: Removed | None = None
    seen: Ints | None = None  # how many values the data holds before each point of `removed`

    def restore(self, forecast: Floats, windows: Windows) -> Floats:
        """For [window, step], or for [window, step, LEVELS], whose intervals it also resizes."""
        if (removed := self.removed) is None or self.seen is None:
            return forecast
        firsts = removed.offsets[windows.series]
        shape = (len(windows), -1, *(1,) * (forecast.ndim - 2))
        rows = ((firsts + windows.cuts)[:, None] + np.arange(forecast.shape[1])).reshape(shape)
        if forecast.shape[2:] == (len(LEVELS),):
            recent = np.maximum(rows[:, :1] - np.arange(1, _RECENT + 1), firsts[:, None, None])
            noise, variance = (
                part[recent].mean(axis=2, keepdims=True)
                for part in (removed.noise, removed.variance)
            )
            widths = np.sqrt(removed.noise[rows] ** 2 + (removed.variance[rows] - variance).clip(0))
            widths = (widths / noise).clip(*_WIDTHS)
            forecast = _stretched(forecast, widths, in_ratios=removed.multiplicative)
        effect = removed.effect[rows]
        restored = forecast * np.exp(effect) if removed.multiplicative else forecast + effect
        # A series that has only ever been shut leaves the network nothing to go on.
        has_past = (self.seen[firsts + windows.cuts] > self.seen[firsts]).reshape(shape)
        return np.where(has_past & (removed.closed[rows] | np.isnan(restored)), 0.0, restored)


def _stretched(quantiles: Floats, widths: Floats, *, in_ratios: bool) -> Floats:
    """Away from the median. Near zero a ratio means nothing, so there it goes by distance."""
    median = quantiles[..., [MEDIAN]]
    in_ratio = in_ratios & (quantiles[..., [MEDIAN // 2]] > abs(median) / 4)
    with np.errstate(all="ignore"):
        powered = np.sign(quantiles) * median * abs(quantiles / median) ** widths
    return np.where(in_ratio, powered, quantiles + (widths - 1) * (quantiles - median))


def adjust(
    drivers: Drivers | None,
    panel: Panel,
    windows: Windows | None = None,
    *,
    horizon: int = 0,
    lead: int = 0,
) -> Adjustment:
    """For forecasts from `windows`, with the past drivers that are known `lead` steps ahead."""
    plain = replace(panel, drivers=())
    if drivers and drivers.inputs:
        dated = drivers.dated(panel, horizon, {one.name for one in drivers.inputs})
        plain = replace(dated, drivers=tuple(_input(dated, one, drivers) for one in drivers.inputs))
    if drivers is None or (effects := drivers.effects) is None:
        return Adjustment(plain)
    removed = relative_effect(drivers, panel, horizon, lead=lead)
    if not effects.multiplicative:
        units = np.repeat(units_for(effects, panel, windows), np.diff(removed.offsets))
        removed = replace(
            removed, effect=removed.effect * units, unknown=removed.unknown * abs(units)
        )
    history = spans(removed.offsets[:-1], panel.lengths)[0]
    so_far, is_silent = removed.effect[history], removed.closed[history]
    values = panel.values - so_far
    if effects.multiplicative:
        is_silent |= (panel.values == 0) & (so_far < _SHUT)
        values = panel.values / np.exp(so_far)
    adjusted = replace(plain, values=np.where(is_silent, np.nan, values))
    if (unknown := removed.unknown[history] * (panel.values != 0)).any():
        adjusted = _without_unknown(adjusted, unknown, multiplicative=effects.multiplicative)
    seen = np.bincount(history[~np.isnan(panel.values)] + 1, minlength=removed.offsets[-1] + 1)
    return Adjustment(adjusted, removed, seen.cumsum())


def _without_unknown(panel: Panel, unknown: Floats, *, multiplicative: bool) -> Panel:
    """Hides values that a missing driver may explain, unless they show that the level has moved."""
    rows, seen = np.arange(len(unknown)), ~np.isnan(panel.values)
    firsts = np.repeat(panel.offsets[:-1], panel.lengths)
    start = np.maximum(np.maximum.accumulate(np.where(unknown > 0, 0, rows + 1)), firsts)
    sums = np.pad(np.cumsum([np.nan_to_num(panel.values), seen], axis=1), [(0, 0), (1, 0)])
    with np.errstate(all="ignore"):
        before = np.divide(*(sums[:, start] - sums[:, np.maximum(start - _RECENT // 3, firsts)]))
        since = np.divide(*(sums[:, rows + 1] - sums[:, start]))
        moved = np.log(since / before) if multiplicative else since - before
    return replace(panel, values=np.where(abs(moved) < unknown, np.nan, panel.values))


def stretches(drivers: Drivers | None, horizon: int) -> Iterator[slice]:
    """The runs of steps ahead over which the same past drivers are still known."""
    terms = drivers.effects.terms if drivers and drivers.effects else ()
    bounds = sorted({0, horizon, *(min(term.lead or horizon, horizon) for term in terms)})
    return map(slice, bounds, bounds[1:])


def designs(drivers: Drivers, panel: Panel, horizon: int) -> Iterator[tuple[Ints, Floats, Design]]:
    """A few series at a time: which, their coefficients, and their points to a horizon ahead."""
    effects, panel = drivers.effects, with_related(drivers, panel)
    assert effects is not None
    places, size = effects.places(panel), _CELLS_AT_ONCE // (len(effects.shared) + 32)
    wanted = drivers.effective | {f"{HOLIDAYS} {when}name" for when in ("", "eve of ", "after ")}
    blocks = np.cumsum(panel.lengths + horizon) // size
    for chosen in np.split(np.arange(len(panel)), np.flatnonzero(np.diff(blocks)) + 1):
        dated = drivers.dated(panel.select(chosen), horizon, wanted)
        design = effects.design(dated, places[chosen], *points(dated.lengths + horizon))
        yield chosen, effects.coefficients(places[chosen]), design


@one_blas_thread()
def relative_effect(drivers: Drivers, panel: Panel, horizon: int, *, lead: int) -> Removed:
    """With an additive effect still as a share of each series' unit."""
    effects, offsets = drivers.effects, np.cumsum(np.append(0, panel.lengths + horizon))
    assert effects is not None
    effect, noise, variance, unknown = np.zeros((4, offsets[-1]))
    closed = np.zeros(offsets[-1], bool)
    is_late = np.array([(term.lead or lead) < lead for term in effects.terms], bool)
    for chosen, coefficients, design in designs(drivers, panel, horizon):
        rows = slice(offsets[chosen[0]], offsets[chosen[-1] + 1])
        columns = design.columns(*effects.terms)
        columns[is_late.repeat([term.width for term in effects.terms])] = 0
        own = np.split(columns, offsets[chosen[1:]] - rows.start, axis=1)
        effect[rows] = np.concatenate(list(map(np.matmul, coefficients.astype(np.float32), own)))
        closed[rows] = design.columns(*effects.closers).any(axis=0)
        unknown[rows] = _unknown(effects, coefficients, design)
        if effects.spread is not None and effects.covariance is not None and horizon:
            noise[rows] = effects.spread.astype(np.float32) @ columns
            variance[rows] = np.einsum(
                "cp,cp->p", effects.covariance.astype(np.float32) @ columns, columns
            )
    if effects.multiplicative:
        effect = effect.clip(-LARGEST_LOG_EFFECT, LARGEST_LOG_EFFECT)
    noise = (1 + noise).clip(*_WIDTHS)
    return Removed(effects.multiplicative, offsets, effect, closed, noise, variance, unknown)


def _unknown(effects: Effects, coefficients: Floats, design: Design) -> Floats:
    """At each point, most of the range of the effects of the measures that are missing there."""
    curves: dict[str, Floats] = {}
    for term, columns in zip(effects.terms, columns_of(effects.terms), strict=True):
        if term.carried and not (term.lead or term.harmonics or term.times):
            curve = coefficients[:, columns] @ term.basis(np.linspace(*term.seen, 9))
            curves[term.driver] = curves.get(term.driver, 0) + curve
    total = np.zeros(len(design.series))
    for driver in design.panel.drivers:
        if driver.name in curves:
            is_missing = np.isnan(values_at(design.panel, driver, design.series, design.index))
            total += 0.75 * np.ptp(curves[driver.name], axis=1)[design.series] * is_missing
    return total


def units_for(effects: Effects, panel: Panel, windows: Windows | None) -> Floats:
    """Those of training, and for any other series that of its points before the first cut."""
    places, known = effects.places(panel), panel.lengths.copy()
    if windows is not None:
        np.minimum.at(known, windows.series, windows.cuts)
    own = units_of(panel, known)
    return np.where(
        places < 0, own if (effects.units < 0).any() else abs(own), effects.units[places]
    )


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
