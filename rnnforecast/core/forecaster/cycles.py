"""Which periods a window follows: those of its calendar, or a cycle of its own."""

import numpy as np

from rnnforecast.core.arrays import lagged_change, one_row_if_alike, pad, weighted_mean
from rnnforecast.core.forecaster.profiles import folding
from rnnforecast.panel import Floats

SEARCHED = 1024  # the latest points that are searched, which must hold three cycles
_STRONG = 0.5  # the autocorrelation that a cycle must reach, and its rise from the trough before


def find_periods(history: Floats, seasons: tuple[float, ...]) -> Floats:
    """[window, 2], shortest first, with zero for none. `history` has NaN in its gaps."""
    periods = np.tile([*seasons, 0.0, 0.0][:2], (len(history), 1))
    if history.shape[1] < 12:
        return periods
    mask = one_row_if_alike(~np.isnan(history)).astype(np.float32)
    swings = _detrended(history, mask)
    short = seasons[0] if seasons and 2 * seasons[0] <= history.shape[1] else 0
    rest = _without_season(swings, mask, short) if short else swings
    # A wandering level hides a cycle from the values, and noise hides it from the changes.
    cycle = _strong_cycle(rest, mask)
    cycle = np.where(cycle > 0, cycle, _strong_cycle(*lagged_change(rest, mask, 1)))

    left = (rest**2).sum(axis=1) / ((swings**2).sum(axis=1) + 1e-20)
    is_new = (cycle > 0) & (left > 1e-4)
    for season in seasons:
        harmonic = season / np.maximum(cycle, 1)
        nearest = np.clip(np.rint(harmonic), 1, 6 if season == short else 2)
        is_new &= np.abs(harmonic / nearest - 1) > 0.04
    alone = np.stack([cycle, 0 * cycle], axis=1)
    both = np.sort(np.stack([cycle, 0 * cycle + short], axis=1), axis=1)
    found = np.where((left < 0.8)[:, None], both, alone)
    return np.where(is_new[:, None], found, periods)


def _detrended(history: Floats, mask: np.ndarray) -> np.ndarray:
    values = np.nan_to_num(history)
    values = (values - weighted_mean(values, mask)) * mask
    values = (values / (np.abs(values).max(axis=1, keepdims=True) + 1e-300)).astype(np.float32)
    time = np.arange(-history.shape[1], 0, dtype=np.float32)
    time = (time - weighted_mean(time, mask)) * mask
    return values - time * weighted_mean(values * time, mask) / (
        weighted_mean(time**2, mask) + 1e-9
    )


def _without_season(values: np.ndarray, mask: np.ndarray, period: float) -> np.ndarray:
    folds = folding(values.shape[1], 0, period)
    means = folds.fold(values).sum(axis=1) / (folds.fold(mask).sum(axis=1) + 1e-9)
    return (values - means.take(folds.places % folds.cells.shape[1], axis=1)) * mask


def _strong_cycle(values: np.ndarray, mask: np.ndarray) -> Floats:
    """The shortest lag at which each window clearly repeats, twice over; zero for none."""
    length = values.shape[1]
    products = _autocorrelation(values)
    span = np.broadcast_to(length - mask.argmax(axis=1), len(values))[:, None].astype(np.float32)
    longest = length // 3
    cycles = np.zeros(len(values))
    rises = products[:, :longest] - np.minimum.accumulate(products[:, :longest], axis=1)
    rows = np.flatnonzero(((products[:, :longest] > _STRONG / 2) & (rises > _STRONG / 2)).any(1))

    span, lags = span[rows], np.arange(2, longest)
    correlation = products[rows] * span / np.maximum(span - np.arange(length), 1)
    here = correlation[:, lags]
    trough = np.minimum.accumulate(correlation, axis=1)[:, lags]
    again = np.maximum.reduce([correlation[:, 2 * lags + shift] for shift in (-1, 0, 1)])
    needed = np.maximum(_STRONG, 3.5 / np.sqrt(span))
    peaks = (here >= correlation[:, lags - 1]) & (here >= correlation[:, lags + 1])
    peaks &= (here > needed) & (here - trough > needed) & (again > 0.8 * needed)
    strength = np.where(peaks & (3 * lags <= span), here, 0)
    best = strength.max(axis=1, keepdims=True)
    if (found := best[:, 0] > 0).any():
        lag = lags[(strength >= 0.9 * best).argmax(axis=1)]
        cycles[rows[found]] = _refined(correlation[found], lag[found], span[found, 0])
    return cycles


def _autocorrelation(values: np.ndarray) -> np.ndarray:
    length = values.shape[1]
    step = max(1, (1 << length.bit_length()) // 8)  # sizes with small factors are quick
    size = -(-2 * length // step) * step
    # NumPy takes several rows at once, in single precision, only if it need not pad or cast them.
    spectrum = np.fft.rfft(pad(values, 0, size - length), norm="forward")
    products = np.fft.irfft(spectrum * spectrum.conj(), size)[:, :length]
    return products / (products[:, :1] + 1e-20 / size**2)


def _refined(correlation: np.ndarray, lag: np.ndarray, span: np.ndarray) -> Floats:
    """The period to a tenth of a step, from the peaks of later repeats."""
    rows, period = np.arange(len(lag))[:, None], lag.astype(np.float64)
    for repeats in (2, 4, 8):
        near = np.rint(repeats * period).astype(np.int64)[:, None] + np.array([0, -1, 1])
        near = near.clip(max=correlation.shape[1] - 1)
        peak = near[rows[:, 0], correlation[rows, near].argmax(axis=1)]
        period = np.where((repeats * period < 0.7 * span) & (lag > 2), peak / repeats, period)
    whole = np.abs(period - np.rint(period)) <= np.minimum(0.008 * period, 0.3)
    return np.where(whole, np.rint(period), np.round(period, 1)).clip(min=2)
