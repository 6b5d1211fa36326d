"""Past forecasts beside their actual values, as the table that users get."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np
import pandas as pd

from rnnforecast.evaluation.classification.comparison import ClassifierComparison
from rnnforecast.evaluation.comparison import Comparison
from rnnforecast.output.classification_table import class_column
from rnnforecast.output.tables import Prediction, series_table, significant, span_times
from rnnforecast.panel import Floats
from rnnforecast.settings.output import IntervalSettings, OutputSettings


def comparison_table(comparison: Comparison, settings: IntervalSettings) -> pd.DataFrame:
    """The forecast table of each cutoff in turn, with `cutoff`, `step` and `actual` at its end."""
    panel, series, cutoffs = comparison.panel, comparison.windows.series, comparison.cutoffs
    calendar, width = panel.calendar, comparison.forecast.point.shape[1]
    steps = np.tile(np.arange(1, width + 1), (len(series), 1))
    positions = (cutoffs[:, None] + steps).ravel()
    times, other_end = calendar.times(positions), dict[str, Any]()
    if comparison.spans is not None:
        positions = comparison.spans.last.ravel()
        times, other_end = span_times(panel, comparison.spans, comparison.period_starts)
    if is_sum := bool(other_end or comparison.total_count):  # they bound a sum's terms
        settings = replace(settings, min=None, max=None)
    # The table needs only each row's names, not another copy of its history.
    names = panel.head(np.zeros(len(panel), np.int64))
    if comparison.period_starts is not None:  # a period starts on the same day for every series
        names = replace(names, day_shifts=None)
    prediction = Prediction(
        panel=replace(names, drivers=(), driver_offsets=np.zeros(0, np.int64)).select(series),
        forecast=comparison.forecast,
        steps=steps,
        times=times,
        settings=OutputSettings(**asdict(settings)),
        unadjusted=comparison.unadjusted,
    )
    extra = {
        "cutoff": calendar.times(cutoffs).repeat(width),
        "step": positions - cutoffs.repeat(width),
        "actual": (significant(comparison.actual) if is_sum else comparison.actual).ravel(),
    }
    table = prediction.table_with(extra | other_end)
    if other_end:
        return table
    made = positions[~np.isnan(comparison.forecast.point.ravel())]
    return table[calendar.exists(made)].reset_index(drop=True)


def classifier_comparison_table(comparison: ClassifierComparison) -> pd.DataFrame:
    """The answers whose truth is known, with `actual` last."""
    panel, task, calendar = comparison.panel, comparison.task, comparison.panel.calendar

    def named(values: Floats) -> Any:
        return values if task.classes is None else class_column(task.classes, values.astype(int))

    columns = {"forecast" if task.shape == "categorical" else "prediction": named(comparison.point)}
    if comparison.is_backtest:
        columns["probability"] = comparison.predicted.max(axis=1).round(6)
    if comparison.cutoffs is not None:
        columns |= {"cutoff": calendar.times(comparison.cutoffs), "step": comparison.steps}
    columns["actual"] = named(comparison.actual)
    times = None if task.shape == "label" else calendar.times(comparison.positions)
    return series_table(panel, comparison.series, times, columns)
