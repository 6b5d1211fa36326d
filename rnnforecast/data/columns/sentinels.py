"""What reads as a number but may mean something else: bounds, units and sentinels."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rnnforecast.data.cells.numbers import currency_of, is_status, looks_like_number, unit_of
from rnnforecast.errors import InputError
from rnnforecast.notices import notify, warn
from rnnforecast.panel import Floats
from rnnforecast.wording import listed, quoted

_NINES = re.compile(r"9{2,}(\.9+)?|9\.9+|999\.25|3276[78]|65535|8{4,}|7{4,}")
_JUDGED_CELLS = 2_000


def report_spellings(where: str, labels: pa.Array) -> None:
    """`labels` are the distinct cells of a column of numbers."""

    def matching(pattern: str, most: int = _JUDGED_CELLS) -> list[str]:
        found = labels.filter(pc.match_substring_regex(labels, pattern))
        cells = found[:: max(len(found) // most, 1)].to_pylist()
        return [cell for cell in cells if looks_like_number(cell)]

    if bounds := matching(r"^[<>≤≥]=? ?[.,]?\d"):
        rule = "half the bound after <, and as the bound after >"
        notify("bounds", f"{where}: {listed(bounds)} read as {rule}.")
    worded = matching(r"[\p{Sc}°]|\pL\pL|\d ?\pL$")
    currencies = {currency_of(cell)[-1:]: cell for cell in worded if currency_of(cell)}
    _check_one_unit(where, list(currencies.values()))
    units = {unit_of(cell).lower().removesuffix("s"): cell for cell in worded if unit_of(cell)}
    units |= {"%": shares[0]} if (shares := matching("%", 1)) else {}
    if not units:
        return
    bare = matching(r"^-?[\d.,]*[1-9][\d.,]*$", 1)
    if bare and all(is_status(unit_of(cell)) for cell in units.values()):
        notify("units", f"{where}: status letters are left off ({listed([*units.values()], 3)}).")
        return
    _check_one_unit(where, [*units.values(), *matching(r"\d ?[kKMBT]$")[:1]])
    [example] = units.values()
    if bare:
        warn("mixed-units", f"{where}: {listed([example, bare[0]])} are read as in the same unit.")
    elif unit_of(example):
        notify("units", f"{where}: the unit {quoted(unit_of(example))} is left off.")


def _check_one_unit(where: str, examples: list[str]) -> None:
    if len(examples) > 1:
        raise InputError(f"{where}: the units differ ({listed(examples)}). Use one throughout.")


def find_sentinel(values: Floats) -> float | None:
    """A repeated extreme that is spelled like a missing marker and lies far from the rest."""
    if not len(values):
        return None
    for extreme in (float(np.fmin.reduce(values)), float(np.fmax.reduce(values))):
        nines = bool(_NINES.fullmatch(f"{abs(extreme):.15g}")) or abs(extreme) >= 1e20
        round_negative = extreme <= -100 and float(f"{extreme:.0e}") == extreme
        if not (nines or round_negative or extreme in (-1, -9)):
            continue
        same = values == extreme
        rest = values[~same & ~np.isnan(values)]
        if np.count_nonzero(same) < 2 or len(rest) < 8 or not np.ptp(rest):
            continue
        distances = np.abs(rest - extreme)
        gap = distances.min()
        if extreme > -9.5:
            far = gap > 3 * np.ptp(rest)
        else:
            edge, middle = np.quantile(distances, [0.05, 0.5]) - gap
            only_negative = rest.min() >= 0
            far = (nines and only_negative) or (gap > 3 * edge and (gap > middle or only_negative))
        if far:
            return extreme
    return None
