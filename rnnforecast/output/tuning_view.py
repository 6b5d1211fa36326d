"""A finished search on a terminal: the leading trials, then how the best did on unseen folds."""

import math
from typing import Any

from rich.table import Table

from rnnforecast.output.scores_view import Summary, show_scores
from rnnforecast.output.terminal import new_table, stdout_console
from rnnforecast.output.text import number
from rnnforecast.settings.base import flag
from rnnforecast.wording import counted

_SHOWN = 6


def show_tuning(summary: Summary) -> None:
    console, trials = stdout_console(), summary["trials"]
    folds = counted(len(summary["validation_cutoffs"]), "validation fold")
    console.print()
    console.print(f"{counted(len(trials), 'trial')} on {folds} (lower is better)", style="bold")
    console.print(_leaders(trials, summary["best"]))
    console.print()
    if best := summary["best"]:
        typed = " ".join(f"{flag(name)} {value}" for name, value in best.items())
        console.print(f"Best: {typed}", style="bold", soft_wrap=True)
    else:
        console.print("No trial clearly beat the default settings, so they are kept.", style="bold")
    console.print(
        f"The score below is for what came after {summary['test_cutoffs'][0]}, "
        f"which the search did not see.{_beside_defaults(summary) if best else ''}"
    )
    show_scores(summary)


def _leaders(trials: list[Summary], best: dict[str, Any]) -> Table:
    ranked = sorted(
        enumerate(trials, 1), key=lambda pair: math.inf if (x := pair[1]["loss"]) is None else x
    )
    names = list(trials[-1]["options"])
    titles = [name.replace("_", " ").capitalize() for name in names]
    table = new_table(figures=["Trial", "Loss", *titles, "Time"])
    for rank, (index, trial) in enumerate(ranked):
        options = trial["options"]
        if rank < _SHOWN or not options:
            table.add_row(
                str(index),
                number(trial["loss"], digits=4),
                *(str(options.get(name, "default")) for name in names),
                f"{trial['seconds']:,.0f} s",
                style="bold cyan" if options == best else "",
            )
    return table


def _beside_defaults(summary: Summary) -> str:
    own, usual = summary["metrics"]["model"], summary["default_metrics"]
    measure = "mae" if own["mase"] is None else "mase"
    if own[measure] is None or usual[measure] is None:
        return ""
    lost = ": the gain did not hold up" if own[measure] >= usual[measure] else ""
    return (
        f" There the best settings have a {measure.upper()} of {number(own[measure])} "
        f"and the defaults {number(usual[measure])}{lost}."
    )
