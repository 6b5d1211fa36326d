"""`predict` and `forecast` on a cluster, a partition of the series at a time."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from rnnforecast.api.delivery import write_output, writer_name
from rnnforecast.api.models import training_files
from rnnforecast.api.partitions import PartitionReader, regrouped, shared_files
from rnnforecast.api.prediction import DirectRun
from rnnforecast.api.run import ForecastRun, Result
from rnnforecast.api.sources import last_time
from rnnforecast.atomic import resolved
from rnnforecast.classification.guards import require_numeric_data, require_numeric_model
from rnnforecast.cluster.folders import PartsFolder
from rnnforecast.data import Dataset, Schema, Source, parts
from rnnforecast.data.gridding.activity import last_seen
from rnnforecast.data.sources import named_sources
from rnnforecast.errors import GuardError, InputError
from rnnforecast.forecasting.horizon import with_horizon
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.shipped import shipped_model
from rnnforecast.notices import Notice, Progress, collected, no_progress, notify, warn
from rnnforecast.output.writers import write_table
from rnnforecast.settings.base import flag
from rnnforecast.settings.cluster import PartitionSettings
from rnnforecast.settings.commands import ForecastOptions, PredictOptions
from rnnforecast.settings.model import ForecastSettings
from rnnforecast.settings.output import IntervalSettings, WriteSettings
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.store.model_file import TrainedModel
from rnnforecast.wording import counted, listed

# The options known to give a series the same forecast whichever others share its partition.
_BY_PARTITION = (
    *(*PartitionSettings.names(), *ReadSettings.names(), *ForecastSettings.names()),
    *(*IntervalSettings.names(), *WriteSettings.names()),
    *("details", "top", "seed", "max_age", "alert_above", "alert_below"),
)
_DRIVERS = ("future", "past", "static", "holidays", "calendar", "events")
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
    run: DirectRun, *, into: PartsFolder | None = None, progress: Progress = no_progress
) -> PartitionedForecast:
    """Do the work of `run`. Parts go `into` a folder, or are gathered for the run's destination."""
    options, trained = run.options, run.trained
    _check_options(options, trained)
    data = training_files(trained) if trained and run.data is None else run.data
    assert data is not None
    run.inputs += shared_files(data)
    if into:
        into.check(named_sources(data))
        run.destination = None
    run.check_outputs()
    results = _forecast_each(run, data, into, progress)
    schema, table = results[0].schema, None
    if not into:
        table = pd.concat([part.table for part in results], ignore_index=True)
        table = parts.in_series_order(table, ids=len(schema.ids))
        if run.destination is not None:
            write_output(
                table,
                run.destination,
                options.writing,
                calendar=schema.calendar,
                inputs=run.inputs,
                writer=writer_name(named_sources(data), options.reading),
            )
    alerts = [part.alert for part in results if part.alert]
    return PartitionedForecast(schema=schema, table=table, alerts=alerts)


def _forecast_each(
    run: DirectRun, data: Source, into: PartsFolder | None, progress: Progress
) -> list["_PartitionResult"]:
    """The partitions that have any series, once the guards on the data have passed."""
    options, trained, settings = run.options, run.trained, run.options.cluster
    schema, model = (trained.schema, trained.model) if trained else (None, None)
    reading = options.full_reading.carrying(model and model.settings.holidays)
    scratch = resolved(into.path).parent if into else Path()
    with regrouped(data, reading, schema, settings, scratch=scratch, progress=progress) as opened:
        cluster, reader, folder = opened
        partitions = reader.shuffled.partitions(settings.partition_rows)
        draft = into and replace(into, path=folder / "parts")
        if draft:
            draft.path.mkdir()
        task = _PartitionTask(reader.agreed(cluster, partitions), model, options, draft)
        results: list[_PartitionResult] = []
        for part in cluster(task, enumerate(partitions)):
            results.append(part)
            progress("Forecasting", len(results) / len(partitions))
        _repeat_notices(task.reader.choices, results)
        results = [part for part in results if part.series]
        newest = max(results, key=lambda part: part.end)
        notify("source", f"Forecast from {reader.shuffled.name}, which ends at {newest.last_time}.")
        _check_age(results, newest)
        if into and draft:
            into.replace_with(draft.path)
            rows, series = sum(p.rows for p in results), sum(p.series for p in results)
            notify(
                "written",
                f"Wrote {counted(rows, 'row')} for {series:,} series to "
                f"{counted(len(results), 'file')} in {into.path}.",
            )
    return results


@dataclass(kw_only=True)
class _PartitionResult:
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
class _PartitionTask:
    reader: PartitionReader
    model: Model | None
    options: PredictOptions | ForecastOptions
    draft: PartsFolder | None

    def __call__(self, partition: tuple[int, range]) -> _PartitionResult:
        number, slots = partition
        with collected(forward=False) as notices:
            dataset = self.reader.read(slots)
            require_numeric_data(dataset, "--scheduler")
            part = _PartitionResult(
                schema=dataset.schema, series=len(dataset.panel), notices=notices
            )
            if part.series:  # --inactive-after may leave none
                _PartitionRun(self, dataset, number, part).perform()
        return part


class _PartitionRun(ForecastRun):
    """Its guards only take note: whether the run fails depends on all the partitions."""

    def __init__(
        self, task: _PartitionTask, dataset: Dataset, number: int, part: _PartitionResult
    ) -> None:
        network = task.options.network
        super().__init__(task.options, horizon=network.horizon, threads=network.threads or 1)
        self.task, self.dataset, self.number, self.part = task, dataset, number, part

    def check_outputs(self) -> None:
        """Those of the whole run were checked before it began."""

    def read(self) -> Dataset:
        return self.dataset

    def check_data(self) -> None:
        panel = self.dataset.panel
        self.part.end, self.part.last_time = int(last_seen(panel)[1].max()), last_time(panel)
        try:
            super().check_data()
        except GuardError as error:
            self.part.stale = str(error)

    def choose_model(self) -> Model:
        if isinstance(network := self.task.options.network, ForecastSettings):
            panel, known = self.dataset.panel, self.dataset.schema.future
            if known:
                _refuse_driver(f"{listed(known)} (known ahead; --future none leaves it out)")
            return shipped_model(panel, with_horizon(network, panel, self.options.output))
        assert self.task.model
        return self.task.model

    def deliver(self, result: Result) -> None:
        table, panel, draft = result.table, self.dataset.panel, self.task.draft
        if len(self.dataset.schema.targets) > 1 and "target" not in table:  # The others are blank.
            table.insert(len(panel.ids), "target", panel.targets[0])
        self.part.rows = len(table)
        if draft is None:
            self.part.table = table
        else:
            path, escape = draft.path / draft.part(self.number), not self.options.writing.no_escape
            write_table(table, path, calendar=panel.calendar, escape=escape, make_folder=False)

    def check_forecast(self, result: Result) -> None:
        try:
            super().check_forecast(result)
        except GuardError as error:
            self.part.alert = str(error)

    @property
    def source(self) -> str:
        return self.task.reader.shuffled.name


def _check_options(options: PredictOptions | ForecastOptions, trained: TrainedModel | None) -> None:
    if trained:
        require_numeric_model(trained.model, "--scheduler")
        if (drivers := trained.model.drivers) and drivers.related:
            raise InputError(
                f"The model uses {listed([one.name for one in drivers.related])}, which needs all "
                "the series in one process. Drop --scheduler, or train with it too."
            )
    for name, value in options.changed().items():
        if name in _DRIVERS and value != ("none",) and not trained:
            _refuse_driver(flag(name))
        if name not in _BY_PARTITION:
            raise InputError(
                f"{flag(name)} needs all the series in one process. Drop it, or drop --scheduler."
            )


def _refuse_driver(what: str) -> None:
    raise InputError(
        f"The effect of {what} is learned from all the series together, which "
        "`forecast --scheduler` cannot do. Use `train --scheduler`, then `predict`."
    )


def _repeat_notices(choices: Iterable[Notice], results: Sequence[_PartitionResult]) -> None:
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


def _check_age(results: Sequence[_PartitionResult], newest: _PartitionResult) -> None:
    if newest.stale:
        raise GuardError(newest.stale)
    if series := sum(part.series for part in results if part.stale):
        warn(
            "stale-series",
            f"At least {series:,} series are older than --max-age. --inactive-after drops series "
            "that have stopped for good.",
        )
