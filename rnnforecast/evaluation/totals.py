"""The totals of a backtest's folds, made as `predict` would have made them at each cutoff."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from rnnforecast.core.forecaster.forecast import Forecast, stacked
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.data.gridding.activity import stopped, without_discontinued
from rnnforecast.forecasting.horizon import Horizon, filled
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.totals.forecasting import forecast_totals
from rnnforecast.forecasting.totals.groups import groupings, with_totals
from rnnforecast.forecasting.totals.periods import Periods, TimeSpans
from rnnforecast.notices import collected
from rnnforecast.panel import Ints, Panel
from rnnforecast.settings.output import OutputSettings
from rnnforecast.settings.totals import TotalSettings


def panel_with_totals(panel: Panel, settings: TotalSettings) -> Panel:
    """A series for each total over a group, with its whole history, and then the panel's own."""
    if settings.has_totals:
        panel = without_discontinued(panel, as_zeros=True)
    history = int(panel.ends.max() - panel.starts.min()) + 1
    return with_totals(*groupings(panel, settings), history=history)


def spans_after(
    panel: Panel, cutoffs: Ints, horizon: int, settings: TotalSettings
) -> TimeSpans | None:
    if settings.total_per:
        return Periods.of(panel, settings).spans_between(cutoffs + 1, cutoffs + horizon)
    if settings.horizon_total:
        return TimeSpans(cutoffs[:, None] + 1, cutoffs[:, None] + horizon)
    return None


def fold_totals(
    model: Model,
    panel: Panel,
    windows: Windows,
    forecast: Forecast,
    settings: OutputSettings,
    *,
    threads: int | None,
) -> tuple[Windows, Forecast]:
    """From forecasts of the panel's series to those of `panel_with_totals`."""
    with collected(forward=False):
        whole = panel_with_totals(panel, settings)
    cutoffs, horizon = panel.starts[windows.series] + windows.cuts - 1, forecast.point.shape[1]
    series, cuts, parts = [], [], []
    for cutoff in np.unique(cutoffs).tolist():
        rows, steps = np.flatnonzero(cutoffs == cutoff), np.arange(1, horizon + 1)
        known = panel.select(windows.series[rows]).until(cutoff)
        known = replace(known, discontinued=None)  # as the data stood, it may not have stopped yet
        gone = stopped(known) & (panel.discontinued is not None)
        made = filled(rows_of(forecast, rows), gone[:, None], 0.0)
        exists = panel.calendar.exists_after(cutoffs[rows], horizon)
        ahead = Horizon(np.tile(steps, (len(rows), 1)), pd.Index([]), exists)
        with collected(forward=False):  # remarks on a period that is long past
            known = without_discontinued(replace(known, discontinued=gone), as_zeros=True)
            totals = forecast_totals(model, known, made, ahead, settings, threads=threads)
        series.append(_names(whole).get_indexer(_names(totals.panel)))
        cuts.append(cutoff + 1 - whole.starts[series[-1]])
        parts.append(totals.over_time.forecast if totals.over_time else totals.stepwise)
    width = max(part.point.shape[1] for part in parts)
    made = stacked([resized(part, width, settings.probabilities) for part in parts])
    return Windows(np.concatenate(series), np.concatenate(cuts)), made


def rows_of(forecast: Forecast, rows: Ints) -> Forecast:
    arrays = {name: x for name, x in vars(forecast).items() if isinstance(x, np.ndarray) and len(x)}
    chosen: dict[str, Any] = {name: array[rows] for name, array in arrays.items()}
    return replace(forecast, **chosen)


def resized(forecast: Forecast, width: int, levels: tuple[float, ...] | None = None) -> Forecast:
    """With NaN up to `width` steps, as one fold may reach more periods than another."""
    if levels is None and forecast.point.shape[1] == width:
        return forecast
    levels = levels or forecast.levels

    def padded(values: np.ndarray) -> np.ndarray:
        return np.pad(values, [(0, 0), (0, width - values.shape[1])], constant_values=np.nan)

    quantiles = np.stack([padded(forecast.quantile(level)) for level in levels], axis=-1)
    point, mean = padded(forecast.point), padded(forecast.mean)
    return replace(forecast, point=point, mean=mean, levels=levels, quantiles=quantiles)


def _names(panel: Panel) -> pd.MultiIndex:
    return pd.MultiIndex.from_arrays([*panel.ids.values(), panel.targets])
