"""Prewhitening: take from each point what its season and the points before it predict."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from rnnforecast.panel import Floats

_LAGS = (1, 2, 3, 5, 9, 17, 33, 65, 129, 257, 513)  # the spans between them share a coefficient
_CYCLES = (1, 2, 4, 8)  # likewise, for whole seasons back
_CYCLES_FOR_A_PROFILE = 4
_ROWS_PER_LAG = 12
_JITTER = 1e-5
_ENOUGH_POINTS = 16_000
_QUICK_SIZES = (8, 9, 10, 12, 15, 25, 27, 45)  # for the FFT, times a power of two
_CACHE = 130_000  # points that are filtered at once


class Grid:
    """Series side by side as [series, time], of which only the `observed` points count."""

    def __init__(self, observed: np.ndarray, seasons: Sequence[float]) -> None:
        self.observed, self.counts = observed, observed.sum(axis=1)
        length, typical = observed.shape[1], np.median(observed.shape[1] - observed.argmax(axis=1))
        self.seasons = [round(season) for season in seasons if 3 * season <= typical]
        self.period = next((s for s in self.seasons[:1] if _CYCLES_FOR_A_PROFILE * s <= typical), 1)
        self.reach = int(min(typical // 3, max([_LAGS[-1], *(4 * s for s in self.seasons)])))
        steps = np.arange(length)
        latest = np.maximum.accumulate(np.where(observed, steps, 0), axis=1)
        latest = np.maximum(latest, observed.argmax(axis=1)[:, None])
        self._gaps = np.flatnonzero(~observed)
        self._sources = (latest + length * np.arange(len(observed))[:, None])[~observed]
        self._phases = self._by_phase(observed.astype(np.float32))
        sizes = np.outer(_QUICK_SIZES, 2 ** np.arange(1, 20))
        self.size = int(sizes[sizes >= length + self.reach].min())
        self._block = max(4, _CACHE // (self.size * len(observed)) // 4 * 4)  # columns, for SIMD
        self._means: dict[int, np.ndarray] = {}

    @property
    def freedom(self) -> float:
        """How many independent rows are left."""
        return max(1.0, float(self.counts.sum() - (self._phases > 0).sum() - 2 * len(self.counts)))

    def mean(self, values: np.ndarray) -> Floats:
        """[series, 1]."""
        return (values * self.observed).sum(axis=1, keepdims=True) / self.counts[:, None]

    def profile(self, values: np.ndarray) -> np.ndarray:
        """The mean of each point's phase in its series, for [..., series, time]."""
        means = self._by_phase(values * self.observed) / self._phases.clip(1)
        length = values.shape[-1]
        return np.tile(means, -(-length // self.period))[..., :length]

    def local_mean(self, values: Floats, width: int) -> Floats:
        steps = np.arange(values.shape[1])
        sums = np.zeros((2, len(values), len(steps) + 1))
        np.cumsum([values * self.observed, self.observed], axis=-1, out=sums[..., 1:])
        stop, first = (steps + width // 2 + 1).clip(max=len(steps)), (steps - width // 2).clip(0)
        total, count = sums[..., stop] - sums[..., first]
        return total / count.clip(1)

    def spectrum(self, columns: np.ndarray) -> np.ndarray:
        """Of [column, series, time] less the profile, with the latest value in each gap."""
        result = np.empty((*columns.shape[:2], self.size // 2 + 1), np.complex64)
        for first in range(0, len(columns), self._block):
            values = columns[first : first + self._block]
            centred = values - self.profile(values)
            flat = centred.reshape(len(values), -1)
            flat[:, self._gaps] = flat[:, self._sources]
            # NumPy keeps single precision only with a `norm`, and uses SIMD only if it needn't pad.
            padded = np.zeros((*values.shape[:2], self.size), np.float32)
            changes = np.subtract(centred, centred[..., :1], out=padded[..., : values.shape[2]])
            # Of a pure season only rounding error is left, which a huge coefficient could fit.
            rounding = 1000 * np.finfo(values.dtype).eps * np.abs(values).max(axis=2)
            padded[np.ptp(changes, axis=2) < rounding] = 0
            result[first : first + self._block] = np.fft.rfft(padded, norm="ortho")
        return result

    def filtered(
        self, spectra: Sequence[np.ndarray], response: np.ndarray | float, weights: Floats
    ) -> np.ndarray:
        """[column, series, time], times `weights` and less each series' weighted mean and slope.

        With them, a series that drifts or levels off would seem to explain any other that does.
        """
        squares, times = weights**2, np.arange(weights.shape[1])
        centred = times - squares @ times[:, None] / squares.sum(axis=1, keepdims=True)
        basis = np.stack([weights, weights * centred], axis=1)
        basis = (basis / (np.linalg.norm(basis, axis=2, keepdims=True) + 1e-30)).astype(np.float32)
        table = np.empty((len(weights), sum(map(len, spectra)), len(times)), np.float32)
        factors, done = weights[:, None].astype(np.float32), 0
        for part in (
            one[n : n + self._block] for one in spectra for n in range(0, len(one), self._block)
        ):
            values = np.fft.irfft(part * response, norm="ortho")[..., : len(times)]
            block = np.multiply(
                values.swapaxes(0, 1), factors, out=table[:, done : done + len(part)]
            )
            block -= block @ basis.mT @ basis
            done += len(part)
        return table.swapaxes(0, 1)

    def errors(self, values: Floats, response: np.ndarray) -> Floats:
        """What a filter leaves of [series, time], less its mean."""
        left = np.fft.irfft(self.spectrum(values[None])[0] * response, norm="ortho")
        return left[:, : values.shape[1]] - self.mean(left[:, : values.shape[1]])

    def whitening(self, noise: Floats, weights: Floats, gap: int = 0) -> np.ndarray:
        """The frequency response of the errors in predicting `noise` from `gap` + 1 steps back.

        The predictor is an autoregression on means over ever longer spans and earlier cycles.
        """
        responses = self._responses(min(gap, self.reach // 2))
        # A few thousand points settle so few coefficients.
        some = slice(None, None, -(-noise.size // _ENOUGH_POINTS))
        spectra = [self.spectrum(noise[None])[:, some] * responses[:, None]]
        gram = gram_of(self.filtered(spectra, 1.0, weights[some])).sum(axis=0)
        ridge = np.diag(1e-3 * np.diag(gram)[:-1] + 1e-30)
        shares = np.linalg.solve(gram[:-1, :-1] + ridge, gram[:-1, -1])
        return np.append(-shares, 1).astype(np.float32) @ responses

    def _responses(self, gap: int) -> np.ndarray:
        """Of the predictor's means, and then of the point itself."""
        if gap not in self._means:
            groups = [np.arange(*pair) + gap for pair in pairwise(_LAGS)]
            for season in self.seasons:
                cycles = [season * (np.arange(*pair) + gap // season) for pair in pairwise(_CYCLES)]
                groups += [*cycles, *(lags + gap + 1 for lags in cycles if gap < season)]
            groups = sorted((lags for lags in groups if lags[-1] <= self.reach), key=max)
            groups = groups[: 1 + int(self.counts.sum()) // _ROWS_PER_LAG]
            kernels = np.zeros((len(groups) + 1, self.size), np.float32)
            for kernel, lags in zip(kernels, [*groups, np.array([0])], strict=True):
                kernel[lags] = self.size**0.5 / len(lags)
            self._means[gap] = np.fft.rfft(kernels, norm="ortho")
        return self._means[gap]

    def _by_phase(self, values: np.ndarray) -> np.ndarray:
        whole = values.shape[-1] // self.period * self.period
        cycles = values[..., :whole].reshape(*values.shape[:-1], -1, self.period)
        sums = np.ones(cycles.shape[-2], values.dtype) @ cycles  # quicker than a sum down columns
        sums[..., : values.shape[-1] - whole] += values[..., whole:]
        return sums


def gram_of(table: np.ndarray) -> Floats:
    """[series, column, column], with enough added to the diagonal to outweigh its rounding."""
    by_series = table.swapaxes(0, 1)
    return (by_series @ by_series.mT) * (1 + _JITTER * np.eye(len(table)))
