"""Error measures on [series, step] arrays. NaN marks a point that is not scored."""

from collections.abc import Sequence

import numpy as np

from rnnforecast.core.forecaster.forecast import Forecast
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.panel import Floats, Panel
from rnnforecast.settings.output import DEFAULT_LEVELS, interval_bounds

Metrics = dict[str, float | None]

NAMES = (
    *("mae", "rmse", "mase", "smape", "wape", "bias", "pinball"),
    *(f"coverage_{level:g}" for level in DEFAULT_LEVELS),
)


def summarise(
    actual: Floats,
    point: Floats,
    *,
    scale: Floats,
    quantiles: Floats | None = None,
    levels: Sequence[float] = (),
) -> Metrics:
    """Every measure in `NAMES`, with None where it is undefined.

    MASE is a mean over series, each divided by its `scale`; the others pool all points.
    `quantiles` is [series, step, level], at the probabilities in `levels`.
    """
    scored = ~np.isnan(actual) & ~np.isnan(point)
    figures: dict[str, float] = {}
    if scored.any():
        with np.errstate(all="ignore"):
            figures = _point_errors(actual[scored], point[scored])
            figures["mase"] = float(window_means(mase(actual, point, scale)))
            if quantiles is not None and len(levels):
                figures |= _quantile_errors(actual[scored], quantiles[scored], np.asarray(levels))
    return {
        name: float(figures[name]) if np.isfinite(figures.get(name, np.nan)) else None
        for name in NAMES
    }


def naive_scale(panel: Panel, lag: int, windows: Windows | None = None) -> Floats:
    """The mean absolute change over `lag` steps before each cut, or over one if that is too long.

    By default there is a window at the end of each series.
    """
    windows = Windows.at_ends(panel) if windows is None else windows
    change = np.append(np.abs(panel.values[lag:] - panel.values[:-lag]), np.nan)
    first = panel.offsets[windows.series]
    bounds = np.c_[first, first + np.maximum(windows.cuts - lag, 0)].clip(max=len(change) - 1)
    known = ~np.isnan(change)
    counts = np.diff(np.append(0, np.cumsum(known))[bounds])[:, 0]
    # Not a running sum, in which a large series would drown the small one after it.
    totals = np.add.reduceat(np.where(known, change, 0.0), bounds.ravel())[::2]
    scale = np.divide(totals, counts, out=np.full(len(windows), np.nan), where=counts > 0)
    if lag > 1 and not counts.all():
        return np.where(counts > 0, scale, naive_scale(panel, 1, windows))
    return scale


def scaled_errors(actual: Floats, point: Floats, scale: Floats) -> Floats:
    """[window, step]: the absolute errors in units of each window's `naive_scale`; else NaN."""
    return np.abs(point - actual) / np.where(scale > 0, scale, np.nan)[:, None]


def mase(actual: Floats, point: Floats, scale: Floats) -> Floats:
    """[window]. NaN where there is no scored point or no scale."""
    return window_means(scaled_errors(actual, point, scale))


def pinball(actual: Floats, quantiles: Floats, levels: Sequence[float] | Floats) -> Floats:
    """The quantile loss of each point, averaged over the levels on the last axis."""
    error = actual[..., None] - quantiles
    return (error * (np.asarray(levels) - (error < 0))).mean(axis=-1)


def scaled_losses(actual: Floats, forecast: Forecast, scale: Floats, loss: str) -> Floats:
    """[window, step]: the `--loss` that training minimises, in units of each `naive_scale`."""
    scale = np.where(scale > 0, scale, np.nan)[:, None]
    if np.isnan(actual / scale).all():
        scale = np.ones_like(scale)
    if loss == "mse":
        return ((actual - forecast.point) / scale) ** 2
    return 2 * pinball(actual, forecast.quantiles, forecast.levels) / scale


def window_means(losses: Floats) -> Floats:
    """Over the last axis, leaving out NaN."""
    with np.errstate(invalid="ignore"):
        return np.nansum(losses, axis=-1) / (~np.isnan(losses)).sum(axis=-1)


def _point_errors(actual: Floats, point: Floats) -> dict[str, float]:
    error = point - actual
    size = np.abs(error)
    return {
        "mae": size.mean(),
        "rmse": np.sqrt(np.mean(error**2)),
        "smape": 200 * np.where(size > 0, size / (np.abs(actual) + np.abs(point)), 0.0).mean(),
        "wape": size.sum() / np.abs(actual).sum(),
        "bias": error.mean(),
    }


def _quantile_errors(actual: Floats, quantiles: Floats, levels: Floats) -> dict[str, float]:
    figures = {"pinball": pinball(actual, quantiles, levels).mean()}
    for level in DEFAULT_LEVELS:
        low, high = (np.flatnonzero(np.isclose(levels, p)) for p in interval_bounds(level))
        if len(low) and len(high):
            inside = (quantiles[:, low[0]] <= actual) & (actual <= quantiles[:, high[0]])
            figures[f"coverage_{level:g}"] = inside.mean()
    return figures
