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

_LENGTHS = {
    1: "us microsecond",
    1000: "l millisecond",
    SECOND: "s sec second secondly",
    MINUTE: "t min minute minutely",
    15 * MINUTE: "quarter-hourly",
    30 * MINUTE: "half-hourly",
    HOUR: "h hr hour hourly",
    DAY: "d day daily",
    WEEK: "week weekly",
    2 * WEEK: "fortnight fortnightly biweekly",
}
_MONTHS = {1: "mo month monthly", 3: "quarter quarterly", 6: "half-yearly semiannual"}
_MONTHS[12] = "year yearly annual annually"
_NAMED = {
    "b weekday business business-day workday": Calendar("time", DAY, opening=((0, 5),)),
    "bh business-hour office-hour": Calendar(
        "time", HOUR, opening=tuple((24 * day + 9, 24 * day + 17) for day in range(5))
    ),
    "sms semimonthly": Calendar("month", 1, days=(1, 15)),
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
    word = typed.lower().replace(" ", "-")
    if typed == "ms":  # MS is the start of the month
        return Calendar("time", count * 1000), False
    if word == "w" and typed == "w":
        word = "week"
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
    spellings = {word, word.removesuffix("s")}
    for length, words in _LENGTHS.items():
        if spellings & set(words.split()):
            return Calendar("time", count * length), False
    for months, words in _MONTHS.items():
        if spellings & set(words.split()):
            return Calendar("month", count * months), False
    named = (calendar for words, calendar in _NAMED.items() if spellings & set(words.split()))
    return next(((calendar, True) for calendar in named if count == 1), None)
