"""One date or time of day as people write it."""

import datetime
import re
import unicodedata
from typing import NamedTuple

SECOND = 1_000_000  # times are whole microseconds throughout
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY

_MONTH_NAMES = (
    "january januar jänner janvier enero gennaio janeiro januari январь января",
    "february februar février fevrier febrero febbraio fevereiro februari февраль февраля",
    "march märz maerz mrz mars marzo março maart mrt март марта",
    "april avril abril aprile апрель апреля",
    "may mai mayo maggio maio mei maj май мая",
    "june juni juin junio giugno junho июнь июня",
    "july juli juillet julio luglio julho июль июля",
    "august août aout agosto augustus augusti август августа",
    "september septembre septiembre settembre setembro сентябрь сентября",
    "october oktober octobre octubre ottobre outubro октябрь октября",
    "november novembre noviembre novembro ноябрь ноября",
    "december dezember décembre decembre diciembre dicembre dezembro декабрь декабря",
)
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, 5, len(name))
    if name[:length] != "jui"
}
_WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday"
_GERMAN_WEEKDAYS = "montag dienstag mittwoch donnerstag freitag samstag sonntag"
_FILLERS = {
    *(day[:length] for day in _WEEKDAYS.split() for length in (2, 3, 4, 5, 9)),
    *(day[:length] for day in _GERMAN_WEEKDAYS.split() for length in (2, 10)),
    *("st", "nd", "rd", "th", "of", "de", "er", "at", "fy", "cy", "x", "г"),  # noqa: RUF001
    *"年月日년월일",
}
_PERIODS = {"q": "q", "qtr": "q", "quarter": "q", "t": "q", "h": "h", "s": "h", "m": "m"}
_PERIODS |= dict.fromkeys(("w", "wk", "week", "kw", "cw"), "w")
_ZONE_HOURS = {
    **{"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2, "mez": 1},
    **{"mesz": 2, "eet": 2, "eest": 3, "msk": 3, "jst": 9, "kst": 9, "aest": 10, "aedt": 11},
    **{"est": -5, "edt": -4, "cst": -6, "cdt": -5, "mst": -7, "mdt": -6, "pst": -8, "pdt": -7},
}

_ZONE = rf"(?:{'|'.join(_ZONE_HOURS)})?(?: ?[-+]\d\d?(?::?\d\d)?)?"
_HALF = r" ?[ap]\.?m\.?"
_TIME_OF_DAY = rf"\d\d?(?::\d\d(?::\d\d(?:[.,:]\d+)?)?(?:{_HALF})?|{_HALF})"
# Read by Arrow as well as by `re`. A clock with dots, an h or no marks needs a date before it.
STAMP = (
    rf"(?i)^(?P<date>.*?)(?:(?:^|[ t_,]+|[ ][-@][ ])(?P<clock>{_TIME_OF_DAY} ?{_ZONE})"
    rf"(?: uhr)?(?P<year> \d{{4}})?|[ t_](?P<bare>(?:\d\d?[.h]\d\d(?:\.\d\d)?|\d{{6}})z?))?$"
)
_STAMP = re.compile(STAMP)
_CLOCK = re.compile(
    r"(\d\d?)(?:[:.h]?(\d\d)(?:[:.]?(\d\d)(?:[.,:](\d+))?)?)? ?(?:([ap])\.?m\.?)? ?"
    r"([a-z]+)? ?(?:([-+])(\d\d?):?(\d\d)?)?"
)
_EPOCH = datetime.date(1970, 1, 1)


class Date(NamedTuple):
    """Three numbers in the order typed, and the orders in which they may be meant."""

    numbers: tuple[int, int, int]
    orders: tuple[str, ...] = ("ymd",)
    hour: int = 0


def month_number(word: str) -> int | None:
    return _MONTHS.get(word.lower().rstrip("."))


def day_number(year: int, month: int, day: int) -> int | None:
    """Days since 1970, or None if there is no such date."""
    try:
        return (datetime.date(year, month, day) - _EPOCH).days
    except (ValueError, OverflowError):
        return None


def normalised(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", cell).lower().strip("'\"=").split())


def parse_date(text: str) -> Date | None:
    """A date with no time of day. A period, such as 2020Q1, stands for its first day."""
    text = re.sub(r"[(\[].*[)\]]$", "", normalised(text)).strip()
    if span := re.fullmatch(r"(.{6,30}?) (?:-|to|\u2013) .{6,30}|([-\d]{10})/[-\d]{10}", text):
        text = span[1] or span[2]
    if len(text) > 60 or re.search(r"[^\w\s./,'-]", text):
        return None
    tokens = [t for t in re.findall(r"[0-9]+|[^\W\d_]+", text) if t not in _FILLERS]
    numbers = [token for token in tokens if token.isdecimal()]
    words = [token for token in tokens if not token.isdecimal()]
    if not numbers or len(words) > 1:
        return None
    if not words:
        return _numeric_date(numbers)
    if words[0] in _PERIODS:
        return _period(_PERIODS[words[0]], numbers, tokens.index(words[0]))
    month = month_number(words[0])
    return _named_date(month, numbers) if month else None


def _numeric_date(numbers: list[str]) -> Date | None:
    if len(numbers) == 1:
        digits = numbers[0]
        if len(digits) not in (4, 6, 8, 10):
            return None
        numbers = [digits[:4], digits[4:6] or "1", digits[6:8] or "1", digits[8:] or "0"]
    shape = "".join("y" if len(n) == 4 else "n" if len(n) <= 2 else "?" for n in numbers)
    first, second, third, hour = [*map(int, numbers), 1, 0, 0][:4]
    if shape in ("yn", "ynn", "ynnn"):
        return Date((first, second, third), hour=hour if len(shape) == 4 else 0)
    if shape == "ny":
        return Date((second, first, 1))
    if shape == "nny":
        return Date((first, second, third), ("dmy", "mdy"))
    if shape == "nnn" and len(numbers[2]) == 2:
        orders = ("dmy", "mdy", "ymd") if len(numbers[0]) == 2 else ("dmy", "mdy")
        return Date((first, second, third), orders)
    return None


def _named_date(month: int, numbers: list[str]) -> Date | None:
    sizes = [len(number) for number in numbers]
    if sizes in ([4], [2]):
        return Date((int(numbers[0]), month, 1))
    if len(sizes) != 2 or min(sizes) > 2 or max(sizes) not in (2, 4):
        return None
    year, day = numbers if sizes[0] == 4 else reversed(numbers)
    return Date((int(year), month, int(day)))


def _period(kind: str, numbers: list[str], letter_at: int) -> Date | None:
    """2020Q1, Q1 2020, 1Q20, 2020H2, 2020M01, 2020-W05 or 2020-W05-3."""
    if len(numbers) not in (2, 3) or (len(numbers) == 3 and kind != "w"):
        return None
    year_first = len(numbers[0]) == 4 or (letter_at == 1 and len(numbers[0]) > len(numbers[1]))
    year, count = numbers[:2] if year_first else numbers[1::-1]
    if len(year) != 4 and (len(year) != 2 or kind != "q"):
        return None
    if kind != "w":
        return Date((int(year), (int(count) - 1) * {"q": 3, "h": 6, "m": 1}[kind] + 1, 1))
    try:
        day = datetime.date.fromisocalendar(int(year), int(count), int([*numbers, "1"][2]))
    except (ValueError, OverflowError):
        return None
    return Date((day.year, day.month, day.day))


def parse_clock(text: str) -> tuple[int, int | None] | None:
    """The time since midnight and any offset from UTC. 24:00 is the end of the day."""
    match = _CLOCK.fullmatch(normalised(text))
    if not match:
        return None
    hour, minute, second = (int(part or 0) for part in match.groups()[:3])
    fraction, half, zone, sign, zone_hours, zone_minutes = match.groups()[3:]
    if (
        hour > (12 if half else 24)
        or minute > 59
        or second > 60
        or zone not in (None, *_ZONE_HOURS)
    ):
        return None
    if half:
        hour = hour % 12 + 12 * (half == "p")
    time = hour * HOUR + minute * MINUTE + second * SECOND + int(f"{fraction or ''}000000"[:6])
    if not sign:
        return time, _ZONE_HOURS[zone] * HOUR if zone else None
    offset = int(zone_hours) * HOUR + int(zone_minutes or 0) * MINUTE
    return (time, -offset if sign == "-" else offset) if offset <= 14 * HOUR else None


def looks_like_date(cell: str) -> bool:
    stamp = _STAMP.match(normalised(cell)) if len(cell) < 80 else None
    date = parse_date(stamp["date"] + (stamp["year"] or "")) if stamp else None
    if date is None:
        return False
    for order in date.orders:
        part = dict(zip(order, date.numbers, strict=True))
        year = part["y"] + 2000 * (part["y"] < 100)
        if 1000 <= year < 3000 and day_number(year, part["m"], part["d"]) is not None:
            return True
    return False


def looks_like_clock(cell: str) -> bool:
    marked = re.match(r"(?i)\d\d?(:\d\d|\.\d\d\.\d\d$|h\d\d$| ?[ap]m$)", cell)
    return bool(marked and parse_clock(cell))
