"""Single times that a user types in an option."""

import datetime
import re

import numpy as np
import pandas as pd

from rnnforecast.data.cells.dates import DAY
from rnnforecast.data.columns.zones import now, tzinfo
from rnnforecast.data.times import EARLIEST, LATEST, STEP, microseconds
from rnnforecast.errors import InputError
from rnnforecast.wording import quoted

_WHOLE_PERIOD = r"\d{4}(-\d\d(-\d\d)?|Q[1-4])?"


def parse_time(time: object, has_dates: bool, zone: str | None, option: str) -> int:
    """A time on the data's own clock. Only ISO 8601 is taken as text, since it has one meaning."""
    text = str(time).strip()
    try:
        if not has_dates:
            return int(np.int64(round(float(text) * STEP)))
        if text.lower() in ("yesterday", "today"):
            return (now(zone) // DAY - (text.lower() == "yesterday")) * DAY
        if not re.match(r"\d{4}", text):
            raise ValueError(text)
        stamp = pd.Timestamp(time if isinstance(time, datetime.datetime) else text)
        stamp = stamp.tz_convert(tzinfo(zone)) if stamp.tz and zone else stamp
        wall = int(microseconds(pd.DatetimeIndex([stamp]))[0])
        if EARLIEST <= wall <= LATEST:
            return wall
    except (ValueError, OverflowError):
        pass
    wanted = "a time such as 2024-03-31 or 2024-03-31T18:00" if has_dates else "a step number"
    raise InputError(f"{option}: {quoted(text)} is not {wanted}.")


def parse_end(text: str, has_dates: bool, zone: str | None, option: str) -> int:
    """Like `parse_time`, but a day, month or year stands for its end."""
    start, text = parse_time(text, has_dates, zone, option), text.strip()
    if has_dates and re.fullmatch(_WHOLE_PERIOD, text):
        after = (pd.Period(text) + 1).start_time
        return int(microseconds(pd.DatetimeIndex([after]))[0]) - 1
    return start + DAY - 1 if has_dates and re.fullmatch(r"[A-Za-z]+|\d{8}", text) else start


def parse_range(text: str, has_dates: bool, zone: str | None) -> tuple[int, int]:
    """The first and last moment of START..END, or of one date. Either end may be left open."""
    start, dots, end = (part.strip() for part in text.partition(".."))
    first = parse_time(start, has_dates, zone, "--exclude") if start or not end else int(EARLIEST)
    end = end if dots else start
    last = parse_end(end, has_dates, zone, "--exclude") if end else int(LATEST)
    if last < first:
        raise InputError(f"--exclude: {quoted(text)} ends before it starts.")
    return first, last
