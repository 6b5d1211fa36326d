"""What one cell looks like, for telling a header from data and a date column from a number one."""

import re
from enum import Enum
from functools import lru_cache

from rnnforecast.data.cells.dates import looks_like_clock, looks_like_date
from rnnforecast.data.cells.numbers import is_missing, looks_like_number

_TOTAL = re.compile(
    r"(grand |sub-?|sous-|zwischen|ins)?(totals?|totale|totaal|totaux|sum|summe|suma|somme|"
    r"gesamt(summe)?|average|mean|итого|всего|合计|总计|合計|總計)\b.{0,30}|.{1,40} total|"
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


def is_time_label(cell: str) -> bool:
    """Among labels, 01.2024 is a month and no number."""
    return kind_of(cell) is Kind.TIME or bool(re.fullmatch(r"(0\d|1[012])\.(19|20)\d\d", cell))


def names_a_total(cell: str) -> bool:
    return bool(_TOTAL.fullmatch(cell.strip()))
