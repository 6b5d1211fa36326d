"""The method of analogs: what followed the same point of earlier cycles, at the present level."""

from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rnnforecast.core.arrays import (
    Array,
    columns,
    constant,
    median,
    namespace,
    pad,
    single,
    squash,
    stack,
    total,
    weighted_mean,
)
from rnnforecast.core.forecaster.inputs import ANALOG_OFFSETS, ANALOG_TRAITS, in_order
from rnnforecast.core.forecaster.scaling import ScaledHistory
from rnnforecast.core.forecaster.sizes import PATCH

CYCLES = 12  # of each season
_IN_MEDIAN = {"short": 7, "long": 5}


@dataclass(frozen=True)
class Analogs:
    """The last axis runs over the analogs, so that zeros can pad it."""

    values: Array  # [window, step, analog], levelled, less `expected`
    trust: Array  # [window, step, analog]: 0 in a gap, and low for an outlier
    traits: Array  # [window, trait, patch, analog]
    offsets: Array  # [window, offset, analog]
    expected: Array  # [window, step]: their median, or else the reference


class AnalogSummary(NamedTuple):
    candidates: dict[str, tuple[Array, Array]]  # each with where it exists
    evidence: dict[str, Array]
    growth: Array  # [window, 1]: of the level, since the latest long analogs


class _Lags(NamedTuple):
    """Indices into a history; its length stands for none."""

    ahead: np.ndarray  # [step, analog]
    lead_ins: tuple[np.ndarray, ...]  # [1 + analog, point], the present first: near, cycle, far
    rank: np.ndarray  # [analog], from 1 within each season
    short: int  # how many analogs are of the short season


@lru_cache(maxsize=256)
def _lags(length: int, horizon: int, periods: tuple[float, ...]) -> _Lags:
    period = periods[0] if periods else float(length + horizon)
    counts = [
        min(CYCLES, int((length + horizon) // season) or 1) for season in periods or (period,)
    ]
    rank = np.concatenate([np.arange(1, count + 1) for count in counts])
    is_long = np.arange(len(rank)) >= counts[0]
    spans = rank * np.where(is_long, periods[-1] if periods else period, period)
    unit = np.where(is_long, round(period), 1)  # long analogs keep the short season's phase

    def lag(repeats: np.ndarray | int) -> np.ndarray:
        return (unit * np.rint(repeats * spans / unit)).astype(np.int64)

    def inside(index: np.ndarray) -> np.ndarray:
        return np.where((index >= 0) & (index < length), index, length)

    steps, cycle = np.arange(horizon)[:, None], round(periods[0]) if periods else 1
    ahead = length + steps - lag(1 + steps // lag(1))
    ages = (
        np.arange(np.clip(round(cycle / 6), 3, 12)),
        np.rint(np.linspace(0, cycle - 1, min(cycle, 24))).astype(np.int64),
        np.rint(np.linspace(0, 3 * cycle - 1, min(3 * cycle, 21))).astype(np.int64),
    )
    origins = length - 1 - np.append(0, lag(1))[:, None]
    return _Lags(inside(ahead), tuple(inside(origins - age) for age in ages), rank, counts[0])


def find_analogs(
    history: ScaledHistory, periods: tuple[float, ...], reference: Array, noise: Array
) -> tuple[Analogs, AnalogSummary]:
    xp, (windows, horizon) = namespace(noise), reference.shape
    lags = _lags(history.values.shape[1], horizon, periods)
    values, mask = pad(history.values, 0, 1), pad(history.mask, 0, 1)
    unit = noise[..., None]

    def log_size(sizes: Array) -> Array:
        return xp.log(sizes / noise.reshape(-1, *(1,) * (sizes.ndim - 1)) + 0.1) / 2

    offsets, distances, level = _level(history, values, mask, lags)
    raw, seen = columns(values, lags.ahead), columns(mask, lags.ahead)
    levelled = raw + level[:, None]
    candidates, evidence, misses = {}, {}, {}
    expected, is_zero = reference[..., None], columns(pad(history.zeros, 0, 1), lags.ahead)
    climatology, has_any = expected, 0.0
    for kind, first in (("short", 0), ("long", lags.short)):
        if len(periods) <= (kind == "long"):
            misses[kind] = xp.zeros_like(raw)
            continue
        family = slice(first, None if first else lags.short)
        latest = slice(first, min(first + _IN_MEDIAN[kind], family.stop or len(lags.rank)))
        centre = median(levelled[..., latest], seen[..., latest])
        exists = single(total(seen[..., latest]) > 0)
        misses[kind] = abs(levelled - centre) * exists
        scatter = weighted_mean(misses[kind][..., latest], seen[..., latest])
        candidates[f"{kind}_analogs"] = centre[..., 0], exists[..., 0]
        evidence[f"{kind}_scatter"] = (log_size(scatter) * exists)[..., 0]
        evidence[f"{kind}_zeros"] = weighted_mean(is_zero[..., family], seen[..., family])[..., 0]
        # A week says more of an hour than a day does, but a year says less of a day than a week.
        if kind == "short" or periods[1] % periods[0] == 0:
            expected = expected + exists * (centre - expected)
            usual = median(raw[..., family], seen[..., family])
            climatology = climatology + exists * (usual - climatology)
            has_any = xp.clip(has_any + exists[..., 0], 0, 1)
    candidates["climatology"] = climatology[..., 0], has_any

    departure = (levelled - expected) * seen
    is_long = np.arange(len(lags.rank)) >= lags.short
    miss = xp.where(constant(is_long, raw), misses["long"], misses["short"])
    trust = seen / (1 + (miss / (2.5 * weighted_mean(miss, seen) + 0.5 * unit)) ** 2) ** 2
    counts = _patch_sums(seen) + 1e-6
    traits = {
        "age": constant(np.log(lags.rank) * ~is_long, raw),
        "is_long": constant(1.0 * is_long, raw),
        "long_age": constant(np.log(lags.rank) * is_long, raw),
        "is_latest": constant(1.0 * (lags.rank == 1), raw),
        "coverage": distances.pop("coverage")[:, None],
        **{name: log_size(size)[:, None] for name, size in distances.items()},
        **{f"{k}_distance": log_size(_patch_sums(m * seen) / counts) for k, m in misses.items()},
        "excess": squash(_patch_sums(departure) / counts / unit) / 4,
    }
    count = len(lags.rank)
    analogs = Analogs(
        values=departure,
        trust=trust,
        traits=stack(in_order(ANALOG_TRAITS, traits), (windows, horizon // PATCH, count), raw),
        offsets=stack(in_order(ANALOG_OFFSETS, offsets), (windows, count), raw),
        expected=expected[..., 0],
    )
    years = slice(lags.short, lags.short + 3)
    growth = (
        median(level[:, years], single(traits["coverage"][:, 0, years] > 0))
        if is_long.any()
        else 0.0
    )
    return analogs, AnalogSummary(candidates, evidence, growth)


def _level(
    history: ScaledHistory, values: Array, mask: Array, lags: _Lags
) -> tuple[dict[str, Array], dict[str, Array], Array]:
    """[window, analog]: each one's offsets, its lead-in's distances, and its usual offset."""
    xp = namespace(values)
    differences, both = [], []
    ratios: list[Array] = []
    for index in lags.lead_ins:
        points, seen = columns(values, index), columns(mask, index)
        both.append(seen[:, :1] * seen[:, 1:])
        differences.append(points[:, :1] - points[:, 1:])
        if len(ratios) < 2:
            then = weighted_mean(points[:, 1:], both[-1])[..., 0] - history.origin
            change = weighted_mean(differences[-1], both[-1])[..., 0]
            ratio = change / (abs(then) + 0.05 * abs(history.origin) + 1e-6)
            ratios.append(xp.clip(ratio, -1, 3) * history.is_ratio_scale)
    near, cycle, far = differences
    level = median(cycle, both[1])
    fading = constant(0.1 ** np.arange(near.shape[-1]), values)
    offsets = {
        "last": weighted_mean(near, both[0] * fading) - level,
        "near": median(near, both[0]) - level,
        "far": weighted_mean(far, both[2]) - level,
        "none": -level,
    }
    distances = {
        "coverage": total(both[1]) / cycle.shape[-1],
        "shape_distance": weighted_mean(abs(cycle - level), both[1]),
        "near_distance": weighted_mean(abs(near), both[0]),
        "level_distance": abs(level),
    }
    offsets, distances = ({n: a[..., 0] for n, a in d.items()} for d in (offsets, distances))
    return offsets | {"near_ratio": ratios[0], "cycle_ratio": ratios[1]}, distances, level[..., 0]


def _patch_sums(values: Array) -> Array:
    """[window, step, analog] to [window, patch, analog]."""
    return values.reshape(len(values), -1, PATCH, values.shape[-1]).sum(axis=2)
