"""What one cell looks like, for telling a header from data and a date column from a number one."""

import re
from enum import Enum
from functools import lru_cache

from rnnforecast.data.cells.dates import looks_like_clock, looks_like_date
from rnnforecast.data.cells.numbers import is_missing, looks_like_number

_TOTAL = re.compile(
    r"(grand |sub-?)?(totals?|totale|totaal|totaux|sum|summe|suma|somme|gesamt(summe)?|"
    r"average|mean|итого|всего|合计|总计|合計|總計)\b.{0,30}|.{1,40} total|"
    r"\(?all\)?|annual|M13|Q05|min(imum)?|max(imum)?|median|avg\.?|st(d|andard)\.? ?dev\w*\.?",
    re.IGNORECASE,
)


class Kind(Enum):
    BLANK = "blank"
    NUMBER = "number"
    TIME = "time"
    TEXT = "text"


@lru_cache(maxsize=4096)
def kind_of(cell: str) -> Kind:
    cell = cell.strip()
    if is_missing(cell):
        return Kind.BLANK
    if looks_like_number(cell):
        return Kind.NUMBER
    return Kind.TIME if looks_like_date(cell) or looks_like_clock(cell) else Kind.TEXT


def is_value(cell: str) -> bool:
    return kind_of(cell) in (Kind.NUMBER, Kind.TIME)


def names_a_total(cell: str) -> bool:
    return bool(_TOTAL.fullmatch(cell.strip()))
