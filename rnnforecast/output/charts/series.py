"""Series through time: histories, and forecasts with their intervals fanning out."""

from collections.abc import Callable, Sequence

import numpy as np
import pandas as pd
from matplotlib import dates
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure

from rnnforecast.output.bands import Bands, bands_of
from rnnforecast.output.charts.canvas import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    Chart,
    number_ticks,
)
from rnnforecast.output.tables import Prediction
from rnnforecast.output.text import shortened
from rnnforecast.panel import Floats, Ints, Panel

DrawSeries = Callable[[Axes, int], None]

_MOST_POINTS = 800  # about one for each pixel across
_HORIZONS_OF_HISTORY = 4
LEAST_HISTORY = 36
_MOST_STATES = 12  # named on an axis


def series_grid(panel: Panel, shown: Sequence[int], draw: DrawSeries, heading: str) -> Chart:
    """A titled chart for each series, under one heading and legend."""
    columns = 1 if len(shown) < 3 else 2
    rows = -(-len(shown) // columns)

    def draw_all(figure: Figure) -> None:
        for place, index in enumerate(shown):
            axes = figure.add_subplot(rows, columns, place + 1)
            draw(axes, index)
            if len(panel) > 1:
                axes.set_title(shortened(panel.name(index)))
        part = f", {len(shown)} of {len(panel):,} series" if len(shown) < len(panel) else ""
        subject = panel.name(0) if len(panel) == 1 else panel.targets[0]
        title = heading if panel.has_several_targets else f"{heading} of {shortened(subject)}"
        figure.suptitle(title + part, x=0.01, ha="left", size=13, weight="bold")
        handles, names = max(
            (axes.get_legend_handles_labels() for axes in figure.axes), key=lambda p: len(p[1])
        )
        if len(names) > 1:
            figure.legend(handles, names, loc="outside lower center", ncols=min(len(names), 6))

    return Chart(draw_all, (10, 4.4 if len(shown) == 1 else 0.8 + 2.4 * rows))


def draw_forecast(result: Prediction, axes: Axes, index: int) -> None:
    panel, forecast = result.panel, result.forecast
    point = forecast.point[index]
    bands = bands_of(forecast, index, result.settings.level)
    draw_history(panel, axes, index, shown=max(_HORIZONS_OF_HISTORY * len(point), LEAST_HISTORY))
    draw_fan(panel, axes, index, int(panel.ends[index]), point, bands)
    x = places(panel, panel.ends[index] + 1 + np.arange(len(point)))
    if result.unadjusted is not None and (result.unadjusted[index] != point).any():
        line = _thinned(x, result.unadjusted[index])
        axes.plot(*line, color=ORANGE, lw=1, zorder=1.5, label="Unadjusted")
    for probability in result.settings.quantile:
        values, name = forecast.quantile(probability)[index], f"Quantile {probability:g}"
        axes.plot(*_thinned(x, values), color=BLUE, lw=1, ls="--", label=name)


def draw_history(panel: Panel, axes: Axes, index: int, *, shown: int | None = None) -> None:
    """The last `shown` points, or all. Gaps stay gaps."""
    values = panel.series(index)[-(shown or 0) :]
    x, y = _thinned(places(panel, panel.ends[index] + 1 + np.arange(-len(values), 0)), values)
    style = "default" if panel.states is None else "steps-mid"
    name = None if np.isnan(y).all() else "Actual"
    axes.plot(x, y, color=INK, lw=1.1, label=name, drawstyle=style, zorder=2.5)
    gaps = np.isnan(np.r_[np.nan, y, np.nan])
    alone = gaps[:-2] & ~gaps[1:-1] & gaps[2:]  # a line needs two points
    axes.plot(x[alone], y[alone], ".", color=INK)
    if panel.states is None:
        number_ticks(axes.yaxis)
    else:
        name_states(axes, panel.states, values)
    if x.dtype.kind == "M":
        locator = dates.AutoDateLocator(minticks=3, maxticks=7)
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(_date_labels(locator))
    else:
        number_ticks(axes.xaxis, whole=x.dtype.kind == "i")


def name_states(axes: Axes, states: Sequence[str], drawn: Floats) -> None:
    codes = np.unique(drawn[~np.isnan(drawn)]).astype(int)
    codes = codes[:: 1 + len(codes) // _MOST_STATES]
    axes.set_yticks(codes, [shortened(states[code], 24) for code in codes])


def draw_fan(
    panel: Panel, axes: Axes, index: int, cutoff: int, point: Floats, bands: Bands
) -> None:
    """A forecast of the steps after a grid position, fanning out from the value there."""
    x = places(panel, cutoff + np.arange(len(point) + 1))
    last = panel.take(np.array([index]), cutoff - panel.starts[[index]], np.arange(1))[0, 0]
    is_first = "Forecast" not in axes.get_legend_handles_labels()[1]
    hidden = "" if is_first else "_"  # Matplotlib leaves such labels out of a legend
    axes.axvline(x[0], color=GREY, lw=0.8, ls=":")
    marker = "o" if len(point) < 4 else ""
    line = _thinned(x, np.r_[last, point])
    axes.plot(*line, color=BLUE, marker=marker, markevery=slice(1, None), label=f"{hidden}Forecast")
    firsts = _bucket_starts(len(x))
    for rank, level in enumerate(bands):
        low, high = (np.r_[last, bound] for bound in bands[level])
        axes.fill_between(
            x[firsts],
            np.fmin.reduceat(low, firsts),
            np.fmax.reduceat(high, firsts),
            color=band_colour(rank, len(bands)),
            lw=0,
            zorder=1 - rank / 1000,
            label=f"{hidden}{level:g}% interval",
        )


def band_colour(rank: int, count: int) -> str:
    """Narrowest first. Solid, not translucent, so that a legend shows each band's very colour."""
    strength = 0.33 - 0.19 * rank / max(count - 1, 1)
    return to_hex(tuple(1 - strength * (1 - np.array(to_rgb(BLUE)))))


def places(panel: Panel, positions: Ints) -> np.ndarray:
    """On the local clock, as the user reads it."""
    times = panel.calendar.times(positions)
    return (times.tz_localize(None) if isinstance(times, pd.DatetimeIndex) else times).to_numpy()


def _date_labels(locator: dates.DateLocator) -> dates.ConciseDateFormatter:
    # By the unit of the ticks: years, months, days, hours, minutes, seconds.
    return dates.ConciseDateFormatter(
        locator,
        formats=["%Y", "%b", "%d %b", "%H:%M", "%H:%M", "%S.%f"],
        zero_formats=["", "%Y", "%d %b", "%d %b", "%H:%M", "%H:%M"],
        offset_formats=["", "%Y", "%Y", "%Y", "%d %b %Y", "%d %b %Y %H:%M"],
    )


def _bucket_starts(count: int) -> Ints:
    return np.unique(np.linspace(0, count - 1, min(count, _MOST_POINTS)).astype(np.int64))


def _thinned(x: np.ndarray, y: Floats) -> tuple[np.ndarray, Floats]:
    """A long line as the lowest and highest value of each stretch, so that no spike is lost."""
    if len(y) <= 2 * _MOST_POINTS:
        return x, y
    firsts = _bucket_starts(len(y))
    extremes = np.c_[np.fmin.reduceat(y, firsts), np.fmax.reduceat(y, firsts)]
    return np.repeat(x[firsts], 2), extremes.ravel()
