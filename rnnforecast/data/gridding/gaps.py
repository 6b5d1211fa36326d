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
    def is_coarser(self) -> Bools:
        """Single values at an even distance, as a monthly series has on a daily calendar."""
        enough = (self.counts >= 4) | ((self.counts >= 2) & (self.shares > 0.55))
        result = enough & (self.filled == self.counts + 1)
        if result.any():
            some = self.only(result)
            result &= some.total(some.is_like_earlier(1)) >= 0.6 * (self.counts - 1)
        return result

    def periodic_counts(self) -> Floats:
        """How many recent gaps repeat an earlier one; 0 unless they recur up to the series' end."""
        age = self.counts[self.series] - 1 - self.ranks
        is_last = age == 0
        tail = self.total(is_last * (self.offsets[self.series + 1] - self.firsts - self.lengths))
        repeats = np.zeros(len(self.counts))
        for window, least in ((_RECENT_GAPS, 0.6), (4, 1.0)):
            recent = (age < window) & (self.ranks > 0)
            run, length = (self.total(recent * part) for part in (self.runs_before, self.lengths))
            is_current = (tail * self.total(recent) <= 3 * run) & (length >= 0.1 * (run + length))
            for lag in range(1, _MAX_GAPS_IN_CYCLE + 1 if window == _RECENT_GAPS else 2):
                compared = recent & (self.ranks > lag)
                same = self.runs_before == np.roll(self.runs_before, lag)
                count = self.total(compared & same & self.is_like_earlier(lag))
                holds = is_current & (count >= np.maximum(4, least * self.total(compared)))
                repeats = np.maximum(repeats, count * holds)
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
