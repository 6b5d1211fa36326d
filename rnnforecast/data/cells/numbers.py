"""One number as people write it: 1.234,5 €, (300), 65.59K, 4.96%, <1."""

import re
import unicodedata
from typing import NamedTuple

from rnnforecast.data.cells.dates import RAISED_FOOTNOTE, month_number

MISSING = frozenset({
    "", "na", "n/a", "n.a.", "n.a", "nan", "-nan", "<na>", "nat", "null", "none", "nil", "missing",
    "nd", "n.d.", "k.a.", "\\n", "-", "--", "---", "\N{EN DASH}", "\N{EM DASH}", ".", "..", "...",
    "\N{HORIZONTAL ELLIPSIS}", "?", ":", "*", "**", "***", "#n/a", "#na", "#nv", "#value!",
    "#div/0!", "#ref!", "#num!", "#name?", "#null!", "#wert!", "#n/a n/a", "(na)", "no data",
})  # fmt: skip

_CURRENCY = (
    r"(?:(?:US|R|A|C|NZ|HK|S)?\$|[¢-¥₠-₿円元]|zł|Kč|руб\.?|грн\.?|Ft|TL|kr\.?|Rs\.?|Fr\.|"  # noqa: RUF001
    r"Rp\.?|RM(?= )|R(?= )|"
    r"USD|EUR|GBP|CHF|JPY|CNY|INR|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|RON|TRY|RUB|UAH|BRL|MXN|ARS|"
    r"CLP|COP|ZAR|NGN|KES|EGP|AED|SAR|ILS|HKD|SGD|KRW|TWD|THB|IDR|MYR|PHP|VND|PKR)"
)
_SCALES = {"k": 3, "m": 6, "b": 9, "t": 12, "bn": 9, "mn": 6, "mio": 6, "mrd": 9, "万": 4, "亿": 8}
_SCALES |= {"g": 9, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_PREFIXES = {"n": 1e-9, "μ": 1e-6, "u": 1e-6, "m": 1e-3, "c": 1e-2, "": 1, "k": 1e3}
_PREFIXES |= {prefix: 1000**power for power, prefix in enumerate("KMGTP", 1)}
_PREFIXES |= {f"{prefix}i": 1024**power for power, prefix in enumerate("KMGTP", 1)}
_BASES = r"(?:B|b|bit)/s|bps|bit|B|Wh?|V|Hz|J|Pa|g|s"
_PREFIXED = re.compile(rf"({'|'.join(_PREFIXES)})({_BASES}|[mlLA]|(?<=i))")
_SIZES = {"min": ("s", 60), "h": ("s", 3600), "d": ("s", 86_400), "t": ("g", 1e6)}
_SIZES |= {"bytes": ("B", 1)}
_CLOSE_UNIT = rf"(?:[KMGTP]i|[nμumkKMGTP])(?:{_BASES})|[KMGTP]i"
_CLOSE_UNIT += r"|Wh?|[Vgsh]|min|[kcm]m|ml|hPa|ppm|pcs"
_PLAIN = re.compile(r"-?[0-9]{1,20}(\.[0-9]{1,20})?")
_FOOTNOTE = re.compile(r"(?<=[\d%]) ?(?:\*+|[†‡#]|\[\w{1,2}\]|\([a-zA-Z]\))$|[.,]--?$")
_ACCOUNTING_ZERO = re.compile(rf"{_CURRENCY} *-|- *{_CURRENCY}")
_NUMBER = re.compile(
    r"(?P<open>\()?(?P<bound>[<>]=?|[≤≥])? ?(?P<sign>[-+])? ?"
    rf"(?P<lead>{_CURRENCY}|%)? ?(?P<inner>[-+(])? ?"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,' ]*[0-9])?\.?)(?P<exponent>[eE][-+]?[0-9]{1,3})?"
    rf" ?(?P<scale>(?!{_CLOSE_UNIT})[kKMGBT]|bn|mn|Mio\.?|Mrd\.?|万|亿|"
    r"(?i:thousand|million|billion|trillion)|(?(lead)m\b|(?!)))?"
    rf" ?(?P<trail>{_CURRENCY}|%)?"
    rf"(?P<unit> [^\W\d_][\w/]{{0,5}}| ?°[CF]?|{_CLOSE_UNIT})?(?P<after>-)?(?P<close>\))?"
)
_LOOKALIKES = str.maketrans({"\N{MINUS SIGN}": "-", "\N{EN DASH}": "-", "\u2019": "'"})


class Spelling(NamedTuple):
    """What is written with a number."""

    currency: str = ""
    scale: str = ""  # such as the K of 65K
    unit: str = ""


def _digits_pattern(decimal: str, marks: str) -> re.Pattern[str]:
    """Digits in groups of three, or in lakhs and crores, then any decimals."""
    grouped = rf"[1-9][0-9]{{0,2}}([{marks}])(?:(?:[0-9]{{2}}\1)+|(?:[0-9]{{3}}\1)*)[0-9]{{3}}"
    return re.compile(rf"(?:{grouped}|[0-9]*)(?:[{decimal}][0-9]*)?")


_DIGITS = {".": _digits_pattern(".", ",' "), ",": _digits_pattern(",", ".' ")}


def is_missing(cell: str) -> bool:
    flagged = cell[:2] == ": " and len(cell) < 6  # with the reason as a letter or two
    return flagged or cell.lower() in MISSING


def _match(cell: str) -> re.Match[str] | None:
    if len(cell) > 60:
        return None
    if not cell.isascii():
        cell = unicodedata.normalize("NFKC", RAISED_FOOTNOTE.sub("", cell)).translate(_LOOKALIKES)
        cell = "".join(
            str(unicodedata.decimal(c, c)) for c in cell if c not in "\u200b\u200e\u200f"
        )
    cell = "0" if _ACCOUNTING_ZERO.fullmatch(cell) else cell
    match = _NUMBER.fullmatch(_FOOTNOTE.sub("", cell.removeprefix("=").strip("'\" ")))
    if not match or (match["close"] and match["unit"]):  # (7 rows) is a remark
        return None
    return match if bool(match["close"]) == bool(match["open"] or match["inner"] == "(") else None


def decimal_marks(cell: str) -> str:
    """The decimal marks with which a cell is a number: "", ".", "," or ".,"."""
    match = _match(cell)
    if not match or (match["unit"] and _is_date_word(match["unit"])):
        return ""
    marks = "".join(mark for mark in ".," if _DIGITS[mark].fullmatch(match["digits"]))
    separators = set(match["digits"]) & set(marks)
    return separators.pop() if match["exponent"] and len(separators) == 1 else marks


def _is_date_word(unit: str) -> bool:
    word = unit.strip().lower()
    return bool(month_number(word) or re.fullmatch(r"[qwhm]\d+|[ap]m", word))


def looks_like_number(cell: str) -> bool:
    return bool(_PLAIN.fullmatch(cell) or decimal_marks(cell))


def spelling_of(cell: str) -> Spelling:
    if not (match := _match(cell)):
        return Spelling()
    sign = match["lead"] or match["trail"] or ""
    unit = "%" if sign == "%" else (match["unit"] or "").strip()
    return Spelling(sign.strip("%"), match["scale"] or "", unit)


def unit_size(unit: str) -> tuple[str, float]:
    """The base unit, and how many of it make this one: ("B", 1024) for KiB."""
    if unit in _SIZES or not (match := _PREFIXED.fullmatch(unit.replace("\N{MICRO SIGN}", "μ"))):
        return _SIZES.get(unit) or (unit.lower().removesuffix("s"), 1)
    return match[2] or "B", _PREFIXES[match[1]]


def is_status(unit: str) -> bool:
    """Whether letters after a number say provisional, estimated or the like, as agencies do."""
    return bool(re.fullmatch("[bcdefiprsu]{1,3}|[PER]", unit))


def parse_number(cell: str, decimal: str) -> float | None:
    """The value of a cell, or None. A bound such as <1 counts as half of it."""
    match = _match(cell)
    if not match or not _DIGITS[decimal].fullmatch(match["digits"]):
        return None
    digits = re.sub(rf"[^0-9{decimal}]", "", match["digits"]).replace(",", ".")
    power = int((match["exponent"] or "e0")[1:])
    power += _SCALES[match["scale"].lower().rstrip(".")] if match["scale"] else 0
    value = float(f"{digits}e{power}")
    if match["bound"] in ("<", "<=", "≤"):
        value /= 2
    negative = "-" in (match["sign"], match["inner"], match["after"]) or match["close"]
    return -value if negative else value


def number_text(value: float) -> str:
    """For a number among text cells. An exponent marks the point of 1.234 as a decimal point."""
    return re.sub(r"(\.\d{3})$", r"\1e0", str(value).removesuffix(".0"))
