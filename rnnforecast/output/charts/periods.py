"""Sums over periods as bars: what happened, what is forecast, and the interval."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from rnnforecast.evaluation.comparison import Comparison
from rnnforecast.output.bands import bands_of
from rnnforecast.output.charts.canvas import BLUE, GREY, INK, legend_above, number_ticks
from rnnforecast.output.overview import Overview
from rnnforecast.output.text import readable_time
from rnnforecast.panel import Floats
from rnnforecast.settings.output import interval_bounds

_EARLIER = {"week": 13, "month": 13, "quarter": 8, "year": 5}
_MOST_PAST_SUMS = 24
_LETTERS_PER_INCH = 12


def draw_periods(overview: Overview, axes: Axes, index: int, *, has_legend: bool = False) -> None:
    """Earlier periods, and then those of the forecast on top of their actuals so far."""
    panel, periods, result = overview.panel, overview.periods, overview.result.over_time
    assert periods and result and result.booked is not None
    used, row = overview.spans.used[index], np.array([index])
    now = periods.number(overview.spans.first[row, :1].ravel())
    spans = periods.spans(now[:, None] + np.arange(-_EARLIER[periods.name], 0))
    is_whole = (spans.first >= panel.starts[index])[0]
    earlier = spans.actual(panel, row)[0, is_whole]
    booked, point = result.booked[index, used], result.forecast.point[index, used]
    x = np.arange(len(earlier) + len(point))
    axes.bar(x, np.r_[earlier, booked], 0.7, color=GREY, label="Actual")
    axes.bar(x[len(earlier) :], point - booked, 0.7, booked, color=BLUE, label="Forecast")
    narrowest = sorted(result.settings.level)[:1]
    for level, (low, high) in bands_of(result.forecast, index, narrowest).items():
        _draw_interval(axes, x[len(earlier) :], low[used], high[used], level)
    _name_bars(axes, periods.titles(spans.first[0, is_whole]) + overview.titles(index))
    if has_legend:
        legend_above(axes)


def draw_past_sums(comparison: Comparison, levels: Sequence[float], axes: Axes, index: int) -> None:
    """Each sum that was forecast beside the real one, named by its last time."""
    assert comparison.spans
    is_own = comparison.windows.series[:, None] == index
    rows, spans = (x[-_MOST_PAST_SUMS:] for x in np.nonzero(is_own & ~np.isnan(comparison.actual)))
    x, forecast, calendar = np.arange(len(rows)), comparison.forecast, comparison.panel.calendar
    axes.bar(x - 0.2, comparison.actual[rows, spans], 0.4, color=GREY, label="Actual")
    axes.bar(x + 0.2, forecast.point[rows, spans], 0.4, color=BLUE, label="Forecast")
    for level in sorted(levels)[:1]:
        low, high = (forecast.quantile(p)[rows, spans] for p in interval_bounds(level))
        _draw_interval(axes, x + 0.2, low, high, level)
    lasts = calendar.iso(calendar.times(comparison.spans.last[rows, spans]))
    _name_bars(axes, [readable_time(time) for time in lasts])


def _draw_interval(axes: Axes, x: np.ndarray, low: Floats, high: Floats, level: float) -> None:
    name = f"{level:g}% interval"
    axes.errorbar(
        x, (low + high) / 2, (high - low) / 2, fmt="none", color=INK, capsize=3, label=name
    )


def _name_bars(axes: Axes, names: list[str]) -> None:
    """As many as fit, counting back from the last."""
    letters = axes.bbox.width / axes.figure.dpi * _LETTERS_PER_INCH
    stride = 1 + int(sum(len(name) + 2 for name in names) // letters)
    kept = np.arange(len(names))[::-stride]
    axes.set_xticks(kept, [names[index] for index in kept])
    axes.use_sticky_edges = False
    axes.set_ylim(bottom=0 if axes.dataLim.y0 >= 0 else None)
    number_ticks(axes.yaxis)
