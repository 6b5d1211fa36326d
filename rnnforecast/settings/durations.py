"""Durations as users type them: 15min, 6h, 7d, 4w, 3mo."""

import re
from typing import NamedTuple

from rnnforecast.errors import InputError

NEVER = "never"  # in place of a duration or a limit

_DAY = 86_400.0
_SECONDS = {
    "ms": 0.001,
    "s": 1.0,
    "min": 60.0,
    "h": 3600.0,
    "d": _DAY,
    "w": 7 * _DAY,
    "mo": 365.25 * _DAY / 12,
    "y": 365.25 * _DAY,
}


class Duration(NamedTuple):
    amount: float
    unit: str

    @property
    def seconds(self) -> float:
        """With months and years at their average length."""
        return self.amount * _SECONDS[self.unit]


def parse_duration(text: str, *, option: str) -> Duration:
    match = re.fullmatch(r"\s*(\d+\.?\d*)\s*([a-z]+)\s*", text.lower())
    if not match or match[2] not in _SECONDS or not float(match[1]):
        raise InputError(f'{option}: "{text}" is not a duration such as 15min, 6h, 7d, 4w or 3mo.')
    return Duration(float(match[1]), match[2])


def parse_seconds(span: float | str, *, option: str) -> float:
    """A number of seconds, or a duration."""
    return parse_duration(span, option=option).seconds if isinstance(span, str) else span
