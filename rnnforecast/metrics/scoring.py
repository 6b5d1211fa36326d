"""A forecast's errors beside the baselines', and what they amount to in plain words."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rnnforecast.core.forecaster.forecast import Forecast
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.metrics import errors
from rnnforecast.metrics.baselines import seasonal_naive
from rnnforecast.metrics.paired import paired_gain
from rnnforecast.panel import Floats, Panel

Scores = dict[str, Any]

SCHEMA_VERSION = 1
BASELINES = {
    "naive": "repeating the last value",
    "seasonal_naive": "repeating the last season",
}
_CLEAR_GAIN = 0.02  # a smaller gain is a tie
_NOISE_MARGIN = 2  # standard errors
FEW_POINTS = 50


def score_holdout(
    panel: Panel, windows: Windows, actual: Floats, forecast: Forecast, *, naive_lag: int
) -> Scores:
    """Score the forecast from each window on the values [window, step] that followed it."""
    horizon = actual.shape[1]
    points = {
        "model": forecast.point[:, :horizon],
        "naive": seasonal_naive(panel, horizon, 1, windows),
        "seasonal_naive": seasonal_naive(panel, horizon, naive_lag, windows),
    }
    return score_points(
        actual,
        points,
        scale=errors.naive_scale(panel, naive_lag, windows),
        targets=panel.targets[windows.series],
        quantiles=forecast.quantiles[:, :horizon],
        levels=forecast.levels,
        naive_lag=naive_lag,
    )


def score_points(
    actual: Floats,
    points: dict[str, Floats],
    *,
    scale: Floats,
    targets: np.ndarray,
    quantiles: Floats,
    levels: Sequence[float],
    naive_lag: int,
) -> Scores:
    """Score the model and each baseline on the points that they all forecast.

    A row is one series from one origin, so the folds of a backtest can be stacked.
    """
    actual = np.where(np.isnan(sum(points.values())), np.nan, actual)
    scored = ~np.isnan(actual)
    if not scored.any():
        return unscored("no value was observed in the scored period")

    def within(rows: slice | np.ndarray) -> dict[str, errors.Metrics]:
        return compare(actual, points, scale=scale, quantiles=quantiles, levels=levels, rows=rows)

    overall = within(slice(None))
    names = dict.fromkeys(targets.tolist())
    count = int(scored.sum())
    # Absolute error favours forecasting zero when most values are zero.
    measure = "rmse" if (actual[scored] == 0).mean() > 0.5 else "mase"
    if overall["model"][measure] is None:
        measure = "mae"
    losses = {name: _losses(actual, point, scale, measure) for name, point in points.items()}
    beats, verdict = _verdict(overall, losses, measure, count, naive_lag)
    return {
        "metrics": overall,
        "by_target": {name: within(targets == name) for name in names} if len(names) > 1 else {},
        "points": count,
        "series": int(scored.any(axis=1).sum()),
        "naive_lag": naive_lag,
        "beats_baselines": beats,
        "verdict": verdict,
        "reason": None,
    }


def compare(
    actual: Floats,
    points: dict[str, Floats],
    *,
    scale: Floats,
    quantiles: Floats,
    levels: Sequence[float],
    rows: slice | np.ndarray,
    steps: slice = slice(None),
) -> dict[str, errors.Metrics]:
    """Every measure on some rows and steps, for each forecaster. One not in `points` gets None."""
    return _no_figures() | {
        name: errors.summarise(
            actual[rows, steps],
            point[rows, steps],
            scale=scale[rows],
            quantiles=quantiles[rows, steps] if name == "model" else None,
            levels=levels,
        )
        for name, point in points.items()
    }


def _no_figures() -> dict[str, errors.Metrics]:
    return {name: dict.fromkeys(errors.NAMES) for name in ("model", *BASELINES)}


def unscored(reason: str) -> Scores:
    """The shape of `score_holdout`, for when nothing could be held out."""
    return {
        "metrics": _no_figures(),
        "by_target": {},
        "points": 0,
        "series": 0,
        "naive_lag": None,
        "beats_baselines": None,
        "verdict": f"The accuracy is unknown: {reason.rstrip('.')}.",
        "reason": reason,
    }


def _losses(actual: Floats, point: Floats, scale: Floats, measure: str) -> Floats:
    """Each point's part in a measure: their mean is the MASE, the MAE or the squared RMSE."""
    with np.errstate(all="ignore"):
        if measure != "mase":
            return np.abs(point - actual) ** (2 if measure == "rmse" else 1)
        losses = errors.scaled_errors(actual, point, scale)
        counts = (~np.isnan(losses)).sum(axis=1, keepdims=True)
        return losses / counts * counts.sum() / np.count_nonzero(counts)


def _verdict(
    figures: dict[str, errors.Metrics],
    losses: dict[str, Floats],
    measure: str,
    points: int,
    naive_lag: int,
) -> tuple[bool | None, str]:
    own = figures["model"][measure]
    rivals = {
        name: error
        for name in (BASELINES if naive_lag > 1 else ["naive"])
        if (error := figures[name][measure]) is not None
    }
    if own is None:
        return None, "The accuracy is unknown: the errors are too large to measure."
    if not rivals:
        return None, "Without the history before it, there is no simple forecast to compare with."
    best = min(rivals, key=rivals.__getitem__)
    if own == 0 and rivals[best] == 0:
        return None, "The network made no error on the held-out points, and nor did a simple rule."
    gain = paired_gain(losses["model"], losses[best])
    beats = gain.is_better(0, share=1 - (1 - _CLEAR_GAIN) ** (2 if measure == "rmse" else 1))
    comparison = " and ".join(f"{_relation(own, x)} {BASELINES[n]}" for n, x in rivals.items())
    lead = "beats the simple forecasts" if beats else f"does not beat simply {BASELINES[best]}"
    verdict = f"The network {lead}. Its error ({measure.upper()}) is {comparison}."
    if not beats:
        verdict += " Rely on the intervals more than on the forecast itself."
    if points < FEW_POINTS:
        verdict += f" With only {points} held-out point{'s' * (points > 1)}, luck plays a part."
    elif beats and not gain.is_better(_NOISE_MARGIN):
        verdict += " A gain of this size could be luck."
    return beats, verdict


def _relation(own: float, rival: float) -> str:
    if abs(own - rival) <= _CLEAR_GAIN * rival:
        return "about the same as"
    if own < rival:
        return f"{1 - own / rival:.0%} lower than"
    return f"{own / rival - 1:,.0%} higher than" if rival else "higher than"
