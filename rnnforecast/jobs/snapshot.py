"""What a job's data held when it was last accepted, and how tonight's departs from that."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import compress

import numpy as np
import pandas as pd

from rnnforecast.data.gridding.activity import last_seen
from rnnforecast.jobs import jumps
from rnnforecast.notices import warn
from rnnforecast.panel import Floats, Ints, Panel
from rnnforecast.wording import listed

_TAIL = 15  # points of each series
_OTHER_UNITS = 50  # times the largest value that a series had
_RESTATED = 1.25  # times what the same points were
_NARROW = 4  # a driver's largest value over its smallest
_FEW = 0.05  # of the series


@dataclass(frozen=True)
class Snapshot:
    series: list[str]
    ends: Ints  # the grid position of each one's last value
    tails: Floats  # [series, point], up to that value
    drivers: Floats | None = None  # [driver, 2]: the smallest and largest size of each

    @classmethod
    def of(cls, panel: Panel) -> "Snapshot":
        series, ends = last_seen(panel)
        keys = series_keys(panel)[series].tolist()
        return cls(keys, ends, _tails(panel, series, ends), _driver_sizes(panel))


def series_keys(panel: Panel) -> np.ndarray:
    """Always with the target, so that a key survives the arrival of a second one."""
    names = panel.targets
    for column in reversed(panel.ids.values()):
        names = column + " / " + names
    return names


class FeedComparison:
    """Tonight's panel beside a snapshot on the same calendar."""

    def __init__(self, before: Snapshot, panel: Panel) -> None:
        self._before, self._panel = before, panel
        series, ends = last_seen(panel)
        self._end, self._old_end = int(ends.max()), int(before.ends.max())
        places = pd.DataFrame({"series": series, "end": ends}, series_keys(panel)[series])
        places = places[~places.index.duplicated()]
        matched = places.reindex(before.series)
        self._is_gone, self._ends = matched.series.isna().to_numpy(), matched.end.to_numpy()
        self._kept = matched.series.dropna().to_numpy(np.int64)
        self._arrivals = len(places) - len(self._kept)
        self._old_tails = before.tails[~self._is_gone]
        self._tails = _tails(panel, self._kept, before.ends[~self._is_gone])

    @property
    def has_gone_back(self) -> bool:
        return self._end < self._old_end

    def faults(
        self, max_change: float, forecast: jumps.LastForecast | None = None
    ) -> Iterator[str]:
        """Each way in which the feed looks broken, as a clause."""
        if self.has_gone_back:
            yield f"its end went back from {self._text(self._old_end)} to {self._text(self._end)}"
            return
        new_steps = self._end - self._old_end or self._revised_steps()
        levels = None
        if new_steps:
            levels = jumps.DailyLevels.of(self._panel, self._end, new_steps, forecast)
        yield from self._missing_series(levels)
        if restatement := self.restatement():
            yield restatement
        if levels:
            yield from self._jumps(levels, new_steps, max_change)

    def restatement(self) -> str | None:
        """Whether points that were accepted have been rescaled, as by a change of units."""
        if names := self._rescaled_drivers():
            return f"the values of {listed(names)} are on another scale than they were"
        with np.errstate(all="ignore"):
            is_compared = (self._old_tails != 0) & ~np.isnan(self._tails - self._old_tails)
            ratios = np.sort(np.where(is_compared, self._tails / self._old_tails, np.nan))
            # The median, so that late corrections to the last few points do not count.
            counts = is_compared.sum(axis=1)
            ratio = np.where(counts > 2, ratios[np.arange(len(ratios)), counts // 2], 1)
            factor = np.where(ratio > 0, np.maximum(ratio, 1 / ratio), np.inf)
        changed = np.flatnonzero(factor > _RESTATED)
        if len(changed) <= _FEW * len(factor) and not (factor[ratio > 0] > _OTHER_UNITS).any():
            return None
        return (
            f"the history of {self._panel.names(self._kept[changed])} is now "
            f"{np.median(ratio[changed]):.3g} times what it was"
        )

    def _rescaled_drivers(self) -> list[str]:
        """Far larger or smaller than they were, or near zero in one that has varied little."""
        before, now = self._before.drivers, _driver_sizes(self._panel)
        if before is None or before.shape != now.shape:
            return []
        (low, high), (new_low, new_high) = before.T, now.T
        least, most = np.sort([high, new_high], axis=0)
        is_odd = (most > _OTHER_UNITS * least) & (least > 0)
        is_odd |= (new_low < low / _OTHER_UNITS) & (low > high / _NARROW)
        return [driver.name for driver in compress(self._panel.drivers, is_odd)]

    def _revised_steps(self) -> int:
        """How many of the last steps have changed, in data that has no new ones."""
        is_current = self._before.ends[~self._is_gone] == self._old_end
        is_same = np.isclose(self._tails, self._old_tails, rtol=0.01, equal_nan=True)
        return int(np.cumprod(~is_same[is_current].all(axis=0)[::-1]).sum())

    def _missing_series(self, levels: jumps.DailyLevels | None) -> Iterator[str]:
        is_current = self._before.ends == self._old_end
        is_silent = is_current & (self._ends < min(self._end, self._old_end + 1))
        usual = jumps.usual_silent_share(levels) if levels else 0.0
        # One silent series is that series' own trouble, unless another has taken its place.
        fewest = 1 if self._arrivals else 2
        for chosen, limit, least, fault in (
            (is_current & self._is_gone, 0.0, 1, "are no longer in it"),
            (is_silent, usual, fewest, "got no new value"),
        ):
            if (share := chosen.sum() / is_current.sum()) <= limit:
                continue
            names = [self._before.series[index] for index in np.flatnonzero(chosen)]
            clause = f"{len(names):,} of {is_current.sum():,} series {fault} ({listed(names, 3)})"
            if share > limit + _FEW and len(names) >= least:
                yield clause + f", and {self._arrivals:,} are new" * bool(self._arrivals)
            else:
                warn("missing-series", f"In the data, {clause}.")

    def _jumps(self, levels: jumps.DailyLevels, new_steps: int, least: float) -> Iterator[str]:
        when = f"up to {self._text(self._end)}"
        ratio, calendar = jumps.total_ratio(levels, least), self._panel.calendar
        if ratio is None and calendar.has_dates and new_steps > (hours := calendar.steps("3h")) > 1:
            # A day's mean hides a fault that began late in it.
            late = jumps.DailyLevels.of(self._panel, self._end, hours, None)
            ratio = jumps.total_ratio(late, _OTHER_UNITS)
        if ratio is not None:
            size = "all zero" if abs(ratio) < 1e-5 else f"{ratio:,.3g} times the usual"
            yield f"its latest values, {when}, are {size}"
        elif (share := jumps.jumping_share(levels, least)) is not None:
            yield f"the latest values of {share:.0%} of its series, {when}, are far from the usual"
        elif len(series := _far_past_their_peak(self._panel, self._end - new_steps)):
            yield (
                f"{self._panel.names(series)} has new values over {_OTHER_UNITS} times any before"
            )

    def _text(self, position: int) -> str:
        return self._panel.calendar.text(position)


def _tails(panel: Panel, series: Ints, ends: Ints) -> Floats:
    return panel.take(series, ends + 1 - panel.starts[series], np.arange(-_TAIL, 0))


def _driver_sizes(panel: Panel) -> Floats:
    sizes = [pd.Series([] if d.categories else d.values, dtype=float).abs() for d in panel.drivers]
    return np.array([(each.min(), each.max()) for each in sizes]).reshape(-1, 2)


def _far_past_their_peak(panel: Panel, accepted_end: int) -> Ints:
    """Those with enough values other than zero to show their size."""
    sizes = np.append(np.nan_to_num(np.abs(panel.values)), 0)
    cuts = panel.offsets[:-1] + (accepted_end + 1 - panel.starts).clip(0, panel.lengths)
    edges = np.c_[panel.offsets[:-1], cuts].ravel()
    old, new = np.maximum.reduceat(sizes, edges).reshape(-1, 2).T
    counts = np.add.reduceat(sizes > 0, edges, dtype=np.int64)[::2]
    return np.flatnonzero(
        (new > _OTHER_UNITS * old) & (counts >= _TAIL) & (cuts < panel.offsets[1:])
    )
