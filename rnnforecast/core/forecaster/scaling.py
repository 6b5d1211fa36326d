"""Bring each window to a common scale, using that window alone."""

from dataclasses import dataclass

import numpy as np

from rnnforecast.core.arrays import (
    Array,
    dot,
    lagged_change,
    median,
    namespace,
    one_row_if_alike,
    single,
    weighted_mean,
)

LEAST_DOUBT = 0.02  # that is worth a second reading
_LARGEST_LOG_MOVE = 12.0  # keeps a wild quantile finite once the logarithm is undone
_MOVED = 1.3  # times the usual level, or as far below it
_LEFT_OPEN = 0.3  # a few steps are slight evidence, so the first reading keeps up to this share
_LATEST = 8  # steps


@dataclass(frozen=True)
class Scaling:
    """Every field is [window, 1]. Double precision keeps a pattern on a huge offset."""

    logged: Array
    anchor: Array
    scale: Array
    is_flat: Array  # the history holds one value at most, so the scale is a guess
    doubt: Array  # up to a half: the weight left for the other choice about logarithms

    def apply(self, values: Array) -> Array:
        xp = namespace(values)
        if isinstance(values, np.ndarray) and not self.logged.any():
            return (values - self.anchor) / self.scale
        # A zero may follow a positive history: it counts as very low, not as minus infinity.
        logs = xp.log(xp.clip(values, 1e-300, None))
        logs = xp.maximum(logs, self.anchor - 5 * self.scale - 3)
        return (xp.where(self.logged, logs, values) - self.anchor) / self.scale

    def undo(self, scaled: Array) -> Array:
        """For [window, step] or [window, step, level]."""
        xp = namespace(scaled)
        move = scaled.reshape(len(scaled), -1) * self.scale
        level = xp.exp(xp.where(self.logged, self.anchor, 0.0))
        grown = level * xp.exp(xp.clip(move, -_LARGEST_LOG_MOVE, _LARGEST_LOG_MOVE))
        return xp.where(self.logged, grown, self.anchor + move).reshape(scaled.shape)

    def slope(self) -> Array:
        """The data's units per scaled unit, at the anchor."""
        xp = namespace(self.scale)
        return self.scale * xp.exp(xp.where(self.logged, self.anchor, 0.0))


@dataclass(frozen=True)
class ScaledHistory:
    values: Array  # [window, step], with zero in the gaps
    mask: Array  # [window or 1, step]
    zeros: Array  # [window, step]: 1 where the data was zero
    origin: Array  # [window, 1]: where zero lies; 0 if the values are logarithms
    is_ratio_scale: Array  # [window, 1]: 1 if not logged and not signed, so that ratios apply


def scale_history(history: Array, scaling: Scaling) -> ScaledHistory:
    xp = namespace(history)
    seen = ~xp.isnan(history)
    values = xp.where(seen, scaling.apply(xp.where(seen, history, 1.0)), 0.0)
    origin = xp.clip(-scaling.anchor / scaling.scale, -1e4, 1e4) * ~scaling.logged
    is_signed = (history < 0).any(axis=-1, keepdims=True)
    return ScaledHistory(
        single(xp.clip(values, -1e3, 1e3)),
        single(one_row_if_alike(seen)),
        single(history == 0),
        single(origin),
        single(~scaling.logged & ~is_signed),
    )


def fit_scaling(history: Array, lookback: int, log_bias: Array | float) -> tuple[Scaling, Array]:
    """The scaling of `history` [window, step], and the history scaled, with zero in its gaps.

    `log_bias` is added to the evidence for taking logarithms.
    """
    xp = namespace(history)
    observed = one_row_if_alike(~xp.isnan(history))
    mask = xp.asarray(observed, dtype=history.dtype)
    values = xp.where(observed, history, 0.0)
    positive = ((values > 0) == observed).all(axis=-1, keepdims=True)
    logs = xp.log(xp.where(positive & (values > 0), values, 1.0))
    evidence, variation = _evidence_for_logs(values, logs, mask)
    has_choice, evidence = positive & (variation > 1e-3), evidence + log_bias
    logged = has_choice & (evidence > 0)
    doubt = has_choice * (1 - xp.tanh(abs(evidence))) / 2
    values = xp.where(logged, logs, values)

    # Counting observed points, not steps, lets a window end in a long gap.
    age = mask.sum(axis=-1, keepdims=True) - xp.cumsum(mask, axis=-1)
    anchor = dot(values, mask * (age == 0))[:, None]
    values = (values - anchor) * mask
    weights = mask * xp.where(age < lookback, 1.0, 0.01)
    centre = weighted_mean(values, weights)
    spread = xp.sqrt(weighted_mean((values - centre) ** 2, weights))
    fallback = xp.where(anchor == 0, 1.0, 0.1 * abs(anchor))
    scale = xp.where(spread > 0, spread, fallback)
    scaling = Scaling(logged, anchor + centre, scale, is_flat=spread == 0, doubt=doubt)
    return scaling, single((values - centre) * mask / scale)


def doubt_after_move(history: Array, periods: tuple[float, ...], scaling: Scaling) -> Array:
    """`Scaling.doubt` for a long history, in which logarithms matter only if the level has moved.

    The latest steps then show how far the swings have followed it (a spread-level plot).
    """
    doubt, steps = np.zeros_like(scaling.doubt), round(periods[0]) if periods else history.shape[1]
    earlier = slice(None)
    if len(periods) == 1 and steps > 2 * _LATEST:  # a year would hide the move: take the same weeks
        earlier, steps = slice(-steps - _LATEST, -steps), _LATEST
    seen, values, latest = 1.0 * ~np.isnan(history), np.nan_to_num(history), slice(-steps, None)
    recent, usual = (weighted_mean(values[:, at], seen[:, at]) for at in (latest, earlier))
    least = np.minimum(recent, usual)
    has_moved = (np.maximum(recent, usual) > _MOVED * least) & (least > 0)
    if not len(rows := np.flatnonzero(has_moved & (scaling.doubt > LEAST_DOUBT))):
        return doubt
    changes, both = lagged_change(values[rows], seen[rows], 1)
    now, before = (
        median(abs(changes[:, at]), both[:, at]) + 1e-300 for at in (latest, slice(None))
    )
    move = np.log(recent[rows] / usual[rows])
    power = (np.log(now) - np.log(before)) / move
    most = 1 - _LEFT_OPEN / np.maximum(move**2, 1)
    doubt[rows] = np.where(scaling.logged[rows], 1 - power, power).clip(_LEFT_OPEN / 2, most)
    return doubt


def _evidence_for_logs(values: Array, logs: Array, mask: Array) -> tuple[Array, Array]:
    """Box and Cox's likelihood ratio per step for the changes, and the series' relative spread."""
    xp = namespace(values)

    def roughness(series: Array) -> Array:
        change, both = lagged_change(series, mask, 1)
        return weighted_mean(abs(change - weighted_mean(change, both)), both) + 1e-300

    typical = weighted_mean(logs, mask)
    evidence = xp.log(roughness(values)) - xp.log(roughness(logs)) - typical
    return evidence, weighted_mean(abs(logs - typical), mask)
