"""Past forecasts beside their actual values, as the table that users get."""

from dataclasses import asdict, replace
from typing import cast

import numpy as np
import pandas as pd

from rnnforecast.data import Calendar
from rnnforecast.evaluation.comparison import Comparison
from rnnforecast.output.tables import Prediction
from rnnforecast.settings.output import IntervalSettings, OutputSettings


def comparison_table(comparison: Comparison, settings: IntervalSettings) -> pd.DataFrame:
    """The forecast table of each cutoff in turn, with `cutoff`, `step` and `actual` at its end."""
    panel, series, cutoffs = comparison.panel, comparison.windows.series, comparison.cutoffs
    calendar, horizon = cast(Calendar, panel.calendar), comparison.horizon
    steps = np.tile(np.arange(1, horizon + 1), (len(series), 1))
    positions = (cutoffs[:, None] + steps).ravel()
    # The table needs only each row's names, not another copy of its history.
    names = panel.head(np.zeros(len(panel), np.int64))
    prediction = Prediction(
        panel=replace(names, drivers=(), driver_offsets=np.zeros(0, np.int64)).select(series),
        forecast=comparison.forecast,
        steps=steps,
        times=calendar.times(positions),
        settings=OutputSettings(**asdict(settings)),
    )
    table = prediction.table_with(
        {
            "cutoff": calendar.times(cutoffs).repeat(horizon),
            "step": steps.ravel(),
            "actual": comparison.actual.ravel(),
        }
    )
    made = ~np.isnan(comparison.forecast.point.ravel()) & calendar.exists(positions)
    return table[made].reset_index(drop=True)
