"""How forecasts did: fold by fold, by steps ahead, against their intervals, and in training."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import PercentFormatter

from rnnforecast.evaluation.comparison import Comparison, Entry
from rnnforecast.forecasting.model import LossPoint
from rnnforecast.output.bands import bands_of
from rnnforecast.output.charts.canvas import BLUE, GREY, ORANGE, legend_above, number_ticks
from rnnforecast.output.charts.series import LEAST_HISTORY, draw_fan, draw_history

_MOST_FOLDS = 12
_FEW = 30  # points on a line, up to which each gets a marker


def draw_folds(comparison: Comparison, levels: Sequence[float], axes: Axes, index: int) -> None:
    """A series with its latest past forecasts, leaving out those that would overlap."""
    panel, forecast, cutoffs = comparison.panel, comparison.forecast, comparison.cutoffs
    rows, drawn = np.flatnonzero(comparison.windows.series == index), list[int]()
    for row in rows[np.argsort(-cutoffs[rows])]:
        is_clear = not drawn or cutoffs[row] + comparison.horizon <= cutoffs[drawn[-1]]
        if is_clear and len(drawn) < _MOST_FOLDS:
            drawn.append(row)
    covered = max(0, int(panel.ends[index] - cutoffs[drawn[-1]])) if drawn else 0
    draw_history(panel, axes, index, shown=max(covered + comparison.horizon, LEAST_HISTORY))
    for row in drawn:
        bands = bands_of(forecast, row, levels)
        draw_fan(panel, axes, index, int(cutoffs[row]), forecast.point[row], bands)


def draw_error_by_step(comparison: Comparison, unit: str, axes: Axes) -> None:
    """In MASE where there is one, so that the largest series do not decide."""
    entries, lag = comparison.by_step(), comparison.naive_lag
    scaled = comparison.scores["metrics"]["model"]["mase"] is not None and len(comparison.panel) > 1
    lines = [("model", "Network", BLUE), ("naive", "Last value", GREY)]
    lines += [("seasonal_naive", "Last season", ORANGE)] * (lag > 1)
    for key, name, colour in lines:
        errors = [entry["metrics"][key]["mase" if scaled else "mae"] for entry in entries]
        axes.plot(
            [entry["step"] for entry in entries],
            np.array(errors, float),
            "o-" if len(entries) < _FEW else "-",
            color=colour,
            ms=3,
            lw=2 if key == "model" else 1.1,
            zorder=3 if key == "model" else 2,
            label=name,
        )
    axes.set(xlabel=f"{unit.capitalize()}s ahead", ylabel="MASE" if scaled else "Average error")
    axes.set_ylim(0, 1.08 * axes.get_ylim()[1])
    number_ticks(axes.xaxis, whole=True)
    number_ticks(axes.yaxis)
    legend_above(axes)


def draw_calibration(intervals: Sequence[Entry], axes: Axes) -> None:
    promised = [interval["level"] / 100 for interval in intervals]
    held = [interval["coverage"] for interval in intervals]
    axes.plot(promised, held, "o-", color=BLUE, clip_on=False, zorder=3, label="Held")
    axes.plot([0, 1], [0, 1], color=GREY, lw=1, ls="--", label="Promised")
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="Interval", ylabel="Actual values inside")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    legend_above(axes)


def draw_learning(curve: Sequence[LossPoint], axes: Axes) -> None:
    steps = [point.step for point in curve]
    lines = [
        ("Held-out data", BLUE, [point.validation_loss for point in curve]),
        ("Training data", GREY, [point.training_loss for point in curve]),
    ]
    for name, colour, losses in lines:
        if any(loss is not None for loss in losses):
            axes.plot(steps, np.array(losses, float), "o-", color=colour, label=name)
    axes.set(xlabel="Training steps", ylabel="Loss")
    # Close enough to show a gain of a few percent, and not so close as to magnify noise.
    low, high = axes.get_ylim()
    axes.set_ylim(max(0, min(low, 0.85 * high)), high + 0.02 * abs(high))
    number_ticks(axes.xaxis, whole=True)
    number_ticks(axes.yaxis)
    legend_above(axes)
