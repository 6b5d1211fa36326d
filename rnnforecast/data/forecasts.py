"""A forecast table read back, and laid on the grid of the data that it is to be scored against."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from rnnforecast.data.calendars.calendar import Calendar
from rnnforecast.data.calendars.placement import place
from rnnforecast.data.columns.escapes import without_mark
from rnnforecast.data.columns.numbers import NumberReader
from rnnforecast.data.columns.read_times import read_times
from rnnforecast.data.columns.timed_rows import companion_times
from rnnforecast.data.files.frames import read_frame
from rnnforecast.data.sources import Source, load, source_files
from rnnforecast.data.table import Column, Table, file_numbers, folded
from rnnforecast.data.times import Times
from rnnforecast.errors import InputError
from rnnforecast.notices import collected, notify, warn
from rnnforecast.panel import Floats, Ints, Panel
from rnnforecast.settings.model import MAX_HORIZON
from rnnforecast.settings.output import FIRST_SHEET, IntervalSettings
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.settings.totals import ALL, FIRST_TIME, LAST_TIME, TotalSettings
from rnnforecast.wording import counted, listed

_PLAIN = ReadSettings()
_NEEDS_MODEL = "To score them, name the model that gave them with --model."


@dataclass(frozen=True, kw_only=True)
class LocatedRows:
    """The rows of a table whose series the panel has, and where each lies on its grid."""

    rows: Ints
    series: Ints
    positions: Ints
    cutoffs: Ints


@dataclass(frozen=True, kw_only=True)
class PlacedForecast:
    """A row is one series of the panel from one cutoff."""

    series: Ints
    cutoffs: Ints
    numbers: dict[str, Floats]  # [row, step] for the forecast and each column that goes with it
    spans: tuple[Ints, Ints] | None  # [row, step]: the first and last position of each sum
    period_starts: Ints | None  # [row, step], on the wall clock


@dataclass(frozen=True, kw_only=True)
class StoredForecast:
    table: Table
    ids: tuple[Column, ...]
    target: Column | None
    time: Column | None  # a label for a whole sequence has none
    point: Column

    @cached_property
    def intervals(self) -> IntervalSettings:
        """The options that give this table's columns."""

        def numbers(prefix: str) -> set[float]:
            found = (re.fullmatch(rf"{prefix}_(\d+\.?\d*)", name) for name in self.table.names)
            return {float(match[1]) for match in found if match}

        quantiles = tuple(round(percent / 100, 8) for percent in numbers("q"))
        return IntervalSettings(level=tuple(numbers("lo") & numbers("hi")), quantile=quantiles)

    @cached_property
    def other_end(self) -> Column | None:
        """For sums over time, the column with the end that they are not dated at."""
        return self.extra_column(LAST_TIME) or self.extra_column(FIRST_TIME)

    @property
    def has_periods(self) -> bool:
        return self.extra_column(LAST_TIME) is not None

    @property
    def kind(self) -> str:
        if self.other_end is None:
            return "a value for each time"
        return "totals for periods" if self.has_periods else "totals over the horizon"

    @cached_property
    def id_cells(self) -> dict[str, np.ndarray]:
        return {self._own_name(column): _cells(column) for column in self.ids}

    @property
    def target_cells(self) -> np.ndarray:
        return _cells(self.target) if self.target else np.full(len(self.table), "", object)

    def instants(self, column: Column) -> tuple[Ints, np.ndarray]:
        """A column's times as numbers that any other table shares, and as text."""
        times = self._times(column)
        rows = np.unique(times.codes, return_index=True)[1].tolist()
        texts = {times.codes[row]: re.sub("[T ]00:00:00$", "", column.cell(row)) for row in rows}
        return times.instants[times.codes], pd.Series(times.codes).map(texts).to_numpy()

    def totals_asked(self) -> TotalSettings:
        """The options that give this table's totals over groups."""
        is_all = [cells == ALL for cells in (*self.id_cells.values(), self.target_cells)]
        is_total = np.any(is_all, axis=0)
        kept = (name for name, cells in self.id_cells.items() if (cells[is_total] != ALL).any())
        return TotalSettings(totals=bool(is_total.any()), total_by=tuple(kept))

    def reading(self, settings: ReadSettings) -> ReadSettings:
        """The settings for the actual values, with the columns that this table names filled in."""
        named = map(without_mark, self.target.distinct[1].to_pylist()) if self.target else []
        return replace(
            settings,
            id=settings.id or tuple(self.id_cells),
            target=settings.target or tuple(name for name in named if name != ALL),
        )

    def located_on(self, panel: Panel, source: str) -> LocatedRows:
        series = self._series_in(panel, source)
        rows = np.flatnonzero(series >= 0)
        time = self.other_end if self.has_periods else self.time
        positions = (self._positions(time, panel) if time else panel.starts[series])[rows]
        if cutoff := self.extra_column("cutoff"):
            cutoffs = self._positions(cutoff, panel)[rows]
        elif self.other_end:
            cutoffs = self._first_positions(panel)[rows] - 1
        else:
            origins = [file_numbers(self.table)[rows], series[rows]]
            cutoffs = pd.Series(positions).groupby(origins).transform("min").to_numpy() - 1
        if len(early := np.flatnonzero(positions <= cutoffs)):
            raise InputError(f"{self.table.name}: {counted(len(early), 'time')} before the cutoff.")
        return LocatedRows(rows=rows, series=series[rows], positions=positions, cutoffs=cutoffs)

    def placed_on(self, panel: Panel, source: str) -> PlacedForecast:
        found, table, numbers = self.located_on(panel, source), self.table, {}
        keys, row = np.unique(np.c_[found.cutoffs, found.series], axis=0, return_inverse=True)
        steps, spans, starts = found.positions - found.cutoffs - 1, None, None
        if self.other_end:
            self._check_sums_fit(found, panel, source)
            steps = pd.Series(steps).groupby(row).rank("dense").to_numpy(np.int64) - 1
            first, last = np.zeros((2, len(keys), steps.max() + 1), np.int64) + keys[:, :1]
            first += 1  # which leaves the span unused, unless a row fills it
            first[row, steps] = self._first_positions(panel)[found.rows]
            last[row, steps], spans = found.positions, (first, last)
            if self.has_periods:
                starts = np.zeros_like(first)
                starts[row, steps] = self._period_starts[found.rows]
        else:
            self._check_spacing(row, steps, panel, source)
        beside = ("unadjusted", *["actual"] * self.has_periods)
        for name in ("forecast", *self.intervals.columns, *filter(self.extra_column, beside)):
            column = table.column(name, "score")
            values = self.numbers(column, found.rows)
            numbers[name] = grid = np.full((len(keys), steps.max() + 1), np.nan)
            grid[row, steps] = values
            if len(odd := np.flatnonzero(grid[row, steps] != values)):
                raise self._fault(
                    column,
                    found.rows[odd[0]],
                    "but another row gives that series and time another value. Keep each "
                    "forecast in a file of its own, or write them with --details.",
                )
        cutoffs, series = keys.T
        return PlacedForecast(
            series=series, cutoffs=cutoffs, numbers=numbers, spans=spans, period_starts=starts
        )

    def numbers(self, column: Column, rows: Ints) -> Floats:
        values = NumberReader(self.table, _PLAIN).quietly(column)[rows]
        if len(odd := rows[np.isnan(values)]):
            raise self._fault(column, odd[0], "which is not a number.")
        return values

    def codes(self, classes: Sequence[str], rows: Ints) -> Ints:
        """Which of a model's classes each row gives."""
        codes = pd.Index(classes).map(without_mark).get_indexer(pd.Index(_cells(self.point)[rows]))
        if len(odd := rows[codes < 0]):
            raise self._fault(self.point, odd[0], "which is not one of the --model's classes.")
        return codes.astype(np.int64)

    def _fault(self, column: Column, row: int, cause: str) -> InputError:
        return InputError(f"{self.table.where(column)}: {self.table.cite(column, row)}, {cause}")

    def _own_name(self, column: Column) -> str:
        """Without the marks that writing it may have added."""
        name = without_mark(column.name)
        bare = name.removeprefix("input_")
        return bare if self.table.find(bare) else name

    def extra_column(self, name: str) -> Column | None:
        """One that follows the forecast, and not an id or a time of that name."""
        column = self.table.find(name)
        return None if column in (*self.ids, self.time) else column

    def _positions(self, column: Column, panel: Panel) -> Ints:
        codes, times = pd.factorize(column.data.to_pandas(), use_na_sentinel=False)
        return locate_times(pd.Series(times), panel.calendar, self.table.name)[codes]

    def _first_positions(self, panel: Panel) -> Ints:
        """Of each sum over time. A period's first day need not be on the data's calendar."""
        assert self.other_end
        if self.has_periods:
            return panel.calendar.floor(self._period_starts - 1) + 1
        return self._positions(self.other_end, panel)

    @cached_property
    def _period_starts(self) -> Ints:
        assert self.time
        times = self._times(self.time)
        return times.wall[times.codes]

    def _times(self, column: Column) -> Times:
        times = read_times(NumberReader(self.table, _PLAIN), [column], None)
        for row in np.flatnonzero(~times.readable).tolist():
            raise self._fault(column, row, "which is not a time.")
        return times

    def _check_sums_fit(self, found: LocatedRows, panel: Panel, source: str) -> None:
        """Sums of months end at the first of a month, which finer data would take for one day."""
        calendar, starts = panel.calendar, found.cutoffs + (not self.extra_column("cutoff"))
        ends = calendar.times(np.r_[starts, found.positions])
        spans_days = calendar.unit == "time" and pd.DatetimeIndex(ends).normalize().nunique() > 1
        if spans_days and (pd.DatetimeIndex(ends).day == 1).all():
            raise self._too_fine(panel, source)

    def _too_fine(self, panel: Panel, source: str) -> InputError:
        return InputError(
            f"{source} is {panel.calendar.name}, which is finer than {self.table.name}. Read "
            "it as it was read for the forecast, with --freq and --aggregate or with --model."
        )

    def series_of(self, panel: Panel, source: str) -> Ints:
        """Those of the panel's series that this table has a forecast for."""
        with collected(forward=False):
            series = self._series_in(panel, source)
        return np.unique(series[series >= 0])

    def _series_in(self, panel: Panel, source: str) -> Ints:
        """Each row's series in the panel, or -1."""
        if len(panel.ids) != len(self.ids):
            named = listed([column.name for column in self.ids]) or "none"
            raise InputError(
                f"{source} has the id columns {listed(list(panel.ids)) or 'none'}, and "
                f"{self.table.name} has {named}. Name the matching ones with --id."
            )
        if panel.has_several_targets and not self.target:
            raise InputError(
                f"{source} has several numeric columns ({listed(sorted(set(panel.targets)))}). "
                "Name the one that was forecast with --target."
            )
        ours = [_cells(column) for column in self.ids]
        theirs = [[*map(without_mark, ids)] for ids in panel.ids.values()]
        if self.target and (panel.has_several_targets or len(self.target.distinct[1]) > 1):
            ours.append(self.target.mapped(lambda cell: folded(without_mark(cell)), object))
            theirs.append([folded(without_mark(name)) for name in panel.targets])
        if not ours:
            return np.zeros(len(self.table), np.int64)
        codes, keys = pd.MultiIndex.from_arrays(ours).factorize()
        known = {key: index for index, key in enumerate(zip(*theirs, strict=True))}
        missing = [" / ".join(key) for key in keys if key not in known and ALL not in key]
        series = np.array([known.get(key, -1) for key in keys], np.int64)
        if (series < 0).all():
            raise InputError(
                f"No series of {self.table.name} ({listed(missing, 3)}) is in {source}, "
                f'which starts with "{panel.name(0)}".'
            )
        if missing:
            lost = f"{counted(len(missing), 'series')} of the forecast ({listed(missing, 3)})"
            warn("no-actuals", f"{source} lacks {lost}, left out of the score.")
        if (series < 0).sum() > len(missing):
            notify("totals-left-out", f"{source} cannot give every total, so some are left out.")
        return series[codes]

    def _check_spacing(self, row: Ints, steps: Ints, panel: Panel, source: str) -> None:
        """A month's forecast is dated on some day, whose value alone it must not be scored on."""
        order, from_cutoff = np.lexsort((steps, row)), self.extra_column("cutoff")
        starts = np.diff(row[order], prepend=-1) > 0
        gaps = np.diff(steps[order], prepend=0)[~starts]
        gaps = np.append(gaps[gaps > 0], steps[order][starts] + 1 if from_cutoff else [])
        if len(gaps) and gaps.min() > 1:
            raise self._too_fine(panel, source)
        if len(odd := np.flatnonzero(steps > 2 * MAX_HORIZON)):
            raise InputError(
                f"{self.table.name}: {counted(len(odd), 'time')} further from the cutoff "
                "than any forecast reaches. Is a year mistyped?"
            )


def read_forecast(source: Source, settings: ReadSettings, shape: str | None) -> StoredForecast:
    """`settings` are those of the actual values: they say if "target" is an id's name.

    `shape` is that of a model of labels or states, and None where numbers are forecast.
    """
    table, is_label = _load(source), shape in ("label", "aligned")
    point = table.find("prediction" if is_label else "forecast")
    if is_label and (point is None or point is table.columns[0] or not len(table)):
        raise InputError(
            f'{table.name} does not hold labels, which have ids and then a "prediction" column. '
            f"Its columns are {listed(table.names)}. The predictions are named first."
        )
    if point is None and table.find("prediction"):
        raise InputError(f"{table.name} holds labels. {_NEEDS_MODEL}")
    if point is None or point is table.columns[0] or not len(table):
        raise InputError(
            f'{table.name} is not a forecast, which has rows with a time and then a "forecast" '
            f"column. Its columns are {listed(table.names)}. The forecast is named first."
        )
    ids = list(table.columns[: table.columns.index(point)])
    time = None if shape == "label" else ids.pop()
    has_target = ids and ids[-1].name == "target" and "target" not in map(folded, settings.id)
    target = ids.pop() if has_target else None
    stored = StoredForecast(table=table, ids=tuple(ids), target=target, time=time, point=point)
    if shape is None and stored.extra_column("probability"):
        raise InputError(f"{table.name} holds states. {_NEEDS_MODEL}")
    return stored


def _load(source: Source) -> Table:
    if any(file.suffix.lower() == ".xlsx" for file in source_files(source)):
        with suppress(InputError):  # the table may since have been moved to another sheet
            return load(source, ReadSettings(sheet=FIRST_SHEET))
    return load(source, _PLAIN)


def _cells(column: Column) -> np.ndarray:
    return column.mapped(without_mark, object)


def locate_times(times: pd.Series, calendar: Calendar, name: str) -> Ints:
    """The grid positions of a forecast table's time column, whether text or timestamps."""
    table = read_frame(pd.DataFrame({"time": times}).reset_index(drop=True), name)
    style = None if calendar.has_dates else "steps"
    kept, read = companion_times(table, _PLAIN, ["time"], style, calendar)
    positions, on = place(calendar, read.wall[read.codes])
    if len(kept) < len(table) or not on.all():
        raise InputError(f"{name}: its times are not all on the data's calendar ({calendar.name}).")
    return positions
