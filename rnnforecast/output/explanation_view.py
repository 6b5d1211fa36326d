"""A forecast's parts on a terminal: a table and a chart for each of the largest series."""

import numpy as np
from rich.table import Table

from rnnforecast.evaluation.explanation import LEVEL
from rnnforecast.output.explanation_table import Explanation
from rnnforecast.output.selection import largest_first
from rnnforecast.output.terminal import new_table, plain, stdout_console
from rnnforecast.output.text import number, readable_time, shortened
from rnnforecast.panel import Floats
from rnnforecast.wording import counted

_SERIES_SHOWN = 3
_ROWS_SHOWN = 24
_PARTS_SHOWN = 4  # beside the level, to fit 80 columns
_BARS = "▁▂▃▄▅▆▇█"


def show_explanation(explanation: Explanation) -> None:
    console, result = stdout_console(), explanation.shown
    forecast = result.numbers["forecast"]
    rows = largest_first(result.panel, np.nansum(np.abs(forecast), axis=1))[:_SERIES_SHOWN]
    most = _ROWS_SHOWN // len(rows)
    for row in rows.tolist():
        count = int((~np.isnan(forecast[row])).sum())
        columns = [("forecast", forecast[row, :count])]
        parts = explanation.largest(np.array([row]), _PARTS_SHOWN)
        columns += [(name, grid[row, :count]) for name, grid in parts.items()]
        times = result.times[row * forecast.shape[1] + np.arange(count)]
        times = result.panel.calendar.iso(result.panel.own_times(np.full(count, row), times))
        console.print()
        console.print(plain(result.panel.name(row), "bold"))
        console.print(_table(result.panel.time_name, list(times), columns, most))
        if count > 1:
            console.print()
            console.print(_chart(columns, min(console.width, 120) - 48))
    if len(rows) < len(forecast) or forecast.shape[1] > most:
        whole = counted(len(explanation.table), "row")
        console.print(f"\nFor all {whole} and every part, add --output FILE.", style="dim")


def _table(title: str, times: list[str], columns: list[tuple[str, Floats]], most: int) -> Table:
    table = new_table([title], [shortened(name, 24) for name, _ in columns])
    table.columns[0].no_wrap = True
    spread = max(np.abs(values).max() for _, values in columns)
    for step, time in enumerate(times[:most]):
        cells = (
            _amount(values[step], spread, is_change=place > 0 and name != LEVEL)
            for place, (name, values) in enumerate(columns)
        )
        table.add_row(readable_time(str(time)), *cells)
    if len(times) > most:
        table.add_row("⋮", style="dim")
    return table


def _chart(columns: list[tuple[str, Floats]], width: int) -> Table:
    """A sparkline for each column, all on one scale, so that a flat part looks flat."""
    chart, width = Table.grid(padding=(0, 2)), max(width, 10)
    spread = max(np.abs(values).max() for _, values in columns)
    scale = max(np.ptp(values) for _, values in columns) or 1
    for place, (name, values) in enumerate(columns):
        is_change = place > 0 and name != LEVEL
        ends = [_amount(end, spread, is_change=is_change) for end in (values.min(), values.max())]
        # Of the steps that share a character, the one furthest from usual keeps a holiday in view.
        usual, groups = np.median(values), np.array_split(values, min(width, len(values)))
        drawn = np.array([group[np.abs(group - usual).argmax()] for group in groups])
        heights = np.rint((drawn - values.min()) / scale * (len(_BARS) - 1)).astype(int)
        line = "".join(_BARS[height] * min(width // len(drawn), 3) for height in heights)
        chart.add_row(
            plain(shortened(name, 24)),
            plain(line, "" if place else "cyan"),
            plain(" to ".join(dict.fromkeys(ends)), "dim"),
        )
    return chart


def _amount(value: float, spread: float, *, is_change: bool) -> str:
    text = number(abs(value), spread=spread, digits=4)
    if not text.strip("0.,"):
        return "0"
    return ("-" if value < 0 else "+" * is_change) + text
