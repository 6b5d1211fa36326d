"""`--freq`: plain words, durations and pandas aliases."""

import re
from dataclasses import replace

from rnnforecast.data.calendars.calendar import EVERY_DAY, MONTH_END, Calendar
from rnnforecast.data.calendars.closures import WEEKDAYS
from rnnforecast.data.cells.dates import DAY, HOUR, MINUTE, SECOND, WEEK, month_number
from rnnforecast.data.times import STEP
from rnnforecast.errors import InputError
from rnnforecast.wording import quoted

EVENTS = "events"  # no calendar: each row of a series is its next step

_OFFICE_HOURS = tuple((24 * day + 9, 24 * day + 17) for day in range(5))
_NAMED = {
    "us microsecond": Calendar("time", 1),
    "l millisecond": Calendar("time", 1000),
    "s sec second secondly": Calendar("time", SECOND),
    "t min minute minutely": Calendar("time", MINUTE),
    "quarter-hourly": Calendar("time", 15 * MINUTE),
    "half-hourly": Calendar("time", 30 * MINUTE),
    "h hr hour hourly": Calendar("time", HOUR),
    "bh business-hour office-hour": Calendar("time", HOUR, opening=_OFFICE_HOURS),
    "d day daily": Calendar("time", DAY),
    "b weekday business business-day workday": Calendar("time", DAY, opening=((0, 5),)),
    "week weekly": Calendar("time", WEEK),
    "fortnight fortnightly biweekly": Calendar("time", 2 * WEEK),
    "sms semimonthly": Calendar("month", 1, days=(1, 15)),
    "mo month monthly": Calendar("month", 1),
    "quarter quarterly": Calendar("month", 3),
    "half-yearly semiannual": Calendar("month", 6),
    "year yearly annual annually": Calendar("month", 12),
}


def parse_freq(text: str, has_dates: bool) -> tuple[Calendar, bool]:
    """The calendar, and whether the text fixes its anchor, as W-SUN does and "weekly" does not."""
    if not has_dates:
        if not re.fullmatch(r"[1-9]\d{0,8}", text):
            raise InputError(f"--freq: the data has no dates, so {quoted(text)} must be a count.")
        return Calendar("step", int(text) * STEP), False
    match = re.fullmatch(r"(?:every )?([1-9]\d{0,3})?[ -]?([A-Za-z][A-Za-z -]*)", text.strip())
    found = _calendar(int(match[1] or 1), match[2]) if match else None
    if not found or found[0].step_length > 36_600 * DAY:
        raise InputError(
            f"--freq: {quoted(text)} is not a frequency. Use hourly, daily, weekdays, weekly, "
            "monthly, quarterly or yearly, a duration such as 15min, or an alias such as W-SUN."
        )
    return found


def _calendar(count: int, typed: str) -> tuple[Calendar, bool] | None:
    word = "week" if typed == "w" else typed.lower().replace(" ", "-")  # W ends on a Sunday
    if typed == "ms":  # MS is the start of the month
        return Calendar("time", count * 1000), False
    if week := re.fullmatch(rf"w(?:-({'|'.join(WEEKDAYS)}))?", word):
        phase = WEEKDAYS.index(week[1] or "sun") * DAY
        return Calendar("time", count * WEEK, phase, labels="end"), True
    if typed == "m" and count > 1:
        return None  # minutes or months
    if alias := re.fullmatch(r"(b?)([mqya])([se]?)(?:-([a-z]{3}))?", word):
        step, at_start = count * {"m": 1, "q": 3}.get(alias[2], 12), alias[3] == "s"
        month = month_number(alias[4]) if alias[4] else 1 if at_start else 12
        if month is None:
            return None
        days, weekmask = (1 if at_start else MONTH_END,), "1111100" if alias[1] else EVERY_DAY
        calendar = Calendar("month", step, (month - 1) % step, days=days, weekmask=weekmask)
        return replace(calendar, labels=None if at_start else "end"), typed not in ("m", "q", "y")
    for words, calendar in _NAMED.items():
        is_anchored = bool(calendar.opening) or len(calendar.days) > 1
        if {word, word.removesuffix("s")} & set(words.split()) and (count == 1 or not is_anchored):
            return replace(calendar, step=count * calendar.step), is_anchored
    return None
