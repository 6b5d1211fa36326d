"""Times as whole numbers, which is how all of the reader holds them."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rnnforecast.data.arrays import Bools, Codes
from rnnforecast.panel import Ints

STEP = 1_000_000  # step numbers are kept in millionths, so that 0.25 is one too
NO_TIME = np.iinfo(np.int64).min  # NumPy's NaT
EARLIEST, LATEST = (np.datetime64(year, "us").astype(np.int64) for year in ("1000", "9000"))


@dataclass(frozen=True)
class Times:
    """The time of every row, as codes into the times that occur."""

    codes: Codes
    wall: Ints  # microseconds on the local clock, or millionths of a step; NO_TIME if unreadable
    offsets: Ints | None = None  # from UTC, where the input states them
    style: str = "year-first"  # how they were written; "steps" if they are not dates
    zone: str | None = None  # where the input names one

    @property
    def has_dates(self) -> bool:
        return self.style != "steps"

    @property
    def instants(self) -> Ints:
        """`wall` in UTC, where the offsets are stated."""
        return self.wall if self.offsets is None else self.wall - self.offsets

    @property
    def readable(self) -> Bools:
        known = self.wall != NO_TIME
        return np.ones(len(self.codes), bool) if known.all() else known[self.codes]

    def filter(self, keep: Bools) -> Times:
        if keep.all():
            return self
        codes, used = pd.factorize(self.codes[keep])
        offsets = None if self.offsets is None else self.offsets[used]
        return Times(codes, self.wall[used], offsets, self.style, self.zone)


def microseconds(index: pd.DatetimeIndex) -> Ints:
    """The wall-clock times of an index."""
    return index.tz_localize(None).as_unit("us").to_numpy().view(np.int64)


def stamps(wall: Ints) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(wall.view("M8[us]"))


def within_range(wall: Ints) -> Ints:
    """With NO_TIME for what is too early or too late to be meant."""
    return np.where((wall < EARLIEST) | (wall > LATEST), NO_TIME, wall)
