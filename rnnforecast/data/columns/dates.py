"""A whole column as times. Only its distinct dates and clock times are parsed."""

import re
import unicodedata

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rnnforecast.data.arrays import Codes, is_rising
from rnnforecast.data.cells.dates import (
    DAY,
    REWRITES,
    STAMP,
    Date,
    parse_clock,
    parse_clocks,
    parse_date,
)
from rnnforecast.data.columns.date_order import choose_order, format_order
from rnnforecast.data.table import Column, Table
from rnnforecast.data.times import EARLIEST, LATEST, NO_TIME, Times, microseconds, within_range
from rnnforecast.errors import InputError
from rnnforecast.panel import Ints
from rnnforecast.wording import quoted

_ISO_OFFSET = r"(Z|[-+]\d\d(:?\d\d)?)$"
_SHORTHANDS = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%D": "%m/%d/%y", "%R": "%H:%M"}  # not in pandas


def typed_times(column: Column) -> Times:
    """A column that already holds timestamps."""
    instants = column.data.to_numpy().view(np.int64)
    in_order = is_rising(instants)
    codes, distinct = (
        (np.arange(len(instants), dtype=np.int32), instants) if in_order else pd.factorize(instants)
    )
    if distinct.min() < EARLIEST or distinct.max() > LATEST:
        distinct = within_range(distinct)
    zone = column.data.type.tz
    if zone is None:
        return Times(codes, distinct)
    index = pa.array(distinct, mask=distinct == NO_TIME).cast(column.data.type).to_pandas()
    wall = microseconds(pd.DatetimeIndex(index))
    return Times(codes, wall, wall - distinct, zone=zone)


def text_times(
    table: Table, column: Column, date_format: str | None, usual: str | None, *, timed: bool = False
) -> Times:
    """`usual` is the style of a model's training data. `timed` days have their hours elsewhere."""
    codes, labels = column.distinct
    order = format_order(date_format) if date_format else None
    if date_format and not order:
        return _formatted(column, date_format)
    if iso := _iso(labels):
        return Times(codes, *iso)
    parts = pc.extract_regex(_rewritten(labels), STAMP)
    date_codes, dates = _joined(parts, "date", "year")
    clock_codes, clock_texts = _joined(parts, "clock", "bare")
    parsed = [parse_date(text) for text in dates]
    _check_years_given(table, column, dates, parsed)
    step = 1 if timed or len(labels) > 3 * len(dates) else None
    days, style = choose_order(table, column, parsed, date_codes[codes], order, usual, step)
    clocks = parse_clocks([text or "00:00" for text in clock_texts])
    return Times(codes, *with_clocks(days[date_codes], clocks, clock_codes), style)


def with_clocks(
    days: Ints, clocks: list[tuple[int, int | None] | None], codes: Codes
) -> tuple[Ints, Ints | None]:
    """Add to each day the time of day that its code points to. Gives wall times and offsets."""
    time = np.array([clock[0] if clock else NO_TIME for clock in clocks], np.int64)[codes]
    first = int(np.argmax(time == 0))
    before = time[:first][days[:first] == days[first]]
    if len(set(before)) > 2 and np.all(np.diff(before) >= 0) and before[-1] == time.max():
        # A spreadsheet shows 24:00 as 0:00, which then ends every date that has one.
        ends = pd.Series(time).groupby(days).agg(["min", "last"])
        time[time == 0] = DAY * ends["last"][ends["min"] == 0].eq(0).all()
    wall = np.where((days == NO_TIME) | (time == NO_TIME), NO_TIME, days + time)
    stated = [clock[1] if clock else None for clock in clocks]
    known = [offset for offset in stated if offset is not None]
    if not known:
        return wall, None
    return wall, np.array([known[0] if s is None else s for s in stated], np.int64)[codes]


def _iso(labels: pa.Array) -> tuple[Ints, Ints | None] | None:
    """The fast path: ISO 8601, with offsets throughout or with none."""
    cells = pc.if_else(pc.equal(labels, ""), None, labels)
    zoned = any(re.search(rf":\d\d(\.\d+)?{_ISO_OFFSET}", c) for c in labels[:2].to_pylist())
    kind = pa.timestamp("us", "UTC" if zoned else None)
    try:
        cells[:100].cast(kind)  # Arrow goes through every cell before it gives up.
        wall = pc.fill_null(cells.cast(kind).cast(pa.int64()), NO_TIME).to_numpy()
    except pa.ArrowInvalid:
        return None
    wall = within_range(wall)
    if not zoned:
        return wall, None
    endings = pc.dictionary_encode(pc.binary_slice(labels.cast(pa.binary()), -6, 2**30))
    if len(endings.dictionary) > 3 and pc.all(pc.ends_with(cells, "Z")).as_py():
        return wall, np.zeros_like(wall)
    stated = _offsets([ending.decode() for ending in endings.dictionary.to_pylist()])
    if len(set(stated.tolist())) > 3:  # perhaps the ends of intervals, as in 09:00-10:00
        return None
    offsets = stated[endings.indices.to_numpy()]
    return _shifted(wall, offsets), offsets


def _shifted(instants: Ints, offsets: Ints) -> Ints:
    return np.where(instants == NO_TIME, NO_TIME, instants + offsets)


def _offsets(cells: list[str]) -> Ints:
    endings = (re.search(_ISO_OFFSET, cell) for cell in cells)
    clocks = (parse_clock(f"00:00{ending[0] if ending else 'z'}") for ending in endings)
    return np.array([(clock and clock[1]) or 0 for clock in clocks], np.int64)


def _rewritten(labels: pa.Array) -> pa.Array:
    if not pc.all(pc.string_is_ascii(labels)).as_py():  # older Arrows do not compose letters
        labels = pa.array([unicodedata.normalize("NFKC", cell) for cell in labels.to_pylist()])
    labels = pc.replace_substring_regex(labels, r"\s\s+|\t", " ")
    for pattern, plain in REWRITES.items():
        some = labels[:: max(len(labels) // 5000, 1)]  # each pass over millions takes a second
        if pc.any(pc.match_substring_regex(some, pattern)).as_py():
            labels = pc.replace_substring_regex(labels, pattern, plain)
    return labels


def _joined(parts: pa.StructArray, first: str, second: str) -> tuple[Codes, list[str]]:
    text = pc.binary_join_element_wise(parts.field(first), parts.field(second), "")
    coded = pc.dictionary_encode(pc.fill_null(text, ""))
    return coded.indices.to_numpy(), coded.dictionary.to_pylist()


def _formatted(column: Column, date_format: str) -> Times:
    codes, labels = column.distinct
    cells = labels.to_pylist()
    full = re.sub("%[FTDR]", lambda code: _SHORTHANDS[code[0]], date_format)
    try:
        parsed = pd.to_datetime(cells, format=full, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"--date-format {quoted(date_format)}: {error}.") from None
    instants = within_range(microseconds(parsed))
    if "%z" not in date_format:
        return Times(codes, instants)
    offsets = _offsets(cells)
    return Times(codes, _shifted(instants, offsets), offsets)


def _check_years_given(
    table: Table, column: Column, texts: list[str], dates: list[Date | None]
) -> None:
    """Jan-21, Feb-21 are months, but Jan-21, Jan-22, Jan-23 are days that lack their year."""
    short = [
        date.numbers[1]
        for text, date in zip(texts, dates, strict=True)
        if date and re.fullmatch(r"\d\d\W*[^\W\d]{3,}\W*|[^\W\d]{3,}\W*\d\d", text)
    ]
    if len(set(short)) > 1 and np.mean(np.diff(short) == 0) > 0.5:
        raise InputError(
            f"{table.where(column)}: the dates have no year ({table.cite(column, 0)}). "
            "Export them with it; if the number is the year, use --date-format, such as '%b-%y'."
        )
