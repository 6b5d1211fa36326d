"""The table of when each series passes its threshold."""

import numpy as np
import pandas as pd

from rnnforecast.forecasting.alerts import Crossings
from rnnforecast.output.tables import series_table
from rnnforecast.panel import Floats, Panel


def crossings_table(panel: Panel, crossings: Crossings) -> pd.DataFrame:
    """A row for each series. A time is empty if it is not within the horizon."""
    columns = {
        "threshold": crossings.threshold,
        "expected": _times(panel, crossings.expected),
        "earliest": _times(panel, crossings.earliest),
        "latest": _times(panel, crossings.latest),
        "probability": crossings.probability,
    }
    return series_table(panel, np.arange(len(panel)), None, columns)


def _times(panel: Panel, positions: Floats) -> pd.Series:
    is_known = np.isfinite(positions)
    times = panel.calendar.times(np.where(is_known, positions, panel.ends).astype(np.int64))
    times = panel.own_times(np.arange(len(panel)), times)
    return pd.Series(times).convert_dtypes().where(is_known)
