"""Cut windows from a panel by index. Nothing at or after a window's cut enters its features."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rnnforecast.core.arrays import single
from rnnforecast.core.forecaster.batch import Batch, join_batches, map_arrays
from rnnforecast.core.forecaster.cycles import SEARCHED, find_periods
from rnnforecast.core.forecaster.features import (
    LOG_BIAS,
    Features,
    context_length,
    make_features,
    naive_error,
    patch,
    whole_patches,
)
from rnnforecast.core.forecaster.sizes import PATCH
from rnnforecast.core.threads import one_blas_thread
from rnnforecast.panel import Floats, Ints, Panel, gather

_POINTS_AT_ONCE = 250_000  # of history, which long seasons would otherwise swell to gigabytes
_SEARCHED_AT_ONCE = 160_000  # points; with fewer, threads wait on Python


@dataclass(frozen=True)
class Windows:
    """Each forecasts a series from its first `cut` points."""

    series: Ints
    cuts: Ints

    def __len__(self) -> int:
        return len(self.series)

    def __getitem__(self, rows: slice | np.ndarray) -> "Windows":
        return Windows(self.series[rows], self.cuts[rows])

    def independent(self, horizon: int) -> int:
        """Their number, with those that overlap counted as one."""
        return len(np.unique(np.c_[self.series, self.cuts // horizon], axis=0))

    @classmethod
    def at_ends(cls, panel: Panel) -> "Windows":
        return cls(np.arange(len(panel)), panel.lengths)


@dataclass(frozen=True, kw_only=True)
class WindowBuilder:
    """The network reads the panel's drivers, if any: categories, or numbers of about unit size."""

    panel: Panel
    lookback: int
    horizon: int
    seasons: tuple[float, ...]
    find_cycles: bool

    def history(self, windows: Windows, length: int) -> Floats:
        return self.panel.take(windows.series, windows.cuts, np.arange(-length, 0))

    def actual(self, windows: Windows) -> Floats:
        return self.panel.take(windows.series, windows.cuts, np.arange(self.horizon))

    def is_intermittent(self, windows: Windows) -> np.ndarray:
        """Whether the lookback holds counts that are often zero."""
        recent = self.history(windows, int(self.lookbacks(windows).max()))
        is_counts = ~((recent < 0) | (np.floor(recent) < recent)).any(axis=1)
        return is_counts & ((recent == 0).sum(axis=1) > 0.3 * (~np.isnan(recent)).sum(axis=1))

    def periods(self, windows: Windows) -> Floats:
        """[window, 2], with zero for none and for a period that the history has yet to complete."""
        length = min(SEARCHED, int(windows.cuts.max())) if self.find_cycles else 0
        blocks = in_blocks(np.arange(len(windows)), _SEARCHED_AT_ONCE // max(length, 1))
        histories = (self.history(windows[block], length) for block in blocks)
        periods = np.concatenate([find_periods(history, self.seasons) for history in histories])
        return np.where(periods < windows.cuts[:, None], periods, 0)

    def lookbacks(self, windows: Windows) -> Ints:
        """A short history is stepped through as it is, with less than a patch of padding."""
        return -(-np.clip(windows.cuts, 1, self.lookback) // PATCH) * PATCH

    def context(self, windows: Windows, periods: tuple[float, ...], lookback: int) -> Floats:
        """All the history that the features draw on."""
        reach = whole_patches(int(windows.cuts.max()))
        history = self.history(
            windows, max(lookback, min(reach, context_length(lookback, periods)))
        )
        silent = np.flatnonzero(np.isnan(history).all(axis=1))
        if len(silent):
            history[silent, 0] = self.latest_value(windows[silent])
        return history

    def features(
        self,
        windows: Windows,
        periods: tuple[float, ...],
        lookback: int,
        log_bias: Floats | float = LOG_BIAS,
    ) -> Features:
        history, horizon = self.context(windows, periods, lookback), whole_patches(self.horizon)
        features = make_features(
            history, periods, lookback=lookback, horizon=horizon, log_bias=log_bias
        )
        return replace(features, drivers=self._drivers(windows, lookback, horizon))

    @one_blas_thread()
    def batch(self, windows: Windows, periods: Floats) -> Batch:
        """Features and targets for training. The rows come grouped by their periods."""
        lookback = int(self.lookbacks(windows).max())
        steps = np.arange(whole_patches(self.horizon))
        batches = []
        for rows, found in alike(periods):
            shared = tuple(period for period in found if period)
            size = max(1, _POINTS_AT_ONCE // context_length(lookback, shared))
            for block in in_blocks(rows, size):
                part = windows[block]
                features = self.features(part, shared, lookback)
                actual = self.panel.take(part.series, part.cuts, steps)
                target = features.scaling.apply(np.where(steps < self.horizon, actual, np.nan))
                unit = naive_error(self.context(part, shared, lookback), shared, features.scaling)
                batches.append(Batch(features, single(target.clip(-1e6, 1e6)), unit))
        # Training picks windows out at random, so each must lie in one piece.
        return map_arrays(np.ascontiguousarray, join_batches(batches))

    def latest_value(self, windows: Windows) -> Floats:
        """The last one observed before each cut, however long ago; NaN if there is none."""
        first = self.panel.offsets[windows.series]
        latest = self._observed[np.searchsorted(self._observed, first + windows.cuts) - 1]
        return np.where(latest >= first, np.append(self.panel.values, np.nan)[latest], np.nan)

    @cached_property
    def _observed(self) -> Ints:
        return np.append(-1, np.flatnonzero(~np.isnan(self.panel.values)))

    def _drivers(self, windows: Windows, lookback: int, horizon: int) -> np.ndarray | None:
        """[window, patch, input * PATCH], with zero for what is unknown at the cut."""
        panel, steps = self.panel, np.arange(-lookback, horizon)
        if not panel.drivers:
            return None
        inputs = []
        for driver in panel.drivers:
            if driver.role == "static":
                values = np.repeat(driver.values[windows.series, None], len(steps), axis=1)
            else:
                values = gather(
                    driver.values, panel.driver_offsets, windows.series, windows.cuts, steps
                )
                values[:, lookback + (self.horizon if driver.role == "future" else 0) :] = np.nan
            if driver.categories is None:
                inputs.append(np.nan_to_num(values[:, None]))
            else:
                inputs.append(values[:, None] == np.arange(len(driver.categories))[:, None])
        return patch(np.concatenate(inputs, axis=1, dtype=np.float32))


def alike(keys: Floats) -> Iterator[tuple[Ints, list[float]]]:
    """The rows that share each distinct row of `keys`, and that row."""
    order = np.lexsort(keys.T)
    changes = np.flatnonzero((np.diff(keys[order], axis=0) != 0).any(axis=1)) + 1
    for rows in np.split(order, changes):
        yield rows, keys[rows[0]].tolist()


def in_blocks(rows: Ints, size: int) -> list[Ints]:
    """The fewest even blocks of at most `size` rows."""
    return np.array_split(rows, -(-len(rows) // size))
