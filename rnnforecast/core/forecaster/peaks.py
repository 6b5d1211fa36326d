"""Calendar peaks so clear that they are divided out before the network, and put back after it.

Left in, they leak into the profiles: Easter's peak returns on its dates of earlier years.
"""

import numpy as np

from rnnforecast.core.forecaster.dates import GridDays
from rnnforecast.panel import Floats, Ints

_LEAST_OCCURRENCES = 3
_LEAST_SHARE = 0.75  # of the like days that were observed
_LEAST_LIFT = np.log(1.2)
_OVER_NOISE = 4  # times a day's usual lift, and times the scatter of the peaks themselves


def peak_factors(history: Floats, days: GridDays, origins: Ints, horizon: int) -> Floats | None:
    """[window, history + horizon] for windows that end before `origins`; None if all are 1."""
    week, length = days.week, history.shape[1]
    if week > 7 or length < 9 * week:
        return None
    lifts, is_peak = _lifts(history, week)
    if not len(rows := np.flatnonzero(is_peak.sum(axis=1) >= _LEAST_OCCURRENCES)):
        return None
    lifts, is_peak, is_seen = np.nan_to_num(lifts[rows]), is_peak[rows], np.isfinite(lifts[rows])
    logs = np.zeros((len(rows), length + horizon))
    index = origins[rows, None] + np.arange(-length, horizon) - days.first
    for classes in days.classes:
        count = classes.max() + 1
        member = classes.take(index, mode="clip")
        cells = member + count * np.arange(len(rows))[:, None]
        seen, peaks, first, second = (
            np.bincount(cells[:, :length].ravel(), weights.ravel(), count * len(rows))
            for weights in (is_seen, is_peak, is_peak * lifts, is_peak * lifts**2)
        )
        mean = first / peaks.clip(1)
        is_clear = (peaks >= np.maximum(_LEAST_OCCURRENCES, _LEAST_SHARE * seen)) & (
            mean**2 > _OVER_NOISE**2 * (second / peaks.clip(1) - mean**2)
        )
        logs += (mean * is_clear)[cells] * (member > 0) * (logs == 0)
        is_peak &= logs[:, :length] == 0
    if not logs.any():
        return None
    factors = np.ones((len(history), length + horizon))
    factors[rows] = np.exp(logs)
    return factors


def _lifts(history: Floats, week: int) -> tuple[Floats, np.ndarray]:
    """The log of each value over the same weekday of the weeks around it, and which stand out."""
    length = history.shape[1]
    logs = np.log(np.abs(np.where(history == 0, np.nan, history))).astype(np.float32)
    padded = np.pad(logs, ((0, 0), (2 * week, 2 * week)), constant_values=np.nan)
    around = [padded[:, weeks * week :][:, :length] for weeks in (0, 1, 3, 4)]
    highest, lowest = np.fmax.reduce(around), np.fmin.reduce(around)
    lifts = logs - (highest + lowest) / 2
    sizes = np.nan_to_num(np.abs(lifts))
    usual = sizes.sum(axis=1, keepdims=True) / (sizes > 0).sum(axis=1, keepdims=True).clip(
        length / 2
    )
    is_peak = (sizes > np.maximum(_OVER_NOISE * usual, _LEAST_LIFT)) & (
        sizes > 2 * (highest - lowest)
    )
    # Beside another peak, a day has no level to be measured against.
    return np.where(is_peak | (highest - lowest < 8 * usual), lifts, np.nan), is_peak
