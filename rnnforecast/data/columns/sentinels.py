"""Numbers that are not what they seem: sentinels for missing data, and compass angles."""

import re

import numpy as np

from rnnforecast.data.cells.names import is_angle_name
from rnnforecast.panel import Floats

_NINES = re.compile(r"9{2,}(\.9+)?|9\.9+|999\.25|3276[78]|65535|8{4,}|7{4,}")


def wraps_around(name: str, values: Floats) -> bool:
    """Whether these are degrees that cross from 360 to 0, or from 180 to -180, or such radians."""
    values = values[:20_000][~np.isnan(values[:20_000])]
    if len(values) and is_angle_name(name) and np.abs(values).max() <= 2 * np.pi:
        values = np.degrees(values) if np.any(values % 1) else values
    if len(values) < 3 or not 300 < np.ptp(values) <= 360:
        return False
    if not any(low <= values.min() and values.max() <= low + 360 for low in (0, -180)):
        return False
    steps = np.diff(values)
    crossings = min(np.count_nonzero(steps > 270), np.count_nonzero(steps < -270))
    if is_angle_name(name):
        return bool(np.abs(steps).max() > 270)
    # With no name to go by, the steps must be far shorter around the circle than along the line.
    around = np.minimum(np.abs(steps), 360 - np.abs(steps))
    is_full = np.ptp(values) >= 350 and len(np.unique(values[values < values.min() + 90])) > 1
    return bool(is_full and crossings >= 3 and around.mean() < 0.5 * np.abs(steps).mean())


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
