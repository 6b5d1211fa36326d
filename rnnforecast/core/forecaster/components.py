"""The level of a path that the network has forecast. The rest of the path is its season.

The network mixes analogs that have no level or season of their own, so its path is split as in a
classical decomposition: take out the long season that the network read, then average over cycles.
"""

import math

import numpy as np

from rnnforecast.core.forecaster.features import context_length, long_season
from rnnforecast.core.forecaster.windows import WindowBuilder, Windows, alike, in_blocks
from rnnforecast.core.threads import one_blas_thread
from rnnforecast.panel import Floats

_NOISY_PROFILE_CYCLES = 4  # short cycles, over which the noise of a few years' profile cancels
_POINTS_AT_ONCE = 250_000


def steps_needed(periods: tuple[float, ...], horizon: int) -> int:
    """How long a path must be to show its level, and how that moves at both ends."""
    width = math.ceil(_width(periods))
    return max(horizon, width + max(4, width // 6)) if periods else horizon


@one_blas_thread()
def path_levels(
    builder: WindowBuilder, windows: Windows, periods: tuple[float, ...], paths: Floats
) -> Floats:
    """For `paths` [window, step] in the data's units, as long as the builder's horizon."""
    if not periods:
        return paths
    rest = paths.copy()
    if len(periods) > 1:
        for rows, (lookback,) in alike(builder.lookbacks(windows)[:, None].astype(float)):
            size = context_length(int(lookback), periods) + builder.horizon
            for block in in_blocks(rows, max(1, _POINTS_AT_ONCE // size)):
                rest[block] = _without_long_season(
                    builder, windows[block], periods, int(lookback), paths[block]
                )
    low = np.where((paths >= 0).all(axis=1), 0, -np.inf)[:, None]
    high = np.where((paths <= 0).all(axis=1), 0, np.inf)[:, None]
    return centred_mean(rest, _width(periods)).clip(low, high)


def centred_mean(values: Floats, width: float) -> Floats:
    """Over `width` steps, which need not be whole, and continued as a line at both ends.

    `values` [row, step] must be longer than that.
    """
    count, first = values.shape[1], values[:, :1]
    moves = values - first  # keeps the digits of a pattern on a large offset
    before = np.cumsum(moves, axis=1) - moves

    def total(up_to: Floats) -> Floats:
        step = np.minimum(up_to.astype(np.int64), count - 1)
        return before[:, step] + (up_to - step) * moves[:, step]

    def mean(starts: Floats) -> Floats:
        return (total(starts + width) - total(starts)) / width

    starts, last = np.arange(count) + (1 - width) / 2, count - width
    inside, span = starts.clip(0, last), min(width, last)
    ends = np.where(starts < 0, 0, last - span)
    slopes = (mean(ends + span) - mean(ends)) / span
    return first + mean(inside) + slopes * (starts - inside)


def _width(periods: tuple[float, ...]) -> float:
    is_year_of_days = len(periods) > 1 and periods[1] > 40 * periods[0]
    return periods[0] * (_NOISY_PROFILE_CYCLES if is_year_of_days else 1) if periods else 1


def _without_long_season(
    builder: WindowBuilder,
    windows: Windows,
    periods: tuple[float, ...],
    lookback: int,
    paths: Floats,
) -> Floats:
    context, steps = builder.context(windows, periods, lookback), paths.shape[1]
    scaling, profile = long_season(context.history, periods, lookback=lookback, horizon=steps)
    units, moves = context.units, profile * scaling.scale
    shift = np.broadcast_to(units.shift, units.factor.shape)[:, :steps]
    paths = (paths - shift) / units.factor[:, :steps]
    return units.unit * np.where(
        scaling.logged, paths * np.exp(-moves * scaling.logged), paths - moves
    )
