"""A forecast on a terminal: as much of the table as suits a screen, and a chart."""

import numpy as np
import pandas as pd
from rich.console import Console
from rich.table import Table

from rnnforecast.evaluation.memory import step_name
from rnnforecast.output.bands import bands_of
from rnnforecast.output.selection import open_first
from rnnforecast.output.tables import Prediction
from rnnforecast.output.terminal import new_table, plain, stdout_console
from rnnforecast.output.terminal_chart import forecast_chart
from rnnforecast.output.text import number
from rnnforecast.panel import Ints
from rnnforecast.wording import counted

_SERIES_SHOWN = 3
_ROWS_SHOWN = 24
_HORIZONS_OF_HISTORY = 3
_LEAST_HISTORY = 24


def show_forecast(result: Prediction) -> None:
    console = stdout_console()
    if result.over_horizon is not None:
        _show_sums(console, result.over_horizon, result.steps.shape[1])
        return
    result = result.with_totals
    count, horizon = result.steps.shape
    shown = min(count, _SERIES_SHOWN)
    rows = _ROWS_SHOWN if count == 1 else _ROWS_SHOWN // shown - 1
    for index in open_first(result.panel, np.arange(count))[:shown].tolist():
        console.print()
        console.print(plain(result.panel.name(index), "bold"))
        if note := result.forecast.notes[index]:
            console.print(plain(note, "yellow"))
        console.print(forecast_table(result, index, rows))
        console.print()
        _draw(console, result, index, height=14 if count == 1 else 9)
    if shown < count or rows < horizon:
        part = f"{shown} of {count:,} series" if shown < count else "part of the forecast"
        whole = counted(count * horizon, "row")
        console.print(f"\nThis shows {part}. For all {whole}, add --output FILE.", style="dim")
    if result.paths is not None:
        console.print("\nFor the sample paths, add --output FILE.", style="dim")


def _show_sums(console: Console, sums: Prediction, horizon: int) -> None:
    count, table = len(sums.panel), new_table()
    table.add_column("Series", overflow="fold")
    table.add_column("Up to", no_wrap=True)
    _add_number_columns(table, sums)
    for row, time in enumerate(sums.panel.calendar.iso(sums.times[:_ROWS_SHOWN])):
        cells = [grid[row, 0] for grid in sums.numbers.values()]
        spread = float(np.ptp(cells))
        texts = (number(cell, spread=spread) for cell in cells)
        table.add_row(plain(sums.panel.name(row)), str(time), *texts)
    span = counted(horizon, step_name(sums.panel.calendar))
    console.print(f"\nThe sum over the next {span}", style="bold")
    console.print(table)
    if count > _ROWS_SHOWN:
        console.print(f"\nFor all {count:,} rows, add --output FILE.", style="dim")


def _add_number_columns(table: Table, result: Prediction) -> None:
    for name in result.numbers:
        style = "bold cyan" if name == "forecast" else ""
        table.add_column(name, justify="right", style=style, overflow="fold")


def forecast_table(result: Prediction, index: int, most: int) -> Table:
    horizon = result.steps.shape[1]
    steps: Ints = np.arange(horizon)
    if horizon > most:
        steps = np.r_[steps[: most - most // 3], steps[-(most // 3) :]]
    times: pd.Index = result.times[index * horizon + steps]
    numbers = {name: grid[index, steps] for name, grid in result.numbers.items()}
    spread = float(np.ptp(list(numbers.values())))
    table = new_table()
    table.add_column(plain(result.panel.time_name), no_wrap=True)
    _add_number_columns(table, result)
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
