"""A chart of one series in braille dots, with the forecast's intervals shaded behind it."""

from collections.abc import Callable

import numpy as np
from rich.console import Console
from rich.text import Text

from rnnforecast.output.bands import Bands
from rnnforecast.output.text import number, readable_time
from rnnforecast.panel import Floats, Panel

# A character is two dots wide and four high; these are the dots' bits in Unicode.
_BITS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])
_BRAILLE = 0x2800
_MAX_WIDTH = 120
_HISTORY, _FORECAST = "", "bold bright_cyan"
_SHADES = (("▒", "on deep_sky_blue4"), ("░", "on grey23"))  # the inner band, then the outer


def history_chart(console: Console, panel: Panel, index: int) -> Text:
    """The whole of one series."""
    return forecast_chart(console, panel, index, np.zeros(0), {}, shown=None, height=10)


def forecast_chart(
    console: Console,
    panel: Panel,
    index: int,
    point: Floats,
    bands: Bands,
    *,
    shown: int | None,
    height: int,
) -> Text:
    """The last `shown` points of a series, then its forecast."""
    history = panel.series(index)[-(shown or 0) :] if panel.lengths[index] else np.array([np.nan])
    bands = {level: bands[level] for level in bands if level in (min(bands), max(bands))}
    everything = np.concatenate([history, point, *map(np.concatenate, bands.values())])
    if np.isnan(everything).all():
        return Text("No values to draw.", "dim")
    low, high = np.nanmin(everything), np.nanmax(everything)
    if low == high:
        low, high = low - (abs(low) or 1) / 10, high + (abs(high) or 1) / 10
    labels = _value_labels(low, high, height)
    margin = max(map(len, labels))
    width = max(min(console.width, _MAX_WIDTH) - margin - 3, 10)

    def dot_row(values: Floats) -> Floats:
        return (high - values) / (high - low) * (4 * height - 1)

    x = np.linspace(0, 2 * width - 1, len(history) + len(point))
    ahead = x[len(history) - 1 :]

    def from_last(values: Floats) -> Floats:
        """Dot rows that fan out from the last value seen."""
        return dot_row(np.r_[values[0] if np.isnan(history[-1]) else history[-1], values])

    past = _characters(x[: len(history)], dot_row(history), width, height)
    future = np.zeros_like(past)
    shade = np.full(past.shape, -1)
    if len(point):
        future = _characters(ahead, from_last(point), width, height)
    for rank, (bottom, top) in reversed(list(enumerate(bands.values()))):
        shade[_covered(ahead, from_last(top), from_last(bottom), width, height)] = rank
    coloured = console.color_system in ("256", "truecolor") and not console.no_color
    chart = Text(no_wrap=True)
    for row, label in enumerate(labels):
        chart.append(f"{label:>{margin}} {'┤' if label else '│'}", "dim")
        for cell in zip(past[row], future[row], shade[row], strict=True):
            chart.append(*_cell(*cell, coloured=coloured))
        chart.append("\n")
    first = int(panel.ends[index]) - len(history) + 1

    def time_at(point: int) -> str:
        return readable_time(panel.calendar.text(first + point))

    chart.append(_time_axis(x, len(history), time_at, margin, width), "dim")
    if len(point):
        chart.append_text(_legend(bands, margin, coloured))
    return chart


def _value_labels(low: float, high: float, height: int) -> list[str]:
    """The value at the top and the bottom, and in the middle of two rows between."""
    values = {0: high, height - 1: low}
    for row in (round((height - 1) / 3), round(2 * (height - 1) / 3)):
        values[row] = high - (high - low) * (4 * row + 1.5) / (4 * height - 1)
    return [
        number(values[row], spread=high - low) if row in values else "" for row in range(height)
    ]


def _characters(x: Floats, y: Floats, width: int, height: int) -> np.ndarray:
    """Braille bits [row, column] of a line through the points, broken where `y` is NaN."""
    # The line fills each column of dots between the extremes of its points and its two edges.
    edges = np.arange(np.ceil(x[0] - 0.5), np.floor(x[-1] - 0.5) + 1) + 0.5
    at_edges = np.interp(edges, x, y)
    columns = np.r_[np.rint(x), edges - 0.5, edges + 0.5].astype(int).clip(0, 2 * width - 1)
    rows = np.rint(np.r_[y, at_edges, at_edges])
    top, bottom = np.full(2 * width, np.inf), np.full(2 * width, -np.inf)
    np.fmin.at(top, columns, rows)
    np.fmax.at(bottom, columns, rows)
    level = np.arange(4 * height)[:, None]
    dots = (top <= level) & (level <= bottom)
    return (dots.reshape(height, 4, width, 2) * _BITS[:, None]).sum(axis=(1, 3))


def _covered(x: Floats, top: Floats, bottom: Floats, width: int, height: int) -> np.ndarray:
    """The characters [row, column] whose centre is between two lines."""
    across, down = 2 * np.arange(width) + 0.5, 4 * np.arange(height)[:, None] + 1.5
    above, below = np.interp(across, x, top), np.interp(across, x, bottom)
    return (across > x[0]) & (above - 0.5 <= down) & (down <= below + 0.5)


def _cell(past: int, future: int, rank: int, *, coloured: bool) -> tuple[str, str]:
    glyph, background = _SHADES[rank] if rank >= 0 else (" ", "")
    line = _FORECAST if future else _HISTORY
    if not past | future:
        return (" ", background) if coloured else (glyph, "dim")
    return chr(_BRAILLE + (past | future)), f"{line} {background if coloured else ''}".strip()


def _time_axis(x: Floats, seen: int, name: Callable[[int], str], margin: int, width: int) -> str:
    """Ticks at the last value seen, both ends and mid-history, as far as their labels fit."""
    rule, labels = ["─"] * width, [" "] * width
    for point in (seen - 1, 0, len(x) - 1, (seen - 1) // 2):
        label, column = name(point), round(x[point]) // 2
        start = max(min(column - len(label) // 2, width - len(label)), 0)
        if not "".join(labels[max(start - 2, 0) : start + len(label) + 2]).strip():
            rule[column], labels[start : start + len(label)] = "┬", label
    return f"{'':{margin}} └{''.join(rule)}\n{'':{margin}}  {''.join(labels).rstrip()}"


def _legend(bands: Bands, margin: int, coloured: bool) -> Text:
    legend = Text.assemble(f"\n{'':{margin}}  ⠒⠒ history   ", ("⠒⠒", _FORECAST), " forecast")
    for level, (glyph, background) in zip(bands, _SHADES, strict=False):
        swatch = ("  ", background) if coloured else (glyph * 2, "dim")
        legend.append_text(Text.assemble("   ", swatch, f" {level:g}%"))
    return legend
