"""A whole column as times. Only its distinct dates and clock times are parsed."""

from __future__ import annotations

import datetime
import re
import unicodedata
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rnnforecast.data.cells.dates import (
    DAY,
    HOUR,
    REWRITES,
    STAMP,
    Date,
    day_number,
    parse_clock,
    parse_clocks,
    parse_date,
)
from rnnforecast.data.table import Bools, Codes, Column, Table, is_rising
from rnnforecast.data.wording import quoted
from rnnforecast.errors import InputError
from rnnforecast.notices import notify
from rnnforecast.panel import Ints

NO_TIME = np.iinfo(np.int64).min  # NumPy's NaT
EARLIEST, LATEST = (np.datetime64(year, "us").astype(np.int64) for year in ("1000", "9000"))

_ORDERS = {"dmy": "day-first", "mdy": "month-first", "ymd": "year-first"}
_ISO_OFFSET = r"(Z|[-+]\d\d(:?\d\d)?)$"


@dataclass(frozen=True)
class Times:
    """The time of every row, as codes into the times that occur."""

    codes: Codes
    wall: Ints  # microseconds on the local clock, or millionths of a step; NO_TIME if unreadable
    offsets: Ints | None = None  # from UTC, where the input states them
    style: str = "year-first"  # how they were written; "steps" if they are not dates
    zone: str | None = None  # where the input names one

    @property
    def has_dates(self) -> bool:
        return self.style != "steps"

    @property
    def readable(self) -> Bools:
        known = self.wall != NO_TIME
        return np.ones(len(self.codes), bool) if known.all() else known[self.codes]

    def filter(self, keep: Bools) -> Times:
        if keep.all():
            return self
        codes, used = pd.factorize(self.codes[keep])
        offsets = None if self.offsets is None else self.offsets[used]
        return Times(codes, self.wall[used], offsets, self.style, self.zone)


def microseconds(index: pd.DatetimeIndex) -> Ints:
    """The wall-clock times of an index."""
    return index.tz_localize(None).as_unit("us").to_numpy().view(np.int64)


def stamps(wall: Ints) -> pd.DatetimeIndex:
    return pd.DatetimeIndex(wall.view("M8[us]"))


def typed_times(column: Column) -> Times:
    """A column that already holds timestamps."""
    instants = column.data.to_numpy().view(np.int64)
    in_order = is_rising(instants)
    codes, distinct = (
        (np.arange(len(instants), dtype=np.int32), instants) if in_order else pd.factorize(instants)
    )
    if distinct.min() < EARLIEST or distinct.max() > LATEST:
        distinct = np.where((distinct < EARLIEST) | (distinct > LATEST), NO_TIME, distinct)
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
    order = _format_order(date_format) if date_format else None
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
    days, style = _choose_order(table, column, parsed, date_codes[codes], order, usual, step)
    clocks = parse_clocks([text or "00:00" for text in clock_texts])
    return Times(codes, *with_clocks(days[date_codes], clocks, clock_codes), style)


def with_clocks(
    days: Ints, clocks: list[tuple[int, int | None] | None], codes: Codes
) -> tuple[Ints, Ints | None]:
    """Add to each day the time of day that its code points to. Gives wall times and offsets."""
    time = np.array([clock[0] if clock else NO_TIME for clock in clocks], np.int64)[codes]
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
    known = (wall >= EARLIEST) & (wall <= LATEST)
    if not zoned:
        return np.where(known, wall, NO_TIME), None
    endings = pc.dictionary_encode(pc.binary_slice(labels.cast(pa.binary()), -6, 2**30))
    if len(endings.dictionary) > 3 and pc.all(pc.ends_with(cells, "Z")).as_py():
        return np.where(known, wall, NO_TIME), np.zeros_like(wall)
    stated = _offsets([ending.decode() for ending in endings.dictionary.to_pylist()])
    if len(set(stated.tolist())) > 3:  # perhaps the ends of intervals, as in 09:00-10:00
        return None
    offsets = stated[endings.indices.to_numpy()]
    return np.where(known, wall + offsets, NO_TIME), offsets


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


def _format_order(date_format: str) -> str | None:
    """The order, if that is all a format adds: then times of day and other marks may vary."""
    match = re.fullmatch(r"%-?([dmy])[-/.]%-?([dm])[-/.]%-?([dy])", date_format.lower())
    order = "".join(match.groups()) if match else None
    return order if order in _ORDERS else None


def _formatted(column: Column, date_format: str) -> Times:
    codes, labels = column.distinct
    cells = labels.to_pylist()
    try:
        parsed = pd.to_datetime(cells, format=date_format, errors="coerce", utc=True)
    except (ValueError, re.error) as error:
        raise InputError(f"--date-format {quoted(date_format)}: {error}.") from None
    instants = microseconds(parsed)
    instants = np.where((instants < EARLIEST) | (instants > LATEST), NO_TIME, instants)
    if "%z" not in date_format:
        return Times(codes, instants)
    offsets = _offsets(cells)
    return Times(codes, np.where(instants == NO_TIME, NO_TIME, instants + offsets), offsets)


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


def _days(dates: list[Date | None], order: str) -> Ints:
    """Each date read in this order where it allows a choice."""
    parts = []
    for date in dates:
        own = order if date is None or len(date.orders) > 1 else date.orders[0]
        fits = date is not None and own in date.orders
        parts.append(dict(zip(own, date.numbers, strict=True)) if date and fits else None)
    latest = _latest_year({part["y"] for part in parts if part and part["y"] < 100})
    days = np.full(len(dates), NO_TIME)
    for i, (part, date) in enumerate(zip(parts, dates, strict=True)):
        if part and date:
            year = part["y"] if part["y"] >= 100 else latest - (latest - part["y"]) % 100
            day = day_number(year, part["m"], part["d"]) if 1000 <= year < 9000 else None
            if day is not None and date.hour <= 24:
                days[i] = day * DAY + date.hour * HOUR
    return days


def _latest_year(years: set[int]) -> int:
    """The last of some two-digit years, in the century that keeps them together and past."""
    ordered = sorted(years) or [0]
    last = ordered[int(np.argmax(np.diff([*ordered, ordered[0] + 100])))]
    return last + (2000 if 2000 + last <= datetime.date.today().year + 15 else 1900)


def _choose_order(
    table: Table,
    column: Column,
    dates: list[Date | None],
    codes: Codes,
    given: str | None,
    usual: str | None,
    step: int | None,
) -> tuple[Ints, str]:
    """`step` is the days that are expected from one date to the next, if that is known."""
    open_orders = {order for date in dates if date and date.orders[1:] for order in date.orders}
    if given or not open_orders:
        return _days(dates, given or "ymd"), _ORDERS[given or "ymd"]
    readings = {order: _days(dates, order) for order in _ORDERS if order in open_orders}
    valid = {order: days != NO_TIME for order, days in readings.items()}
    most = max(np.count_nonzero(fits) for fits in valid.values())
    orders = [order for order in readings if np.count_nonzero(valid[order]) == most]
    for order in {"dmy", "mdy"} - {orders[0]}:
        others, own = valid[order] & ~valid[orders[0]], valid[orders[0]] & ~valid[order]
        if others.any() and own.any():
            first, second = (int(np.argmax(fits[codes])) for fits in (own, others))
            raise InputError(
                f"{table.where(column)}: the dates mix day-first and month-first "
                f"({table.cite(column, first)}; {table.cite(column, second)}). Write them one way."
            )
    orders = [order for order in orders if _ORDERS[order] == usual] or orders
    chosen = _most_regular({order: readings[order] for order in orders}, step)
    if chosen is None:
        row = int(np.argmax((readings["dmy"] != readings["mdy"])[codes]))
        raise InputError(
            f"{table.where(column)}: every date fits both day-first and month-first "
            f"({table.cite(column, row)}). Choose with --date-format '%d/%m/%Y' or '%m/%d/%Y'."
        )
    if usual is None:
        notify("date-order", f"{table.where(column)}: dates are {_ORDERS[chosen]} (--date-format).")
    return readings[chosen], _ORDERS[chosen]


def _most_regular(readings: dict[str, Ints], step: int | None) -> str | None:
    """The order whose dates fill a calendar clearly better than any other reading."""
    fills = {order: _fill(days, step) for order, days in readings.items()}
    if "ymd" in fills and len(fills) > 1:
        in_order = [order for order, days in readings.items() if _is_sorted(days)]
        # A two-digit year seldom comes first, unless only that puts the rows in order.
        fills["ymd"] *= 2 if in_order == ["ymd"] else 0.5
    best = max(fills, key=lambda order: fills[order])
    rivals = (order for order in fills if not np.array_equal(readings[order], readings[best]))
    return None if any(1.5 * fills[order] > fills[best] for order in rivals) else best


def _is_sorted(wall: Ints) -> bool:
    steps = np.diff(wall[wall != NO_TIME])
    return bool(np.all(steps >= 0) or np.all(steps <= 0))


def _fill(wall: Ints, step: int | None) -> float:
    """The share of the steps from first to last that have a date."""
    days = np.unique(wall[wall != NO_TIME] // DAY)
    if len(days) < 2:
        return 1.0
    step = step or int(np.quantile(np.diff(days), 0.25, method="lower"))
    return min(1.0, float((len(days) - 1) * step / np.ptp(days)))
