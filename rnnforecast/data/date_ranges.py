"""A table whose rows each name some series and a range of dates: adjustments, or events."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd

from rnnforecast.data.calendars.calendar import Calendar, months_of
from rnnforecast.data.cells.dates import DAY, period_length
from rnnforecast.data.columns.dates import text_times
from rnnforecast.data.columns.escapes import unescaped
from rnnforecast.data.columns.numbers import NumberReader
from rnnforecast.data.columns.zones import in_one_zone
from rnnforecast.data.sources import Source, load
from rnnforecast.data.table import Column, Table, folded
from rnnforecast.data.times import NO_TIME, STEP
from rnnforecast.errors import InputError, suggestion
from rnnforecast.panel import Ints, Panel
from rnnforecast.settings.reading import ListSettings, ReadSettings
from rnnforecast.settings.totals import ALL
from rnnforecast.wording import listed, quoted

_ORDERS = {"day-first": "%d/%m/%Y", "month-first": "%m/%d/%Y"}


@dataclass(frozen=True)
class DateRanges:
    table: Table
    first: Ints  # microseconds on the data's clock, or millionths of a step
    last: Ints  # inclusive: a day, or a longer period, runs to its end


def read_date_ranges(
    source: Source, calendar: Calendar, style: str | None, *, option: str
) -> DateRanges:
    """`style` is how the data writes its dates, which settles one such as 03/04/2025."""
    table = load(source, ListSettings())
    table = table.filter(table.filled_rows())
    ends = [table.column(name, option) for name in ("start", "end")]
    cells = np.concatenate([column.cells() for column in ends]).tolist()
    if not cells:
        wall = np.zeros(0, np.int64)
    elif calendar.has_dates:
        wall = _dates(table, cells, calendar.zone, style)
    else:
        steps = NumberReader(table, ReadSettings()).quietly(Column.of_text("start", cells))
        wall = np.where(np.abs(steps) < 1e12, np.rint(steps * STEP), NO_TIME).astype(np.int64)
    for index in np.flatnonzero(wall == NO_TIME).tolist():
        column, row = ends[index // len(table)], index % len(table)
        wanted = "a date such as 2025-03-31" if calendar.has_dates else "a step number"
        raise InputError(f"{table.where(column)}: {table.cite(column, row)}. Give {wanted}.")
    first, last = np.split(wall, 2)
    if calendar.has_dates:
        last = _last_moments(last, cells[len(table) :], are_days=not (wall % DAY).any())
    for row in np.flatnonzero(last < first).tolist():
        raise InputError(
            f"{table.name}: {table.line(row)} ends ({ends[1].cell(row)}) before it starts "
            f"({ends[0].cell(row)}). Swap the two, or correct one."
        )
    return DateRanges(table, first, last)


class SeriesSelector:
    """Finds the series that a row names by ids, `target` or attributes. A blank cell means all."""

    def __init__(self, table: Table, panel: Panel, own_columns: Collection[str]) -> None:
        self._table, self._count = table, len(panel)
        own = {table.find(name) for name in ("start", "end", *own_columns)}
        known = series_attributes(panel) | {"target": panel.targets} | panel.ids
        self._keys: dict[Column, tuple[np.ndarray, dict[str, Ints]]] = {}
        self._spellings: dict[tuple[Column, str], list[str]] = {}
        for name, values in known.items():
            if (column := table.find(name)) and column not in own:
                series = pd.Series(values).groupby(values).indices
                cells = unescaped(column, values).cells()
                self._keys[column] = cells, {str(k): np.asarray(v) for k, v in series.items()}
                for spelled in map(str, series):
                    self._spellings.setdefault((column, folded(spelled)), []).append(spelled)
        # Ignoring a misspelt id column would apply each of its rows to every series.
        needed = [*panel.ids, *["target"] * (panel.has_several_targets and not panel.ids)]
        if not all((column := table.find(name)) and all(column.cells()) for name in needed):
            for column in table.columns:
                if column not in own and column not in self._keys and any(column.cells()):
                    choices = [*known, "start", "end", *own_columns]
                    raise InputError(
                        f"{table.where(column)}: the data has no such id."
                        f"{suggestion(column.name, choices)} Rename or remove it: the columns may "
                        f"be {listed(choices, 20)}."
                    )

    def names(self, row: int) -> list[str]:
        return [cells[row] for cells, _ in self._keys.values() if cells[row]]

    def series(self, row: int, *, strict: bool = True) -> Ints:
        """Ascending. A name that the data lacks is an error if `strict`, and else finds none."""
        found: Ints | None = None
        for column, (cells, series) in self._keys.items():
            if (typed := cells[row]) in ("", ALL):
                continue
            alike = [typed] if typed in series else self._spellings.get((column, folded(typed)), [])
            if len(alike) != 1:
                if not strict:
                    return np.zeros(0, np.int64)
                hint = suggestion(typed, series) or f" It has {listed(list(series))}."
                raise InputError(
                    f"{self._table.where(column)}: {self._table.cite(column, row)}, which is not "
                    f"in the data.{hint} Correct it, or remove the row."
                )
            named = series[alike[0]]
            found = named if found is None else np.intersect1d(found, named, assume_unique=True)
        if strict and found is not None and not len(found):
            raise InputError(
                f"{self._table.name}: {self._table.line(row)} names "
                f"{quoted(' / '.join(self.names(row)))}, and the data has no such series. "
                "Correct it, or remove the row."
            )
        return np.arange(self._count) if found is None else found


def series_attributes(panel: Panel) -> dict[str, np.ndarray]:
    """Each series' --static values and other attributes, as text."""
    found = dict(panel.attributes)
    for driver in panel.drivers:
        if driver.role == "static":
            (codes, distinct), names = pd.factorize(driver.values), driver.categories
            words = [names[int(value)] if names else f"{value:.15g}" for value in distinct]
            found[driver.name] = np.array([*words, ""], object)[codes]
    return found


def _dates(table: Table, cells: list[str], zone: str | None, style: str | None) -> Ints:
    """A few dates are too few to guess their order from, so it must be the only one that fits."""
    readings = {}
    for order, form in _ORDERS.items():
        times = text_times(table, Column.of_text("start", cells), form, None)
        times = in_one_zone(times, table.name, zone, zone)
        readings[order] = times.wall[times.codes]
    valid = {order: int((wall != NO_TIME).sum()) for order, wall in readings.items()}
    fitting = [order for order in readings if valid[order] == max(valid.values())]
    differs = np.flatnonzero(readings[fitting[0]] != readings[fitting[-1]])
    if len(differs) and style not in fitting:
        raise InputError(
            f"{table.name}: {quoted(cells[differs[0]])} on {table.line(differs[0] % len(table))} "
            "may have the day or the month first. Write the dates as 2025-03-31."
        )
    return readings[style if style in fitting else fitting[0]]


def _last_moments(wall: Ints, cells: list[str], *, are_days: bool) -> Ints:
    """`are_days` says that all times are midnight, which is how a workbook holds plain dates."""
    months, days = np.array([*map(period_length, cells)], np.int64).reshape(-1, 2).T
    after = (months_of(wall) + months).view("M8[M]").astype("M8[us]").view(np.int64)
    is_day = (wall % DAY == 0) & np.array([are_days or ":" not in cell for cell in cells], bool)
    return np.where(months > 0, after - 1, np.where(is_day, wall + days * DAY - 1, wall))
