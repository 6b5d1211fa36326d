"""Find the column or columns that hold the time, and read them."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from rnnforecast.data.cells import names
from rnnforecast.data.cells.dates import (
    DAY,
    HOUR,
    MINUTE,
    SECOND,
    looks_like_clock,
    month_number,
    parse_clock,
)
from rnnforecast.data.cells.kinds import Kind, kind_of
from rnnforecast.data.columns.dates import NO_TIME, Times, text_times, typed_times, with_clocks
from rnnforecast.data.columns.numbers import NumberReader
from rnnforecast.data.columns.numeric_times import NUMERIC_STYLES, numeric_style, numeric_times
from rnnforecast.data.table import Column, Table
from rnnforecast.data.wording import listed
from rnnforecast.errors import InputError
from rnnforecast.panel import Floats

_CLOCK_PARTS = {"hour": (HOUR, 24), "minute": (MINUTE, 59), "second": (SECOND, 60)}
_PART_ORDER = ("year", "month", "day", "hour", "minute", "second")


def find_time_columns(numbers: NumberReader, free: Sequence[Column]) -> list[Column]:
    """The time's columns among those with no other role. Empty if the rows are simply in order."""
    table, free = numbers.table, free[:200]
    parts = {
        part: column
        for column in reversed(free)
        if (part := names.time_part(column.name)) and _is_part(column, part)
    }
    clocks = [column for column in free if _is_clock(column)]
    dates = [column for column in free if column not in clocks and _is_date(numbers, column)]
    clocks = clocks or [column for column in free if _is_bare_clock(column)]
    within_day = clocks[:1] or _leading(parts, "hour", "minute", "second")
    if dates:
        date = max(dates, key=lambda c: (len(set(c.sample)) > 1, names.is_only_time_name(c.name)))
        has_clock = any(re.search(r":(?!00)|[1-9]0?:00", cell[:19]) for cell in date.sample)
        return [date] if has_clock else [date, *within_day]
    if "year" in parts:
        for chain in (("month", "day"), ("yearday",), ("week",), ("month",), ("quarter",)):
            if all(part in parts for part in chain):
                daily = chain[-1].endswith("day")
                return [parts["year"], *(parts[p] for p in chain), *(within_day if daily else [])]
    numeric = _numeric_time_column(numbers, free)
    if numeric:
        dated = numeric_style(numeric.name, numbers.quietly(numeric)) in ("compact", "serial")
        return [numeric, *(c for c in within_day if dated and c is not numeric)]
    for column in [*(c for c in free if names.is_date_name(c.name)), *clocks]:
        if column.sample and not numbers.is_numeric(column):
            raise InputError(
                f"{table.where(column)}: cannot read these as dates ({table.cite(column, 0)}). "
                "Give their form with --date-format, or name the time column with --time."
            )
    return []


def _leading(parts: dict[str, Column], *wanted: str) -> list[Column]:
    count = next((i for i, part in enumerate(wanted) if part not in parts), len(wanted))
    return [parts[part] for part in wanted[:count]]


def _share(column: Column, kind: Kind) -> float:
    kinds = [kind_of(cell) for cell in column.sample[:: max(len(column.sample) // 60, 1)]]
    return kinds.count(kind) / max(len(kinds) - kinds.count(Kind.BLANK), 1)


def _is_clock(column: Column) -> bool:
    cells = column.sample[:50]
    clocks = [cell for cell in cells if looks_like_clock(cell)]
    # 01.02.24 is a date unless it is called a time.
    dotted = all(re.fullmatch(r"\d\d\.\d\d\.\d\d", cell) for cell in clocks)
    dated = names.is_date_name(column.name) or not any(cell.endswith(".00") for cell in clocks)
    return len(clocks) > 0.8 * len(cells) and not (dotted and dated)


def _is_bare_clock(column: Column) -> bool:
    """A time of day with no marks, such as 0930."""
    digits = all(re.fullmatch(r"\d{1,2}[0-5]\d|\d\d?", cell) for cell in column.sample)
    return column.name.lower() in ("time", "hhmm") and bool(column.sample) and digits


def _is_date(numbers: NumberReader, column: Column) -> bool:
    if column.holds_times or column.holds_numbers:
        return column.holds_times
    date_format = numbers.settings.date_format
    if date_format and "%" in date_format and column.sample:
        cells = Column.of_text(column.name, column.sample)
        table = Table(numbers.table.name, (cells,), np.arange(len(column.sample)))
        if text_times(table, cells, date_format, "").readable.mean() > 0.5:
            return True
    return _share(column, Kind.TIME) > 0.5


def _is_part(column: Column, part: str) -> bool:
    values = _part_values(Column.of_text(column.name, column.sample))
    low, high = {"year": (1000, 2999), "yearday": (1, 366), "week": (0, 53)}.get(part, (0, 60))
    return len(values) > 0 and np.mean((values >= low) & (values <= high) & (values % 1 == 0)) > 0.8


def _part_values(column: Column) -> Floats:
    """Numbers, month names, or labelled ones such as Q1, M01 and W05."""
    codes, labels = column.distinct
    values = []
    for label in labels.to_pylist():
        digits = re.fullmatch(r"(?i)(?:q|m|w|kw|week )?([0-9]{1,4})(?:\.0|月)?", label)
        values.append(float(digits[1]) if digits else month_number(label) or np.nan)
    return np.array(values, float)[codes]


def _numeric_time_column(numbers: NumberReader, free: Sequence[Column]) -> Column | None:
    """A column that its name marks as time, or a leading one whose values can only be times."""
    numeric = [c for c in free[:20] if c.sample and numbers.is_numeric(c)]
    if len(numbers.table.columns) == 1:
        return None
    counters = []
    for column in numeric:
        values = numbers.quietly(Column.of_text(column.name, column.sample))
        values = values[np.isfinite(values)]
        steps = np.diff(values)
        style = numeric_style(column.name, values)
        stepping = steps[steps != 0]
        even = len(stepping) > 1 and np.mean(np.isclose(stepping, np.median(stepping))) > 0.6
        leads = column is numeric[0] and (
            len(numeric) > 1 or len(free) < len(numbers.table.columns)
        )
        if style != "steps" and (names.is_time_name(column.name) or (leads and even)):
            if style in ("compact", "years") or even or names.is_only_time_name(column.name):
                return column
        elif names.is_only_time_name(column.name) and (even or not np.any(values % 1)):
            counters.append(column)
    return max(counters, key=lambda column: len(set(column.sample)), default=None)


def read_times(numbers: NumberReader, columns: Sequence[Column], usual: str | None) -> Times:
    """`usual` is the style in which a model's training data was written."""
    if len(columns) == 1:
        return _single(numbers, columns[0], usual)
    parts = {names.time_part(column.name): column for column in columns}
    clocks = [column for column in columns if _is_clock(column) or _is_bare_clock(column)]
    rest = [column for column in columns if column not in clocks]
    if len(parts) < len(rest) or "year" not in parts:
        if len(rest) > 1 and _is_part(rest[0], "year"):
            parts = dict(zip(_PART_ORDER, rest, strict=False))
        else:
            parts = {"date": (rest or clocks)[0], **dict(zip(_CLOCK_PARTS, rest[1:], strict=False))}
    values = {part: _part_values(c) for part, c in parts.items() if c not in clocks}
    date = _single(numbers, parts["date"], usual) if "date" in parts else _assembled(values)
    if not date.has_dates:
        raise InputError(
            f"{numbers.table.name}: {listed([column.name for column in columns])} do not make a "
            "time. Give --time a date and a time of day, or a year, month, day and hour."
        )
    wall, offsets = date.wall[date.codes], None
    for part, (length, most) in _CLOCK_PARTS.items():
        if part in values:
            known = (values[part] <= most) & (wall != NO_TIME)
            # Hours that run from 1 to 24 are named for their ends.
            wall = np.where(known, wall + np.nan_to_num(values[part]).astype(int) * length, NO_TIME)
    if clocks:
        codes, labels = clocks[0].distinct
        cells = labels.to_pylist()
        if all(cell.isdecimal() for cell in cells if cell) and max(map(len, cells)) > 2:
            cells = [cell and cell.zfill(4) for cell in cells]
        wall, offsets = with_clocks(wall, [parse_clock(cell) for cell in cells], codes)
    if offsets is not None:
        return Times(np.arange(len(wall)), wall, offsets, date.style)
    codes, wall = pd.factorize(wall)
    return replace(date, codes=codes, wall=wall, offsets=None, zone=None)


def _single(numbers: NumberReader, column: Column, usual: str | None) -> Times:
    date_format = numbers.settings.date_format
    if column.holds_times:
        return typed_times(column)
    if date_format and "%" not in date_format and date_format not in NUMERIC_STYLES:
        raise InputError(
            f"--date-format takes a form such as '%d/%m/%Y', or one of {listed(NUMERIC_STYLES, 9)}."
        )
    if date_format in NUMERIC_STYLES or (not date_format and numbers.is_numeric(column)):
        codes, labels = column.distinct
        values = numbers.quietly(Column(column.name, pa.chunked_array([labels])))
        guess = numeric_style(column.name, values[np.isfinite(values)])
        style = date_format or (usual if usual in NUMERIC_STYLES else guess)
        return numeric_times(codes, values, style)
    return text_times(numbers.table, column, date_format, usual)


def _assembled(parts: dict[str | None, Floats]) -> Times:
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
        first_monday = np.busday_offset(
            days.astype("M8[Y]") + np.timedelta64(3, "D"), 0, "backward", "Mon"
        )
        known &= parts["week"] <= 53
        days = first_monday + 7 * np.nan_to_num(parts["week"] - 1).astype(np.int64)
    codes, wall = pd.factorize(np.where(known, days.view(np.int64) * DAY, NO_TIME))
    return Times(codes, wall)


def is_time_like(column: Column) -> bool:
    """Whether a column that is not the time still only restates it, as a weekday does."""
    part = names.time_part(column.name)
    if part and column.name.lower() != "min":
        return _is_part(column, part)
    restating = ("weekday", "dayofweek", "day_of_week", "dow", "decimal date", "decimal year")
    return column.name.lower() in restating or names.is_date_name(column.name)
