"""What a model remembers about its data, so that new data is read the same way."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pandas as pd

from rnnforecast.data.calendars.calendar import Calendar
from rnnforecast.panel import Floats, Ints, Panel


@dataclass(frozen=True, kw_only=True)
class Schema:
    calendar: Calendar
    time: tuple[str, ...]  # empty where the rows are simply in order
    ids: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()  # with a label, the channels
    label: str | None = None
    future: tuple[str, ...] = ()
    past: tuple[str, ...] = ()
    static: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    unused: tuple[str, ...] = ()
    time_style: str | None = None  # "day-first", "unix" and so on
    decimal: str | None = None
    # The unit of each column whose cells name one, or of each series beside a column of units.
    units: dict[str, str] = field(default_factory=dict)
    absent: str | None = None  # "zero" where the data showed that a time with no row is one

    @property
    def measures(self) -> tuple[str, ...]:
        """Every column whose values reach the model."""
        label = (self.label,) if self.label else ()
        return (*label, *self.targets, *self.future, *self.past, *self.static)


@dataclass(frozen=True)
class RepeatedHour:
    """The values of the hour that comes twice when clocks go back, each at its own moment."""

    points: Ints  # into `Panel.values`, where each pair shares one
    times: pd.DatetimeIndex
    values: Floats

    def apart(self, history: pd.DataFrame) -> pd.DataFrame:
        """`history` has a row for each point of the panel, and ends in the time and the value."""
        *keys, time, value = history.columns
        rows = np.setdiff1d(np.arange(len(history)), self.points)
        both = history.iloc[self.points].copy()
        both[time], both[value] = self.times, self.values
        table = pd.concat([history.iloc[rows], both])
        series = (~history.duplicated(keys)).cumsum() if keys else pd.Series(0, history.index)
        order = np.lexsort((table[time].astype("int64"), series[table.index]))
        return table.iloc[order].reset_index(drop=True)


@dataclass(frozen=True)
class Dataset:
    panel: Panel
    schema: Schema
    sources: tuple[str, ...]  # absolute paths or globs as given; none for a frame or a pipe
    files: tuple[Path, ...]  # the files really read
    rows: int
    repeated_hour: RepeatedHour | None = None
