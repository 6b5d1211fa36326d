"""One date or time of day as people write it."""

import datetime
import re
import unicodedata
from typing import NamedTuple

from rnnforecast.data.cells.vocabulary import FILLERS, MONTHS, PERIODS, ZONE_HOURS

SECOND = 1_000_000  # times are whole microseconds throughout
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
WEEK = 7 * DAY

# Unicode's normal form would make it one more digit.
RAISED_FOOTNOTE = re.compile(r"(?<=\d) ?[⁰¹²³⁴-⁹]+[)⁾]?$")
_ZONE = r"(?:z|[a-z]{3,5})?(?: ?[-+]\d\d?(?::?\d\d)?)?"
_HALF = r" ?[ap]\.?m\.?"
_TIME_OF_DAY = rf"\d\d?(?::\d\d(?::\d\d(?:[.,:]\d+)?)?(?:{_HALF})?|{_HALF})"
# Read by Arrow as well as by `re`. A clock with dots, an h or no marks needs a date before it.
STAMP = (
    rf"(?i)^(?P<date>.*?)(?:(?:^|[ t_,]+|[ ][-@][ ])(?P<clock>{_TIME_OF_DAY} ?{_ZONE})"
    rf"(?P<year> \d{{4}})?|[ t_](?P<bare>(?:\d\d?[.h]\d\d(?:\.\d\d)?|\d{{6}})z?))?$"
)
_STAMP = re.compile(STAMP)
_DAY = r"\d+[-/.]\d+[-/.]\d+"
# Other spellings, rewritten in this order as the date and clock time that STAMP expects.
REWRITES = {
    r"(\d) ?[⁰¹²³⁴-⁹]+[)⁾]?$": r"\1",
    r"(\d.*?) ?[(\[][^(\[]*[)\]]$": r"\1",  # a remark in brackets
    r"""^['="\[]+|['"\]*†]+$""": "",
    r"(?i)^(?:w/[ec]|week (?:of|ending|ended|commencing|starting|beginning)):? ": "",
    r"(?i)^(.*\d{4}.*?) (?:-|–|to|bis) .*\d{4}.*$": r"\1",  # noqa: RUF001
    rf"^({_DAY})(?: ?[-–/] ?| to ){_DAY}$": r"\1",  # noqa: RUF001
    r"(:\d\d) [-–] (\d\d?:\d\d)$": r"\1",  # noqa: RUF001
    r"(?i)(:\d\d ?[-+]\d{4}) [a-z]{3,5}$": r"\1",
    r"(?i)([ap])\. m\.": r"\1m",
    r"(?i) (\d\d?)\.(\d\d)\.(\d\d(?:\.\d+)? ?[ap]m)": r" \1:\2:\3",
    r"(\d{4}):(\d\d:\d\d)": r"\1 \2",
    r"(?i)^(\d{8})[-:t_ ](\d\d)(\d\d)(\d\d)([-+z].*)?$": r"\1 \2:\3:\4\5",
    r"(?i)^(\d{8})[-:t_ ](\d\d)(\d\d)([-+z].*)?$": r"\1 \2:\3\4",
    rf"(?i)^({_DAY})[-_ t](\d\d)[-_](\d\d)[-_](\d\d)$": r"\1 \2:\3:\4",
    rf"(?i)^({_DAY})[ t](\d\d?)$": r"\1 \2:00",
    r"(?i)^(\d\d?:[\d:]+(?: ?[ap]m)?),? (\w+[-/. ,]+\w+[-/. ,]+\d+)$": r"\2 \1",
    r" ?(\d+)[时時시] ?(\d\d)[分분] ?(\d\d)[秒초]$": r" \1:\2:\3",
    r" ?(\d+)[时時시] ?(\d\d)[分분]$": r" \1:\2",
    r" ?(\d+)[时時시]$": r" \1:00",
    r" ?(?:오전|上午|午前) ?([\d:]+)$": r" \1 am",
    r" ?(?:오후|下午|午後) ?([\d:]+)$": r" \1 pm",
}
_REWRITES = [(re.compile(pattern), plain) for pattern, plain in REWRITES.items()]
_INTERVAL = re.compile(r"(\d\d?(?:[:.]\d\d){0,2}) ?[-\u2013] ?(\d\d?(?:[:.]\d\d){0,2})")
_CLOCK = re.compile(
    r"(\d\d?)(?:[:.h]?(\d\d)(?:[:.]?(\d\d)(?:[.,:](\d+))?)?)? ?(?:([ap])\.?m\.?)? ?"
    r"(z|[a-z]{3,5})? ?(?:([-+])(\d\d?):?(\d\d)?)?"
)
_EPOCH = datetime.date(1970, 1, 1)
_MONTHS_IN = {"q": 3, "h": 6, "m": 1}


class Date(NamedTuple):
    """Three numbers in the order typed, and the orders in which they may be meant."""

    numbers: tuple[int, int, int]
    orders: tuple[str, ...] = ("ymd",)
    hour: int = 0


def month_number(word: str) -> int | None:
    return MONTHS.get(word.lower().rstrip("."))


def day_number(year: int, month: int, day: int) -> int | None:
    """Days since 1970, or None if there is no such date."""
    try:
        return (datetime.date(year, month, day) - _EPOCH).days
    except (ValueError, OverflowError):
        return None


def _normalised(cell: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", RAISED_FOOTNOTE.sub("", cell)).lower().split())


def parse_date(text: str) -> Date | None:
    """A date with no time of day. A period, such as 2020Q1, stands for its first day."""
    text = re.sub("[年月日년월일第份]", " ", _normalised(text))
    if len(text) > 60 or re.search(r"[^\w\s./,'-]", text):
        return None
    if year := re.fullmatch(r"fy ?'?(\d\d)", text):
        return Date((int(year[1]), 1, 1))
    tokens = [t for t in re.findall(r"[0-9]+|[^\W\d_]+", text) if t not in FILLERS]
    numbers = [token for token in tokens if token.isascii() and token.isdecimal()]
    words = [token for token in tokens if token not in numbers]
    if not numbers or len(words) > 2:
        return None
    if not words:
        return _numeric_date(numbers)
    if len(words) == 1 and words[0] in PERIODS:
        return _period(PERIODS[words[0]], numbers, tokens.index(words[0]))
    first, last = month_number(words[0]), month_number(words[-1])
    if not first or not last:
        return None
    if len(words) == 1:
        return _named_date(first, numbers)
    is_span = [len(number) for number in numbers] == [4]  # such as Nov-Jan 2020
    return Date((int(numbers[0]) - (first > last), first, 1)) if is_span else None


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
        return Date((int(year), (int(count) - 1) * _MONTHS_IN[kind] + 1, 1))
    try:
        day = datetime.date.fromisocalendar(int(year), int(count), int([*numbers, "1"][2]))
    except (ValueError, OverflowError):
        return None
    return Date((day.year, day.month, day.day))


def period_length(text: str) -> tuple[int, int]:
    """The months and days that a readable date covers: (3, 0) for 2020Q1, and (0, 1) for a day."""
    sizes = [len(number) for number in re.findall(r"\d+", text)]
    words = re.findall(r"[^\W\d_]+", re.sub("[年第]", " ", _normalised(text)))
    months = [month for word in words if (month := month_number(word))]
    if len(sizes) == 1 and months:  # one month, or a span such as Nov-Jan 2020
        return (months[-1] - months[0]) % 12 + 1, 0
    if len(sizes) == 1:
        return {2: (12, 0), 4: (12, 0), 6: (1, 0)}.get(sizes[0], (0, 1))
    if len(sizes) != 2 or max(sizes) > 4 or months:
        return 0, 1
    kind = next((PERIODS[word] for word in words if word in PERIODS), "m")
    return (0, 7) if kind == "w" else (_MONTHS_IN[kind], 0)


def parse_clock(text: str) -> tuple[int, int | None] | None:
    """The time since midnight and any offset from UTC. 24:00 is the end of the day."""
    match = _CLOCK.fullmatch(_normalised(text))
    if not match:
        return None
    hour, minute, second = (int(part or 0) for part in match.groups()[:3])
    fraction, half, zone, sign, zone_hours, zone_minutes = match.groups()[3:]
    if hour > (12 if half else 24) or minute > 59 or second > 60:
        return None
    if half:
        hour = hour % 12 + 12 * (half == "p")
    time = hour * HOUR + minute * MINUTE + second * SECOND + int(f"{fraction or ''}000000"[:6])
    if not sign:
        return time, ZONE_HOURS[zone] * HOUR if zone in ZONE_HOURS else None
    offset = int(zone_hours) * HOUR + int(zone_minutes or 0) * MINUTE
    return (time, -offset if sign == "-" else offset) if offset <= 14 * HOUR else None


def interval_starts(cells: list[str]) -> list[str] | None:
    """The starts of intervals of the day, such as 09:00-10:00, where that end is no offset."""
    intervals = [_INTERVAL.fullmatch(cell) for cell in cells]
    found = [interval for interval in intervals if interval]
    if 2 * len(found) < len(cells) or len({interval[2] for interval in found}) < 3:
        return None
    return [match[1] if match else cell for match, cell in zip(intervals, cells, strict=True)]


def parse_clocks(cells: list[str]) -> list[tuple[int, int | None] | None]:
    """Without offsets where a zone's name leaves them open: IST is India, Ireland or Israel."""
    clocks = [parse_clock(cell) for cell in interval_starts(cells) or cells]
    zones = {zone.lower() for cell in cells for zone in re.findall(r" ([A-Z]{3,5})$", cell)}
    if zones - {*ZONE_HOURS} or zones == {"cst"}:  # which without CDT may as well be China
        return [clock and (clock[0], None) for clock in clocks]
    return clocks


def looks_like_date(cell: str) -> bool:
    if len(cell) > 80 or not re.search(r"\d", cell):
        return False
    cell = _normalised(cell)
    for pattern, plain in _REWRITES:
        cell = pattern.sub(plain, cell)
    stamp = _STAMP.match(cell)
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
    interval = _INTERVAL.fullmatch(cell)
    return bool(marked and parse_clock(interval[1] if interval else cell))
