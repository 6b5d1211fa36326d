"""Forecast many windows with the NumPy network, in the data's own units."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from threadpoolctl import threadpool_limits

from rnnforecast.core.architecture import MEDIAN, Architecture, Weights
from rnnforecast.core.features import context_length
from rnnforecast.core.numpy_network import forward
from rnnforecast.core.threads import usable_cores
from rnnforecast.core.windows import Cutter, Windows, alike, in_blocks
from rnnforecast.panel import Floats, Ints

_POINTS_AT_ONCE = 40_000  # small enough for the CPU's cache


@dataclass(frozen=True)
class Outlook:
    """The network's forecast for some windows."""

    quantiles: Floats  # [window, step, LEVELS]
    mean: Floats  # [window, step]
    is_constant: np.ndarray  # [window]: the median and the mean are then that constant


def forecast_windows(
    architecture: Architecture,
    members: Sequence[Weights],
    cutter: Cutter,
    windows: Windows,
    deliver: Callable[[Ints, Outlook], None],
    *,
    threads: int | None = None,
) -> None:
    """Calls `deliver` with rows of `windows` and their outlook, from several threads.

    Delivering in blocks keeps memory low. No window's forecast depends on its neighbours.
    """
    order = np.argsort(windows.cuts, kind="stable")

    def periods_of(rows: Ints) -> Floats:
        return cutter.periods(windows[rows])

    def run(block: tuple[Ints, tuple[float, ...], int]) -> None:
        rows, periods, lookback = block
        deliver(rows, _outlook(architecture, members, cutter, windows[rows], periods, lookback))

    with threadpool_limits(1), ThreadPoolExecutor(threads or usable_cores()) as pool:
        periods = np.concatenate(list(pool.map(periods_of, in_blocks(order, 512))))
        blocks = []
        for rows, (*found, size) in alike(np.c_[periods, cutter.lookbacks(windows[order])]):
            shared, lookback = tuple(period for period in found if period), int(size)
            context = min(context_length(lookback, shared), windows.cuts[order[rows[-1]]])
            count = max(8, _POINTS_AT_ONCE // (max(context // 3, lookback) + cutter.horizon))
            blocks += [(part, shared, lookback) for part in in_blocks(order[rows], count)]
        list(pool.map(run, blocks))


def _outlook(
    architecture: Architecture,
    members: Sequence[Weights],
    cutter: Cutter,
    windows: Windows,
    periods: tuple[float, ...],
    lookback: int,
) -> Outlook:
    features = cutter.features(windows, periods, lookback)
    forecasts = [forward(architecture, weights, features) for weights in members]
    quantiles, mean = (
        features.scaling.undo(sum(part[:, : cutter.horizon] for part in parts) / len(parts))
        for parts in zip(*forecasts, strict=True)
    )
    is_constant = features.scaling.is_flat[:, 0]
    if is_constant.any():
        level = cutter.latest_value(windows[is_constant])[:, None]
        spread = quantiles[is_constant] - quantiles[is_constant][..., [MEDIAN]]
        quantiles[is_constant], mean[is_constant] = level[..., None] + spread, level
    return Outlook(quantiles, mean, is_constant)
