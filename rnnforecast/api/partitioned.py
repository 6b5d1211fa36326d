"""`predict` and `forecast` on a cluster, a partition of the series at a time."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from rnnforecast.api.models import remembered_reading, training_files
from rnnforecast.api.prediction import predict_on
from rnnforecast.api.shares import Shares, regrouped
from rnnforecast.api.sources import Data, last_time
from rnnforecast.classification.guards import require_numeric_data, require_numeric_model
from rnnforecast.cluster.folders import PartsFolder
from rnnforecast.data import Dataset, Schema, parts
from rnnforecast.data.sources import named_sources
from rnnforecast.errors import GuardError, InputError
from rnnforecast.forecasting.alerts import check_thresholds
from rnnforecast.forecasting.freshness import check_freshness, last_seen
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.shipped import shipped_model
from rnnforecast.notices import Notice, Progress, collected, no_progress, notify, warn
from rnnforecast.output.writers import write_table
from rnnforecast.settings.base import flag
from rnnforecast.settings.cluster import PartitionSettings
from rnnforecast.settings.guards import GuardSettings
from rnnforecast.settings.model import ForecastSettings
from rnnforecast.settings.output import OutputSettings, WriteSettings
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.settings.totals import TotalSettings
from rnnforecast.store.model_file import TrainedModel
from rnnforecast.wording import counted

_GROUPS = (
    *(PartitionSettings, ReadSettings, ForecastSettings),
    *(OutputSettings, WriteSettings, GuardSettings),
)
_DRIVERS = ("future", "past", "static", "holidays", "calendar")
_ALERTS_SHOWN = 3


@dataclass(frozen=True, kw_only=True)
class PartitionedForecast:
    schema: Schema
    table: pd.DataFrame | None  # unless it went to a folder
    alerts: list[str]  # from each partition that has any

    def check_alerts(self) -> None:
        lines = self.alerts[:_ALERTS_SHOWN]
        if others := len(self.alerts) - len(lines):
            lines.append(f"Series in {counted(others, 'more partition')} cross a threshold too.")
        if lines:
            raise GuardError("\n".join(lines))


def forecast_partitions(
    trained: TrainedModel | None,
    data: Data | None,
    options: Mapping[str, Any],
    *,
    into: PartsFolder | None,
    scratch: Path,
    progress: Progress = no_progress,
) -> PartitionedForecast:
    """With the shipped network if there is no model. Parts go `into` a folder, or are gathered."""
    _check_options(options)
    settings = PartitionSettings.pick(options)
    reading = remembered_reading(trained, options) if trained else ReadSettings.pick(options)
    if trained:
        require_numeric_model(trained.model, "--scheduler")
    else:
        _refuse_drivers(options)
    if data is None:
        assert trained
        data = training_files(trained)
    if into:
        into.check(named_sources(data))
    schema, model = (trained.schema, trained.model) if trained else (None, None)
    with regrouped(data, reading, schema, settings, scratch=scratch, progress=progress) as opened:
        cluster, shares, folder = opened
        partitions = shares.shuffled.partitions(settings.partition_rows)
        draft = into and replace(into, path=folder / "parts")
        task = _Task(shares.agreed(cluster, partitions), model, options, draft)
        results: list[_Part] = []
        for part in cluster(task, enumerate(partitions)):
            results.append(part)
            progress("Forecasting", len(results) / len(partitions))
        _repeat_notices(task.shares.choices, results)
        results = [part for part in results if part.series]
        newest = max(results, key=lambda part: part.end)
        notify("source", f"Forecast from {shares.shuffled.name}, which ends at {newest.last_time}.")
        _check_age(results, newest)
        table = None
        if into and draft:
            into.replace_with(draft.path)
            rows, series = sum(p.rows for p in results), sum(p.series for p in results)
            notify(
                "written",
                f"Wrote {counted(rows, 'row')} for {series:,} series to "
                f"{counted(len(results), 'file')} in {into.path}.",
            )
        else:
            table = pd.concat([part.table for part in results], ignore_index=True)
            table = parts.in_series_order(table, ids=len(newest.schema.ids))
    alerts = [part.alert for part in results if part.alert]
    return PartitionedForecast(schema=newest.schema, table=table, alerts=alerts)


@dataclass(kw_only=True)
class _Part:
    schema: Schema
    series: int
    rows: int = 0
    end: int = 0  # the grid position of its last value
    last_time: str = ""
    table: pd.DataFrame | None = None
    stale: str | None = None  # what the guard said, if all of its series are
    alert: str | None = None
    notices: list[Notice] = field(default_factory=list)


@dataclass(frozen=True)
class _Task:
    shares: Shares
    model: Model | None
    options: Mapping[str, Any]
    draft: PartsFolder | None

    def __call__(self, partition: tuple[int, range]) -> _Part:
        number, slots = partition
        with collected(forward=False) as notices:
            dataset = self.shares.read(slots)
            require_numeric_data(dataset, "--scheduler")
            part = _Part(schema=dataset.schema, series=len(dataset.panel), notices=notices)
            if part.series:  # --inactive-after may leave none
                self._check_age(dataset, part)
                self._deliver(self._forecast(dataset, part), number, part)
        return part

    def _check_age(self, dataset: Dataset, part: _Part) -> None:
        panel, max_age = dataset.panel, GuardSettings.pick(self.options).max_age
        part.end, part.last_time = int(last_seen(panel)[1].max()), last_time(panel)
        source, timezone = self.shares.shuffled.name, self.shares.reading.timezone
        try:
            check_freshness(panel, max_age, source=source, timezone=timezone)
        except GuardError as error:
            part.stale = str(error)

    def _forecast(self, dataset: Dataset, part: _Part) -> pd.DataFrame:
        panel, asked = dataset.panel, ForecastSettings.pick(self.options)
        model, output = self.model or shipped_model(panel, asked), OutputSettings.pick(self.options)
        result = predict_on(model, panel, output, horizon=asked.horizon, threads=asked.threads or 1)
        try:
            check_thresholds(result.panel, result.forecast, GuardSettings.pick(self.options))
        except GuardError as error:
            part.alert = str(error)
        table = result.table
        if len(dataset.schema.targets) > 1 and "target" not in table:  # The others are blank here.
            table.insert(len(panel.ids), "target", panel.targets[0])
        return table

    def _deliver(self, table: pd.DataFrame, number: int, part: _Part) -> None:
        part.rows = len(table)
        if self.draft is None:
            part.table = table
            return
        escape = not WriteSettings.pick(self.options).no_escape
        path = self.draft.path / self.draft.part(number)
        write_table(table, path, calendar=part.schema.calendar, escape=escape)


def _check_options(options: Iterable[str]) -> None:
    known = {name for group in _GROUPS for name in group.names()}
    for name in options:
        if name not in known or name in (*TotalSettings.names(), "samples"):
            raise InputError(
                f"{flag(name)} needs all the series in one process. Drop it, or drop --scheduler."
            )


def _refuse_drivers(options: Iterable[str]) -> None:
    for name in options:
        if name in _DRIVERS:
            raise InputError(
                f"The effect of {flag(name)} is learned from all the series together, which "
                "`forecast --scheduler` cannot do. Use `train --scheduler`, then `predict`."
            )


def _repeat_notices(choices: Iterable[Notice], results: Sequence[_Part]) -> None:
    """Each kind of notice once, in the words of the first partition that gave it."""
    kinds: dict[str, list[Notice]] = {}
    for notice in (notice for part in results for notice in part.notices):
        kinds.setdefault(notice.code, []).append(notice)
    spread = Counter(code for part in results for code in {notice.code for notice in part.notices})
    for choice in choices:
        if choice.code not in kinds:
            choice.tell()
    for code, (first, *others) in kinds.items():
        message = first.message
        if len(results) > 1 and (spread[code] < len(results) or set(others) - {first}):
            message += f" (From one partition; {spread[code]:,} of {len(results):,} have the like.)"
        replace(first, message=message).tell()


def _check_age(results: Sequence[_Part], newest: _Part) -> None:
    if newest.stale:
        raise GuardError(newest.stale)
    if series := sum(part.series for part in results if part.stale):
        warn(
            "stale-series",
            f"At least {series:,} series are older than --max-age. --inactive-after drops series "
            "that have stopped for good.",
        )
