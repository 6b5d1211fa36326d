"""A diagnosis on a terminal: each finding in words, over a few bars."""

import math
from collections.abc import Iterable

import numpy as np
from rich.console import Console
from rich.table import Table

from rnnforecast.evaluation.diagnosis import Diagnosis
from rnnforecast.evaluation.driver_importance import Importance
from rnnforecast.evaluation.memory import FAINT, Trace
from rnnforecast.output.terminal import plain, stdout_console
from rnnforecast.output.text import percent
from rnnforecast.wording import counted

TITLES = {
    "influence": "How far back the forecast looks",
    "gradient": "Gradient through the recurrence",
    "attention": "Where attention looks",
}
UNMEASURED = "No gradient could be measured: the history is constant, or too short."

_FROM_DATES = {"holidays": "Public holidays", "calendar": "The calendar"}
_ROWS = 7
_MOST_DRIVERS = 20
_BAR = 32  # characters
_WIDTH = 100
_DECADES = 5  # that a gradient's bar spans


def show_diagnosis(diagnosis: Diagnosis) -> None:
    console, unit = stdout_console(), diagnosis.unit
    if diagnosis.drivers:
        _show_drivers(console, diagnosis)
    if trace := diagnosis.influence:
        _heading(console, TITLES["influence"], trace.verdict)
        spans = np.geomspace(1, trace.steps_back[-1], _ROWS).round()
        rows = _spaced(trace, np.searchsorted(trace.steps_back, spans) + 1)
        _bars(console, ((f"last {counted(n, unit)}", share, share, "") for n, share in rows))
    if trace := diagnosis.gradient:
        _heading(console, TITLES["gradient"], trace.verdict)
        rows, top = _spaced(trace, np.linspace(1, len(trace.values), _ROWS)), max(trace.values)
        _bars(
            console,
            (
                (f"{counted(n, unit)} back", _log_share(size / top), size, "dim" * (size < FAINT))
                for n, size in rows
            ),
        )
        console.print(
            f"  Log scale; the mean of {counted(diagnosis.windows, 'window')}.", style="dim"
        )
    else:
        _heading(console, TITLES["gradient"], UNMEASURED)
    if trace := diagnosis.attention:
        _heading(console, TITLES["attention"], trace.verdict)
        rows, top = _spaced(trace, np.argsort(trace.values)[-_ROWS:] + 1), max(trace.values)
        _bars(console, ((f"{counted(n, unit)} back", part / top, part, "") for n, part in rows))
    _heading(console, "Clipping", diagnosis.clipping.verdict)
    console.print()


def driver_title(driver: Importance) -> str:
    return _FROM_DATES.get(driver.role, driver.name)


def _show_drivers(console: Console, diagnosis: Diagnosis) -> None:
    drivers = diagnosis.drivers[:_MOST_DRIVERS]
    _heading(console, "Drivers", diagnosis.importance_measure)
    top = drivers[0].importance or 1
    _bars(console, ((driver_title(d), d.importance / top, d.importance, "") for d in drivers))
    for summary in filter(None, (driver.summary for driver in drivers)):
        console.print(plain(summary), width=min(console.width, _WIDTH))
    if more := len(diagnosis.drivers) - len(drivers):
        console.print(f"--json lists {more:,} more.", style="dim")


def _heading(console: Console, title: str, verdict: str) -> None:
    console.print(f"\n{title}", style="bold")
    console.print(plain(verdict), width=min(console.width, _WIDTH))


def _spaced(trace: Trace, ranks: np.ndarray) -> list[tuple[int, float]]:
    kept = np.unique(np.rint(ranks).astype(int)) - 1
    return [(trace.steps_back[index], trace.values[index]) for index in kept]


def _log_share(size: float) -> float:
    return max(0.0, 1 + math.log10(size) / _DECADES) if size else 0.0


def _bars(console: Console, rows: Iterable[tuple[str, float, float, str]]) -> None:
    """Each row is a name, the bar's share of the full length, a figure and a style."""
    grid = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
    grid.add_column(justify="right", overflow="fold", max_width=36)
    grid.add_column(justify="right", no_wrap=True)
    grid.add_column(style="cyan", no_wrap=True, overflow="crop")
    for name, length, figure, style in rows:
        grid.add_row(plain(name), percent(figure), "■" * round(length * _BAR), style=style)
    console.print(grid)
