"""Predict a window's residuals from their own autocovariance (Yule-Walker, directly by lead)."""

from functools import cache, lru_cache

import numpy as np

from rnnforecast.core.arrays import Array, constant, namespace, single, total

MEMORIES = (0, 1, 4, 16, 64)  # in steps, of the exponential means that are the regressors
LONGEST = 1024  # steps that are used
_LEADS = np.array([1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256])


@cache
def _filters() -> np.ndarray:
    """[age, regressor]."""
    weights = np.exp(-np.arange(LONGEST)[:, None] / (np.array(MEMORIES) + 0.01))
    return np.where(weights > 1e-9, weights, 0) / weights.sum(axis=0)


@cache
def _moments() -> np.ndarray:
    """[lag, regressor, regressor + lead]: both kinds of covariance are linear in the lags'."""
    spectra = np.fft.rfft(_filters(), 2 * LONGEST, axis=0)
    products = np.fft.irfft(spectra[:, :, None] * spectra[:, None].conj(), axis=0)[:LONGEST]
    among = products + products.mT
    among[0] /= 2
    ahead = [np.pad(_filters(), ((lead, 0), (0, 0)))[:LONGEST] for lead in _LEADS]
    return np.concatenate([among, np.stack(ahead, axis=-1)], axis=-1)


@lru_cache(maxsize=64)
def _interpolation(horizon: int) -> np.ndarray:
    """[lead, step]."""
    steps = np.arange(1, horizon + 1)
    return np.array([np.interp(steps, _LEADS, row) for row in np.eye(len(_LEADS))])


def _taper(mask: Array) -> Array:
    """Rises smoothly over a sixteenth of each series, from its first value and from its end."""
    xp = namespace(mask)
    since_start = xp.cumsum(single(xp.cumsum(mask, 1) > 0), 1)
    count = since_start[:, -1:]
    rise = xp.clip(16 * xp.minimum(since_start, count + 1 - since_start) / (count + 1e-9), 0, 1)
    return rise * rise * (3 - 2 * rise)


def autoregress(residuals: Array, mask: Array, horizon: int) -> tuple[Array, Array, Array]:
    """The forecast and its standard error [window, step], and the regressors [window, memory].

    `residuals` have a mean of zero, and no gaps after their first value.
    """
    xp, length, count = namespace(residuals), residuals.shape[1], len(MEMORIES)
    residuals = xp.asarray(residuals, dtype=xp.float64)
    size = 1 << (2 * length - 1).bit_length()
    # Without a taper, the jumps at both ends would hide the momentum of a smooth series.
    taper = _taper(mask)
    spectrum = xp.fft.rfft(residuals * taper, size)
    lagged = xp.fft.irfft(spectrum.real**2 + spectrum.imag**2, size)[:, :length]
    lagged = lagged / (total(mask * taper**2) + 1e-9)
    moments = lagged @ constant(_moments()[:length].reshape(length, -1), lagged)
    moments = moments.reshape(len(lagged), count, -1)
    among, ahead = moments[..., :count], moments[..., count:]
    # A ridge worth two points, on the scale of each regressor, and less for a smooth series.
    roughness = xp.clip(3 * (1 - lagged[:, 1:2] / (lagged[:, :1] + 1e-12)), 1e-3, 1)
    ridge = among * (2 * roughness / (total(mask) + 1))[..., None] + 1e-9
    ridge = ridge * constant(np.eye(count), among)
    coefficients = xp.linalg.solve(among + ridge, ahead)
    regressors = residuals @ constant(_filters()[:length][::-1].copy(), residuals)
    forecast = (regressors[..., None] * coefficients).sum(axis=1)
    variance = lagged[:, :1] - (coefficients * ahead).sum(axis=1)
    by_step = constant(_interpolation(horizon), forecast)
    error = xp.sqrt(xp.clip(variance, 1e-12, None))
    return single(forecast @ by_step), single(error @ by_step), single(regressors)
