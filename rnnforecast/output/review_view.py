"""A review on a terminal."""

from typing import Literal

import pandas as pd

from rnnforecast.output.terminal import new_table, plain, stdout_console
from rnnforecast.output.text import number, readable_time
from rnnforecast.panel import Panel
from rnnforecast.wording import counted

_ROWS_SHOWN, _LONG_NAME = 25, 30


def show_review(findings: pd.DataFrame, panel: Panel) -> None:
    console, fleet = stdout_console(), counted(len(panel), "series")
    if findings.empty:
        console.print(f"Nothing needs a look in {fleet}.", style="green")
        return
    shown, table = findings.head(_ROWS_SHOWN), new_table()
    for name in shown.columns:
        is_figure = name in ("actual", "expected")
        # A name is broken only if it is very long, since it is what a reader searches for.
        least = min(shown[name].str.len().max(), _LONG_NAME) if name in panel.ids else None
        side: Literal["left", "right"] = "right" if is_figure else "left"
        table.add_column(plain(name), justify=side, overflow="fold", min_width=least)
    times = panel.calendar.iso(pd.Index(shown.iloc[:, -5]))
    for (*ids, _, flag, actual, expected, detail), time in zip(
        shown.to_numpy(), times, strict=True
    ):
        figures = number(actual), number(expected)
        table.add_row(*map(plain, (*ids, readable_time(time), flag, *figures, detail)))
    console.print(f"\nTo look at: {len(findings):,} of {fleet}", style="bold")
    console.print(table)
    if len(findings) > _ROWS_SHOWN:
        console.print("\nThis shows the first. For all of them, add --output FILE.", style="dim")
