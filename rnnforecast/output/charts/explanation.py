"""A forecast as its level, with the other parts stacked above and below it."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes

from rnnforecast.evaluation.explanation import LEVEL, OWN_NAMES
from rnnforecast.output.charts.canvas import BLUE, INK, Chart, number_ticks
from rnnforecast.output.charts.series import draw_history, places, series_grid
from rnnforecast.output.explanation_table import Explanation
from rnnforecast.output.selection import series_to_draw
from rnnforecast.output.tables import Prediction
from rnnforecast.output.text import readable_time, shortened
from rnnforecast.panel import Floats

_COLOURS = ("#a9cbef", "#e69f00", "#3fb595", "#cc79a7", "#d55e00", "#e8dc5a", "#9aa5b1")
_MOST_MARKED = 60
_MOST_LABELS = 4


def explanation_chart(explanation: Explanation, names: Sequence[str]) -> Chart:
    result = explanation.shown
    shown = series_to_draw(result.panel, names)
    parts = explanation.largest(np.array(shown), len(_COLOURS))
    is_sums = explanation.prediction.over_time is not None
    draw = partial(_draw_parts, result, parts, is_sums=is_sums)
    return series_grid(result.panel, shown, draw, "Parts of the forecast")


def _draw_parts(
    result: Prediction, parts: dict[str, Floats], axes: Axes, index: int, *, is_sums: bool
) -> None:
    panel, forecast = result.panel, result.numbers["forecast"][index]
    made = np.flatnonzero(~np.isnan(forecast))
    if is_sums:
        x, before = made.astype(float), -1.0
        named = made[:: -(-len(made) // _MOST_LABELS)]
        times = panel.calendar.iso(result.times[index * len(forecast) + named])
        axes.set_xticks(named, [readable_time(time) for time in times])
        number_ticks(axes.yaxis)
    else:
        draw_history(panel, axes, index, shown=max(len(made), 12))
        positions = panel.ends[index] + np.r_[0, result.steps[index, made]]
        before, *rest = np.asarray(axes.convert_xunits(places(panel, positions)), float)
        x = np.array(rest)
    half = np.diff(x, prepend=before) / 2
    edges = np.r_[x - half, x[-1] + half[-1]]
    level = above = below = parts[LEVEL][index, made]
    for colour, name in zip(_COLOURS, (name for name in parts if name != LEVEL), strict=False):
        part = parts[name][index, made]
        base = np.where(part < 0, below, above)
        # Matplotlib leaves a label that starts with "_" out of a legend.
        label = name.capitalize() if name in OWN_NAMES else shortened(name, 24).lstrip("_")
        axes.stairs(base + part, edges, baseline=base, fill=True, color=colour, lw=0, label=label)
        above, below = above + part.clip(min=0), below + part.clip(max=0)
    axes.stairs(level, edges, baseline=None, color=INK, ls="--", lw=1, label="Level")
    marker = "o" if len(made) <= _MOST_MARKED else ""
    axes.plot(x, forecast[made], color=BLUE, lw=1.2, marker=marker, ms=3, label="Forecast")
    axes.use_sticky_edges = False
