"""A backtest or a score on a terminal: where the errors lie, then their sum and the verdict."""

import numpy as np
from rich.table import Table

from rnnforecast.classification.scoring import TITLES
from rnnforecast.evaluation.classification.comparison import ClassifierComparison
from rnnforecast.evaluation.comparison import Comparison, Entry
from rnnforecast.metrics.scoring import BASELINES
from rnnforecast.output.scores_view import show_scores
from rnnforecast.output.terminal import new_table, plain, stdout_console
from rnnforecast.output.text import number
from rnnforecast.settings.output import DEFAULT_LEVELS

_MOST_LINES, _SAMPLED_LINES = 14, 8
_WORST = 8
_BAR = 12


def show_comparison(
    comparison: Comparison | ClassifierComparison, totals: Comparison | None = None
) -> None:
    console, series = stdout_console(), comparison.scores["series"]
    worst = (
        f"The {_WORST} worst of {series:,} series" if series > _WORST else "By series, worst first"
    )
    ahead = "periods" if isinstance(comparison, Comparison) and comparison.spans else "steps"
    parts = [
        ("By fold", "cutoff", comparison.by_fold()),
        (f"By {ahead} ahead", "step", comparison.by_step()),
        (worst, "series", comparison.worst_series(_WORST)),
    ]
    for title, key, entries in parts:
        if len(entries) < 2 or comparison.scores.get("shape") == "label":
            continue
        lines = len(entries) if len(entries) <= _MOST_LINES else _SAMPLED_LINES
        shown = np.linspace(0, len(entries) - 1, lines).round().astype(int)
        some = f" ({len(shown)} of {len(entries):,}; --json has all)"
        console.print()
        console.print(plain(title, "bold") + plain(some * (len(shown) < len(entries)), "dim"))
        part = [entries[index] for index in shown]
        if isinstance(comparison, Comparison):
            console.print(breakdown_table(key, part, comparison.naive_lag))
        else:
            console.print(_classifier_breakdown(key, part))
    if totals is not None:
        console.print("\nTotals, worst first", style="bold")
        console.print(breakdown_table("series", totals.worst_series(_WORST), totals.naive_lag))
    if isinstance(comparison, Comparison) and (words := series_verdict(comparison)):
        console.print(words)
    show_scores(comparison.scores)
    for interval in comparison.intervals():
        if interval["level"] not in DEFAULT_LEVELS:
            console.print(f"The {interval['level']:g}% interval held {interval['coverage']:.0%}.")
    if isinstance(comparison, Comparison) and (value := comparison.adjustments):
        console.print(value["verdict"], style="green" if value["helped"] else "yellow")


def series_verdict(comparison: Comparison) -> str:
    """A good average may hide many series that a simple rule would serve better."""
    won, count = comparison.series_won(), comparison.scores["series"]
    if won is None or count < 2:
        return ""
    some = "all" if won == count else f"{won:,} of the"
    rule = BASELINES["seasonal_naive" if comparison.naive_lag > 1 else "naive"]
    return f"The network did better than {rule} in {some} {count:,} series."


def breakdown_table(key: str, entries: list[Entry], naive_lag: int) -> Table:
    """Beside each error, that of the rule which scales MASE. A bar is yellow where the rule won."""
    own = [entry["metrics"]["model"] for entry in entries]
    rule = [entry["metrics"]["seasonal_naive"] for entry in entries]
    measure = "mase" if any(figures["mase"] is not None for figures in own) else "mae"
    rival = f"{'Seasonal naive' if naive_lag > 1 else 'Naive'} {measure.upper()}"
    columns = {
        "MAE": [number(figures["mae"]) for figures in own],
        "Bias": [number(figures["bias"]) for figures in own],
        "In 80%": [_share(figures["coverage_80"]) for figures in own],
        "MASE": [number(figures["mase"]) for figures in own],
        rival: [number(figures[measure]) for figures in rule],
    }
    columns = {title: cells for title, cells in columns.items() if set(cells) != {"-"}}
    table = new_table([key.capitalize()], columns)
    table.add_column(no_wrap=True)
    largest = max(figures[measure] or 0 for figures in own) or 1
    for index, entry in enumerate(entries):
        error, simple = own[index][measure] or 0, rule[index][measure]
        style = "yellow" if simple is not None and error > simple else "cyan"
        bar = plain("▇" * round(_BAR * error / largest), style)
        table.add_row(plain(entry[key]), *(cells[index] for cells in columns.values()), bar)
    return table


def _classifier_breakdown(key: str, entries: list[Entry]) -> Table:
    [measure] = entries[0]["metrics"]["model"]
    titles = [TITLES[measure if name == "model" else name] for name in entries[0]["metrics"]]
    table = new_table([key.capitalize()], titles)
    for entry in entries:
        figures = (each[measure] for each in entry["metrics"].values())
        table.add_row(plain(entry[key]), *map(_share if measure == "accuracy" else number, figures))
    return table


def _share(value: float | None) -> str:
    return "-" if value is None else f"{value:.0%}"
