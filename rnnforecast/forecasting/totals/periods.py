"""Weeks, months, quarters and fiscal years as spans of the grid, and sums over such spans."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from rnnforecast.data.calendars.calendar import MONDAY, Calendar, months_of
from rnnforecast.data.cells.dates import DAY, WEEK
from rnnforecast.errors import InputError
from rnnforecast.panel import Floats, Ints, Panel, spans
from rnnforecast.settings.totals import TotalSettings

_MONTHS = {"month": 1, "quarter": 3, "year": 12}
_CHECKED_STEPS = 700  # within 13 years, a period starts on each of the weekdays


@dataclass(frozen=True)
class TimeSpans:
    """Runs of grid positions [row, span], inclusive. An unused one ends before it starts."""

    first: Ints
    last: Ints

    @property
    def used(self) -> np.ndarray:
        return self.first <= self.last

    def __getitem__(self, rows: Ints | slice) -> "TimeSpans":
        return TimeSpans(self.first[rows], self.last[rows])

    def sum_ahead(self, values: Floats, cutoffs: Ints) -> Floats:
        """The part of each span after its row's cutoff, from `values` [row, step]."""
        count, horizon = values.shape
        return self._sum(values.ravel(), horizon * np.arange(count), cutoffs + 1, horizon)

    def sum_history(self, panel: Panel, series: Ints, values: np.ndarray | None = None) -> Floats:
        """The part of each span that its series has reached. A gap adds nothing.

        `values` stand in for the panel's own.
        """
        flat = np.nan_to_num(panel.values) if values is None else values
        if (grid := panel.calendar).shows_offset and not panel.is_summed:
            # One point holds the mean of an hour that came twice.
            flat = flat * grid.occurrences(spans(panel.starts, panel.lengths)[0]).clip(1)
        return self._sum(flat, panel.offsets[series], panel.starts[series], panel.lengths[series])

    def gaps(self, panel: Panel, series: Ints) -> Floats:
        """How many values are missing from each span, at times that exist."""
        is_gap = np.zeros(len(panel.values))
        is_gap[missing_points(panel)[0]] = 1
        return self.sum_history(panel, series, is_gap)

    def actual(self, panel: Panel, series: Ints) -> Floats:
        """The sum of each whole span: NaN if it has a gap, or runs past its series' end."""
        is_whole = self.used & (self.last <= panel.ends[series, None])
        is_whole &= self.gaps(panel, series) == 0
        return np.where(is_whole, self.sum_history(panel, series), np.nan)

    def _sum(self, flat: np.ndarray, offsets: Ints, starts: Ints, lengths: Ints | int) -> Floats:
        edges = np.stack([self.first, self.last + 1], axis=-1) - starts[:, None, None]
        edges = edges.clip(0, np.reshape(lengths, (-1, 1, 1))) + offsets[:, None, None]
        # Not a running sum, in which a large series would drown the small one after it.
        sums = np.add.reduceat(np.append(flat, 0.0), edges.ravel())[::2].reshape(self.first.shape)
        return np.where(edges[..., 0] < edges[..., 1], sums, 0.0)


def missing_points(panel: Panel) -> tuple[Ints, Ints, Ints]:
    """The gaps at times that exist: each one's index in `values`, series and grid position."""
    index = np.flatnonzero(np.isnan(panel.values))
    series = np.searchsorted(panel.offsets, index, "right") - 1
    positions = index - panel.offsets[series] + panel.starts[series]
    real = panel.calendar.exists(positions)
    return index[real], series[real], positions[real]


@dataclass(frozen=True)
class Periods:
    """Periods are numbered, and a step belongs to the one that holds its date."""

    name: str
    grid: Calendar  # of the data
    own: Calendar  # whose positions are the periods

    @classmethod
    def of(cls, panel: Panel, settings: TotalSettings) -> "Periods":
        name, grid = settings.total_per, panel.calendar
        assert name
        if not grid.has_dates:
            raise InputError(
                f"--total-per {name} needs dates, and the data has numbered steps. Name the dates "
                "with --time, or add up a number of steps with --horizon-total."
            )
        months = _MONTHS.get(name)
        own = (
            Calendar("month", months, (settings.fiscal_start - 1) % months)
            if months
            else Calendar("time", WEEK)
        )
        if grid.step_length > own.step_length:
            raise InputError(
                f"--total-per {name} is finer than the data, which is {grid.name}. Choose a longer "
                "period, or give data with finer steps."
            )
        periods = cls(name, grid, own)
        periods._check_days(panel)
        return periods

    def _check_days(self, panel: Panel) -> None:
        """Spans go by the calendar's dates, which must be in the period of each series' own."""
        if panel.day_shifts is None:
            return
        wall = self.grid.wall(panel.starts.min() + np.arange(_CHECKED_STEPS))
        for shift in np.unique(panel.day_shifts):
            if (self._number_at(wall + shift * DAY) != self._number_at(wall)).any():
                raise InputError(
                    f"--total-per {self.name} needs series that are dated alike, but "
                    f"{panel.names(np.flatnonzero(panel.day_shifts == shift))} is dated on another "
                    f"day than the rest, at times in another {self.name}. Forecast the series of "
                    "each day in a run of their own, or use --horizon-total."
                )

    def number(self, positions: Ints) -> Ints:
        return self._number_at(self.grid.wall(positions))

    def _number_at(self, wall: Ints) -> Ints:
        if self.name == "week":
            return (wall - MONDAY) // WEEK
        return (months_of(wall) - self.own.phase) // self.own.step

    def last_position(self, numbers: Ints) -> Ints:
        """The last time that exists in each period."""
        last = self.grid.floor(self.own.wall(numbers.ravel() + 1) - 1)
        while not (real := self.grid.exists(last)).all():
            last = last - ~real
        return last.reshape(numbers.shape)

    def spans(self, numbers: Ints) -> TimeSpans:
        before = self.grid.floor(self.own.wall(numbers.ravel()) - 1).reshape(numbers.shape)
        return TimeSpans(before + 1, self.last_position(numbers))

    def spans_between(self, firsts: Ints, lasts: Ints) -> TimeSpans:
        """For each row, the periods from one position to another, where the last one is cut."""
        numbers = self.number(firsts)
        whole = self.spans(numbers[:, None] + np.arange((self.number(lasts) - numbers).max() + 1))
        return TimeSpans(whole.first, np.minimum(whole.last, lasts[:, None]))

    def starts(self, spans: TimeSpans) -> Ints:
        """[row, span]: the first moment of each span's period, on the wall clock."""
        return self.own.wall(self.number(spans.first.ravel())).reshape(spans.first.shape)

    def titles(self, positions: Ints) -> list[str]:
        """Such as "2025", "2025/26", "Jan-Mar 2025", "Mar 2025", or a week's first day."""
        starts = pd.DatetimeIndex(self.own.times(self.number(positions)))
        if self.name == "week":
            return [f"{start:%Y-%m-%d}" for start in starts]
        if self.name == "year":
            return [
                f"{t.year}" + f"/{(t.year + 1) % 100:02}" * bool(self.own.phase) for t in starts
            ]
        lasts = starts.shift(self.own.step - 1, "MS")
        months = (
            dict.fromkeys(t.month_name()[:3] for t in two)
            for two in zip(starts, lasts, strict=True)
        )
        return [f"{'-'.join(names)} {last.year}" for names, last in zip(months, lasts, strict=True)]
