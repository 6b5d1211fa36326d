"""The state of each job in Prometheus' text format, for node_exporter's textfile collector."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from pathlib import Path

from rnnforecast.jobs.job import Outcome

_GAUGES = {
    "exit_code": "The exit code of the last run; 0 is success.",
    "last_run_timestamp_seconds": "When the last run started.",
    "last_success_timestamp_seconds": "When the last successful run started; 0 if none has.",
    "duration_seconds": "How long the last run took.",
    "live_mase": "The model's MASE on recent actuals.",
    "live_seasonal_naive_mase": "The seasonal naive forecast's MASE on the same actuals.",
    "live_coverage_80_ratio": "The share of recent actuals inside their 80% interval.",
}


def textfile(
    jobs_file: Path, outcomes: Iterable[Outcome], successes: Mapping[str, str | None]
) -> str:
    # Not `job`, a label that Prometheus sets itself.
    samples = {
        f'file="{_escape(str(jobs_file))}",name="{_escape(outcome.name)}"': _values(
            outcome, successes.get(outcome.name)
        )
        for outcome in outcomes
    }
    lines = []
    for gauge, meaning in _GAUGES.items():
        name = f"rnnforecast_job_{gauge}"
        lines += [f"# HELP {name} {meaning}", f"# TYPE {name} gauge"]
        for labels, values in samples.items():
            if values.get(gauge) is not None:
                lines.append(f"{name}{{{labels}}} {values[gauge]}")
    return "\n".join(lines) + "\n"


def _values(outcome: Outcome, last_success: str | None) -> dict[str, float | None]:
    values: dict[str, float | None] = {
        "exit_code": outcome.exit_code,
        "last_run_timestamp_seconds": _epoch(outcome.started),
        "last_success_timestamp_seconds": _epoch(last_success) if last_success else 0,
        "duration_seconds": outcome.seconds,
    }
    if outcome.live:
        values["live_mase"] = outcome.live["model"]["mase"]
        values["live_seasonal_naive_mase"] = outcome.live["seasonal_naive"]["mase"]
        values["live_coverage_80_ratio"] = outcome.live["model"]["coverage_80"]
    return values


def _epoch(timestamp: str) -> float:
    return datetime.fromisoformat(timestamp).timestamp()


def _escape(text: str) -> str:
    return text.replace("\\", r"\\").replace('"', r"\"").replace("\n", r"\n")
