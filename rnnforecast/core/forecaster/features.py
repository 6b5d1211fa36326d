"""From raw windows to what the network reads, and to the pieces it builds a forecast from."""

import math
from dataclasses import dataclass, field, replace
from itertools import accumulate

import numpy as np

from rnnforecast.core.arrays import (
    Array,
    constant,
    empty,
    lagged_change,
    namespace,
    one_row_if_alike,
    pad,
    side_by_side,
    single,
    squash,
    weighted_mean,
)
from rnnforecast.core.forecaster.profiles import (
    Profiles,
    folding,
    last_cycle,
    remove_trend,
    seasonal_profiles,
)
from rnnforecast.core.forecaster.scaling import Scaling, fit_scaling
from rnnforecast.core.forecaster.sizes import BASES, CHANNELS, PATCH, SUMMARY
from rnnforecast.panel import Floats

LOG_BIAS = 0.02  # in a tie, positive series are more often multiplicative
_MEMORIES = np.array([0.3, 2.0, 6.0, 20.0, 80.0])  # in steps, of the local levels and slopes
_FLOOR = 1e-3  # of a scaled unit: no series is taken to be more exact than this


@dataclass(frozen=True)
class Features:
    """Fewer than two periods leave out the last channels and bases, which count as zero."""

    patches: Array  # [window, history and horizon patches, CHANNELS * PATCH]
    summary: Array  # [window, SUMMARY]
    reference: Array  # [window, step]: a level plus a season, which the network corrects
    bases: Array  # [window, step, BASES]: the directions in which it can correct it
    noise: Array  # [window, 1]: the typical one-step surprise
    scaling: Scaling
    drivers: Array = None  # [window, history and horizon patches, drivers * PATCH]

    @property
    def future_patches(self) -> int:
        return self.reference.shape[1] // PATCH

    def at_full_width(self) -> "Features":
        channels, bases = CHANNELS * PATCH - self.patches.shape[-1], BASES - self.bases.shape[-1]
        if not channels:
            return self
        return replace(
            self, patches=pad(self.patches, 0, channels), bases=pad(self.bases, 0, bases)
        )


@dataclass
class _Parts:
    """Named by position, so that a window with fewer seasons lacks the last ones."""

    channels: list[Array] = field(default_factory=list)  # [window or 1, history + horizon]
    bases: list[Array] = field(default_factory=list)  # [window, history + horizon]
    summary: list[Array] = field(default_factory=list)  # [window, 1]


def whole_patches(steps: int) -> int:
    return -(-steps // PATCH) * PATCH


def patch(channels: Array) -> Array:
    """[window, channel, step] to [window, patch, channel * PATCH]."""
    windows, count, steps = channels.shape
    patches = channels.reshape(windows, count, -1, PATCH).swapaxes(1, 2)
    return patches.reshape(windows, steps // PATCH, -1)


def unpatch(patches: Array) -> Array:
    """[window, patch, channel * PATCH] to [window, step, channel]."""
    windows, count, _ = patches.shape
    steps = patches.reshape(windows, count, -1, PATCH).swapaxes(2, 3)
    return steps.reshape(windows, count * PATCH, -1)


def context_length(lookback: int, periods: tuple[float, ...]) -> int:
    """The history that profiles draw on. The recurrence itself steps through the lookback only."""
    spans = [cycles * period for cycles, period in zip((8, 5), periods, strict=False)]
    return whole_patches(math.ceil(max([lookback, *spans])))


def make_features(
    history: Array,
    periods: tuple[float, ...],
    *,
    lookback: int,
    horizon: int,
    log_bias: Array | float = LOG_BIAS,
) -> Features:
    """For `history` [window, step] in double precision with NaN gaps, and up to two periods.

    `lookback` and `horizon` are whole patches, and the history is at least one lookback long.
    """
    xp, length = namespace(history), history.shape[1]
    history = side_by_side(history)
    scaling, values = fit_scaling(history, lookback, log_bias)
    mask = single(one_row_if_alike(~xp.isnan(history)))

    seasons = _Parts()
    season = _add_short_season(seasons, values, mask, periods[:1], horizon)
    adjusted = (values - season[:, :length]) * mask
    if len(periods) > 1:
        _add_long_season(seasons, values, adjusted, season, mask, periods)

    change, both = lagged_change(adjusted, mask, 1)
    noise = _typical_size(change[:, -lookback:], both[:, -lookback:])
    lag = _season_lag(periods)
    seasonal_change, pairs = lagged_change(values, mask, lag)
    seasonal_noise = _typical_size(seasonal_change[:, -lookback:], pairs[:, -lookback:])
    levels, slopes = _local_lines(adjusted, mask)
    level = levels[:, 1:2]
    reference = level + season[:, length:]
    zeros = history == 0

    ahead = np.arange(1.0, horizon + 1)
    reach = 5 * _MEMORIES[1:, None]
    trends = slopes[:, 1:, None] * constant(reach * -np.expm1(-ahead / reach), values)
    drift = weighted_mean(seasonal_change[:, -max(lag, 2) :], pairs[:, -max(lag, 2) :])
    other_levels = levels[:, [0, 2, 3, 4]] - level
    bases = [
        *(other_levels[:, i, None] for i in range(4)),
        *(trends[:, i] for i in range(4)),
        drift * constant(np.minimum(np.ceil(ahead / lag), 12), values),
        (single(-scaling.anchor / scaling.scale) - reference)
        * zeros[:, -lookback:].any(1)[:, None],
    ]
    if periods:
        latest, known = last_cycle(values, mask, folding(length, horizon, periods[0]))
        bases.append((latest[:, length:] - reference) * known[:, length:])
    bases += [basis[:, length:] for basis in seasons.bases]

    observed = [
        values,
        mask,
        single(one_row_if_alike(zeros)),
        adjusted,
        (adjusted - level) * mask / (3 * noise),
        change / noise,
        seasonal_change / seasonal_noise,
    ]
    distance = np.concatenate([np.zeros(lookback), np.log(np.minimum(ahead, 1000) + 1) / 3])
    channels = [
        *(pad(channel[:, -lookback:], 0, horizon) for channel in observed),
        constant(distance[None], values),
        *(channel[:, length - lookback :] for channel in seasons.channels),
    ]
    summary = [
        *_describe_values(history, mask, scaling),
        xp.log(noise) / 2,
        xp.log(seasonal_noise) / 2,
        other_levels / noise,
        slopes[:, 1:] * constant(np.sqrt(_MEMORIES[1:]), values) / noise,
        drift / seasonal_noise,
        *seasons.summary,
    ]
    summary_row = _joined(summary, values)
    return Features(
        patches=_squashed_patches(channels, values),
        summary=pad(squash(summary_row), 0, SUMMARY - summary_row.shape[1]),
        reference=reference,
        bases=_stack(bases, values, horizon).swapaxes(1, 2),
        noise=noise,
        scaling=scaling,
    )


def naive_error(history: Floats, periods: tuple[float, ...], scaling: Scaling) -> np.ndarray:
    """[window, 1]: of the seasonal naive forecast over the history, in scaled units."""
    values, mask = np.nan_to_num(history) / scaling.slope(), single(~np.isnan(history))
    return single(_typical_size(*lagged_change(values, mask, _season_lag(periods))))


def _season_lag(periods: tuple[float, ...]) -> int:
    return round(periods[0]) if periods else 1


def _add_short_season(
    parts: _Parts, values: Array, mask: Array, periods: tuple[float, ...], horizon: int
) -> Array:
    """Returns the steady profile, shrunk as far as it failed to explain the history."""
    xp, length = namespace(values), values.shape[1]
    if not periods:
        return pad(xp.zeros_like(values), 0, horizon)
    (period,) = periods
    swings = remove_trend(values, mask, period)
    found = seasonal_profiles(swings, mask, folding(length, horizon, period), (0.02, 0.5, 0.8))
    steady = found.steady[:, :length]
    pairs = (mask * (found.support[:, :length] > 0)).sum(axis=-1, keepdims=True)
    fit = weighted_mean(swings * steady, mask) / (weighted_mean(steady**2, mask) + 1e-12)
    weight = xp.clip(fit, 0, 1) * xp.clip(pairs / 8, 0, 1)
    season = weight * found.steady
    misfits = _misfits(found, mask)
    parts.channels += [*_channels(found), *_phase(period, length, horizon, values)]
    parts.bases += [
        found.steady * xp.clip(2 * xp.exp(misfits[0]), 0, 1),
        (found.smooth - found.steady) * xp.clip(2 * xp.exp(misfits[0]), 0, 1),
        *(recent - found.steady for recent in found.recent),
    ]
    parts.summary += [weight, weight * 0 + math.log(period) / 2, *misfits]
    # The common short periods are told apart outright, as they imply different kinds of series.
    parts.summary += [weight * 0 + (round(period) == usual) for usual in (4, 7, 12, 24, 52)]
    return season


def _add_long_season(
    parts: _Parts,
    values: Array,
    adjusted: Array,
    season: Array,
    mask: Array,
    periods: tuple[float, ...],
) -> None:
    """What the long cycle adds to the short one: by date, and by the short cycle's phase.

    Christmas falls on the same date each year, and Thanksgiving on the same weekday.
    """
    short, long = periods
    length = values.shape[1]
    horizon = season.shape[1] - length
    swings = remove_trend(adjusted, mask, long)
    by_date = seasonal_profiles(swings, mask, folding(length, horizon, long), (0.02, 0.6))
    aligned = folding(length, horizon, long, round(short))
    # Where the cycles nest, the long profile can stand in for the short one outright.
    shared = season * (long % short == 0)
    by_phase = seasonal_profiles(swings + shared[:, :length] * mask, mask, aligned, (0.02, 0.6))
    shared = shared * (by_phase.support > 0)
    extras = [by_phase.steady - shared, *(recent - shared for recent in by_phase.recent)]
    parts.channels += [*_channels(by_date), *extras, by_phase.scatter]
    parts.channels += _phase(long, length, horizon, values)
    parts.bases += [by_date.steady, by_date.smooth, *by_date.recent, *extras]
    parts.summary += [*_misfits(by_date, mask), *_misfits(by_phase, mask, swings)]
    parts.summary.append(parts.summary[0] * 0 + math.log(long / short) / 2)


def _channels(found: Profiles) -> list[Array]:
    return [found.steady, found.smooth, *found.recent, found.scatter, found.support]


def _misfits(found: Profiles, mask: Array, unexplained: Array = None) -> list[Array]:
    """For each profile, the log of its error over the error of having none."""
    xp, length = namespace(mask), mask.shape[1]
    tested = mask * (found.support[:, :length] > 0)
    tested = tested * (xp.cumsum(tested, axis=-1) / (tested.sum(axis=-1, keepdims=True) + 1)) ** 2
    whole = weighted_mean(abs(found.swings if unexplained is None else unexplained), tested) + 1e-4
    return [
        xp.log((weighted_mean(abs(found.swings - profile[:, :length]), tested) + 1e-4) / whole)
        for profile in (found.steady, found.smooth, *found.recent)
    ]


def _phase(period: float, length: int, horizon: int, like: Array) -> list[Array]:
    angle = 2 * np.pi * np.arange(-length, horizon)[None] / period
    return [constant(np.sin(angle), like), constant(np.cos(angle), like)]


def _typical_size(changes: Array, mask: Array) -> Array:
    """Their mean size, or a guess where nothing was seen to change."""
    size = weighted_mean(abs(changes), mask)
    return size + _FLOOR + 0.25 * single(size == 0)


def _local_lines(values: Array, mask: Array) -> tuple[Array, Array]:
    """Means and least-squares slopes [window, memory], with weights that fade with age."""
    xp = namespace(values)
    age = np.arange(values.shape[1])[::-1, None]
    # The heavy tail hands the weight to the latest points when a window ends in a gap.
    weights = np.exp(-age / _MEMORIES) + 1e-6 / (1.0 + age) ** 4
    values, mask = (xp.asarray(array, dtype=xp.float64) for array in (values, mask))
    total, first, second = (mask @ constant(weights * age**n, mask) for n in range(3))
    level, product = (values @ constant(weights * age**n, mask) for n in range(2))
    total = total + 1e-300
    level, centre = level / total, first / total
    slope = (level * centre - product / total) / (second / total - centre**2 + 1e-3)
    return single(level), single(slope)


def _describe_values(history: Array, mask: Array, scaling: Scaling) -> list[Array]:
    """Where zero lies, whether these are counts, and how much history there is."""
    xp = namespace(history)
    signed = (history < 0).any(axis=-1, keepdims=True)
    whole = ~(xp.floor(history) < history).any(axis=-1, keepdims=True)
    relative = scaling.scale / xp.maximum(abs(scaling.anchor), scaling.scale / 20)
    relative = xp.where(scaling.logged, scaling.scale, relative)
    coarseness = whole / (1 + scaling.slope()) ** 2
    described = [
        scaling.logged,
        signed,
        xp.log(xp.clip(relative, 0.003, None)) / 2 + 1,
        3 * coarseness,
        2 * weighted_mean(single(history == 0), mask),
        xp.log(1 + mask.sum(axis=-1, keepdims=True)) / 2 - 2,
    ]
    return [single(part) for part in described]


def _squashed_patches(channels: list[Array], like: Array) -> Array:
    """As `patch` lays them out, broadcasting each channel, with no copy in between."""
    shape = (len(like), channels[0].shape[1] // PATCH, len(channels), PATCH)
    patches = empty(shape, like)
    for index, channel in enumerate(channels):
        patches[:, :, index] = squash(channel).reshape(len(channel), -1, PATCH)
    return patches.reshape(*shape[:2], -1)


def _joined(parts: list[Array], like: Array) -> Array:
    """[window, columns of all the parts], broadcasting each part."""
    stops = list(accumulate(part.shape[1] for part in parts))
    joined = empty((len(like), stops[-1]), like)
    for part, stop in zip(parts, stops, strict=True):
        joined[:, stop - part.shape[1] : stop] = part
    return joined


def _stack(rows: list[Array], like: Array, steps: int) -> Array:
    """[window, row, steps], broadcasting each row."""
    stacked = empty((len(like), len(rows), steps), like)
    for index, row in enumerate(rows):
        stacked[:, index] = row
    return stacked
