"""A diagnosis in pictures: measures against steps back in time, and the drivers' importance."""

import textwrap
from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator, PercentFormatter

from rnnforecast.evaluation.diagnosis import Diagnosis
from rnnforecast.evaluation.memory import FAINT, MOST, Trace
from rnnforecast.output.charts.canvas import (
    BLUE,
    GREEN,
    GREY,
    MUTED,
    ORANGE,
    Chart,
    legend_above,
    number_ticks,
)
from rnnforecast.output.diagnosis_view import TITLES, driver_title
from rnnforecast.output.text import percent, shortened

_FLOOR = 1e-6  # of the gradient's axis
_MOST_BARS = 12


def diagnosis_chart(diagnosis: Diagnosis) -> Chart:
    parts = trace_drawings(diagnosis)
    if diagnosis.drivers:
        parts["Importance of each driver"] = partial(_draw_drivers, diagnosis)
    columns = 2 if len(parts) == 4 else max(1, len(parts))
    rows = max(1, -(-len(parts) // columns))

    def draw(figure: Figure) -> None:
        for place, (title, part) in enumerate(parts.items()):
            part(figure.add_subplot(rows, columns, place + 1, title=title))
        figure.supxlabel(diagnosis.clipping.verdict, size=9, color=MUTED, wrap=True)

    return Chart(draw, (max(10, 4.2 * columns), 0.4 + 3.3 * rows))


def trace_drawings(diagnosis: Diagnosis) -> dict[str, Callable[[Axes], None]]:
    """By title, for the parts that the diagnosis has."""
    unit, drawings = diagnosis.unit, dict[str, Callable[[Axes], None]]()
    if diagnosis.influence:
        drawings[TITLES["influence"]] = partial(_draw_influence, diagnosis.influence, unit)
    if diagnosis.gradient:
        curves = {diagnosis.cell.upper(): diagnosis.gradient}
        drawings[TITLES["gradient"]] = partial(draw_gradients, curves, unit)
    if diagnosis.attention:
        drawings[TITLES["attention"]] = partial(_draw_attention, diagnosis.attention, unit)
    return drawings


def draw_gradients(curves: Mapping[str, Trace], unit: str, axes: Axes) -> None:
    for (name, trace), colour in zip(curves.items(), (BLUE, GREEN, ORANGE), strict=False):
        marker = "o" if len(trace.values) < 30 else ""
        values = np.maximum(trace.values, _FLOOR / 10)
        axes.plot(trace.steps_back, values, color=colour, marker=marker, ms=3, label=name)
    values = np.concatenate([trace.values for trace in curves.values()])
    axes.set_yscale("log")
    axes.set_ylim(np.clip(values.min() / 2, _FLOOR, FAINT / 3), 2 * values.max())
    axes.yaxis.set_major_locator(LogLocator(numticks=6))
    axes.yaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: percent(value)))
    axes.axhline(FAINT, color=GREY, lw=1, ls="--")
    axes.set_ylabel("Relative size")
    _steps_back(axes, unit)
    if len(curves) > 1:
        legend_above(axes)


def _draw_influence(trace: Trace, unit: str, axes: Axes) -> None:
    steps, shares = np.r_[0, trace.steps_back], np.r_[0, trace.values]
    axes.plot(steps, shares, color=BLUE)
    axes.fill_between(steps, shares, color=BLUE, alpha=0.1, lw=0)
    axes.plot([0, trace.reach, trace.reach], [MOST, MOST, 0], color=GREY, lw=1, ls="--")
    axes.set(ylim=(0, 1.03), ylabel="Share of the sensitivity")
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    _steps_back(axes, unit)
    axes.set_xlabel(f"Within this many {unit}s back")


def _draw_attention(trace: Trace, unit: str, axes: Axes) -> None:
    axes.stairs(trace.values, np.r_[0, trace.steps_back], fill=True, color=BLUE)
    axes.set_ylabel("Share of attention")
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: percent(value)))
    _steps_back(axes, unit)


def _draw_drivers(diagnosis: Diagnosis, axes: Axes) -> None:
    drivers = diagnosis.drivers[:_MOST_BARS]
    sizes = [driver.importance for driver in drivers]
    bars = axes.barh(range(len(drivers)), sizes, 0.6, color=BLUE)
    axes.bar_label(bars, [percent(size) if size else "not used" for size in sizes], padding=4)
    names = [shortened(driver_title(driver), 28) for driver in drivers]
    axes.set_yticks(range(len(drivers)), names)
    axes.set(xlim=(0, 1.2 * max(sizes) or 1), ylim=(max(len(drivers), 4) - 0.5, -0.5), xticks=[])
    axes.set_xlabel(textwrap.fill(diagnosis.importance_measure, 48))
    axes.grid(False)


def _steps_back(axes: Axes, unit: str) -> None:
    axes.set_xlim(left=0)
    axes.set_xlabel(f"{unit.capitalize()}s back")
    number_ticks(axes.xaxis, whole=True)
