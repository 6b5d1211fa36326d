"""Tables whose column headers are times, turned into a row for each series and time."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress, pairwise

import numpy as np
import pandas as pd
import pyarrow as pa

from rnnforecast.data.arrays import Bools
from rnnforecast.data.cells import names
from rnnforecast.data.cells.dates import (
    RAISED_FOOTNOTE,
    Date,
    looks_like_clock,
    looks_like_date,
    month_number,
    parse_date,
)
from rnnforecast.data.cells.kinds import Kind, kind_of, names_a_total
from rnnforecast.data.cells.numbers import is_missing, parse_number
from rnnforecast.data.cells.scenarios import ACTUAL, PLAN
from rnnforecast.data.columns.coded_times import summary_rows
from rnnforecast.data.columns.time_parts import find_parts, is_part
from rnnforecast.data.table import Column, Table, unique_names
from rnnforecast.errors import InputError
from rnnforecast.notices import notify
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.wording import counted, quoted

_FEWEST_DATES, _FEWEST_STEPS = 3, 20
_MANY_COLUMNS, _FEWEST_ROWS = 10_000, 10
_WITHIN_A_YEAR = ({"month"}, {"quarter"}, {"week"}, {"month", "day"})


def lengthened(table: Table, settings: ReadSettings) -> Table:
    """The table in long form, if its headers are dates, months, times of day or numbered steps."""
    if not settings.holds_series:
        return table
    title, headers = _time_headers(table, is_labelled=bool(settings.label))
    if not headers or any(table.find(name) in headers for name in settings.target):
        _check_rows_enough(table)
        return table
    if title in ("time", "year"):
        _check_one_column_each(table, headers)
    _check_calendar_years(table, list(headers.values()))
    keep = ~(_repeated_totals(table, headers) | _percentages_among_amounts(table, headers))
    table = table.filter(keep)
    headers = {table.column(column.name, "a time"): time for column, time in headers.items()}
    kept = [column for column in table.columns if column not in headers]
    if title not in ("time", "step"):  # where a row's total would pass for a driver known ahead
        asked = (*settings.target, *settings.id, *settings.future, *settings.past, *settings.static)
        named = [table.find(name) for name in (*asked, settings.label or "")]
        kept = [column for column in kept if column in named or not _sums_its_row(column.name)]
    if all(column is table.find(settings.label or "") for column in kept):
        kept.insert(0, Column("id", pa.chunked_array([np.arange(1, len(table) + 1)])))
    rows = np.tile(np.arange(len(table)), len(headers))
    columns = [Column.of_codes(c.name, c.distinct[0][rows], c.distinct[1]) for c in kept]
    title, value = unique_names([*(column.name for column in kept), title, "value"])[-2:]
    which = np.repeat(np.arange(len(headers)), len(table))
    columns.append(Column.of_codes(title, which, pa.array(list(headers.values()))))
    typed = all(column.holds_numbers for column in headers)
    cells = [c.data.cast(pa.float64(), safe=False) if typed else c.text() for c in headers]
    chunks = [chunk for part in cells for chunk in part.chunks]
    columns.append(Column(value, pa.chunked_array([pa.concat_arrays(chunks)])))
    first, *_, last = (quoted(column.name) for column in headers)
    notify(
        "wide",
        f"{table.name}: the headers of {counted(len(headers), 'column')}, {first} to {last}, "
        "are read as times.",
    )
    long = replace(table, columns=tuple(columns), lines=table.lines[rows])
    if title in ("day", "year"):  # not every month has a 31st, nor every year a 53rd week
        return long.filter(~columns[-1].mapped(is_missing, bool))
    return long


def _time_headers(table: Table, *, is_labelled: bool) -> tuple[str, dict[Column, str]]:
    """A name for what the headers hold, and the time that each column stands for."""
    if len(table.columns) < _FEWEST_DATES or not len(table):
        return "", {}
    columns = table.columns
    dates = (plain := _dates(columns)) or _dates_after_a_word(columns)
    others = [column for column in columns if column not in dates][:12]
    parts = find_parts(others)
    dated = any(map(_holds_dates, others)) or {"year", "month", "day"} <= set(parts)
    timed = dated or any(names.is_only_time_name(column.name) for column in others)
    numbered = all(name.isdecimal() for name in dates.values())  # perhaps stores 1001, 1002...
    years = all(re.fullmatch(r"(19|20)\d\d", name) for name in dates.values())
    if len(dates) > 1 and years and not dated and set(parts) in _WITHIN_A_YEAR:
        return "year", dates
    if not plain and years and not timed and len(dates) >= _FEWEST_DATES:
        return "year", dates
    dates = dates if plain or not (is_labelled or _holds_dates(columns[0])) else {}
    is_named = kind_of(columns[0].cell(0)) is Kind.TEXT
    # "Year" in the corner names the headers.
    numbered &= dated or not (years and is_named and names.time_part(columns[0].name) == "year")
    if len(dates) >= max(_FEWEST_DATES, len(columns) // 6) and not (numbered and timed):
        return "time", dates
    yearly = "year" in parts or (names.is_unnamed(columns[0].name) and is_part(columns[0], "year"))
    months = {column: column.name for column in columns if month_number(column.name)}
    if len(months) == 12 and yearly and not dated:
        return "month", months
    quarters = {c: c.name for c in columns if re.fullmatch(r"(?i)(q|qtr) ?[1-4]", c.name)}
    if len(quarters) == 4 and yearly and not dated:
        return "quarter", quarters
    clocks = {column: column.name for column in columns if looks_like_clock(column.name)}
    if len(clocks) >= _FEWEST_DATES and dated:
        return "clock", clocks
    stem, steps = _numbered(columns)
    if is_labelled and not timed and len(steps) > 2 and names.is_only_time_name(stem):
        return "step", steps
    stem, steps = _numbered(columns[1:])
    if dated and (unit := _unit_of_a_day(stem, steps)):
        return unit, steps
    if not dated and {"year", "month"} <= set(parts) and len(steps) == 31:
        return "day", steps
    labelled = is_named and not timed
    if labelled and len(months) == 12:
        return "step", {column: str(step) for step, column in enumerate(months, 1)}
    enough = _FEWEST_DATES if names.is_only_time_name(stem) else _FEWEST_STEPS
    return ("step", steps) if labelled and len(steps) >= enough else ("", {})


def _dates(columns: Sequence[Column]) -> dict[Column, str]:
    """The columns of history, without budgets or the totals for each quarter and year."""

    def time(column: Column) -> str | None:
        text = ACTUAL.sub("", RAISED_FOOTNOTE.sub("", column.name)).strip(" -_:")
        is_time = looks_like_date(text) or re.fullmatch(r"(19|20)\d\d[-/]\d\d(\d\d)?", text)
        return text if is_time and not PLAN.search(text) else None

    if not any(map(time, columns[:: len(columns) // 200 * 2 + 1])):
        return {}
    dates = {column: text for column in columns if (text := time(column))}
    longer = summary_rows(Column.of_text("", [*dates.values()]))
    return dates if longer is None else dict(compress(dates.items(), ~longer))


def _dates_after_a_word(columns: Sequence[Column]) -> dict[Column, str]:
    """Such as sales_2019 or "Persons 2020K1", where the same words go before every time."""
    found = {c: m for c in columns if (m := re.fullmatch(r"(\D+)((?:19|20)\d\d\S*)", c.name))}
    stems = {match[1] for match in found.values()}
    if len(stems) != 1 or PLAN.search(stems.pop()) or len(found) <= len(columns) / 4:
        return {}
    own = {Column(match[2], column.data): column for column, match in found.items()}
    return {own[column]: time for column, time in _dates([*own]).items()}


def _sums_its_row(name: str) -> bool:
    return names_a_total(name) or bool(re.fullmatch(r"(?i)(h|half|q|qtr) ?[1-4]|ytd", name))


def _check_one_column_each(table: Table, headers: dict[Column, str]) -> None:
    """A header that comes twice has been given a suffix, which may read as a day or a month."""
    columns = {column.name: column for column in table.columns}
    for name in (column.name for column in headers if f"{column.name}_1" not in columns):
        twin = columns.get(f"{name}_2")
        if twin and Kind.NUMBER in map(kind_of, twin.sample):
            raise InputError(
                f"{table.name}: more than one column holds the values of {quoted(name)}. Keep one "
                "for each time, or mark the others as Budget or YTD."
            )


def _check_rows_enough(table: Table) -> None:
    if len(table.columns) > _MANY_COLUMNS and len(table) < _FEWEST_ROWS:
        raise InputError(
            f"{table.name}: {len(table.columns):,} columns and {counted(len(table), 'row')}. Over "
            f"{_MANY_COLUMNS:,} columns need {_FEWEST_ROWS} rows or more, unless the headers are "
            "times. Save it in long form, with a row for each series and time."
        )


def _check_calendar_years(table: Table, times: list[str]) -> None:
    """A fiscal year's number does not say in which calendar year its months lie."""
    for before, after in pairwise(times[:40]):
        months = [parse_date(time) or parse_date(f"{time} 2000") for time in (before, after)]
        year = months[0].numbers[0] if months[0] else 0
        if months == [Date((year, 12, 1)), Date((year, 1, 1))]:
            raise InputError(
                f"{table.name}: the column {quoted(after)} follows {quoted(before)} within one "
                "year, as in a fiscal year. Head each column with its month and calendar year."
            )


def _repeated_totals(table: Table, headers: dict[Column, str]) -> Bools:
    """Several rows that are all just called Total cannot be told apart as series."""
    labels = [c for c in table.columns[:4] if c not in headers and not c.holds_numbers]
    rows = pd.DataFrame({i: column.text().to_pandas() for i, column in enumerate(labels)})
    repeated = rows[rows.duplicated(keep=False)]
    totals = [row for row, *cells in repeated.itertuples() if any(map(names_a_total, cells))]
    return np.isin(np.arange(len(table)), totals)


def _percentages_among_amounts(table: Table, headers: dict[Column, str]) -> Bools:
    """A few rows such as a margin or a growth rate, which follow from the others."""
    rows = np.zeros(len(table), bool)
    for column in list(headers)[:: len(headers) // 8 + 1]:
        if any(cell.endswith("%") for cell in column.sample):
            rows |= column.mapped(lambda cell: cell.endswith("%"), bool)
    if not 0 < rows.mean() <= 0.5:
        return np.zeros(len(table), bool)
    skipped = f"{counted(int(rows.sum()), 'row')} of percentages among amounts"
    notify(
        "skipped-lines", f"{table.name}: skipped {skipped}, from {table.line(int(rows.argmax()))}."
    )
    return rows


def _numbered(columns: Sequence[Column]) -> tuple[str, dict[Column, str]]:
    """Columns that count up by one, such as d_1, d_2 and d_3, and the word before the number."""
    matches = ((column, re.fullmatch(r"(\D{0,8})([0-9]{1,6})", column.name)) for column in columns)
    found = {column: match for column, match in matches if match}
    stems = {match[1] for match in found.values()}
    if len(stems) != 1 or set(np.diff([int(match[2]) for match in found.values()])) != {1}:
        return "", {}
    return stems.pop(), {column: match[2] for column, match in found.items()}


def _unit_of_a_day(stem: str, steps: dict[Column, str]) -> str | None:
    """Where each row is a day: hours or shorter periods, unless the numbers may be of stores."""
    if len(steps) in (24, 25) and names.mentions(stem, "h", "he", "hr", "hour", "ora", "hora"):
        return "hour"
    if len(steps) == 24 and not stem and min(map(int, steps.values())) < 2 and _is_cycle([*steps]):
        return "hour"
    is_periods = len(steps) in (48, 96) and names.mentions(stem, "hh", "sp", "period", "interval")
    return "period" if is_periods else None


def _is_cycle(columns: list[Column]) -> bool:
    """Whether their medians change smoothly, and from the last to the first too, as hours do."""
    cells = [
        [parse_number(c, ".") or parse_number(c, ",") for c in k.sample[:100]] for k in columns
    ]
    levels = pd.DataFrame(cells, dtype=float).fillna(0).median(axis=1).to_numpy()
    changes = np.abs(levels - np.roll(levels, 1))
    return bool(changes.max() < 0.5 * np.ptp(levels) and changes.sum() < 4.2 * np.ptp(levels))


def _holds_dates(column: Column) -> bool:
    return column.holds_times or kind_of(column.cell(0)) is Kind.TIME
