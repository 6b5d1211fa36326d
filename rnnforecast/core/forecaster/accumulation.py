"""Run the network on windows, some of whose series accumulate, steadily or between resets."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from rnnforecast.core.forecaster.drift import steady_drifts
from rnnforecast.core.forecaster.inference import QuantileForecast
from rnnforecast.core.forecaster.resets import SEARCHED, Drift, detrended, remove_resets
from rnnforecast.core.forecaster.windows import WindowBuilder, Windows, in_blocks
from rnnforecast.panel import Ints

Deliver = Callable[[Ints, QuantileForecast], None]

_POINTS_AT_ONCE = 100_000


def forecast_without_resets(
    run: Callable[[WindowBuilder, Windows, Deliver], None],
    builder: WindowBuilder,
    windows: Windows,
    deliver: Deliver,
) -> Ints:
    """Like `run`, but what accumulates goes on, with no reset. Returns the rows that had resets."""
    length, everything = min(SEARCHED, int(windows.cuts.max())), np.arange(len(windows))
    found, with_resets = {}, []
    for block in in_blocks(everything, _POINTS_AT_ONCE // max(length, 1)):
        history = builder.history(windows[block], length)
        drifts = steady_drifts(builder, windows[block], history)
        for row in np.flatnonzero(drifts[:, 0]).tolist():
            found[block[row]] = detrended(history[row], Drift(*drifts[row]), builder.horizon)
        for row, each in remove_resets(history, builder.seasons, builder.horizon).items():
            found[block[row]] = each
            with_resets.append(block[row])
    rows, parts = np.array(list(found), np.int64), list(found.values())
    if len(others := np.delete(everything, rows)):
        run(builder, windows[others], lambda part, forecast: deliver(others[part], forecast))
    if not len(rows):
        return rows

    # Each window gets a series of its own, since its residual depends on its cut.
    panel, cuts = builder.panel.select(windows.series[rows]), windows.cuts[rows]
    index = cuts[:, None] + np.arange(-length, 0)
    values, residual = np.full(len(panel.values), np.nan), np.stack([p.residual for p in parts])
    values[(panel.offsets[:-1, None] + index)[index >= 0]] = residual[index >= 0]

    def restore(block: Ints, forecast: QuantileForecast) -> None:
        quantiles, mean = (
            np.stack([parts[row].restore(each) for row, each in zip(block, array, strict=True)])
            for array in (forecast.quantiles, forecast.mean)
        )
        varying = np.zeros(len(block), bool)
        deliver(rows[block], replace(forecast, quantiles=quantiles, mean=mean, is_constant=varying))

    residuals = replace(builder, panel=replace(panel, values=values))
    run(residuals, Windows(np.arange(len(rows)), cuts), restore)
    return np.array(with_resets, np.int64)
