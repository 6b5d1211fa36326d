"""Labels and states on a terminal: the predictions, and how good they are."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from rich.table import Table

from rnnforecast.classification.scoring import TITLES
from rnnforecast.output.classification_table import Classification
from rnnforecast.output.terminal import new_table, plain, stdout_console
from rnnforecast.output.text import number
from rnnforecast.wording import counted

_ROWS_SHOWN = 24
_CLASSES_SHOWN = 10


def show_classification(result: Classification) -> None:
    console, whole = stdout_console(), result.table
    console.print()
    console.print(plain(result.task.name, "bold"))
    console.print(classification_table(result, whole.head(_ROWS_SHOWN)))
    if len(whole) > _ROWS_SHOWN:
        rows = counted(len(whole), "row")
        console.print(f"\nThis shows the first. For all {rows}, add --output FILE.", style="dim")


def classification_table(result: Classification, part: pd.DataFrame) -> Table:
    table, cells = new_table(), []
    for name, column in part.items():
        is_figure = pd.api.types.is_float_dtype(column)
        style = "bold cyan" if name in ("forecast", "prediction") else ""
        justify: Any = "right" if is_figure else "left"
        table.add_column(plain(name), justify=justify, style=style, overflow="fold")
        if str(name).startswith("probability") and is_figure:
            cells.append([f"{value:.1%}" for value in column])
        elif pd.api.types.is_datetime64_any_dtype(column):
            cells.append(list(result.panel.calendar.iso(pd.Index(column))))
        elif name == "prediction" and is_figure:
            cells.append([number(value, spread=result.task.scale) for value in column])
        else:
            cells.append(list(column))
    for row in zip(*cells, strict=True):
        table.add_row(*map(plain, row))
    return table


def show_classifier_scores(scores: Mapping[str, Any]) -> None:
    """The figures beside the baselines', the confusion table, and the verdict."""
    console = stdout_console()
    console.print()
    if scores["points"]:
        count = counted(scores["points"], "sequence" if scores["shape"] == "label" else "step")
        how = f" held out ({scores['held_out']})" if scores["held_out"] else ""
        console.print(f"On {count}{how}", style="bold")
        console.print(figures_table(scores["metrics"]))
        console.print()
        if scores["confusion"]:
            console.print(confusion_table(**scores["confusion"]))
            console.print()
    console.print(plain(scores["verdict"], "green" if scores["beats_baselines"] else "yellow"))
    console.print()


def figures_table(metrics: Mapping[str, Mapping[str, float]]) -> Table:
    measures = [measure for measure, value in metrics["model"].items() if value is not None]
    table = new_table([""], [TITLES[measure] for measure in measures])
    for name, figures in metrics.items():
        cells = (f"{figures[m]:.1%}" if m == "accuracy" else number(figures[m]) for m in measures)
        table.add_row(TITLES[name], *cells)
    return table


def confusion_table(classes: list[str], counts: list[list[int]]) -> Table:
    shown = np.sort(np.argsort(-np.sum(counts, axis=1), kind="stable")[:_CLASSES_SHOWN])
    table = new_table(["Actual \\ predicted"], [classes[column] for column in shown])
    for row in shown:
        styles = ("bold" if i == row else "yellow" if counts[row][i] else "dim" for i in shown)
        cells = (plain(f"{counts[row][i]:,}", s) for i, s in zip(shown, styles, strict=True))
        table.add_row(plain(classes[row]), *cells)
    if len(shown) < len(classes):
        table.caption = f"{len(classes) - len(shown):,} rarer classes are in the metrics file."
    return table
