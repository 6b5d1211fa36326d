"""Find the column or columns that hold the time."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

import numpy as np
import pyarrow.compute as pc

from rnnforecast.data.cells import names
from rnnforecast.data.cells.dates import month_number
from rnnforecast.data.cells.kinds import Kind, kind_of
from rnnforecast.data.columns.coded_times import decoded, summary_rows
from rnnforecast.data.columns.dates import text_times
from rnnforecast.data.columns.identity import count_series
from rnnforecast.data.columns.numbers import NumberReader
from rnnforecast.data.columns.numeric_times import is_clock_step, numeric_style
from rnnforecast.data.columns.time_parts import (
    PART_ORDER,
    find_parts,
    is_bare_clock,
    is_clock,
    is_part,
    is_slot,
)
from rnnforecast.data.limits import MAX_MAGNITUDE
from rnnforecast.data.table import Column, Table
from rnnforecast.errors import InputError
from rnnforecast.panel import Floats
from rnnforecast.wording import listed

_CHAINS = (("month", "day"), ("yearday",), ("week",), ("month",), ("quarter",))
_DATE_LIKE = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)|\d\d?([-/.])\d\d?\2\d\d")


def find_time_columns(numbers: NumberReader, free: Sequence[Column]) -> list[Column]:
    """The time's columns among those with no other role. Empty if the rows are simply in order."""
    free = sorted(free[:200], key=numbers.table.is_partition)  # often only the day of loading
    parts = find_parts(free)
    clocks = [column for column in free if is_clock(column)]
    date = _main_date([c for c in free if c not in clocks and _is_date(numbers, c)])
    clocks = clocks or [column for column in free if is_bare_clock(column)]
    within_day = clocks[:1] or [parts[p] for p in takewhile(parts.get, PART_ORDER[3:])]
    within_day = within_day or [column for column in free if is_slot(column)][:1]
    if date is None or date.variety == 1 or not names.is_only_time_name(date.name):
        other = _without_a_date(numbers, [c for c in free if c is not date], parts, within_day)
        if other and (date is None or _is_finer(numbers, other, date)):
            return other
    if date is None:
        _refuse_unread_dates(numbers, free, clocks)
        _refuse_unread_headers(numbers, free)
        return []
    _refuse_tables_side_by_side(numbers.table, date)
    has_clock = any(re.search(r":(?!00)|[1-9]0?:00", cell[:19]) for cell in date.sample)
    return [date] if has_clock else _with_needed([date], within_day)


def _with_needed(date: list[Column], within_day: list[Column]) -> list[Column]:
    """A sunrise, a duration or a minimum looks like a part of the time, but adds nothing to it."""
    columns = list(date)
    for column in (column for column in within_day if column not in date):
        if names.mentions(column.name, "duration", "avg", "average"):
            break
        named = names.is_time_name(column.name) or names.time_part(column.name)
        doubtful = not named or column.name.lower() == "min"
        if doubtful and count_series([*columns, column]) < 1.2 * count_series(columns):
            break
        columns.append(column)
    return columns


def _refuse_tables_side_by_side(table: Table, date: Column) -> None:
    twin = table.find(f"{date.name}_2") or table.find(f"{date.name}.1")
    if twin and not twin.data.equals(date.data):
        raise InputError(
            f"{table.name}: {listed([date.name, twin.name])} hold different dates, as tables side "
            "by side do. Choose one with --time, and its values with --target."
        )


def _main_date(dates: list[Column]) -> Column | None:
    """Not an export's stamp or a date that rows lack, and the day where there is also its month."""
    dates = [column for column in dates if column.variety > 1] or dates
    if len(dates) > 1:
        filled = [_filled_rows(c) for c in dates]
        dates = [c for c, count in zip(dates, filled, strict=True) if count >= 0.99 * max(filled)]
    named = [column for column in dates if names.is_only_time_name(column.name)]
    finest = max((column.variety for column in named), default=0)
    return next((c for c in named if 1.5 * c.variety >= finest), dates[0] if dates else None)


def _filled_rows(column: Column) -> int:
    if column.holds_times:
        return len(column.data) - int(column.data.null_count)
    dates = pc.replace_substring_regex(column.text(), r"^(1900|1970)-01-01.*", "")  # placeholders
    is_old = pc.any(pc.match_substring_regex(dates, "^19[07]")).as_py()  # then they are real
    return int(pc.sum(pc.match_substring_regex(column.text() if is_old else dates, r"\d")).as_py())


def _is_finer(numbers: NumberReader, columns: list[Column], date: Column) -> bool:
    """Whether these are the time, and the date only says when the figures were last changed."""
    first = columns[0]
    named = names.is_only_time_name(first.name) or names.time_part(first.name)
    dated = numeric_style(first.name, _sampled(numbers, first)) != "steps"
    return bool(named) and dated and math.prod(c.variety for c in columns) > 1.5 * date.variety


def _without_a_date(
    numbers: NumberReader, free: list[Column], parts: dict[str, Column], within_day: list[Column]
) -> list[Column]:
    for chain in _CHAINS:
        if all(part in parts for part in ("year", *chain)):
            daily = chain[-1].endswith("day")
            return _with_needed([parts[p] for p in ("year", *chain)], within_day if daily else [])
    numeric = _numeric_time_column(numbers, free)
    if numeric is None:
        return []
    dated = numeric_style(numeric.name, _sampled(numbers, numeric)) in ("compact", "serial")
    return _with_needed([numeric], within_day if dated else [])


def _refuse_unread_dates(
    numbers: NumberReader, free: Sequence[Column], clocks: list[Column]
) -> None:
    """Rows whose dates were not understood must not pass for steps in order."""
    for column in free:
        cells = column.sample
        changing = np.mean([a != b for a, b in pairwise(cells)] or 0) > 0.5
        dated = changing and np.mean([bool(_DATE_LIKE.search(cell)) for cell in cells]) > 0.8
        suspect = dated or column in clocks or names.is_date_name(column.name)
        if suspect and cells and not numbers.is_numeric(column):
            table = numbers.table
            hint = " Or name the separator with --delimiter." if len(table.columns) == 1 else ""
            raise InputError(
                f"{table.where(column)}: cannot read these as dates ({table.cite(column, 0)}). "
                "Give their form with --date-format, name the time column with --time, "
                f"or take the rows in order with --time none.{hint}"
            )


def _refuse_unread_headers(numbers: NumberReader, free: Sequence[Column]) -> None:
    """Nor must the lines of a sheet whose headers each join a time and a label."""

    def is_labelled_time(name: str) -> bool:
        rests = (name.rpartition(" ")[0], name.partition(" ")[2])
        return any(kind_of(rest) is Kind.TIME or month_number(rest) for rest in rests)

    found = [column.name for column in free if is_labelled_time(column.name)]
    if len(found) > max(2, len(free) / 2) and not numbers.settings.label:
        raise InputError(
            f"{numbers.table.name}: cannot tell which of the columns {listed(found, 3)} are the "
            "history, or of what time. Head each with a whole date, and mark it Actual or Budget "
            "(AC or BU), if at all. If each row is a step, use --time none."
        )


def _sampled(numbers: NumberReader, column: Column) -> Floats:
    values = numbers.quietly(column.sampled)
    return values[np.abs(values) < MAX_MAGNITUDE]


def _share(column: Column, kind: Kind) -> float:
    kinds = [kind_of(cell) for cell in column.sample[:: max(len(column.sample) // 60, 1)]]
    return kinds.count(kind) / max(len(kinds) - kinds.count(Kind.BLANK), 1)


def _is_date(numbers: NumberReader, column: Column) -> bool:
    if column.holds_times:
        return True
    date_format = numbers.settings.date_format
    if date_format and "%" in date_format and column.sample:
        cells = column.sampled
        table = Table(numbers.table.name, (cells,), np.arange(len(column.sample)))
        if text_times(table, cells, date_format, "").readable.mean() > 0.5:
            return True
    if _share(column, Kind.TIME) > 0.5:
        return True
    # Plain numbers may be anything, so they need a name or the first place.
    some = column.sampled
    if names.is_time_name(column.name) or _share(column, Kind.NUMBER) < 0.5:
        return decoded(some) is not None or summary_rows(some) is not None
    return column is numbers.table.columns[0] and summary_rows(some) is not None


def _numeric_time_column(numbers: NumberReader, free: Sequence[Column]) -> Column | None:
    """A column that its name marks as time, or a leading one whose values can only be times."""
    tried = [*free[:20], *(c for c in free[20:] if names.time_part(c.name) == "year")]
    numeric = [c for c in tried if c.sample and numbers.is_numeric(c)]
    if len(numbers.table.columns) == 1:
        return None
    counters = []
    for column in numeric:
        values = _sampled(numbers, column)
        steps = np.diff(values)
        style = numeric_style(column.name, values)
        stepping = steps[steps != 0]
        even = len(stepping) > 1 and np.mean(np.isclose(stepping, np.median(stepping))) > 0.6
        rising = even or (len(stepping) > 9 and np.mean(stepping > 0) > 0.9)
        leads = column is numeric[0] or (style == "compact" and values.min() > 1e7)
        leads |= style == "unix" and even and is_clock_step(abs(np.median(stepping)))
        leads &= len(numeric) > 1 or len(free) < len(numbers.table.columns)
        if style != "steps" and (names.is_time_name(column.name) or (leads and even)):
            if style in ("compact", "years") or even or names.is_only_time_name(column.name):
                return column
        elif names.is_only_time_name(column.name) and (rising or not np.any(values % 1)):
            counters.append(column)
    return max(counters, key=lambda column: column.variety, default=None)


def is_time_like(column: Column) -> bool:
    """Whether a column that is not the time still only restates it, as a weekday does."""
    part = names.time_part(column.name)
    if part and column.name.lower() != "min":
        return is_part(column, part)
    restating = ("weekday", "dayofweek", "day_of_week", "dow", "decimal date", "decimal year")
    stamped = names.is_date_name(column.name) or names.mentions(column.name, "unix", "unixtime")
    zoned = re.fullmatch(r"(?i)time.?zone|tz|utc.?offset|dst.?(flag)?", column.name)
    return column.name.lower() in restating or stamped or bool(zoned)
