"""Times written as plain numbers: years, 20200105, Unix times, spreadsheet serials and steps."""

import numpy as np
import pandas as pd

from rnnforecast.data.arrays import Codes
from rnnforecast.data.cells import names
from rnnforecast.data.cells.dates import DAY, HOUR, MINUTE, SECOND
from rnnforecast.data.times import NO_TIME, STEP, Times, within_range
from rnnforecast.panel import Floats, Ints

NUMERIC_STYLES = ("steps", "years", "compact", "unix", "serial")
_SERIAL_OF_1970 = 25_569


def is_clock_step(seconds: float) -> bool:
    """Whether Unix times would step by this much, and not just any amount that grows evenly."""
    return seconds > 0 and max(seconds, 86_400) % min(seconds, 86_400) == 0


def numeric_style(name: str, values: Floats) -> str:
    if not len(values) or names.is_step_name(name):
        return "steps"
    low, high = np.quantile(values, [0.02, 0.98], method="nearest")
    if low >= 1000 and high <= 2200 and (low >= 1600 or names.time_part(name) == "year"):
        return "years"
    if low >= 1e5 and np.mean(_compact(values) != NO_TIME) > 0.95:
        return "compact"
    if any(1e8 * scale <= low and high < 5e9 * scale for scale in (1, 1e3, 1e6, 1e9)):
        return "unix"
    dated = names.is_date_name(name) or low >= 30_000
    return "serial" if dated and low >= 10_000 and high < 70_000 else "steps"


def numeric_times(codes: Codes, values: Floats, style: str) -> Times:
    """`values` are the distinct numbers that the rows' codes point into."""
    if style == "steps":
        return Times(codes, _whole(values, STEP), style=style)
    if style == "unix":
        typical = np.median(np.abs(np.nan_to_num(values)).clip(0, 1e20))
        unit = next((u for u in (1e6, 1e3, 1) if typical * u < 5e16), 1e-3)
        wall = _whole(values, unit)
    elif style == "serial":
        wall = _whole(np.round((values - _SERIAL_OF_1970) * (DAY // SECOND)), SECOND)
    else:
        wall = _years(values) if style == "years" else _compact(values)
    wall = within_range(wall)
    return Times(codes, wall, np.zeros_like(wall) if style == "unix" else None, style)


def _whole(values: Floats, unit: float) -> Ints:
    known = np.abs(values) < 2e18 / unit
    return np.where(known, np.round(np.where(known, values, 0) * unit).astype(np.int64), NO_TIME)


def _years(values: Floats) -> Ints:
    """Years, or decimal years such as 1949.083, which stand for the month they fall in."""
    known = (values >= 1000) & (values < 9000)
    years = np.where(known, values, 1970) - 1970
    gaps = np.diff(np.unique(years[known]))
    if len(gaps) and np.median(gaps) < 1 / 14:  # finer than months
        first, last = (np.floor(years + i).astype(np.int64).view("M8[Y]") for i in (0, 1))
        days = first.astype("M8[D]").view(np.int64)
        days = days + (years % 1 * (last.astype("M8[D]").view(np.int64) - days)).astype(np.int64)
        return np.where(known, days * DAY, NO_TIME)
    months = np.floor(years * 12 + 0.1).astype(np.int64).view("M8[M]")
    return np.where(known, months.astype("M8[us]").view(np.int64), NO_TIME)


def _compact(values: Floats) -> Ints:
    """202001, 20200105, and so on down to seconds."""
    digits = len(f"{np.median(np.nan_to_num(values).clip(0, 1e18)):.0f}")
    if digits not in (6, 8, 10, 12, 14):
        return np.full(len(values), NO_TIME)
    known = (values >= 18 * 10 ** (digits - 2)) & (values < 22 * 10 ** (digits - 2))
    full = np.where(known, values, 0).astype(np.int64) * 10 ** (14 - digits)
    full += 10**6 * (digits == 6)
    month, day, hour, minute, second = (full // 10**power % 100 for power in (8, 6, 4, 2, 0))
    parts = pd.DataFrame(
        {"year": np.where(known, full // 10**10, 1970), "month": month, "day": day}
    )
    days = pd.to_datetime(parts, errors="coerce").to_numpy().astype("M8[us]").view(np.int64)
    known &= (days != NO_TIME) & (hour <= 24) & (minute < 60) & (second < 60)
    known &= np.nan_to_num(values) % 1 == 0
    return np.where(known, days + hour * HOUR + minute * MINUTE + second * SECOND, NO_TIME)
