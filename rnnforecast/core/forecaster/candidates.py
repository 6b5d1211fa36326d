"""Simple forecasts of a window, and the evidence on each, for the combiner to weigh."""

from dataclasses import dataclass

import numpy as np

from rnnforecast.core.arrays import (
    Array,
    columns,
    constant,
    interpolated,
    lagged_change,
    median,
    namespace,
    order_statistics,
    pad,
    single,
    squash,
    stack,
    total,
    weighted_mean,
)
from rnnforecast.core.forecaster import autoregression
from rnnforecast.core.forecaster.analogs import Analogs, find_analogs
from rnnforecast.core.forecaster.calendar_effects import LikeDays, calendar_effects
from rnnforecast.core.forecaster.empirical import RECENT, Empirical, empirical_distribution
from rnnforecast.core.forecaster.inputs import (
    CANDIDATES,
    CONTEXT,
    EFFECTS,
    EVIDENCE,
    PATHS,
    in_order,
)
from rnnforecast.core.forecaster.scaling import ScaledHistory, Scaling

_SHARES = (0.05, 0.25, 0.75, 0.95)


@dataclass(frozen=True)
class Candidates:
    """In scaled units. `inputs` names the rows."""

    context: Array  # [window, input]
    paths: Array  # [window, candidate, step]
    exists: Array  # [window, candidate, step]
    effects: Array  # [window, effect, step]
    evidence: Array  # [window, input, step]
    origin: Array  # [window, 1]: where zero lies
    analogs: Analogs
    empirical: Empirical
    channels: Array  # [window, path, step of the recurrence]


@dataclass(frozen=True)
class Decomposition:
    """What the first stage's features found."""

    seasons: Array  # [window, history + horizon], for the latest part of the history
    reference: Array  # [window, step]
    trend: Array  # [window, step]
    noise: Array  # [window, 1]


def make_candidates(
    history: ScaledHistory,
    parts: Decomposition,
    periods: tuple[float, ...],
    *,
    lookback: int,
    encoded: int,
    scaling: Scaling,
    outliers: Array,
    like_days: LikeDays | None,
) -> Candidates:
    xp, noise, shape = namespace(parts.noise), parts.noise, parts.reference.shape
    horizon = shape[1]
    span = min(parts.seasons.shape[1] - horizon, autoregression.LONGEST)
    values, mask = history.values[:, -span:], history.mask[:, -span:]
    residuals = (values - parts.seasons[:, -span - horizon : -horizon]) * mask
    centre = weighted_mean(residuals, mask)
    residuals, seasons = (residuals - centre) * mask, parts.seasons[:, -horizon:] + centre
    filled, filled_residuals = interpolated(values, mask), interpolated(residuals, mask)
    predicted, error, means = autoregression.autoregress(filled_residuals, mask, horizon)
    empirical = empirical_distribution(history, filled, lookback)
    analogs, summary = find_analogs(history, periods, parts.reference, noise)

    def recent_median(series: Array, steps: int, plus: Array) -> tuple[Array, Array]:
        return plus + median(series[:, -steps:], mask[:, -steps:]), total(mask[:, -steps:]) > 0

    last = weighted_mean(values[:, -8:], mask[:, -8:] * constant(1e-2 ** np.arange(8)[::-1], mask))
    paths = summary.candidates | {
        "last_value": (last, total(mask[:, -8:]) > 0),
        "zero": (history.origin, total(history.zeros) > 0),
        "median": (empirical.medians[:, 1:], total(mask[:, -lookback:]) > 0),
        **{f"level_median_{n}": recent_median(residuals, n, seasons) for n in (3, 9, 32)},
        "autoregression": (seasons + predicted, total(mask) >= 12),
    }
    effects = {"trend": parts.trend, "growth": summary.growth}
    if periods:
        effects |= _earlier_cycles(residuals, mask, periods[0], horizon)
    evidence = summary.evidence | {"autoregression_error": xp.log(error / noise + 0.1) / 2}
    if like_days is not None:
        dated = calendar_effects(like_days, history, scaling, analogs.expected, noise)
        paths, effects = paths | dated.candidates, effects | dated.effects
        evidence |= dated.evidence

    context = _describe_residuals(residuals[:, -lookback:], mask[:, -lookback:], noise)
    context |= _describe_history(history, outliers, lookback)
    changes, both = lagged_change(values[:, -RECENT:], mask[:, -RECENT:], 1)
    recent_noise = weighted_mean(abs(changes), both) + 0.01 * noise
    context |= _describe_present(empirical, means, recent_noise, noise)

    local = empirical.medians[:, :1], empirical.ranges[:, :1] / 2 + recent_noise
    residual = filled_residuals[:, -1:], 3 * noise * xp.exp(context["residual_noise"])
    has_begun = single(xp.cumsum(history.mask, 1)[:, -encoded:] > 0)
    channels = {
        "local": _continued(filled, has_begun, analogs.expected, *local),
        "residual": _continued(filled_residuals, has_begun, predicted, *residual),
    }

    pairs = [paths.get(name, (0.0, 0.0)) for name in CANDIDATES]
    exists = stack([pair[1] for pair in pairs], shape, noise)
    return Candidates(
        context=squash(stack(in_order(CONTEXT, context), noise.shape, noise)[..., 0]),
        paths=stack([pair[0] for pair in pairs], shape, noise) * exists,
        exists=exists,
        effects=stack([effects.get(name, 0.0) for name in EFFECTS], shape, noise),
        evidence=stack([evidence.get(name, 0.0) for name in EVIDENCE], shape, noise),
        origin=history.origin,
        analogs=analogs,
        empirical=empirical,
        channels=stack(in_order(PATHS, channels), channels["local"].shape, noise),
    )


def _continued(past: Array, has_begun: Array, ahead: Array, centre: Array, unit: Array) -> Array:
    """The steps of `past` that `has_begun` spans and then `ahead`, on one scale."""
    steps = has_begun.shape[1]
    past = pad(past[:, -steps:], max(0, steps - past.shape[1]), 0)
    parts = [(past - centre) * has_begun, ahead - centre]
    return squash(namespace(past).concatenate(parts, axis=1) / unit)


def _earlier_cycles(residuals: Array, mask: Array, period: float, horizon: int) -> dict[str, Array]:
    """The residual at each step's phase in the latest cycles, less that of the last one's level."""
    length, steps = residuals.shape[1], np.arange(horizon)[:, None]
    index = length + steps - np.rint((steps // period + np.arange(1, 4)) * period).astype(np.int64)
    index = np.where((index >= 0) & (index < length), index, length)
    level = weighted_mean(residuals[:, -round(period) :], mask[:, -round(period) :])[..., None]
    seen = columns(pad(mask, 0, 1), index)
    earlier = (columns(pad(residuals, 0, 1), index) - level) * seen
    return {
        "residual_cycles_1": earlier[..., 0],
        "residual_cycles_3": weighted_mean(earlier, seen)[..., 0],
    }


def _describe_residuals(residuals: Array, mask: Array, noise: Array) -> dict[str, Array]:
    xp = namespace(residuals)
    changes, both = lagged_change(residuals, mask, 1)
    sizes = abs(changes)
    usual = weighted_mean(sizes, both) + 0.01 * noise
    quantiles = order_statistics(residuals, mask, (*_SHARES, 0.5))[0]
    spreads = xp.asinh((quantiles - quantiles[:, -1:]) / noise) / 2
    return {
        "residual_noise": xp.log(usual / noise),
        "momentum": weighted_mean(changes[:, 1:] * changes[:, :-1], both[:, 1:] * both[:, :-1])
        / (weighted_mean(changes**2, both) + 1e-12),
        "spikiness": xp.log(median(sizes, both) / usual + 0.05),
        **{
            f"volatility_{n}": xp.log(weighted_mean(sizes[:, -n:], both[:, -n:]) / usual + 0.05)
            for n in (4, 16, 64)
        },
        **{f"quantile_{share}": spreads[:, i, None] for i, share in enumerate(_SHARES)},
    }


def _describe_present(
    empirical: Empirical, means: Array, recent_noise: Array, noise: Array
) -> dict[str, Array]:
    """`means` [window, memory] are those of the latest residuals."""
    xp = namespace(noise)
    ranges = xp.log(empirical.ranges / noise + 0.05) / 2
    return {
        "recent_range": ranges[:, :1],
        "lookback_range": ranges[:, 1:],
        "recent_noise": xp.log(recent_noise / noise),
        **{
            f"residual_{memory}": xp.asinh(means[:, index, None] / noise) / 2
            for index, memory in enumerate(autoregression.MEMORIES)
        },
    }


def _describe_history(history: ScaledHistory, outliers: Array, lookback: int) -> dict[str, Array]:
    xp, like = namespace(outliers), history.values
    mask, zeros = history.mask[:, -lookback:], history.zeros[:, -lookback:]
    changes, both = lagged_change(history.values[:, -lookback:], mask, 1)
    age = np.arange(like.shape[1], 0.0, -1)
    closeness = constant(1 / age[-lookback:], like)

    def since(events: Array) -> Array:
        """From 0 for the last step to 2 for never."""
        return -xp.log(xp.amax(events * closeness, -1)[:, None] + 0.0025) / 3

    oldest = xp.amax((mask - zeros) / closeness, -1)[:, None]
    return {
        "outliers": xp.log1p(total(abs(outliers[:, -lookback:]))),
        "recent_outliers": outliers @ constant(2 / age[:, None] ** 2, like),
        "rises": 2 * weighted_mean(xp.sign(changes), both),
        "unchanged": 2 * weighted_mean(single(changes == 0), both),
        "since_zero": since(zeros),
        "since_nonzero": since(mask - zeros),
        "since_start": xp.log1p(oldest) / 3,
        "gap": since(mask),
        "gap_share": 1 - total(mask[:, -RECENT:]) / min(RECENT, lookback),
    }
