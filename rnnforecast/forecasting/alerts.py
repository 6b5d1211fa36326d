"""Forecasts past a threshold, and errors past a limit."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from rnnforecast.core.forecaster.forecast import Forecast
from rnnforecast.errors import GuardError
from rnnforecast.panel import Panel
from rnnforecast.settings.base import flag
from rnnforecast.settings.guards import AccuracySettings, GuardSettings

NAMED_SERIES = 10
# Not strftime, whose names follow the locale.
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def check_thresholds(panel: Panel, forecast: Forecast, settings: GuardSettings) -> None:
    """Trip if a point forecast passes a threshold, naming the series that cross soonest."""
    lines = []
    if settings.alert_above is not None:
        crossed = forecast.point > settings.alert_above
        lines += _crossings(panel, forecast, crossed, f"above {settings.alert_above:,.12g}")
    if settings.alert_below is not None:
        crossed = forecast.point < settings.alert_below
        lines += _crossings(panel, forecast, crossed, f"below {settings.alert_below:,.12g}")
    if lines:
        raise GuardError("\n".join(lines))


def check_accuracy(
    metrics: Mapping[str, float | None], settings: AccuracySettings, *, subject: str
) -> None:
    """Trip if one of a model's metrics is past its limit. An undefined metric passes."""
    for name, limit in settings.given().items():
        metric = name.removeprefix("max_")
        value = metrics.get(metric)
        if value is not None and value > limit:
            raise GuardError(
                f"{metric.upper()} {subject} is {value:.3g}, and {flag(name)} is {limit:g}."
            )


def _crossings(panel: Panel, forecast: Forecast, crossed: np.ndarray, threshold: str) -> list[str]:
    series = np.flatnonzero(crossed.any(axis=1))
    steps = crossed[series].argmax(axis=1)
    positions = panel.ends[series] + 1 + steps
    soonest = np.argsort(positions, kind="stable")[:NAMED_SERIES]
    times = panel.calendar.times(positions[soonest])
    lines = []
    for i, time, text in zip(soonest, times, panel.calendar.iso(times), strict=True):
        when = f"on {_WEEKDAYS[time.weekday()]} " if isinstance(time, pd.Timestamp) else "at step "
        lines.append(
            f"{panel.name(series[i])} is expected to be {threshold} {when}{text} "
            f"(forecast {forecast.point[series[i], steps[i]]:,.6g})."
        )
    if len(series) > len(soonest):
        lines.append(f"{len(series) - len(soonest):,} more series go {threshold}, none sooner.")
    return lines
