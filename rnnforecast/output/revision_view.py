"""What changed between two forecasts, on a terminal."""

from typing import Any

import pandas as pd
from rich.table import Table

from rnnforecast.evaluation.revisions import Revision, series_name
from rnnforecast.output.terminal import new_table, plain, stdout_console
from rnnforecast.output.text import change, number, readable_time
from rnnforecast.settings.totals import ALL
from rnnforecast.wording import counted, listed

_SHOWN = 15
_NAMED = 10


def show_revision(revision: Revision) -> None:
    console, times = stdout_console(), revision.times
    span = " to ".join(dict.fromkeys(readable_time(time) for time in (times[0], times[-1])))
    console.print(plain(f"\nSums over the {counted(len(times), 'time')} in both: {span}", "bold"))
    table = new_table(["Series"], ["Old", "New", "Change", ""])
    _add_rows(table, revision.totals[:_SHOWN], "bold")
    _add_rows(table, revision.changed[:_SHOWN], "")
    console.print(table)
    if (more := len(revision.changed) - _SHOWN) > 0:
        console.print(f"{more:,} more changed less. For all, add --output FILE.", style="dim")
    for word, sums in (("Added", revision.added), ("Removed", revision.removed)):
        if names := [series_name(key) for key in sums.index]:
            console.print(plain(f"\n{word}: {listed(names, _NAMED)}."))
    console.print()


def _add_rows(table: Table, sums: pd.DataFrame, style: str) -> None:
    key: Any
    for key, row in sums.iterrows():
        name = series_name(("Total", *(part for part in key if part != ALL)) if ALL in key else key)
        size = max(abs(row["old"]), abs(row["new"]))
        old, new, moved = (number(row[n], spread=size, digits=4) for n in ("old", "new", "change"))
        sign = "+" * int(row["change"] > 0)
        table.add_row(
            plain(name), old, new, sign + moved, change(row["relative_change"]), style=style
        )
