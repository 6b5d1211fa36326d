"""What happens to series in the world: events laid over real and generated windows alike.

Each event changes some rows of `values` [window, history + horizon] in place.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from rnnforecast.core.forecaster.dates import easter
from rnnforecast.panel import Floats, Ints


@dataclass(frozen=True)
class Setting:
    """Of the rows that an event falls on. Parameters are [row, 1]."""

    random: np.random.Generator
    time: Ints  # [1, step]: negative in the history, and 0 for the first step ahead
    lengths: Ints  # [row, 1], of the histories
    periods: tuple[float, ...]
    days: Ints | None  # [row, step], since 1970

    def uniform(self, low: np.ndarray | float = 0.0, high: np.ndarray | float = 1.0) -> Floats:
        return low + (high - low) * self.random.random(self.lengths.shape)

    def log_uniform(self, low: np.ndarray | float, high: np.ndarray | float) -> Floats:
        return np.exp(self.uniform(np.log(low), np.log(np.maximum(low, high))))

    def chance(self, probability: float) -> np.ndarray:
        return self.uniform() < probability

    def step_ahead(self) -> Ints:
        return self.uniform(0, self.time.max() + 1).astype(np.int64)


def _scaled(values: Floats, factor: Floats | np.ndarray) -> Floats:
    """About zero, or about a point below a signed series. Counts stay whole."""
    lowest = np.fmin.reduce(values, axis=1, keepdims=True)
    base = np.where(lowest < 0, 1.5 * lowest, 0)
    is_whole = ~(np.floor(values) < values).any(axis=1, keepdims=True)
    scaled = base + (values - base) * factor
    return np.where(is_whole, np.rint(scaled), scaled)


def _level_shift(values: Floats, at: Setting) -> Floats:
    """Mostly by a factor, which the swings follow, and otherwise by an amount."""
    size = np.where(at.chance(0.7), at.uniform(0.12, 1), at.uniform(1, 3.2))
    factor = np.exp(size * np.where(at.chance(0.55), 1, -1))
    since = at.time + at.log_uniform(2 + (size > 1), at.lengths / 1.5).round()
    rise = np.where(at.chance(0.75), 1, at.log_uniform(2, 10))
    factors = factor ** ((since + 1) / rise).clip(0, 1)
    added = values + (factors - 1) * _level(values, at)
    is_possible = ~((added < 0) & (values >= 0)).any(axis=1, keepdims=True)
    return np.where(at.chance(0.25) & is_possible, added, _scaled(values, factors))


def _surge(values: Floats, at: Setting) -> Floats:
    """A peak or an outage that has lasted a few steps at the origin, and soon ends."""
    two_hours = at.periods[0] / 12 if len(at.periods) > 1 else 0
    age = at.log_uniform(1.6, 2.6 + two_hours).round()
    left = (age * at.log_uniform(0.1, 2.5)) // 1
    is_on = (at.time >= -age) & (at.time < left) & (at.lengths > 8 * age)
    factor = np.where(at.chance(0.7), at.log_uniform(1.4, 12), at.uniform(-0.3, 0.6).clip(0))
    return _scaled(values, np.where(is_on, factor, 1))


def _regime_change(values: Floats, at: Setting) -> Floats:
    """A migration or a new definition: the early history is another series, at another level."""
    other = np.roll(_relative(values, at), 1, axis=0)
    earlier = other * _level(values, at) * np.exp(at.uniform(-2, 2)) + 0 * values
    is_earlier = at.time < -at.log_uniform(np.maximum(12, at.lengths / 30), at.lengths)
    return np.where(is_earlier & (at.lengths > 60), earlier, values)


def _mixture(values: Floats, at: Setting) -> Floats:
    """The sum of two series, as a region is of its stores (mixup)."""
    own = _relative(values, at)
    other = np.roll(own, 1, axis=0)
    is_usable = (np.isnan(other) <= np.isnan(own)).mean(axis=1, keepdims=True) > 0.97
    is_usable &= ~(values < 0).any(axis=1, keepdims=True)
    return np.where(is_usable, 100 * (own + other * at.uniform(0.2, 1.5)), values)


def _passing_shock(values: Floats, at: Setting) -> Floats:
    """A strike, a lockdown or a rush. Half of them lie whole seasons before the horizon."""
    season = at.random.choice(at.periods or (1,))
    longest = np.minimum(at.lengths / 2.8, 3 * max(season, 8))
    duration = at.log_uniform(np.maximum(1, longest / 100), longest).round()
    echo = at.step_ahead() + (duration * at.uniform()).round() - season * at.uniform(1, 3.3) // 1
    end = np.where(at.chance(0.55), echo, -at.log_uniform(1, at.lengths / 2))
    end = np.minimum(end, np.where(duration > 3, -at.uniform(1, 2 + duration / 2), 0)).round()
    recovery = np.where(at.chance(0.5), 1, duration * at.uniform(0.1, 1) + 1)
    depth = (at.time >= end - duration) * ((end - at.time) / recovery).clip(0, 1)
    factor = np.where(at.chance(0.6), at.log_uniform(0.02, 0.8), at.log_uniform(1.25, 4))
    return _scaled(values, 1 + depth * (factor * ~at.chance(0.1) - 1))


def _spikes(values: Floats, at: Setting) -> Floats:
    """Single wrong values, often the very last."""
    factor = np.ones(values.shape)
    for probability in (1, 0.3, 0.2):
        age = np.where(at.chance(0.3 * probability), 1, at.log_uniform(1, at.lengths) // 1)
        size = np.where(at.chance(0.7), at.log_uniform(1.4, 20), at.uniform(-0.3, 0.6).clip(0))
        size = np.where(at.chance(0.05), 1e6, size)
        factor = np.where((at.time == -age) & at.chance(probability), size, factor)
    return _scaled(values, factor)


def _launch(values: Floats, at: Setting) -> Floats:
    """Not of rare sales, among which a few in a row seldom mean a launch."""
    age = at.log_uniform(np.maximum(6, at.lengths / 30), at.lengths * 0.9).round()
    grown = (at.time + age + 1).clip(0) / (age * at.log_uniform(0.25, 5))
    ramp = np.tanh(grown ** at.uniform(0.6, 1.5)) / np.tanh(grown[:, at.time[0] == -1] + 0.3)
    launched = np.where((ramp == 0) & at.chance(0.3), np.nan, _scaled(values, ramp))
    is_rare = (values == 0).sum(axis=1, keepdims=True) > 0.2 * at.lengths
    return np.where(is_rare, values, launched)


def _closed_season(values: Floats, at: Setting) -> Floats:
    """Nights, Sundays or winters. The edge often falls within the horizon."""
    if not at.periods:
        return values
    period = at.random.choice(at.periods)
    closed = np.maximum(1, period * at.uniform(0.05, 0.65)).round()
    edge = np.where(at.chance(0.6), at.step_ahead(), at.uniform(0, period) // 1)
    phase = (at.time - edge + closed * at.chance(0.5)) % period
    if at.days is not None and period > 300:
        date = _date(at.days)
        first = np.take_along_axis(
            date, (edge % (at.time.max() + 1) - at.time[0, 0]).astype(int), 1
        )
        phase = (date - first + closed * at.chance(0.5)) % 372
    return _scaled(values, (phase >= closed) | (at.lengths < 1.2 * period))


def _date(days: Ints) -> Ints:
    """31 for each month of the year, plus the day of the month."""
    span = np.arange(days.min(), days.max() + 1).astype("M8[D]")
    months = span.astype("M8[M]")
    return (months.astype(np.int64) % 12 * 31 + (span - months).astype(np.int64))[days - days.min()]


def _calendar_peaks(values: Floats, at: Setting) -> Floats:
    """On a date, a day of the month, its last day, or a day near Easter."""
    if at.days is None:
        return values
    span = np.arange(at.days.min() - 7, at.days.max() + 32)
    years = span.astype("M8[D]").astype("M8[Y]").astype(np.int64)
    index, date = at.days - span[0], _date(span)
    stride = int(np.median(np.diff(at.days[0])))
    ahead = np.take_along_axis(index, at.step_ahead() - at.time[0, 0], axis=1)
    since_easter, kind = span - easter(years), at.uniform()
    near_easter = (since_easter[ahead] + 47) % 100 - 47
    month = date // 31
    following = np.append(index[:, 1:], index[:, -1:] + stride, axis=1)
    is_last = month[index] != month[following]
    is_first = np.append(is_last[:, :1], is_last[:, :-1], axis=1)
    width = np.where(at.chance(0.75), 1, at.uniform(2, 6) // 1) + stride - 1
    yearly = np.where(
        kind < 0.45, (date[index] - date[ahead]) % 372, since_easter[index] - near_easter
    )
    yearly = (yearly >= 0) & (yearly < width) & (at.lengths * stride > 380)
    on_day = (date[index] - date[ahead]) % 31 < width
    monthly = np.where(kind < 0.8, is_first, np.where(kind < 0.9, is_last, on_day))
    is_peak = np.where(kind < 0.68, yearly, monthly & (at.lengths * stride > 60))
    factor = np.where(at.chance(0.7), at.log_uniform(1.15, 5), at.uniform(-0.5, 0.8).clip(0))
    varied = np.exp(at.log_uniform(0.003, 0.2) * at.random.standard_normal(values.shape))
    return _scaled(values, np.where(is_peak, factor * varied, 1))


def _level(values: Floats, at: Setting) -> Floats:
    """[row, 1]: the mean size over the history."""
    past = np.abs(values[:, at.time[0] < 0])
    return np.nansum(past, axis=1, keepdims=True) / at.lengths.clip(1) + 1e-9


def _relative(values: Floats, at: Setting) -> Floats:
    return np.abs(values) / _level(values, at)


def _rare_sales(values: Floats, at: Setting) -> Floats:
    """Thinned to counts, which some rows record as money at changing prices."""
    rate = _relative(values, at) * at.log_uniform(0.03, 15)
    if max(at.periods, default=0) <= 12:  # over years, most slow items are on their way out
        rate = rate * np.exp(-at.uniform(-0.3, 2) * (at.time / at.lengths + 0.5).clip(-0.5))
    counts = at.random.poisson(np.nan_to_num(rate).clip(0, 1e6)) + 0 * rate
    prices = np.exp(at.log_uniform(0.02, 0.8) * at.random.standard_normal(values.shape))
    orders = np.ceil(at.log_uniform(2, 12) * at.random.random(values.shape))
    return counts * np.where(at.chance(0.3), prices, np.where(at.chance(0.3), orders, 1))


def _running_total(values: Floats, at: Setting) -> Floats:
    """Rising for good, falling through zero, or between clean-ups."""
    total = np.nancumsum(_relative(values, at), axis=1) + 0 * values
    now, kind = total[:, at.time[0] == -1], at.uniform()
    balance = now + at.uniform(-0.3, 1.5) * (at.time.max() + 1) - total
    teeth = total % (now / at.log_uniform(2.5, 20) + 1e-9) + now * at.uniform(0, 0.2)
    rising = total + now * at.chance(0.5) * at.log_uniform(0.1, 10)
    return np.where(kind < 0.55, rising, np.where(kind < 0.8, balance, teeth))


def _gaps(values: Floats, at: Setting) -> Floats:
    scattered = at.random.random(values.shape) < at.log_uniform(0.005, 0.3) * at.chance(0.6)
    since = at.time + at.log_uniform(1, at.lengths) // 1
    outage = (since >= 0) & (since < at.log_uniform(1, at.lengths / 5)) & at.chance(0.6)
    return np.where((scattered | outage) & (at.time < 0), np.nan, values)


# In order, each with the share of windows that get it.
_EVENTS: tuple[tuple[Callable[[Floats, Setting], Floats], float], ...] = (
    (_mixture, 0.15),
    (_calendar_peaks, 0.25),
    (_closed_season, 0.05),
    (_level_shift, 0.1),
    (_regime_change, 0.04),
    (_passing_shock, 0.12),
    (_rare_sales, 0.055),
    (_launch, 0.03),
    (_running_total, 0.02),
    (_spikes, 0.08),
    (_surge, 0.02),
    (_gaps, 0.1),
)


def augment(
    random: np.random.Generator,
    values: Floats,
    horizon: int,
    periods: tuple[float, ...],
    days: Ints | None,
    intensity: float,
) -> None:
    """`intensity` multiplies the chance of each event."""
    time = np.arange(horizon - values.shape[1], horizon)[None]
    lengths = values.shape[1] - horizon - np.isfinite(values).argmax(axis=1)[:, None]
    for event, share in _EVENTS:
        rows = np.flatnonzero(
            (random.random(len(values)) < share * intensity) & (lengths[:, 0] > 3)
        )
        if len(rows):
            setting = Setting(
                random, time, lengths[rows], periods, None if days is None else days[rows]
            )
            values[rows] = event(values[rows], setting)
