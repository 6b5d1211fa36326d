"""The figures that open a forecast's report, and the list in which any series can be found."""

from typing import Any

import numpy as np

from rnnforecast.metrics.errors import window_means
from rnnforecast.output.overview import Overview
from rnnforecast.output.report.headline import Tile
from rnnforecast.output.text import change, number, readable_time
from rnnforecast.panel import Floats, Ints

MOST_LISTED = 10_000
_MOST_LEADING = 3
_SPANS_IN_TILES, _SPANS_LISTED = 2, 4
_MOST_SPARKLINES = 2_000
_SPARK_POINTS, _SPARK_HEIGHT = 12, 20


def leading_rows(overview: Overview) -> list[int]:
    """The grand total of each target, or else the largest series."""
    totals = overview.result.totals
    count = len(totals.groups[0].sizes) if totals and totals.groups else len(overview.panel)
    return [int(row) for row in overview.order[: min(count, _MOST_LEADING)]]


def tile_rows(overview: Overview, row: int) -> list[list[Tile]]:
    """For each of the first periods, or the horizon: the figure, its range and its change."""
    numbers, found = overview.numbers, []
    for span, title in enumerate(overview.titles(row)[:_SPANS_IN_TILES]):
        value = numbers["forecast"][row, span]
        name = f"{'Average' if overview.is_average else 'Total'}, {title[0].lower()}{title[1:]}"
        tiles = [
            Tile(_figure(value), title if overview.periods else name, _dates(overview, row, span))
        ]
        if level := _level(overview, row):
            name, chance = f"{level:g}% range", f"should hold the outcome {level:g} times in 100"
            tiles.append(Tile(_range(overview, row, span, level), name, chance))
        if np.isfinite(share := overview.changes[row, span]):
            earlier = f"from {_figure(value / (1 + share), value)}" if share != -1 else ""
            if span and overview.periods and overview.periods.name == "year":
                earlier = f"from the forecast for {overview.titles(row)[span - 1]}"
            tiles.append(Tile(change(share), f"On {overview.reference}", earlier))
        if "unadjusted" in numbers and (plain := numbers["unadjusted"][row, span]) != value:
            moved = "+" * int(value > plain) + _figure(value - plain, plain)
            tiles.append(Tile(moved, "From adjustments", f"unadjusted {_figure(plain)}"))
        found.append(tiles)
    return found


def series_list(overview: Overview) -> dict[str, Any]:
    """Every total and series, the largest first, with its figures."""
    rows, values = overview.order[:MOST_LISTED], overview.numbers["forecast"]
    titles = overview.titles(int(rows[0]))[:_SPANS_LISTED]
    # Where series end in different periods, one column would mix them.
    if overview.periods and np.ptp(overview.spans.first[rows, 0]):
        titles = [f"Current {overview.periods.name}"]
    level = _level(overview, int(rows[-1])) if len(titles) == 1 else None
    has_changes = not np.isnan(overview.changes[rows, : len(titles)]).all()
    lines = _sparklines(overview, rows) if len(rows) <= _MOST_SPARKLINES else [None] * len(rows)
    return {
        "titles": titles,
        "level": level,
        "has_changes": has_changes,
        "has_sparklines": len(rows) <= _MOST_SPARKLINES,
        "left_out": len(overview.panel) - len(rows),
        "rows": [
            {
                "name": overview.name(row),
                "is_total": row < overview.total_count,
                "sparkline": line,
                "figures": [
                    (_figure(values[row, span]), change(overview.changes[row, span]))
                    for span in range(len(titles))
                ],
                "range": _range(overview, row, 0, level) if level else "",
            }
            for row, line in zip(rows.tolist(), lines, strict=True)
        ],
    }


def _figure(value: float, beside: float | None = None) -> str:
    return number(value, spread=abs(value if beside is None else beside), digits=3)


def _level(overview: Overview, row: int) -> float | None:
    """The narrowest interval, if the row has one."""
    level = min(overview.result.settings.level, default=None)
    low = overview.numbers.get(f"lo_{level:g}") if level else None
    return level if low is not None and np.isfinite(low[row, 0]) else None


def _range(overview: Overview, row: int, span: int, level: float) -> str:
    names = (f"lo_{level:g}", "forecast", f"hi_{level:g}")
    low, value, high = (overview.numbers[name][row, span] for name in names)
    size = min(abs(value), 10 * (high - low)) or abs(value)
    return f"{_figure(low, size)} to {_figure(high, size)}"


def _dates(overview: Overview, row: int, span: int) -> str:
    booked = overview.numbers.get("actual")
    if booked is not None and booked[row, span]:
        return f"{_figure(booked[row, span])} so far, and the rest forecast"
    if overview.periods:
        return "forecast"
    ends = (overview.spans.first[row, span], overview.spans.last[row, span])
    return " to ".join(readable_time(overview.panel.calendar.text(end)) for end in ends)


def _sparklines(overview: Overview, rows: Ints) -> list[Any]:
    """For each row: the SVG paths of its recent history and its forecast, and their width."""
    panel, point = overview.panel, overview.stepwise.forecast.point[rows]
    size = -(-point.shape[1] // _SPARK_POINTS)  # steps that are averaged into one point
    ahead, before = point.shape[1] // size, 2 * _SPARK_POINTS
    history = panel.take(rows, panel.lengths[rows], np.arange(-before * size, 0))
    means = window_means(np.c_[history, point[:, : ahead * size]].reshape(len(rows), -1, size))
    with np.errstate(invalid="ignore"):
        low = np.fmin.reduce(means, axis=1, keepdims=True)
        high = np.fmax.reduce(means, axis=1, keepdims=True)
        heights = _SPARK_HEIGHT * np.where(
            high > low, (high - means) / (high - low), 0.5 + 0 * means
        )
    return [
        (_path(y[:before], 0), _path(y[before - 1 :], before - 1), before + ahead - 1)
        for y in heights
    ]


def _path(heights: Floats, first: int) -> str:
    points = [f"{x} {y:.0f}" for x, y in enumerate(heights.tolist(), first) if y == y]
    return "M" + " ".join(points) if points else ""
