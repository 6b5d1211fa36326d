"""A history on the terminal."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any

from rich.table import Table

from rnnforecast.jobs.job import NO_RETRAINING_DUE
from rnnforecast.output.terminal import new_table, plain, stdout_console
from rnnforecast.output.text import number
from rnnforecast.wording import counted


def show_history(history: Mapping[str, Any]) -> None:
    console = stdout_console()
    for index, job in enumerate(history["jobs"]):
        console.print(plain("\n" * bool(index) + job["name"], "bold underline"))
        console.print(_runs(job["runs"]) if job["runs"] else "No runs yet.")
        if live := job["live"]:
            points, times = counted(live["points"], "point"), counted(live["times"], "time")
            console.print(plain(f"\nLive accuracy, on {points} at {times}", "bold"))
            console.print(_accuracy(live))
        elif any(run["output"] for run in job["runs"]):
            console.print("\nNo actuals have arrived for its forecasts yet.")
        if job["adjustments"]:
            console.print(plain("\n" + job["adjustments"]["verdict"]))
        if job["surprises"]:
            console.print(plain("\nActuals far outside their 95% interval", "bold"))
            console.print(_surprises(job["surprises"]))


def _runs(runs: Iterable[Mapping[str, Any]]) -> Table:
    table = _table(["Started", "Result", "Data to", "Model"], ["Recent MASE", "Seconds"])
    table.add_column("Note", overflow="fold")
    for run in runs:
        is_notable = run["action"] and run["why"] != NO_RETRAINING_DUE
        event = f"{run['action']}: {run['why']}" if is_notable else ""
        table.add_row(
            f"{datetime.fromisoformat(run['started']).astimezone():%Y-%m-%d %H:%M}",
            plain(f"exit {run['exit_code']}", "red") if run["exit_code"] else plain("ok", "green"),
            plain(run["origin"] or "-"),
            plain((run["model"] or "-")[:6]),
            number(run["live"] and run["live"]["model"]["mase"]),
            f"{run['seconds']:,.1f}",
            plain(run["reason"] or event),
        )
    return table


def _accuracy(live: Mapping[str, Any]) -> Table:
    table = _table([""], ["MAE", "MASE", "WAPE", "In 80%", "In 95%"])
    for label, metrics in (("Model", live["model"]), ("Seasonal naive", live["seasonal_naive"])):
        shares = (_percent(metrics.get(name)) for name in ("wape", "coverage_80", "coverage_95"))
        table.add_row(label, number(metrics["mae"]), number(metrics["mase"]), *shares)
    return table


def _surprises(surprises: Iterable[Mapping[str, Any]]) -> Table:
    table = _table(["Series", "Time", "Forecast from"], ["Actual", "Forecast", "Low", "High"])
    for row in surprises:
        spread = row["hi_95"] - row["lo_95"]
        words = (plain(row[name]) for name in ("series", "time", "origin"))
        values = (row[name] for name in ("actual", "forecast", "lo_95", "hi_95"))
        table.add_row(*words, *(number(value, spread=spread) for value in values))
    return table


def _table(words: Sequence[str], figures: Sequence[str]) -> Table:
    table = new_table()
    for heading in words:
        table.add_column(heading, no_wrap=True)
    for heading in figures:
        table.add_column(heading, justify="right")
    return table


def _percent(share: float | None) -> str:
    return "-" if share is None else f"{share:.1%}"
