"""Set aside what would capture a window's scale: spikes, overflows and an old level."""

import numpy as np

from rnnforecast.panel import Floats

_LEAST_VALUES = 8
_MOST_SHARE = 0.03  # of a window's values
_APART = 4  # ranges of the other values, for one value; more values must lie further out
_ABSURD = 1000  # ranges, past which not even a rare sale or a yearly peak is believed
_LASTING = 4  # steps up to the end, after which values that lie apart may be a new level
_SETTLED, _TRANSITION = 96, 4  # steps since a structural break, and within it
_BREAK = 8  # ranges of the values since, that part them from all those before


def find_outliers(history: Floats, periods: tuple[float, ...]) -> np.ndarray:
    """[window, step]: 1 for a value far above all the others, -1 for one far below, else 0."""
    found = np.zeros(history.shape, np.float32)
    seen = ~np.isnan(history)
    count = seen.sum(axis=1)
    centred = np.where(seen, history, 0)
    centred = (centred - centred.sum(axis=1, keepdims=True) / count.clip(1)[:, None]) * seen
    sizes = np.abs(centred)
    is_suspect = (sizes.max(axis=1) * count > 3.5 * sizes.sum(axis=1)) & (count >= _LEAST_VALUES)
    if not len(rows := np.flatnonzero(is_suspect)):
        return found
    history, count = history[rows], count[rows, None]
    ordered = np.sort(history, axis=1)
    most = np.maximum(1, (_MOST_SHARE * count).astype(np.int64))
    rank = np.minimum(np.arange(most.max() + 1), most)
    top, bottom = (np.take_along_axis(ordered, i, axis=1) for i in (count - 1 - rank, rank))
    middle = np.abs(np.take_along_axis(ordered, count // 2, axis=1))
    is_sparse = (history == 0).sum(axis=1, keepdims=True) > 0.3 * count
    for sign, own, other in ((1, top, bottom), (-1, -bottom, -top)):
        gaps, ranges = own[:, :-1] - own[:, 1:], own[:, 1:] - other[:, -1:]
        # A steady series may well move by its own size.
        apart = gaps > _APART * np.sqrt(rank[:, 1:]) * np.maximum(ranges, middle / 2)
        absurd = gaps > _ABSURD * np.where(ranges > 0, ranges, np.where(middle, middle, np.inf))
        for is_gap, excused in ((apart & ~is_sparse, True), (absurd, False)):
            flagged = sign * history >= np.where(is_gap, own[:, :-1], np.inf).min(1, keepdims=True)
            if excused:
                _excuse_seasonal(flagged, history, periods)
                run = np.logical_and.accumulate(flagged[:, ::-1], axis=1)[:, ::-1]
                flagged &= ~(run & run[:, [-_LASTING]])
            found[rows] = np.where(flagged, sign, found[rows])
    return found


def forget_before_breaks(history: Floats, periods: tuple[float, ...]) -> None:
    """Makes gaps, in place, of all before a step so large that it would pass for the season."""
    settled = max(_SETTLED, round(periods[0]) if periods else 0)
    if history.shape[1] <= settled + _TRANSITION:
        return
    recent, whole = (
        np.fmax.reduce(part, axis=1) - np.fmin.reduce(part, axis=1)
        for part in (history[:, -settled:], history)
    )
    for row in np.flatnonzero((recent > 0) & (whole > _BREAK * recent)):
        values, ends = history[row], (np.fmin, np.fmax)
        low, high = (end.accumulate(values)[: -settled - _TRANSITION] for end in ends)
        least, most = (end.accumulate(values[::-1])[::-1][_TRANSITION:-settled] for end in ends)
        is_break = np.maximum(least - high, low - most) > _BREAK * (most - least)
        # A few early values are no level, and `find_outliers` judges those.
        is_break &= np.cumsum(~np.isnan(values))[: len(low)] >= _LEAST_VALUES
        if is_break.any():
            values[: np.flatnonzero(is_break)[-1] + _TRANSITION] = np.nan


def _excuse_seasonal(flagged: np.ndarray, history: Floats, periods: tuple[float, ...]) -> None:
    """Clears the peaks that recur with a season, and those that no other cycle speaks against."""
    for row in np.flatnonzero(flagged.any(axis=1)) if periods else ():
        places, seen = np.flatnonzero(flagged[row]), np.flatnonzero(~np.isnan(history[row]))
        is_seasonal = (places - periods[-1] < seen[0]) & (places + periods[-1] > seen[-1])
        for period in periods:
            cycles = np.abs(places[:, None] - places) / period
            whole = np.rint(cycles)
            is_near = np.abs(cycles - whole) <= max(0.5 / period, 0.02)
            is_seasonal |= (is_near & (whole >= 1) & (whole <= 2)).any(axis=1)
        flagged[row, places[is_seasonal]] = False
