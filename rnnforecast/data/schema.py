"""What a model remembers about its data, so that new data is read the same way."""

from dataclasses import dataclass
from pathlib import Path

from rnnforecast.data.calendars.calendar import Calendar
from rnnforecast.panel import Panel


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

    @property
    def measures(self) -> tuple[str, ...]:
        """Every column whose values reach the model."""
        label = (self.label,) if self.label else ()
        return (*label, *self.targets, *self.future, *self.past, *self.static)


@dataclass(frozen=True)
class Dataset:
    panel: Panel
    schema: Schema
    sources: tuple[str, ...]  # absolute paths or globs as given; none for a frame or a pipe
    files: tuple[Path, ...]  # the files really read
    rows: int
