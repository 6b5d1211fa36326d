"""Columns that each hold a part of the time: a year, a month, an hour or a time of day."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rnnforecast.data.cells import names
from rnnforecast.data.cells.dates import interval_starts, looks_like_clock, month_number
from rnnforecast.data.table import Column
from rnnforecast.panel import Floats

PART_ORDER = ("year", "month", "day", "hour", "minute", "second")
_RANGES = {"year": (1000, 2999), "quarter": (1, 4), "month": (1, 12), "week": (0, 53)}
_RANGES |= {"day": (1, 31), "yearday": (1, 366), "hour": (0, 24)}
_LETTERS = {"month": r"M\d\d", "quarter": r"(Q|Qtr) ?0?\d", "week": r"K?W ?\d\d?"}
_ROMAN_NUMERALS = ("I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII")
_SLOTS_IN_A_DAY = (24, 48, 96, 144, 288)
_HOUR_WORDS = ("hour", "hours", "hr", "he", "stunde", "hora", "ora", "heure")
_SLOT_WORDS = ("period", "periodo", "interval", "slot", "block", "isp", "ptu")


def find_parts(columns: Sequence[Column]) -> dict[str, Column]:
    """The columns by the part that their names or their cells show them to hold."""
    parts: dict[str, Column] = {}
    stem = names.shared_stem([column.name for column in columns])
    for column in columns:
        part = names.time_part(column.name.removeprefix(stem)) or _spelled_part(column)
        if column.name.lower().startswith("mm") and "hour" in parts:
            part = "minute"
        if part and is_part(column, part):
            parts.setdefault(part, column)
    if "year" not in parts and len(columns) > 2 and names.is_unnamed(columns[0].name):
        return parts | _in_place(columns[:-1], parts)
    return parts


def _spelled_part(column: Column) -> str | None:
    """The part that cells such as Jan, M01 or Q1 give."""
    if column.holds_numbers or column.holds_times:
        return None
    cells = column.sample[:48]
    months = [month_number(cell) for cell in cells]
    if sum(map(bool, months)) > 0.8 * len(cells) and len(set(months)) > 1:
        return "month"
    for part, pattern in _LETTERS.items():
        # Such codes could also name machines or wards.
        lettered = sum(bool(re.fullmatch(pattern, cell)) for cell in cells) > 0.8 * len(cells)
        unnamed = names.is_time_name(column.name) or names.is_unnamed(column.name)
        if lettered and unnamed:
            return part
    return None


def _in_place(columns: Sequence[Column], known: dict[str, Column]) -> dict[str, Column]:
    """With no names: a year, then each finer part for as long as rows share their time."""
    parts: dict[str, Column] = {}
    for part, column in zip(PART_ORDER[:5], columns, strict=False):
        times = pd.DataFrame({name: c.data[:400].to_pylist() for name, c in parts.items()})
        needed = not parts or times.duplicated().mean() > 0.4
        if not (needed and (names.is_unnamed(column.name) or column is known.get(part))):
            break
        if not is_part(column, part):
            break
        parts[part] = column
    return parts if len(parts) > 1 or (parts and known) else {}


def is_part(column: Column, part: str) -> bool:
    values = part_values(column.sampled)
    low, high = _RANGES.get(part, (0, 60))
    return len(values) > 0 and bool(np.mean((values >= low) & (values <= high)) > 0.75)


def part_values(column: Column) -> Floats:
    """Numbers, month names, Roman numerals, or labelled ones such as Q1, M01 and W05."""

    def value(cell: str) -> float:
        if cell in _ROMAN_NUMERALS:
            return _ROMAN_NUMERALS.index(cell) + 1
        digits = re.fullmatch(
            r"(?i)(?:[qmwh]|kw|qtr|week)? ?([0-9]{1,4})(?:\.0|[年月日]|\*+)?", cell
        )
        return float(digits[1]) if digits else month_number(cell) or np.nan

    return column.mapped(value, float)


def is_clock(column: Column) -> bool:
    cells = column.sample[:50]
    if names.mentions(column.name, *_HOUR_WORDS) and interval_starts(cells):
        return True
    clocks = [cell for cell in cells if looks_like_clock(cell)]
    # 01.02.24 is a date unless it is called a time.
    dotted = all(re.fullmatch(r"\d\d\.\d\d\.\d\d", cell) for cell in clocks)
    dated = names.is_date_name(column.name) or not any(cell.endswith(".00") for cell in clocks)
    return len(clocks) > 0.8 * len(cells) and not (dotted and dated)


def is_bare_clock(column: Column) -> bool:
    """A time of day with no marks, such as 0930."""
    digits = all(re.fullmatch(r"\d\d?([0-5]\d){0,2}", cell) for cell in column.sample)
    named = column.name.lower().strip("<>") in ("time", "hhmm", "hhmmss", "uhrzeit")
    return named and bool(column.sample) and digits


def is_slot(column: Column) -> bool:
    """Whether a column counts off the hours, half hours or quarter hours of each day."""
    named = names.mentions(column.name, *_HOUR_WORDS, *_SLOT_WORDS) and column.sample
    if not named or not all(re.fullmatch(r"[Hh]?\d{1,3}", cell, re.A) for cell in column.sample):
        return False
    values = part_values(column)
    counts = np.bincount(values[~np.isnan(values)].astype(np.int64))
    usual = int(np.count_nonzero(counts > 0.5 * counts.max()))
    return usual == slots_in_a_day(values) and len(counts) <= 1.05 * usual + 1


def slots_in_a_day(values: Floats) -> int:
    """The day on which the clocks go back has a few more."""
    highest = np.nanmax(values, initial=0)
    return next((count for count in _SLOTS_IN_A_DAY if highest <= 1.05 * count), 24)
