"""Time zones: from the offsets that times state to one local clock, and back."""

import datetime
import re
import zoneinfo
from dataclasses import replace

import numpy as np
import pandas as pd

from rnnforecast.data.arrays import Bools
from rnnforecast.data.cells.dates import DAY, HOUR, MINUTE, parse_clock
from rnnforecast.data.times import Times, microseconds, stamps
from rnnforecast.errors import InputError, suggestion
from rnnforecast.notices import notify
from rnnforecast.panel import Ints
from rnnforecast.wording import quoted

# One zone for each common set of clock-change rules.
_RULES = (
    *("Europe/Berlin", "Europe/London", "Europe/Helsinki", "Europe/Moscow", "Atlantic/Azores"),
    *("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles"),
    *("America/Anchorage", "America/Halifax", "America/St_Johns", "America/Mexico_City"),
    *("America/Santiago", "America/Sao_Paulo", "Australia/Sydney", "Australia/Adelaide"),
    *("Pacific/Auckland", "Asia/Jerusalem", "Asia/Tehran", "Africa/Cairo"),
)


def tzinfo(zone: str) -> datetime.tzinfo:
    """A zone from its name, such as Europe/Berlin, or its fixed offset, such as +01:00."""
    if re.fullmatch(r"(?i)(utc|gmt)?([-+][\d:]+)?|z", zone) and (
        clock := parse_clock(f"0:00{zone}")
    ):
        return datetime.timezone(datetime.timedelta(microseconds=clock[1] or 0))
    try:
        return zoneinfo.ZoneInfo(zone)
    except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
        hint = suggestion(zone.title(), zoneinfo.available_timezones())
        raise InputError(
            f"--timezone: {quoted(zone)} is not a zone such as Europe/Berlin.{hint}"
        ) from None


def localised(wall: Ints, zone: str, *, first: bool = True) -> pd.DatetimeIndex:
    """Clock times as moments. `first` picks between the two that a repeated hour could mean."""
    return stamps(wall).tz_localize(
        tzinfo(zone), ambiguous=np.full(len(wall), first), nonexistent=pd.Timedelta(hours=1)
    )


def on_clock(instants: Ints, zone: str) -> Ints:
    return microseconds(stamps(instants).tz_localize("UTC").tz_convert(tzinfo(zone)))


def repeated_and_skipped(wall: Ints, zone: str) -> tuple[Bools, Bools]:
    first, second = localised(wall, zone), localised(wall, zone, first=False)
    return np.asarray(first != second), microseconds(first) != wall


def now(zone: str | None) -> int:
    """The local clock: that of the zone, or else of this machine."""
    present = datetime.datetime.now(tzinfo(zone) if zone else None)
    return int(np.datetime64(present.replace(tzinfo=None), "us").astype(np.int64))


def in_one_zone(times: Times, name: str, asked: str | None, usual: str | None) -> Times:
    """The times on one local clock: the zone asked for, or else one that gives their offsets."""
    if not times.has_dates:
        return times
    if asked:
        tzinfo(asked)
    if times.offsets is None:
        return replace(times, zone=asked or usual)
    instants = times.instants
    zone = asked or _matching_zone(instants, times, usual)
    if zone is None and not np.any(times.wall % DAY):
        return replace(times, offsets=None, zone=None)  # dates, each at its own midnight
    if zone is None:
        notify("timezone", f"{name}: the offsets fit no one zone, so times are UTC (--timezone).")
    elif zone in _RULES and zone not in (asked, usual, times.zone):
        notify("timezone", f"{name}: the clock changes as it does in {zone} (--timezone).")
    zone = zone or usual or "UTC"
    return replace(times, wall=on_clock(instants, zone), zone=zone)


def _matching_zone(instants: Ints, times: Times, usual: str | None) -> str | None:
    assert times.offsets is not None
    named = [zone for zone in (times.zone, usual) if zone]
    first = int(times.offsets[0])
    fixed = [] if np.ptp(times.offsets) else [offset_text(first) if first else "UTC"]
    some = slice(None, None, max(len(instants) // 100, 1))
    for zone in (*named, *fixed, *_RULES):
        parts = (some, slice(None))
        if all(np.array_equal(on_clock(instants[part], zone), times.wall[part]) for part in parts):
            return zone
    return None


def offset_text(offset: int) -> str:
    hours, rest = divmod(abs(offset), HOUR)
    return f"{'-' if offset < 0 else '+'}{hours:02}:{rest // MINUTE:02}"


def may_be_clock_change(wall: Ints, zone: str | None) -> Bools:
    """Whether each time lies in an hour that comes twice, or may do if the zone is not known."""
    if zone:  # an hour is also often labelled by its end
        return repeated_and_skipped(wall, zone)[0] | repeated_and_skipped(wall - HOUR, zone)[0]
    night = stamps(wall + HOUR)
    autumn = np.isin(night.month, (3, 4, 9, 10, 11))  # north or south
    return np.asarray(autumn & (night.day_of_week == 6) & (night.hour <= 5))
