"""Cut windows from a panel by index. Nothing at or after a window's cut enters its features."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rnnforecast.core.arrays import one_row_if_alike, single
from rnnforecast.core.forecaster.batch import Batch, join_batches
from rnnforecast.core.forecaster.calendar_effects import NEIGHBOURS, LikeDays
from rnnforecast.core.forecaster.cycles import SEARCHED, find_periods
from rnnforecast.core.forecaster.dates import GridDays, calendar_keys
from rnnforecast.core.forecaster.features import (
    LOG_BIAS,
    Features,
    context_length,
    history_length,
    make_features,
    naive_error,
    patch,
    whole_patches,
)
from rnnforecast.core.forecaster.outliers import find_outliers, forget_before_breaks
from rnnforecast.core.forecaster.peaks import peak_factors
from rnnforecast.core.forecaster.sizes import PATCH
from rnnforecast.core.forecaster.units import Units, find_unit, in_unit, with_yearly_season
from rnnforecast.core.threads import one_blas_thread
from rnnforecast.panel import Floats, Ints, Panel, RaggedSeries, gather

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
    def at_ends(cls, panel: RaggedSeries) -> "Windows":
        return cls(np.arange(len(panel)), panel.lengths)


@dataclass(frozen=True)
class Context:
    """All that a forecast may draw on, in the network's units."""

    history: Floats  # [window, step], with gaps where there were outliers
    outliers: np.ndarray  # [window, step]
    like_days: LikeDays | None
    units: Units


@dataclass(frozen=True, kw_only=True)
class WindowBuilder:
    """The network reads the panel's drivers, if any: categories, or numbers of about unit size."""

    panel: RaggedSeries
    lookback: int
    horizon: int
    seasons: tuple[float, ...]
    find_cycles: bool
    dates: GridDays | None = None
    encoded: int = 0  # as in `Plan`

    def history(self, windows: Windows, length: int) -> Floats:
        return self.panel.take(windows.series, windows.cuts, np.arange(-length, 0))

    def actual(self, windows: Windows) -> Floats:
        return self.panel.take(windows.series, windows.cuts, np.arange(self.horizon))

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

    def context(self, windows: Windows, periods: tuple[float, ...], lookback: int) -> Context:
        reach = whole_patches(int(windows.cuts.max()))
        length = max(lookback, min(reach, history_length(lookback, periods)))
        history, scaled = self.history(windows, length), context_length(lookback, periods)
        silent = np.flatnonzero(np.isnan(history[:, -scaled:]).all(axis=1))
        if len(silent):
            history[silent, -min(length, scaled)] = self.latest_value(windows[silent])
        horizon, origins = (
            whole_patches(self.horizon),
            self.panel.starts[windows.series] + windows.cuts,
        )
        peaks = peak_factors(history, self.dates, origins, horizon) if self.dates else None
        if peaks is not None:
            history /= peaks[:, :length]
        outliers = find_outliers(history, periods)
        outliers[silent] = 0
        history[outliers != 0] = np.nan
        forget_before_breaks(history, periods)
        unit = find_unit(history)
        units = with_yearly_season(
            unit,
            self.panel,
            windows.series,
            windows.cuts,
            week=self.dates.week if self.dates else 0,
            horizon=horizon,
        )
        if peaks is not None:
            units = replace(units, factor=units.factor * peaks[:, length:])
        outliers *= np.sign(unit)
        return Context(
            in_unit(history, unit), outliers, self._like_days(windows, unit, peaks), units
        )

    def features(
        self,
        windows: Windows,
        periods: tuple[float, ...],
        lookback: int,
        context: Context | None = None,
        log_bias: Floats | float = LOG_BIAS,
    ) -> Features:
        context = context or self.context(windows, periods, lookback)
        horizon = whole_patches(self.horizon)
        features = make_features(
            context.history,
            periods,
            lookback=lookback,
            horizon=horizon,
            encoded=self.encoded,
            log_bias=log_bias,
            outliers=context.outliers,
            like_days=context.like_days,
        )
        return replace(features, drivers=self._drivers(windows, features.encoded, horizon))

    @one_blas_thread()
    def batch(
        self,
        windows: Windows,
        periods: Floats,
        *,
        lookback: int = 0,
        log_bias: Floats | None = None,
    ) -> Batch:
        """Features and targets for training. The rows come grouped by their periods."""
        lookback = lookback or int(self.lookbacks(windows).max())
        steps = np.arange(whole_patches(self.horizon))
        batches = []
        for rows, found in alike(periods):
            shared = tuple(period for period in found if period)
            length = min(history_length(lookback, shared), int(windows.cuts[rows].max()))
            for block in in_blocks(rows, max(1, _POINTS_AT_ONCE // (length + 8 * len(steps)))):
                part, bias = windows[block], LOG_BIAS if log_bias is None else log_bias[block, None]
                context = self.context(part, shared, lookback)
                features = self.features(part, shared, lookback, context, bias)
                actual = context.units.apply(self.panel.take(part.series, part.cuts, steps))
                target = features.scaling.apply(np.where(steps < self.horizon, actual, np.nan))
                unit = naive_error(context.history, shared, features.scaling)
                batches.append(Batch(features, single(target.clip(-1e6, 1e6)), unit))
        return join_batches(batches)

    def latest_value(self, windows: Windows) -> Floats:
        """The last one observed before each cut, however long ago; NaN if there is none."""
        first = self.panel.offsets[windows.series]
        latest = self._observed[np.searchsorted(self._observed, first + windows.cuts) - 1]
        return np.where(latest >= first, np.append(self.panel.values, np.nan)[latest], np.nan)

    def signs(self, windows: Windows) -> list[np.ndarray]:
        """Whether each has ever been negative before its cut, and whether ever positive."""
        first = self.panel.offsets[windows.series]
        return [before[first + windows.cuts] > before[first] for before in self._signs_before]

    @cached_property
    def _signs_before(self) -> list[np.ndarray]:
        values = self.panel.values
        return [np.append(0, is_so).cumsum(dtype=np.int32) for is_so in (values < 0, values > 0)]

    @cached_property
    def _observed(self) -> Ints:
        return np.append(-1, np.flatnonzero(~np.isnan(self.panel.values)))

    def _like_days(self, windows: Windows, unit: Floats, peaks: Floats | None) -> LikeDays | None:
        if (dates := self.dates) is None:
            return None
        steps = np.arange(whole_patches(self.horizon))
        spans = one_row_if_alike(np.c_[self.panel.starts[windows.series], windows.cuts])
        positions, cuts = spans.sum(axis=1)[:, None] + steps, spans[:, 1:, None]
        first = self.panel.offsets[windows.series, None, None]
        values, date_lags = {}, None
        for key in calendar_keys(dates.week, int(windows.cuts.max())):
            lags = dates.lags(key, positions)
            index = np.where(lags > 0, cuts + steps[:, None] - lags, -3 * dates.week)
            is_used = (index >= 0).any(axis=(0, 1))
            if not is_used.any():
                continue
            lags = lags[..., is_used]
            index = index[..., is_used] + dates.week * NEIGHBOURS[:, None, None, None]
            is_known = (index >= 0) & (index < cuts)
            found = self.panel.values.take(first + index, mode="clip") / unit[..., None]
            if peaks is not None:
                place = index - cuts + peaks.shape[1] - len(steps)
                found /= peaks[
                    np.arange(len(peaks))[:, None, None], place.clip(0, peaks.shape[1] - 1)
                ]
                is_known = is_known & ((place >= 0) | (peaks == 1).all(axis=1)[:, None, None])
            values[key] = np.where(is_known, found, np.nan)
            if key == "date" and 1 < dates.week <= 7:
                date_lags = np.broadcast_to(lags, found.shape[1:])
        return LikeDays(values, date_lags, dates.week)

    def _drivers(self, windows: Windows, lookback: int, horizon: int) -> np.ndarray | None:
        """[window, patch, input * PATCH], with zero for what is unknown at the cut."""
        panel, steps = self.panel, np.arange(-lookback, horizon)
        if not isinstance(panel, Panel) or not panel.drivers:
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
