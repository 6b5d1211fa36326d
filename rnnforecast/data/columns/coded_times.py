"""Times that only the whole column explains: 2010-11 is a month, a week or a financial year."""

import re

import numpy as np
import pyarrow as pa

from rnnforecast.data.arrays import Bools
from rnnforecast.data.cells import names
from rnnforecast.data.cells.dates import looks_like_date, period_length
from rnnforecast.data.cells.kinds import is_time_label
from rnnforecast.data.table import Column

_PERIODS = {
    "financial-year": "{}",
    "year-quarter": "{}Q{}",
    "year-month": "{}M{}",
    "year-week": "{}W{}",
}
_YEARS = r"(?:1[6-9]|2[01])\d\d"
_YEAR = rf"(?P<year>{_YEARS})"
_YEAR_FIRST = re.compile(rf"{_YEAR}(?P<mark>[-/.,_ \u2013]?)(?P<count>\d\d?|(?<=\D)\d{{4}})", re.A)
_YEAR_LAST = re.compile(rf"(?P<count>\d\d?)(?P<mark>[-/.]){_YEAR}", re.A)
_WHOLE_YEAR = re.compile(rf"(?i)((full )?year|jahr) {_YEARS}|[fc]y ?\d+[-/]\d\d")
_TO_DATE = re.compile(r"(?i)\b([wmqy]td|to.date|partial|incomplete)\b")
_MOST_LABELS = 50_000


def decoded(column: Column, usual: str | None = None) -> tuple[Column, str | None] | None:
    """The column in a spelling with one meaning, and the style to remember it by."""
    if column.holds_times or not _mostly([len(cell) < 10 for cell in column.sample]):
        return None
    codes, labels = column.distinct
    if len(labels) > _MOST_LABELS:
        return None
    cells = labels.to_pylist()
    style, spelled = None, _run_together(column.name, cells)
    if spelled is None:
        style, spelled = _periods(column.name, cells, usual)
    return (Column.of_codes(column.name, codes, pa.array(spelled)), style) if spelled else None


def _mostly(truths: list[bool]) -> bool:
    return sum(truths) > 0.8 * len(truths)


def _run_together(name: str, cells: list[str]) -> list[str] | None:
    """31012020 and 200131, with the marks put back."""
    digits = [cell for cell in cells if cell.isdecimal()]
    width = max(map(len, digits), default=0)
    if width not in (6, 8) or not names.is_date_name(name) or _mostly([*map(_is_compact, digits)]):
        return None
    padded = (cell.zfill(width) if cell.isdecimal() else cell for cell in cells)
    marked = [re.sub(r"^(\d\d)(\d\d)(\d+)$", r"\1/\2/\3", cell) for cell in padded]
    return marked if _mostly([looks_like_date(cell) for cell in marked if cell]) else None


def _is_compact(digits: str) -> bool:
    return bool(re.match(_YEAR, digits)) and looks_like_date(digits)


def _periods(name: str, cells: list[str], usual: str | None) -> tuple[str | None, list[str] | None]:
    matches = [_YEAR_FIRST.fullmatch(cell) or _YEAR_LAST.fullmatch(cell) for cell in cells]
    found = [match for match in matches if match]
    if not _mostly([bool(match) for match, cell in zip(matches, cells, strict=True) if cell]):
        return None, None
    pointed = found[0]["mark"] in (".", ",") and found[0].re is _YEAR_FIRST
    # As a number, October 2020 loses its zero and becomes 2020.1.
    width = 2 if pointed and any(match["count"][0] == "0" for match in found) else 1
    pairs = {m[0]: (int(m["year"]), int(m["count"].ljust(width, "0"))) for m in found}
    style = usual if usual in _PERIODS else _style(name, list(pairs.values()), found[0]["mark"])
    if style is None or (style == "year-week" and pointed and not _is_weekly(name)):
        return None, None
    return style, [_PERIODS[style].format(*pairs[c]) if c in pairs else c for c in cells]


def _style(name: str, pairs: list[tuple[int, int]], mark: str) -> str | None:
    counts = {count for _, count in pairs}
    if len(counts) < 2 or (not mark and not names.is_time_name(name)):
        return None
    if mark and all(count in (year + 1, (year + 1) % 100) for year, count in pairs):
        return "financial-year"
    if min(counts) < 1 or max(counts) > 53:
        return None
    if _is_weekly(name) or (max(counts) > 13 and len(counts) > 13):
        return "year-week"
    if counts == {1, 2, 3, 4} and (len(pairs) > 4 or names.time_part(name) == "quarter"):
        return "year-quarter"
    return "year-month" if mark in (".", ",") and max(counts) <= 12 else None


def _is_weekly(name: str) -> bool:
    return names.mentions(name, "week", "yearweek", "wk", "kw", "woche")


def summary_rows(column: Column) -> Bools | None:
    """The rows for years, quarters or a time to date, in a column mostly of shorter periods."""
    if column.holds_times or not any(len(cell) < 10 for cell in column.sample):
        return None
    codes, labels = column.distinct
    cells = labels.to_pylist() if len(labels) <= _MOST_LABELS else []
    if not any(map(_is_period, cells[:: len(cells) // 50 + 1])):
        return None
    months = np.array([*map(_months_covered, cells)])
    summaries = np.zeros(len(cells), bool)
    for length in (12, 6, 3):
        longer = months == length
        rest = [cell for cell, known in zip(cells, longer | summaries, strict=True) if not known]
        shorter = (_is_period(cell) for cell in rest[:: max(len(rest) // 50, 1)])
        if len(rest) > 1.5 * longer.sum() > 0 and _mostly([*shorter]):
            summaries |= longer
    return summaries[codes] if summaries.any() else None


def _months_covered(cell: str) -> int:
    if _TO_DATE.search(cell):
        return 12
    dated = cell if re.search(r"\d\d", cell) else cell and f"{cell} 2000"  # a bare Q1
    if len(re.findall(r"\d+", dated)) < 3 and looks_like_date(dated):
        return period_length(dated)[0]
    return 12 * bool(_WHOLE_YEAR.fullmatch(cell))


def _is_period(cell: str) -> bool:
    return is_time_label(cell) or (len(cell) > 4 and _is_compact(cell))
