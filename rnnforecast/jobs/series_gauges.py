"""A job's forecasts and crossings, as the archive keeps them for the Prometheus file."""

import math
from typing import Any

import numpy as np
import pandas as pd

from rnnforecast.data.columns.zones import tzinfo
from rnnforecast.forecasting.alerts import Crossings, point_crossings, soonest
from rnnforecast.jobs.job import Job
from rnnforecast.output.tables import Prediction

_SERIES_WITH_A_THRESHOLD = 100


def series_gauges(job: Job, prediction: Prediction, from_paths: Crossings | None) -> dict[str, Any]:
    """The job's own gauges, and those of the series that cross soonest, or else are largest."""
    panel, point = prediction.panel, prediction.numbers["forecast"]
    sides = list(point_crossings(panel, prediction.forecast, job.guards))
    most = job.settings.prometheus_series
    if most is None:
        most = _SERIES_WITH_A_THRESHOLD if sides else 0
    last = point[np.arange(len(panel)), (~np.isnan(point)).sum(axis=1) - 1]
    columns = {"forecast_first": point[:, 0], "forecast_last": last}
    gauges, order = {}, np.argsort(-np.nanmean(np.abs(point), axis=1), kind="stable")
    if sides:
        alerts = soonest(sides)
        crossings = from_paths or alerts
        gauges["alerting_series"] = int(np.isfinite(alerts.expected).sum())
        margin = np.fmin.reduce(crossings.sign * (crossings.threshold - point.T))
        order = np.lexsort((margin, crossings.expected))
        columns["threshold"] = crossings.threshold
        columns["crossing_probability_ratio"] = crossings.probability
        columns["crossing_timestamp_seconds"] = np.full(len(panel), np.nan)
        due = order[:most][np.isfinite(crossings.expected[order[:most]])]
        if panel.calendar.has_dates:
            times = panel.calendar.times(crossings.expected[due].astype(np.int64))
            seconds = [_epoch(time, job.reading.timezone) for time in panel.own_times(due, times)]
            columns["crossing_timestamp_seconds"][due] = seconds
    if most:
        gauges["omitted_series"] = max(len(panel) - most, 0)
    series = {
        panel.name(i): {name: float(c[i]) for name, c in columns.items() if math.isfinite(c[i])}
        for i in order[:most]
    }
    return {"job": gauges, "series": series}


def _epoch(time: pd.Timestamp, timezone: str | None) -> float:
    """A time with no offset is in the job's zone, or else in this machine's."""
    moment = time.to_pydatetime()
    if timezone and not moment.tzinfo:
        moment = moment.replace(tzinfo=tzinfo(timezone))
    return moment.timestamp()
