"""Whether a column of dates such as 03/04/24 puts the day, the month or the year first."""

import datetime
import re

import numpy as np

from rnnforecast.data.arrays import Codes
from rnnforecast.data.cells.dates import DAY, HOUR, Date, day_number
from rnnforecast.data.table import Column, Table
from rnnforecast.data.times import NO_TIME
from rnnforecast.errors import InputError
from rnnforecast.notices import notify
from rnnforecast.panel import Ints

_ORDERS = {"dmy": "day-first", "mdy": "month-first", "ymd": "year-first"}


def format_order(date_format: str) -> str | None:
    """The order, if that is all a format adds: then times of day and other marks may vary."""
    # pandas takes %Z for a name such as Europe/Berlin, and knows no CEST.
    date = re.sub(r"[ T]%.*%Z$", "", date_format).replace("%F", "%Y-%m-%d")
    match = re.fullmatch(r"%-?([dmy])[-/.]%-?([dm])[-/.]%-?([dy])", date.lower())
    order = "".join(match.groups()) if match else None
    return order if order in _ORDERS else None


def choose_order(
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
