"""The forecasts that a model has to beat."""

import numpy as np

from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.panel import Floats, Ints, Panel


def seasonal_naive(panel: Panel, horizon: int, lag: int, windows: Windows | None = None) -> Floats:
    """[window, step]: the latest value seen at the same point of the cycle.

    A `lag` of 1 is the naive forecast, which also stands in where that point was never seen.
    A window with no values gets NaN. By default there is one at the end of each series.
    """
    windows = Windows.at_ends(panel) if windows is None else windows
    first = panel.offsets[windows.series, None]
    cut = first + windows.cuts[:, None]
    latest = _latest_seen(panel.values, lag, cut - lag + np.arange(horizon) % lag)
    latest = np.where(latest >= first, latest, _latest_seen(panel.values, 1, cut - 1))
    return np.append(panel.values, np.nan)[np.where(latest >= first, latest, -1)]


def _latest_seen(values: Floats, lag: int, index: Ints) -> Ints:
    """Going back from each index `lag` points at a time, the first that has a value; else -1."""
    seen = np.flatnonzero(~np.isnan(values))
    cycles = np.full((len(values) // lag + 1, lag), -1)
    cycles.reshape(-1)[seen] = seen
    np.maximum.accumulate(cycles, axis=0, out=cycles)
    return np.where(index >= 0, cycles.take(index, mode="clip"), -1)
