"""`--plot`: a result as a picture. Matplotlib is imported only when one is asked for."""

from __future__ import annotations

import importlib
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from rnnforecast import atomic
from rnnforecast.atomic import StrPath
from rnnforecast.errors import InputError
from rnnforecast.notices import notify
from rnnforecast.output.destinations import expand_name
from rnnforecast.output.selection import series_to_draw
from rnnforecast.output.tables import Prediction
from rnnforecast.panel import Panel
from rnnforecast.settings.plots import DiagnoseSettings, PlotSettings

if TYPE_CHECKING:
    from rnnforecast.core.classifier.task import Task
    from rnnforecast.evaluation.classification.comparison import ClassifierComparison
    from rnnforecast.evaluation.comparison import Comparison
    from rnnforecast.output.charts.canvas import Chart
    from rnnforecast.output.classification_table import Classification


def check_plot(asked: PlotSettings | DiagnoseSettings) -> None:
    """Refuse now a chart that could not be drawn or written after the work."""
    if asked.plot is not None:
        atomic.check_writable(expand_name(asked.plot))
        importlib.import_module("rnnforecast.output.charts")


def plot_forecast(
    result: Prediction | Classification, asked: PlotSettings, *, inputs: Iterable[StrPath]
) -> None:
    if asked.plot is None:
        return
    from rnnforecast.output.charts.classification import draw_classification
    from rnnforecast.output.charts.periods import draw_periods
    from rnnforecast.output.charts.series import draw_forecast, series_grid
    from rnnforecast.output.overview import Overview

    if isinstance(result, Prediction):
        draw, heading = partial(draw_forecast, result.with_totals), "Forecast"
        panel = result.with_totals.panel
        if result.settings.total_per:
            overview = Overview(result)
            draw, panel = partial(draw_periods, overview), overview.panel
    else:
        _require_steps(result.task)
        draw, panel = partial(draw_classification, result), result.panel
        heading = "Forecast" if result.task.shape == "categorical" else "Predictions"
    shown = series_to_draw(panel, asked.plot_series)
    write_chart(series_grid(panel, shown, draw, heading), asked.plot, inputs)


def plot_history(panel: Panel, asked: PlotSettings, *, inputs: Iterable[StrPath]) -> None:
    if asked.plot is not None:
        from rnnforecast.output.charts.series import draw_history, series_grid

        shown = series_to_draw(panel, asked.plot_series)
        chart = series_grid(panel, shown, partial(draw_history, panel), "History")
        write_chart(chart, asked.plot, inputs)


def plot_comparison(
    comparison: Comparison | ClassifierComparison,
    levels: Sequence[float],
    asked: PlotSettings,
    *,
    inputs: Iterable[StrPath],
) -> None:
    if asked.plot is None:
        return
    from rnnforecast.evaluation.comparison import Comparison
    from rnnforecast.output.charts.accuracy import draw_folds
    from rnnforecast.output.charts.classification import draw_past_classification
    from rnnforecast.output.charts.periods import draw_past_sums
    from rnnforecast.output.charts.series import series_grid

    heading = "Past forecasts"
    if isinstance(comparison, Comparison):
        drawing = draw_past_sums if comparison.spans else draw_folds
        draw, tried = partial(drawing, comparison, levels), comparison.windows.series
    else:
        _require_steps(comparison.task)
        draw, tried = partial(draw_past_classification, comparison), comparison.series
        heading = heading if comparison.task.shape == "categorical" else "Predictions"
    shown = series_to_draw(comparison.panel, asked.plot_series, among=tried)
    write_chart(series_grid(comparison.panel, shown, draw, heading), asked.plot, inputs)


def write_chart(chart: Chart, path: str, inputs: Iterable[StrPath]) -> None:
    name = expand_name(path)
    atomic.write_bytes(name, chart.render(Path(name).suffix[1:].lower()), inputs=inputs)
    notify("written", f"Wrote a chart to {name}.")


def _require_steps(task: Task) -> None:
    if task.shape == "label":
        raise InputError(
            f'--plot draws answers through time, and "{task.name}" has one for each sequence. '
            "For a summary of them, use `rnnforecast report`."
        )
