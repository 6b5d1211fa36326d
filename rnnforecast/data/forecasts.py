"""A forecast table read back, and laid on the grid of the data that it is to be scored against."""

import json
import re
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from rnnforecast.data.columns.numbers import NumberReader
from rnnforecast.data.companions import locate_times
from rnnforecast.data.files.frames import read_frame
from rnnforecast.data.sources import Source, load, source_files
from rnnforecast.data.table import Column, Table, file_numbers, folded, stacked
from rnnforecast.data.wording import counted, listed
from rnnforecast.errors import InputError
from rnnforecast.notices import notify, warn
from rnnforecast.panel import Floats, Ints, Panel
from rnnforecast.settings.model import MAX_HORIZON
from rnnforecast.settings.output import IntervalSettings
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.settings.totals import ALL, FIRST_TIME

_ESCAPE = re.compile(r"^'(?=[=@+\-])")
_PLAIN = ReadSettings()


@dataclass(frozen=True, kw_only=True)
class Placed:
    """A row is one series of the panel from one cutoff."""

    series: Ints
    cutoffs: Ints
    numbers: dict[str, Floats]  # [row, step] for the forecast and each interval or quantile


@dataclass(frozen=True, kw_only=True)
class StoredForecast:
    table: Table
    ids: tuple[Column, ...]
    target: Column | None
    time: Column

    @cached_property
    def intervals(self) -> IntervalSettings:
        """The options that give this table's columns."""

        def numbers(prefix: str) -> set[float]:
            found = (re.fullmatch(rf"{prefix}_(\d+\.?\d*)", name) for name in self.table.names)
            return {float(match[1]) for match in found if match}

        quantiles = tuple(round(percent / 100, 8) for percent in numbers("q"))
        return IntervalSettings(level=tuple(numbers("lo") & numbers("hi")), quantile=quantiles)

    def reading(self, settings: ReadSettings) -> ReadSettings:
        """The settings for the actual values, with the columns that this table names filled in."""
        named = _unescaped(self.target.distinct[1].to_pylist()) if self.target else []
        return replace(
            settings,
            id=settings.id or tuple(self._own_name(column) for column in self.ids),
            target=settings.target or tuple(name for name in named if name != ALL),
        )

    def placed_on(self, panel: Panel, source: str) -> Placed:
        series = self._series_in(panel, source)
        rows, table = np.flatnonzero(series >= 0), self.table
        positions = self._positions(self.time, panel)[rows]
        if cutoff := self._after_forecast("cutoff"):
            cutoffs = self._positions(cutoff, panel)[rows]
        else:
            origins = [file_numbers(table)[rows], series[rows]]
            cutoffs = pd.Series(positions).groupby(origins).transform("min").to_numpy() - 1
        keys, row = np.unique(np.c_[cutoffs, series[rows]], axis=0, return_inverse=True)
        steps = positions - cutoffs - 1
        self._check_spacing(row, steps, panel, source, from_cutoff=cutoff is not None)

        numbers, reader = {}, NumberReader(table, _PLAIN)
        for name in ("forecast", *self.intervals.columns):
            values = reader.quietly(table.column(name, "score"))[rows]
            numbers[name] = grid = np.full((len(keys), steps.max() + 1), np.nan)
            grid[row, steps] = values
            if len(odd := np.flatnonzero(grid[row, steps] != values)):
                column, line = table.column(name, "score"), rows[odd[0]]
                cause = (
                    "which is not a number."
                    if np.isnan(values[odd[0]])
                    else "but another row gives that series and time another value. Keep each "
                    "forecast in a file of its own, or write them with --details."
                )
                raise InputError(f"{table.where(column)}: {table.cite(column, line)}, {cause}")
        return Placed(series=keys[:, 1], cutoffs=keys[:, 0], numbers=numbers)

    def _own_name(self, column: Column) -> str:
        """Without the marks that writing it may have added."""
        [name] = _unescaped([column.name])
        bare = name.removeprefix("input_")
        return bare if self.table.find(bare) else name

    def _after_forecast(self, name: str) -> Column | None:
        column = self.table.find(name)
        return None if column in (*self.ids, self.time) else column

    def _positions(self, column: Column, panel: Panel) -> Ints:
        codes, times = pd.factorize(column.data.to_pandas(), use_na_sentinel=False)
        return locate_times(pd.Series(times), panel.calendar, self.table.name)[codes]

    def _series_in(self, panel: Panel, source: str) -> Ints:
        """Each row's series in the panel, or -1."""
        if len(panel.ids) != len(self.ids):
            theirs = listed([column.name for column in self.ids]) or "none"
            raise InputError(
                f"{source} has the id columns {listed(list(panel.ids)) or 'none'}, and "
                f"{self.table.name} has {theirs}. Name the matching ones with --id."
            )
        if panel.has_several_targets and not self.target:
            raise InputError(
                f"{source} has several numeric columns ({listed(sorted(set(panel.targets)))}). "
                "Name the one that was forecast with --target."
            )
        ours, theirs = [_cells(c) for c in self.ids], [_unescaped(i) for i in panel.ids.values()]
        if self.target and (panel.has_several_targets or len(self.target.distinct[1]) > 1):
            ours.append(_cells(self.target, fold=True))
            theirs.append([folded(name) for name in _unescaped(panel.targets)])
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
            notify("totals-left-out", "The rows of totals are left out of the score.")
        return series[codes]

    def _check_spacing(
        self, row: Ints, steps: Ints, panel: Panel, source: str, *, from_cutoff: bool
    ) -> None:
        """A month's forecast is dated on some day, whose value alone it must not be scored on."""
        order = np.lexsort((steps, row))
        starts = np.diff(row[order], prepend=-1) > 0
        gaps = np.diff(steps[order], prepend=0)[~starts]
        gaps = np.append(gaps[gaps > 0], steps[order][starts] + 1 if from_cutoff else [])
        if len(gaps) and gaps.min() > 1:
            raise InputError(
                f"{source} is {panel.calendar.name}, which is finer than {self.table.name}. Read "
                "it as it was read for the forecast, with --freq and --aggregate or with --model."
            )
        if len(odd := np.flatnonzero((steps < 0) | (steps > 2 * MAX_HORIZON))):
            raise InputError(
                f"{self.table.name}: {counted(len(odd), 'time')} before the cutoff, or further "
                "from it than any forecast reaches. Is a year mistyped?"
            )


def read_forecast(source: Source, settings: ReadSettings) -> StoredForecast:
    """`settings` are those of the actual values: they say if "target" is an id's name."""
    table = _load(source)
    point = table.find("forecast")
    if point is None or point is table.columns[0] or not len(table):
        raise InputError(
            f'{table.name} is not a forecast, which has rows with a time and then a "forecast" '
            f"column. Its columns are {listed(table.names)}. The forecast is named first."
        )
    *ids, time = table.columns[: table.columns.index(point)]
    has_target = ids and ids[-1].name == "target" and "target" not in map(folded, settings.id)
    target = ids.pop() if has_target else None
    stored = StoredForecast(table=table, ids=tuple(ids), target=target, time=time)
    for name, kind in (("probability", "states"), (FIRST_TIME, "totals over the horizon")):
        if stored._after_forecast(name):
            raise InputError(f"{table.name} holds {kind}. Only a number for each time is scored.")
    return stored


def _load(source: Source) -> Table:
    files = source_files(source)
    if not files or any(file.suffix.lower() != ".json" for file in files):
        return load(source, _PLAIN)
    tables = []
    for file in files:
        try:
            frame = pd.DataFrame(json.loads(file.read_bytes()))
        except ValueError as error:
            raise InputError(f"{file}: not a forecast written as JSON ({error}).") from None
        tables.append(read_frame(frame, str(file)))
    return tables[0] if len(tables) == 1 else stacked(f"{files[0]} and others", tables)


def _cells(column: Column, *, fold: bool = False) -> np.ndarray:
    codes, labels = column.distinct
    cells = _unescaped(labels.to_pylist())
    return np.array([folded(cell) for cell in cells] if fold else cells, object)[codes]


def _unescaped(cells: list[str] | np.ndarray) -> list[str]:
    """Without the ' that keeps a spreadsheet from running text as a formula."""
    return [_ESCAPE.sub("", cell) for cell in cells]
