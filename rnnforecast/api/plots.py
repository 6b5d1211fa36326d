"""`--plot`: a job's result as a picture. Matplotlib is imported only when one is asked for."""

from __future__ import annotations

import importlib
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rnnforecast import atomic
from rnnforecast.atomic import StrPath
from rnnforecast.notices import notify
from rnnforecast.output.destinations import expand_name
from rnnforecast.output.selection import series_to_draw
from rnnforecast.output.tables import Prediction
from rnnforecast.panel import Panel
from rnnforecast.settings.plots import PlotSettings

if TYPE_CHECKING:
    from rnnforecast.evaluation.comparison import Comparison
    from rnnforecast.output.charts.canvas import Chart

Options = Mapping[str, Any]


def check_plot(options: Options) -> None:
    """Refuse now a chart that could not be drawn or written after the work."""
    if (path := PlotSettings.pick(options).plot) is not None:
        atomic.check_writable(expand_name(path))
        importlib.import_module("rnnforecast.output.charts")


def plot_forecast(result: Prediction, options: Options, *, inputs: Iterable[StrPath] = ()) -> None:
    asked = PlotSettings.pick(options)
    if asked.plot is not None:
        from rnnforecast.output.charts.series import draw_forecast, series_grid

        result = result.with_totals
        shown = series_to_draw(result.panel, asked.plot_series)
        chart = series_grid(result.panel, shown, partial(draw_forecast, result), "Forecast")
        write_chart(chart, asked.plot, inputs)


def plot_history(panel: Panel, options: Options, *, inputs: Iterable[StrPath] = ()) -> None:
    asked = PlotSettings.pick(options)
    if asked.plot is not None:
        from rnnforecast.output.charts.series import draw_history, series_grid

        shown = series_to_draw(panel, asked.plot_series)
        chart = series_grid(panel, shown, partial(draw_history, panel), "History")
        write_chart(chart, asked.plot, inputs)


def plot_comparison(
    comparison: Comparison, levels: Sequence[float], options: Options, *, inputs: Iterable[StrPath]
) -> None:
    asked = PlotSettings.pick(options)
    if asked.plot is not None:
        from rnnforecast.output.charts.accuracy import draw_folds
        from rnnforecast.output.charts.series import series_grid

        panel, draw = comparison.panel, partial(draw_folds, comparison, levels)
        shown = series_to_draw(panel, asked.plot_series, among=comparison.windows.series)
        write_chart(series_grid(panel, shown, draw, "Past forecasts"), asked.plot, inputs)


def write_chart(chart: Chart, path: str, inputs: Iterable[StrPath]) -> None:
    name = expand_name(path)
    atomic.write_bytes(name, chart.render(Path(name).suffix[1:].lower()), inputs=inputs)
    notify("written", f"Wrote a chart to {name}.")
