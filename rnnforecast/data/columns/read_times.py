"""One time for each row, from the column or columns that hold it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from rnnforecast.data.cells import names
from rnnforecast.data.cells.dates import DAY, HOUR, MINUTE, SECOND, parse_clocks
from rnnforecast.data.columns.coded_times import decoded
from rnnforecast.data.columns.dates import text_times, typed_times, with_clocks
from rnnforecast.data.columns.numbers import NumberReader
from rnnforecast.data.columns.numeric_times import NUMERIC_STYLES, numeric_style, numeric_times
from rnnforecast.data.columns.time_parts import (
    PART_ORDER,
    find_parts,
    is_bare_clock,
    is_clock,
    is_part,
    part_values,
    slots_in_a_day,
)
from rnnforecast.data.table import Column
from rnnforecast.data.times import NO_TIME, Times
from rnnforecast.errors import InputError
from rnnforecast.panel import Floats, Ints
from rnnforecast.wording import listed

_CLOCK_PARTS = {"hour": (HOUR, 24), "minute": (MINUTE, 59), "second": (SECOND, 60)}


def read_times(numbers: NumberReader, columns: Sequence[Column], usual: str | None) -> Times:
    """`usual` is the style in which a model's training data was written."""
    if len(columns) == 1:
        return _single(numbers, columns[0], usual)
    clocks = [column for column in columns if is_clock(column) or is_bare_clock(column)]
    parts = _roles([column for column in columns if column not in clocks] or clocks[:1])
    values = {part: part_values(column) for part, column in parts.items() if part != "date"}
    if "date" in parts:
        timed = columns[-1].variety > 3
        date = _single(numbers, parts["date"], usual, timed=timed)
    else:
        date = _assembled(values)
    if not date.has_dates:
        raise InputError(
            f"{numbers.table.name}: {listed([column.name for column in columns])} do not make a "
            "time. Give --time a date and a time of day, or a year, month, day and hour."
        )
    wall, offsets = date.wall[date.codes], None
    if "hour" in parts:
        values["hour"] = _hours(parts["hour"].name, values["hour"])
    for part, (length, most) in _CLOCK_PARTS.items():
        if part in values:
            known = (values[part] <= most) & (wall != NO_TIME)
            elapsed = np.round(np.nan_to_num(values[part]) * length).astype(np.int64)
            wall = np.where(known, wall + elapsed, NO_TIME)
    if clocks:
        wall, offsets = _at_clock(wall, clocks[0])
    if offsets is not None:
        return Times(np.arange(len(wall)), wall, offsets, date.style)
    codes, wall = pd.factorize(wall)
    return replace(date, codes=codes, wall=wall, offsets=None, zone=None)


def _roles(columns: list[Column]) -> dict[str, Column]:
    """What each column gives, by its name or else by its place."""
    parts = find_parts(columns)
    if len(parts) == len(columns) and "year" in parts:
        return parts
    if len(columns) > 1 and is_part(columns[0], "year"):
        return dict(zip(PART_ORDER, columns, strict=False))
    return dict(zip(("date", *_CLOCK_PARTS), columns, strict=False))


def _hours(name: str, counts: Floats) -> Floats:
    """Hours from 1 to 24 are named for their ends. The first of 48 periods starts at midnight."""
    slots = slots_in_a_day(counts)
    if slots == 24 or names.time_part(name) == "hour":
        return counts
    hours = (counts - (not np.any(counts == 0))) * 24 / slots
    return np.where(hours < 24, hours, np.nan)


def _at_clock(days: Ints, column: Column) -> tuple[Ints, Ints | None]:
    codes, labels = column.distinct
    cells = labels.to_pylist()
    width = max(map(len, cells))
    if width > 2 and all(cell.isdecimal() for cell in cells if cell):
        cells = [cell and cell.zfill(width + width % 2) for cell in cells]
    return with_clocks(days, parse_clocks(cells), codes)


def _single(
    numbers: NumberReader, column: Column, usual: str | None, *, timed: bool = False
) -> Times:
    date_format = numbers.settings.date_format
    if column.holds_times:
        return typed_times(column)
    if date_format and "%" not in date_format and date_format not in NUMERIC_STYLES:
        raise InputError(
            f"--date-format takes a form such as '%d/%m/%Y', or one of {listed(NUMERIC_STYLES, 9)}."
        )
    if not date_format and usual not in NUMERIC_STYLES and (found := decoded(column, usual)):
        times = text_times(numbers.table, found[0], None, usual)
        return replace(times, style=found[1] or times.style)
    if date_format in NUMERIC_STYLES or (not date_format and numbers.is_numeric(column)):
        codes, labels = column.distinct
        values = numbers.quietly(Column(column.name, pa.chunked_array([labels])))
        guess = numeric_style(column.name, values[np.isfinite(values)])
        style = date_format or (usual if usual in NUMERIC_STYLES else guess)
        return numeric_times(codes, values, style)
    return text_times(numbers.table, column, date_format, usual, timed=timed)


def _assembled(parts: dict[str, Floats]) -> Times:
    """Days from a year and any of its quarter, month, day, week or day of the year."""
    year = parts["year"]
    month = parts.get("month", 3 * parts.get("quarter", np.ones(1)) - 2)
    day = parts.get("day", parts.get("yearday", np.ones(1)))
    known = (year >= 1000) & (year < 9000) & (month >= 1) & (month <= 12) & (day >= 1)
    months = np.where(known, (year - 1970) * 12 + month - 1, 0).astype(np.int64).view("M8[M]")
    days = months.astype("M8[D]") + np.where(known, day - 1, 0).astype(np.int64)
    if "day" in parts:
        known &= days.astype("M8[M]") == months
    elif "week" in parts:
        known &= parts["week"] <= 53
        days = _week_starts(days, np.where(known, parts["week"], 1).astype(np.int64))
    codes, wall = pd.factorize(np.where(known, days.view(np.int64) * DAY, NO_TIME))
    return Times(codes, wall)


def _week_starts(new_years: NDArray[np.datetime64], weeks: Ints) -> NDArray[np.datetime64]:
    """ISO weeks, unless a 53rd fits only those that start on Sunday, as in US health data."""
    years, long = new_years.astype("M8[Y]"), weeks == 53
    midweek = np.timedelta64(3, "D")
    candidates = [
        np.busday_offset(years + midweek, 0, "backward", day) + 7 * (weeks - 1)
        for day in ("Mon", "Sun")
    ]
    fitting = (c for c in candidates if np.all((c[long] + midweek).astype("M8[Y]") == years[long]))
    return next(fitting, candidates[0])
