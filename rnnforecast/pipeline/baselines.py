"""The forecasts that a model has to beat."""

import numpy as np

from rnnforecast.panel import Floats, Panel


def seasonal_naive(panel: Panel, horizon: int, lag: int) -> Floats:
    """[series, step]: the latest value seen at the same point of the cycle.

    A `lag` of 1 is the naive forecast, which also stands in where that point was never seen.
    A series with no values gets NaN.
    """
    seen = np.flatnonzero(~np.isnan(panel.values))
    owner = np.repeat(np.arange(len(panel)), panel.lengths)[seen]
    phase = (seen - panel.offsets[owner + 1]) % lag  # 0 is the first step ahead
    phases = min(horizon, lag)
    wanted = phase < phases
    latest = np.full((len(panel), phases), -1)
    np.maximum.at(latest.reshape(-1), owner[wanted] * phases + phase[wanted], seen[wanted])
    last = np.full(len(panel), -1)
    np.maximum.at(last, owner, seen)
    latest = np.where(latest < 0, last[:, None], latest)
    return np.append(panel.values, np.nan)[latest[:, np.arange(horizon) % lag]]
