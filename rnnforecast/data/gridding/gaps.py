"""The runs of empty cells inside each series, and the patterns among them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnnforecast.data.arrays import Bools
from rnnforecast.panel import Floats, Ints

_RECENT_GAPS = 24
_MAX_GAPS_IN_CYCLE = 6


@dataclass(frozen=True)
class Gaps:
    """In the order of the cells. Counts and flags are for each series."""

    offsets: Ints  # of the series among the cells
    series: Ints  # [gap]
    firsts: Ints  # [gap]: its first cell
    lengths: Ints  # [gap]

    @classmethod
    def of(cls, present: Bools, offsets: Ints) -> Gaps:
        """Empty cells at either end of a series are no gap."""
        edges = np.flatnonzero(np.diff(present, prepend=True, append=True))
        firsts, stops = edges[::2], edges[1::2]
        series = np.repeat(np.arange(len(offsets) - 1), np.diff(np.searchsorted(firsts, offsets)))
        inner = (firsts > offsets[series]) & (stops < offsets[series + 1])
        return cls(offsets, series[inner], firsts[inner], (stops - firsts)[inner])

    def only(self, series: Bools) -> Gaps:
        kept = series[self.series]
        return Gaps(self.offsets, self.series[kept], self.firsts[kept], self.lengths[kept])

    def total(self, values: np.ndarray) -> Floats:
        """From [gap] to [series]."""
        return np.asarray(np.bincount(self.series, values, len(self.offsets) - 1), float)

    @cached_property
    def counts(self) -> Ints:
        return np.bincount(self.series, minlength=len(self.offsets) - 1)

    @cached_property
    def empty(self) -> Floats:
        return self.total(self.lengths)

    @cached_property
    def filled(self) -> Floats:
        return np.diff(self.offsets) - self.empty

    @cached_property
    def shares(self) -> Floats:
        return self.empty / np.diff(self.offsets)

    @cached_property
    def ranks(self) -> Ints:
        """[gap]: how many of its series come before it."""
        return np.arange(len(self.series)) - (np.cumsum(self.counts) - self.counts)[self.series]

    @cached_property
    def runs_before(self) -> Ints:
        """[gap]: the filled cells since the last gap, or the start of the series."""
        stops = np.roll(self.firsts + self.lengths, 1)
        return self.firsts - np.where(self.ranks == 0, self.offsets[self.series], stops)

    def is_like_earlier(self, lag: int) -> Bools:
        """[gap]: whether the one `lag` before is as long, give or take as months differ."""
        earlier = np.roll(self.lengths, lag)
        tolerance = (np.maximum(self.lengths, earlier) + 6) // 10
        return (self.ranks >= lag) & (np.abs(self.lengths - earlier) <= tolerance)

    @cached_property
    def is_scattered(self) -> Bools:
        """Many gaps all along, unlike a few outages."""
        return (self.counts >= np.maximum(2, 0.05 * self.filled)) & (self.shares >= 0.1)

    @cached_property
    def tails(self) -> Ints:
        """The filled cells after the last gap; 0 with no gaps."""
        tails, last = np.zeros_like(self.counts), np.cumsum(self.counts)[self.counts > 0] - 1
        series = self.series[last]
        tails[series] = self.offsets[series + 1] - self.firsts[last] - self.lengths[last]
        return tails

    @cached_property
    def is_coarser(self) -> Bools:
        """Ending in single values at an even distance, as a monthly series on a daily calendar."""
        some = self.only((self.tails == 1) & (self.counts >= 2) & (self.empty >= 4))
        # The trailing gaps: from the last one that follows more than a single value.
        first = np.zeros(len(self.counts), np.int64)
        np.maximum.at(first, some.series, some.ranks * (some.runs_before > 1))
        trailing = some.ranks >= first[some.series]
        count, empty = some.total(trailing), some.total(trailing * some.lengths)
        alike = some.total((some.ranks > first[some.series]) & some.is_like_earlier(1))
        throughout = (self.filled == count + 1) & (count >= 2)
        lately = (count >= 3) & (empty >= 6) & (self.empty - empty <= 0.1 * self.filled)
        return np.asarray((throughout | lately) & (alike >= 0.6 * (count - 1)))

    @cached_property
    def skips_periods(self) -> Bools:
        """Single values one long period apart or a few, as month ends are among weekdays."""
        shortest = np.diff(self.offsets)
        np.minimum.at(shortest, self.series, self.lengths + 1)
        periods = (self.lengths + 1) / (1.07 * shortest[self.series])
        is_whole = self.total(np.abs(periods - periods.round()) < 0.15) >= 0.9 * self.counts
        is_single = (self.filled == self.counts + 1) & (self.counts >= 4) & (shortest >= 15)
        return np.asarray(is_single & is_whole & (self.empty < 2 * shortest * self.counts))

    def periodic_counts(self) -> Floats:
        """How many recent gaps repeat an earlier one; 0 unless they recur up to the series' end."""
        recent = (self.counts[self.series] - self.ranks <= _RECENT_GAPS) & (self.ranks > 0)
        count = self.total(recent)
        run, length = (self.total(recent * part) for part in (self.runs_before, self.lengths))
        live = np.flatnonzero((count > 4) & (self.tails * count <= 3 * run) & (9 * length >= run))
        repeats = np.zeros(len(count))
        for lag in range(1, _MAX_GAPS_IN_CYCLE + 1 if len(live) else 1):
            same = (
                recent & (self.ranks > lag) & (self.runs_before == np.roll(self.runs_before, lag))
            )
            found = self.total(same & self.is_like_earlier(lag))[live]
            compared = np.minimum(count[live], self.counts[live] - 1 - lag)
            found[found < np.maximum(4, 0.6 * compared)] = 0
            repeats[live] = np.maximum(repeats[live], found)
        return repeats

    def is_seasonal(self, year: float) -> Bools:
        """Two months or more are empty at the same time of each year, twice at least."""
        long = self.lengths >= year / 6.5
        series, firsts, lengths = self.series[long], self.firsts[long], self.lengths[long]
        again = (np.diff(series) == 0) & (np.abs(np.diff(firsts) - year) <= year / 16)
        again &= np.abs(np.diff(lengths)) <= year / 12
        years = np.diff(self.offsets) / year
        repeats = np.bincount(series[1:][again], minlength=len(years))
        is_all = self.total(self.lengths * long) >= 0.8 * self.empty
        return is_all & (repeats >= np.maximum(1, np.floor(years) - 1))
