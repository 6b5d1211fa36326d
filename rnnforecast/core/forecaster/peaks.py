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
    index = origins[rows, None] + np.arange(-length, horizon) - days.first
    logs = _class_lifts(lifts[rows], is_peak[rows], days.classes, index)
    if not logs.any():
        return None
    factors = np.ones((len(history), length + horizon))
    factors[rows] = np.exp(logs)
    return factors


def _class_lifts(lifts: Floats, is_peak: np.ndarray, classes: list[Ints], index: Ints) -> Floats:
    """[window, step] for the days at `index`: the mean lift of a class that clearly holds peaks.

    Classes overlap, as the last day and the last working day do. The one that fits a peak best
    keeps it, and a class counts only if it keeps most of its peaks.
    """
    window, step = np.nonzero(is_peak)
    sizes, is_seen, length = lifts[window, step], np.isfinite(lifts), lifts.shape[1]
    best, keeper = np.zeros(len(sizes)), np.full(len(sizes), -1)
    found: list[tuple[np.ndarray, ...]] = []
    for numbers in classes:
        count = numbers.max() + 1
        held = numbers.take(index[window, step], mode="clip") + count * window
        peaks, first, second = (np.bincount(held, sizes**n, count * len(index)) for n in range(3))
        mean, peaks[::count] = first / peaks.clip(1), 0
        is_steady = mean**2 > _OVER_NOISE**2 * (second / peaks.clip(1) - mean**2)
        if not (is_clear := is_steady & (peaks >= _LEAST_OCCURRENCES)).any():
            continue
        cells = numbers.take(index, mode="clip") + count * np.arange(len(index))[:, None]
        seen = np.bincount(cells[:, :length][is_seen], minlength=len(peaks))
        fit = (is_clear * (peaks - _LEAST_SHARE * seen + 1e-9))[held]
        keeper[fit > best], best = len(found), np.maximum(fit, best)
        found.append((cells, held, peaks, mean))
    logs = np.zeros(index.shape)
    for number, (cells, held, peaks, mean) in enumerate(found):
        kept = np.bincount(held[keeper == number], minlength=len(peaks))
        logs += (mean * (2 * kept > peaks))[cells] * (logs == 0)
    return logs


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
