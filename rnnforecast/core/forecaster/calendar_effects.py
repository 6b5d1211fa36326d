"""What like days of earlier years and months added to the weeks around them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rnnforecast.core.arrays import (
    Array,
    constant,
    median,
    namespace,
    order_statistics,
    pad,
    single,
    squash,
    take,
    total,
    weighted_mean,
)
from rnnforecast.core.forecaster.scaling import ScaledHistory, Scaling
from rnnforecast.panel import Floats, Ints

NEIGHBOURS = np.array([0, -2, -1, 1, 2])  # in weeks from a like day


@dataclass(frozen=True)
class LikeDays:
    """In the data's own units, with NaN for what was not observed before the cut."""

    values: dict[str, Floats]  # key -> [neighbour, window, step, occurrence]
    date_lags: Ints | None  # [window, step, occurrence], for daily data
    week: int


class CalendarEffects(NamedTuple):
    effects: dict[str, Array]
    evidence: dict[str, Array]
    candidates: dict[str, tuple[Array, Array]]  # each with where it exists


def calendar_effects(
    like: LikeDays, history: ScaledHistory, scaling: Scaling, expected: Array, noise: Array
) -> CalendarEffects:
    """`expected` [window, step] is the level that proportional effects are carried over to."""
    xp = namespace(expected)
    found = CalendarEffects({}, {}, {})
    unit, reach = noise[..., None], 2 * xp.amax(abs(history.values), -1)[:, None, None] + 1
    clearest = strongest = xp.zeros_like(expected)
    for key, samples in like.values.items():
        is_seen = np.isfinite(samples)
        seen = constant(is_seen.astype(np.float32), noise)
        raw = constant(np.where(is_seen, samples, 1), scaling.scale).reshape(*samples.shape[:2], -1)
        values = xp.clip(single(scaling.apply(raw)), -1e3, 1e3).reshape(samples.shape) * seen
        baseline, count = _middle(values[1:], seen[1:])
        usable = seen[0] * (count > 0)
        lifts = (values[0] - baseline) * _rescaling(history, expected[..., None], baseline)
        below, above = order_statistics(lifts, usable, (0, 0.5, 1))
        # Of two middle values the smaller: an effect must have been seen in most years.
        effect = _least(below[..., 1:2], above[..., 1:2])
        occurrences = total(usable)
        effect = xp.where(occurrences > 1, effect, xp.clip(effect, -reach, reach))
        agreed = _least(below[..., :1], above[..., 2:]) * (occurrences > 1)
        scatter = weighted_mean(xp.minimum(abs(lifts - effect), abs(effect) + unit), usable)
        strength = (effect * xp.clip(occurrences - 1, 0, 2) / (2 * scatter + unit))[..., 0]
        found.effects[key] = effect[..., 0]
        found.evidence[f"{key}_agreement"] = xp.asinh(agreed / unit)[..., 0] / 2
        found.evidence[f"{key}_strength"] = squash(abs(strength)) / 2
        if key in ("date", "day_of_month"):
            found.evidence[f"{key}_seen"] = occurrences[..., 0] / 3
        clearest = xp.where(abs(strength) > strongest, effect[..., 0], clearest)
        strongest = xp.maximum(strongest, abs(strength))
        if key == "date" and like.date_lags is not None:
            moved = _to_weekday(history, values[0], like.date_lags, like.week)
            centre, exists = median(moved, seen[0]), single(total(seen[0]) > 0)
            centre = xp.where(total(seen[0]) > 2, centre, xp.clip(centre, -reach, reach))
            scatter = median(abs(moved - centre), seen[0])
            found.candidates["same_date"] = centre[..., 0], exists[..., 0]
            found.evidence["same_date_scatter"] = (xp.log(scatter / unit + 0.1) * exists)[
                ..., 0
            ] / 2
    found.candidates["calendar"] = expected + clearest, single(strongest > 0.5)
    return found


def _middle(values: Array, seen: Array) -> tuple[Array, Array]:
    """The median of up to four along the first axis, and how many there are."""
    xp, count = namespace(values), seen.sum(axis=0)
    ends = xp.amax(values - 1e4 * (1 - seen), 0) + xp.amin(values + 1e4 * (1 - seen), 0)
    kept = xp.where(count > 2, count - 2, xp.clip(count, 1, None))
    return (values.sum(axis=0) - ends * (count > 2)) / kept, count


def _least(low: Array, high: Array) -> Array:
    """The value nearest zero from `low` to `high`."""
    xp = namespace(low)
    return xp.clip(low, 0, None) + xp.clip(high, None, 0)


def _rescaling(history: ScaledHistory, level: Array, earlier: Array) -> Array:
    """The factor that carries a proportional swing from an `earlier` level to this one."""
    xp, origin = namespace(level), history.origin[..., None]
    padding = 0.1 * abs(origin) + 1e-6
    ratio = (xp.clip(level - origin, 0, None) + padding) / (abs(earlier - origin) + padding)
    return 1 + (xp.clip(ratio, None, 4) - 1) * history.is_ratio_scale[..., None]


def _to_weekday(history: ScaledHistory, values: Array, lags: Ints, week: int) -> Array:
    """`values` [window, step, year] as they would be on the weekday of the step ahead."""
    windows, length = history.values.shape
    sums, counts = (
        pad(array, -length % week, 0).reshape(len(array), -1, week).sum(axis=1)
        for array in (history.values, history.mask)
    )
    means, steps = sums / (counts + 1e-9), np.arange(lags.shape[1])[:, None]
    now, then = (
        take(means, constant((steps - back).reshape(windows, -1) % week, means)).reshape(lags.shape)
        for back in (0 * lags, lags)
    )
    return now + (values - then) * _rescaling(history, now, then)
