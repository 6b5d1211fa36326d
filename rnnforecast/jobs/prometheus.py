"""The state of each job in Prometheus' text format, for node_exporter's textfile collector."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from pathlib import Path

from rnnforecast.jobs.archive import Publication
from rnnforecast.jobs.job import Outcome

_JOB_GAUGES = {
    "exit_code": "The exit code of the last run; 0 is success.",
    "last_run_timestamp_seconds": "When the last run started.",
    "last_success_timestamp_seconds": "When the last run that wrote its output started, or 0.",
    "duration_seconds": "How long the last run took.",
    "live_mase": "The model's MASE on recent actuals.",
    "live_seasonal_naive_mase": "The seasonal naive forecast's MASE on the same actuals.",
    "live_coverage_80_ratio": "The share of recent actuals inside their 80% interval.",
    "alerting_series": "How many series are past their threshold, or are forecast to pass it.",
    "omitted_series": "How many series have no gauges, because of prometheus_series.",
}
_SERIES_GAUGES = {
    "forecast_first": "The forecast for the first step.",
    "forecast_last": "The forecast for the last step of the horizon.",
    "threshold": "The alert threshold.",
    "crossing_timestamp_seconds": "When the threshold is expected to be passed.",
    "crossing_probability_ratio": "The probability of passing it within the horizon.",
}


def textfile(
    jobs_file: Path, outcomes: Iterable[Outcome], publications: Mapping[str, Publication | None]
) -> str:
    jobs, series = {}, {}
    for outcome in outcomes:
        # Not `job`, a label that Prometheus sets itself.
        labels = f'file="{_escape(str(jobs_file))}",name="{_escape(outcome.name)}"'
        last = publications.get(outcome.name)
        kept = (last and last.gauges) or {"job": {}, "series": {}}
        jobs[labels] = _values(outcome, last.at if last else None) | kept["job"]
        for name, values in kept["series"].items():
            series[f'{labels},series="{_escape(name)}"'] = values
    return "".join([*_lines("job", _JOB_GAUGES, jobs), *_lines("series", _SERIES_GAUGES, series)])


def _lines(
    kind: str, gauges: Mapping[str, str], samples: Mapping[str, Mapping[str, float | None]]
) -> Iterator[str]:
    for gauge, meaning in gauges.items() if samples else ():
        name = f"rnnforecast_{kind}_{gauge}"
        yield f"# HELP {name} {meaning}\n# TYPE {name} gauge\n"
        for labels, values in samples.items():
            if values.get(gauge) is not None:
                yield f"{name}{{{labels}}} {values[gauge]}\n"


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
