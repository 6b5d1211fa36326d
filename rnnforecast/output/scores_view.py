"""The errors of a numeric forecast on a terminal, beside the baselines'."""

from collections.abc import Mapping
from typing import Any

from rich.table import Table

from rnnforecast.output.classification_view import show_classifier_scores
from rnnforecast.output.terminal import new_table, plain, stdout_console
from rnnforecast.output.text import number
from rnnforecast.wording import counted

Summary = Mapping[str, Any]

_TARGETS_SHOWN = 12
_FORECASTERS = {
    "model": "Network",
    "unadjusted": "Unadjusted",
    "naive": "Naive",
    "seasonal_naive": "Seasonal naive",
}
_MEASURES = {
    "mae": "MAE",
    "rmse": "RMSE",
    "mase": "MASE",
    "smape": "sMAPE",
    "wape": "WAPE",
    "bias": "Bias",
}


def show_scores(scores: Summary) -> None:
    """The errors beside the baselines', the intervals' coverage, and the verdict."""
    if "shape" in scores:
        show_classifier_scores(scores)
        return
    console = stdout_console()
    console.print()
    if scores["points"]:
        held_out = f"{counted(scores['points'], 'held-out point')} of {scores['series']:,} series"
        console.print(f"Errors on {held_out} (lower is better)", style="bold")
        console.print(scores_table(scores))
        console.print()
        if scores["by_target"]:
            console.print(target_table(scores["by_target"]))
            console.print()
        if coverage := _coverage(scores["metrics"]["model"]):
            console.print(coverage)
    console.print(plain(scores["verdict"], "green" if scores["beats_baselines"] else "yellow"))
    console.print()


def scores_table(scores: Summary) -> Table:
    metrics = scores["metrics"]
    titles = _FORECASTERS | ({"model": "Adjusted"} if "unadjusted" in metrics else {})
    rows = {title: metrics[name] for name, title in titles.items() if name in metrics}
    if scores["naive_lag"] == 1:
        del rows["Seasonal naive"]
    return _metrics_table(rows)


def target_table(by_target: Summary) -> Table:
    first = dict(list(by_target.items())[:_TARGETS_SHOWN])
    table = _metrics_table({name: figures["model"] for name, figures in first.items()}, "Target")
    if len(by_target) > _TARGETS_SHOWN:
        table.caption = f"{len(by_target) - _TARGETS_SHOWN:,} more are in the metrics file."
    return table


def _metrics_table(rows: Mapping[str, Summary], heading: str = "") -> Table:
    """A row of error measures for each name."""
    table = new_table([heading], _MEASURES.values())
    for name, figures in rows.items():
        table.add_row(plain(name), *(_figure(key, figures[key]) for key in _MEASURES))
    return table


def _figure(measure: str, value: float | None) -> str:
    if value is not None and measure in ("smape", "wape"):
        return f"{value * (100 if measure == 'wape' else 1):,.1f}%"
    return number(value)


def _coverage(figures: Summary) -> str:
    parts = [
        f"the {name.removeprefix('coverage_')}% interval held {share:.0%}"
        for name, share in figures.items()
        if name.startswith("coverage_") and share is not None
    ]
    return f"Of these points, {' and '.join(parts)}." if parts else ""
