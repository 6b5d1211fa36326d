"""Words and numbers for people to read."""

import math
import re

# Control characters, and the marks that reverse the direction of what follows.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: object) -> str:
    """Text that cannot move a terminal's cursor or change its state."""
    return _UNPRINTABLE.sub(lambda match: ascii(match[0])[1:-1], str(text))


def shortened(text: object, longest: int = 48) -> str:
    """Users' text as one line that fits. The middle goes, as ids often differ only at the end."""
    line = printable(" ".join(str(text).split()))
    return line if len(line) <= longest else f"{line[: longest - 13]}…{line[-12:]}"


def readable_time(iso: str) -> str:
    """ISO 8601 without its T, its offset and zero seconds."""
    return re.sub(r"(?<=\d)T(\d\d:\d\d)(:00(?!\.))?([:.\d]*)(Z|[+-][\d:]+)?", r" \1\3", iso)


def number(value: float | None, *, spread: float = 0.0, digits: int = 3) -> str:
    """`digits` significant digits of `spread`, so that a column lines up, or else of the value."""
    if value is None or not math.isfinite(value):
        return "-"
    size = spread or abs(value)
    if size == 0:
        return "0"
    decimals = digits - 1 - math.floor(math.log10(size))
    if decimals > 8 or abs(value) >= 1e15:
        lead = math.floor(math.log10(abs(value))) if value else -decimals
        return f"{value:.{min(max(lead + decimals, 0), 16)}e}"
    return f"{value:,.{max(decimals, 0)}f}"


def change(share: float | None) -> str:
    if share is None or not math.isfinite(share):
        return "-"
    return f"{share:+z,.{1 if abs(share) < 1 else 0}%}"


def percent(share: float) -> str:
    """Whole percents from 10% up, and two significant digits below."""
    value = 100 * share
    return f"{value:,.0f}%" if 10 <= abs(value) < 1e6 else f"{float(f'{value:.2g}'):g}%"
