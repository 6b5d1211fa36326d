"""A forecast on a terminal: the largest series in detail, and then the totals."""

import numpy as np
import pandas as pd
from rich.console import Console
from rich.table import Table

from rnnforecast.output.bands import bands_of
from rnnforecast.output.overview import Overview, without_stopped
from rnnforecast.output.tables import Prediction
from rnnforecast.output.terminal import new_table, plain, stdout_console
from rnnforecast.output.terminal_chart import forecast_chart
from rnnforecast.output.text import change, number, readable_time
from rnnforecast.panel import Ints
from rnnforecast.wording import counted

_SERIES_IN_DETAIL = 3
_SERIES_LISTED = 10
_ROWS_SHOWN = 24
_HORIZONS_OF_HISTORY = 3
_LEAST_HISTORY = 24


def show_forecast(result: Prediction) -> None:
    """The totals come last, where a long view leaves them on the screen."""
    console, overview = stdout_console(), Overview(without_stopped(result))
    is_whole = result.over_time is not None or _show_details(console, overview)
    if result.adjustments:
        console.print("\nAdjustments", style="bold")
        console.print(adjustments_table(result, _SERIES_LISTED))
    spans = overview.spans.first.shape[1]
    most = _SERIES_LISTED if result.over_time is None else max(2, _ROWS_SHOWN // spans)
    rows = overview.order[:most]
    subject = "The average" if overview.is_average else "The sum"
    over = f"for each {overview.periods.name}" if overview.periods else "over the next "
    console.print(f"\n{subject} {over}{overview.length * (not overview.periods)}", style="bold")
    console.print(sums_table(overview, rows))
    series = int((rows >= overview.total_count).sum())
    if series < len(result.panel) or not is_whole:
        count = len(result.panel)
        part = f"the {series} largest of {count:,} series"
        part = part if series < count else "part of the forecast"
        whole = counted(len(result.table), "row")
        console.print(f"\nThis shows {part}. For all {whole}, add --output FILE.", style="dim")
    if result.paths is not None:
        console.print("\nFor the sample paths, add --output FILE.", style="dim")


def _show_details(console: Console, overview: Overview) -> bool:
    """Whether that was the whole forecast."""
    result = overview.stepwise
    was_asked = len(overview.asked.with_totals.panel) == len(result.panel)
    skipped = overview.order[overview.total_count :]
    shown = [0] * (was_asked and overview.total_count > 0) + skipped[:_SERIES_IN_DETAIL].tolist()
    shown = shown[:_SERIES_IN_DETAIL]
    rows = _ROWS_SHOWN if len(shown) == 1 else _ROWS_SHOWN // len(shown) - 1
    for index in shown:
        console.print()
        console.print(plain(overview.name(index), "bold"))
        if note := result.forecast.notes[index]:
            console.print(plain(note, "yellow"))
        console.print(forecast_table(result, index, rows))
        console.print()
        _draw(console, result, index, height=14 if len(shown) == 1 else 9)
    return len(shown) == len(overview.asked.with_totals.panel) and rows >= result.steps.shape[1]


def sums_table(overview: Overview, rows: Ints) -> Table:
    """A line for each of `rows` and each of its spans."""
    changes = overview.changes
    wider = sorted(overview.result.settings.level)[1:]
    hidden = {f"{end}_{level:g}" for level in wider for end in ("lo", "hi")}  # to fit a screen
    numbers = {
        name: grid
        for name, grid in overview.numbers.items()
        if name not in hidden and (name != "actual" or grid.any())
    }
    period = overview.periods.name.capitalize() if overview.periods else ""
    has_names = len(rows) > 1 or not period
    has_changes = not np.isnan(changes[rows]).all()
    table = new_table(
        ["Series"] * has_names + [period] * bool(period),
        [*numbers, *[f"on {overview.reference}"] * has_changes],
    )
    for row in rows.tolist():
        for span, title in enumerate(overview.titles(row)):
            cells = [grid[row, span] for grid in numbers.values()]
            names = [overview.name(row) * (not span)] * has_names + [title] * bool(period)
            table.add_row(
                *map(plain, names),
                *(number(cell, spread=abs(cells[0]), digits=4) for cell in cells),
                *[change(changes[row, span])] * has_changes,
                style="bold" if row < overview.total_count else "",
            )
    return table


def adjustments_table(result: Prediction, most: int) -> Table:
    table, calendar = new_table(["Series", "From", "To", "Change", "Reason"]), result.panel.calendar
    for row in result.adjustments[:most]:
        ends = (readable_time(calendar.text(end)) for end in (row.first, row.last))
        what = f"{row.kind} {row.amount:,.12g}"
        table.add_row(plain(row.name or "All"), *ends, what, plain(row.reason))
    if len(result.adjustments) > most:
        table.caption = f"There are {len(result.adjustments) - most:,} more."
    return table


def forecast_table(result: Prediction, index: int, most: int) -> Table:
    steps: Ints = np.flatnonzero(~np.isnan(result.numbers["forecast"][index]))
    if len(steps) > most:
        steps = np.r_[steps[: most - most // 3], steps[-(most // 3) :]]
    times: pd.Index = result.times[index * result.steps.shape[1] + steps]
    times = result.panel.own_times(np.full(len(times), index), times)
    numbers = {name: grid[index, steps] for name, grid in result.numbers.items()}
    numbers = {name: cells for name, cells in numbers.items() if not np.isnan(cells).all()}
    spread = float(np.ptp(list(numbers.values())))
    table = new_table([result.panel.time_name], numbers)
    table.columns[0].no_wrap = True
    for row, time in enumerate(result.panel.calendar.iso(times)):
        if row and steps[row] > steps[row - 1] + 1:
            table.add_row("⋮", style="dim")
        table.add_row(str(time), *(number(cells[row], spread=spread) for cells in numbers.values()))
    return table


def _draw(console: Console, result: Prediction, index: int, *, height: int) -> None:
    point = result.forecast.point[index]
    bands = bands_of(result.forecast, index, result.settings.level)
    shown = max(_HORIZONS_OF_HISTORY * len(point), _LEAST_HISTORY)
    console.print(
        forecast_chart(console, result.panel, index, point, bands, shown=shown, height=height)
    )
