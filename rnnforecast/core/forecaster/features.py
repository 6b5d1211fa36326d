"""From raw windows to what the network reads, and to the pieces it builds a forecast from."""

import math
from dataclasses import dataclass, field, replace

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
    stack,
    weighted_mean,
)
from rnnforecast.core.forecaster import inputs
from rnnforecast.core.forecaster.analogs import CYCLES
from rnnforecast.core.forecaster.calendar_effects import LikeDays
from rnnforecast.core.forecaster.candidates import Candidates, Decomposition, make_candidates
from rnnforecast.core.forecaster.inputs import in_order
from rnnforecast.core.forecaster.profiles import (
    Profiles,
    folding,
    last_cycle,
    remove_trend,
    seasonal_profiles,
)
from rnnforecast.core.forecaster.scaling import Scaling, fit_scaling, scale_history
from rnnforecast.core.forecaster.sizes import BASES, CHANNELS, PATCH, SUMMARY
from rnnforecast.panel import Floats

LOG_BIAS = 0.02  # in a tie, positive series are more often multiplicative
_MEMORIES = np.array([0.3, 2, 6, 20, 80])  # in steps, of the local levels and slopes
_ANALOG_REACH = 4200  # steps, unless the profiles reach further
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
    candidates: Candidates
    drivers: Array = None  # [window, history and horizon patches, drivers * PATCH]

    @property
    def future_patches(self) -> int:
        return self.reference.shape[1] // PATCH

    @property
    def encoded(self) -> int:
        """The steps of history that the recurrence takes."""
        return (self.patches.shape[1] - self.future_patches) * PATCH

    def at_full_width(self) -> "Features":
        channels, bases = CHANNELS * PATCH - self.patches.shape[-1], BASES - self.bases.shape[-1]
        if not channels:
            return self
        return replace(
            self, patches=pad(self.patches, 0, channels), bases=pad(self.bases, 0, bases)
        )


@dataclass
class _Parts:
    """Inputs by their names in `inputs`."""

    channels: dict[str, Array] = field(default_factory=dict)  # [window or 1, history + horizon]
    bases: dict[str, Array] = field(default_factory=dict)  # [window, history + horizon]
    summary: dict[str, Array] = field(default_factory=dict)  # [window, 1]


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
    """The history that profiles draw on."""
    spans = [cycles * period for cycles, period in zip((8, 5), periods, strict=False)]
    return whole_patches(math.ceil(max([lookback, *spans])))


def history_length(lookback: int, periods: tuple[float, ...]) -> int:
    """The history that any input draws on: analogs reach further back than profiles."""
    reach = math.ceil(CYCLES * periods[-1] + 3 * periods[0]) if periods else 2 * lookback
    is_year_of_days = len(periods) > 1 and periods[1] > 40 * periods[0]
    reach = 0 if is_year_of_days else whole_patches(min(reach, _ANALOG_REACH))
    return max(context_length(lookback, periods), reach)


def make_features(
    whole_history: Array,
    periods: tuple[float, ...],
    *,
    lookback: int,
    horizon: int,
    encoded: int = 0,
    log_bias: Array | float = LOG_BIAS,
    outliers: Array = None,
    like_days: LikeDays | None = None,
) -> Features:
    """For a history [window, step] in double precision with NaN gaps, and up to two periods.

    `lookback` and `horizon` are whole patches, and the history is at least one lookback long.
    The recurrence gets its last `encoded` steps, or all of the lookback. `outliers` marks the gaps
    that `find_outliers` made.
    """
    encoded = min(encoded or lookback, lookback)
    history = side_by_side(whole_history[:, -context_length(lookback, periods) :])
    xp, length = namespace(history), history.shape[1]
    scaling, values = fit_scaling(history, lookback, log_bias)
    mask = single(one_row_if_alike(~xp.isnan(history)))

    seasons = _Parts()
    season = both_seasons = _add_short_season(seasons, values, mask, periods[:1], horizon)
    adjusted = (values - season[:, :length]) * mask
    if len(periods) > 1:
        both_seasons = season + _add_long_season(seasons, values, adjusted, season, mask, periods)

    change, both = lagged_change(adjusted, mask, 1)
    noise = _typical_size(change[:, -lookback:], both[:, -lookback:])
    lag = _season_lag(periods)
    seasonal_change, pairs = lagged_change(values, mask, lag)
    seasonal_noise = _typical_size(seasonal_change[:, -lookback:], pairs[:, -lookback:])
    levels, slopes = _local_lines(adjusted, mask)
    level = levels["2"]
    other_levels = {f"level_{name}": one - level for name, one in levels.items() if name != "2"}
    reference = level + season[:, length:]
    zeros = history == 0

    ahead = np.arange(1.0, horizon + 1)
    drift = weighted_mean(seasonal_change[:, -max(lag, 2) :], pairs[:, -max(lag, 2) :])
    bases = other_levels | {
        **{
            f"trend_{memory}": slope * constant(-5 * memory * np.expm1(-ahead / 5 / memory), values)
            for memory, slope in slopes.items()
        },
        "drift": drift * constant(np.minimum(np.ceil(ahead / lag), 12), values),
        "to_zero": (single(-scaling.anchor / scaling.scale) - reference)
        * zeros[:, -lookback:].any(1)[:, None],
        **{name: basis[:, length:] for name, basis in seasons.bases.items()},
    }
    if periods:
        latest, known = last_cycle(values, mask, folding(length, horizon, periods[0]))
        bases["last_cycle"] = (latest[:, length:] - reference) * known[:, length:]

    observed = {
        "value": values,
        "observed": mask,
        "zero": single(one_row_if_alike(zeros)),
        "deseasonalised": adjusted,
        "departure": (adjusted - level) * mask / (3 * noise),
        "change": change / noise,
        "seasonal_change": seasonal_change / seasonal_noise,
    }
    lead = np.concatenate([np.zeros(encoded), np.log(np.minimum(ahead, 1000) + 1) / 3])
    channels = {
        **{name: pad(channel[:, -encoded:], 0, horizon) for name, channel in observed.items()},
        "lead": constant(lead[None], values),
        **{name: channel[:, length - encoded :] for name, channel in seasons.channels.items()},
    }
    summary = {
        **_describe_values(history, mask, scaling),
        "noise": xp.log(noise) / 2,
        "seasonal_noise": xp.log(seasonal_noise) / 2,
        **{name: other / noise for name, other in other_levels.items()},
        **{f"slope_{memory}": slope * memory**0.5 / noise for memory, slope in slopes.items()},
        "drift": drift / seasonal_noise,
        **seasons.summary,
    }
    summary_row = stack(in_order(inputs.SUMMARY, summary), noise.shape, values)[..., 0]
    scaled = scale_history(whole_history, scaling)
    candidates = make_candidates(
        scaled,
        Decomposition(both_seasons, reference, bases["trend_20"], noise),
        periods,
        lookback=lookback,
        encoded=encoded,
        scaling=scaling,
        outliers=xp.zeros_like(scaled.values) if outliers is None else outliers,
        like_days=like_days,
    )
    return Features(
        patches=_squashed_patches(in_order(inputs.CHANNELS, channels), values),
        summary=pad(squash(summary_row), 0, SUMMARY - len(summary)),
        reference=reference,
        bases=stack(in_order(inputs.BASES, bases), reference.shape, values).swapaxes(1, 2),
        noise=noise,
        scaling=scaling,
        candidates=candidates,
    )


def long_season(
    whole_history: Floats, periods: tuple[float, ...], *, lookback: int, horizon: int
) -> tuple[Scaling, Floats]:
    """What `make_features` takes the second of two periods to add [window, step], scaled."""
    history = side_by_side(whole_history[:, -context_length(lookback, periods) :])
    scaling, values = fit_scaling(history, lookback, LOG_BIAS)
    mask = single(one_row_if_alike(~np.isnan(history)))
    season = _add_short_season(_Parts(), values, mask, periods[:1], horizon)
    adjusted = (values - season[:, :-horizon]) * mask
    profile = _add_long_season(_Parts(), values, adjusted, season, mask, periods)
    return scaling, profile[:, -horizon:]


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
    weight = _borne_out(found.steady, swings, mask, found.support)
    profile, misfits = _by_name("short", found), _misfits("short", found, mask)
    credit = xp.clip(2 * xp.exp(misfits["misfit_short_steady"]), 0, 1)
    parts.channels |= profile | {"short_scatter": found.scatter, "short_support": found.support}
    parts.channels |= _phase("short", period, length, horizon, values)
    parts.bases |= {name: other - found.steady for name, other in profile.items()}
    parts.bases["short_steady"] = found.steady * credit
    parts.bases["short_smooth"] = parts.bases["short_smooth"] * credit
    parts.summary |= misfits | {"short_weight": weight, "short_period": math.log(period) / 2}
    # The common short periods are told apart outright, as they imply different kinds of series.
    parts.summary |= {f"period_is_{n}": float(round(period) == n) for n in (4, 7, 12, 24, 52)}
    return weight * found.steady


def _add_long_season(
    parts: _Parts,
    values: Array,
    adjusted: Array,
    season: Array,
    mask: Array,
    periods: tuple[float, ...],
) -> Array:
    """Returns what the long cycle adds to the short one, shrunk likewise.

    It is folded by date and by the short cycle's phase: Christmas falls on the same date each
    year, and Thanksgiving on the same weekday.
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
    profiles = _by_name("date", by_date) | {
        name: profile - shared
        for name, profile in _by_name("phase", by_phase).items()
        if name != "phase_smooth"
    }
    parts.bases |= profiles
    parts.channels |= profiles | _phase("long", long, length, horizon, values)
    parts.channels |= {"date_scatter": by_date.scatter, "date_support": by_date.support}
    parts.channels["phase_scatter"] = by_phase.scatter
    parts.summary |= _misfits("date", by_date, mask) | _misfits("phase", by_phase, mask, swings)
    parts.summary["long_period"] = math.log(long / short) / 2
    return profiles["phase_steady"] * _borne_out(
        profiles["phase_steady"], swings, mask, by_phase.support
    )


def _borne_out(profile: Array, swings: Array, mask: Array, support: Array) -> Array:
    """From 0 to 1: the least-squares weight of a profile that left each step's own value out."""
    xp, past = namespace(mask), profile[:, : mask.shape[1]]
    pairs = (mask * (support[:, : mask.shape[1]] > 0)).sum(axis=-1, keepdims=True)
    fit = weighted_mean(swings * past, mask) / (weighted_mean(past**2, mask) + 1e-12)
    return xp.clip(fit, 0, 1) * xp.clip(pairs / 8, 0, 1)


def _by_name(season: str, found: Profiles) -> dict[str, Array]:
    recent = {f"{season}_recent_{decay}": profile for decay, profile in found.recent.items()}
    return {f"{season}_steady": found.steady, f"{season}_smooth": found.smooth} | recent


def _misfits(
    season: str, found: Profiles, mask: Array, unexplained: Array = None
) -> dict[str, Array]:
    """For each profile, the log of its error over the error of having none."""
    xp, length = namespace(mask), mask.shape[1]
    tested = mask * (found.support[:, :length] > 0)
    tested = tested * (xp.cumsum(tested, axis=-1) / (tested.sum(axis=-1, keepdims=True) + 1)) ** 2
    whole = weighted_mean(abs(found.swings if unexplained is None else unexplained), tested) + 1e-4
    return {
        f"misfit_{name}": xp.log(
            (weighted_mean(abs(found.swings - profile[:, :length]), tested) + 1e-4) / whole
        )
        for name, profile in _by_name(season, found).items()
    }


def _phase(season: str, period: float, length: int, horizon: int, like: Array) -> dict[str, Array]:
    angle = 2 * np.pi * np.arange(-length, horizon)[None] / period
    return {
        f"{season}_sine": constant(np.sin(angle), like),
        f"{season}_cosine": constant(np.cos(angle), like),
    }


def _typical_size(changes: Array, mask: Array) -> Array:
    """Their mean size, or a guess where nothing was seen to change."""
    size = weighted_mean(abs(changes), mask)
    return size + _FLOOR + 0.25 * single(size == 0)


def _local_lines(values: Array, mask: Array) -> tuple[dict[str, Array], dict[int, Array]]:
    """Means and least-squares slopes [window, 1] by memory, with weights that fade with age."""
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
    return (
        {f"{memory:g}": single(level[:, i, None]) for i, memory in enumerate(_MEMORIES)},
        {int(memory): single(slope[:, i, None]) for i, memory in enumerate(_MEMORIES) if i},
    )


def _describe_values(history: Array, mask: Array, scaling: Scaling) -> dict[str, Array]:
    """Where zero lies, whether these are counts, and how much history there is."""
    xp = namespace(history)
    signed = (history < 0).any(axis=-1, keepdims=True)
    whole = ~(xp.floor(history) < history).any(axis=-1, keepdims=True)
    relative = scaling.scale / xp.maximum(abs(scaling.anchor), scaling.scale / 20)
    relative = xp.where(scaling.logged, scaling.scale, relative)
    coarseness = whole / (1 + scaling.slope()) ** 2
    return {
        "logged": scaling.logged,
        "signed": signed,
        "variation": xp.log(xp.clip(relative, 0.003, None)) / 2 + 1,
        "coarseness": 3 * coarseness,
        "zero_share": 2 * weighted_mean(single(history == 0), mask),
        "length": xp.log(1 + mask.sum(axis=-1, keepdims=True)) / 2 - 2,
    }


def _squashed_patches(channels: list[Array], like: Array) -> Array:
    """As `patch` lays them out, broadcasting each channel, with no copy in between."""
    shape = (len(like), channels[0].shape[1] // PATCH, len(channels), PATCH)
    patches = empty(shape, like)
    for index, channel in enumerate(channels):
        patches[:, :, index] = squash(channel).reshape(len(channel), -1, PATCH)
    return patches.reshape(*shape[:2], -1)
