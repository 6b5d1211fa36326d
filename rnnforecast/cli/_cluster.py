"""`predict` and `forecast` with --scheduler."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from rnnforecast.cli._command import Options
from rnnforecast.cli._delivery import deliver_table
from rnnforecast.cli._session import progress_bar
from rnnforecast.errors import InputError
from rnnforecast.settings.cluster import PartitionSettings

if TYPE_CHECKING:
    from rnnforecast.store.model_file import TrainedModel


def wants_cluster(options: Options) -> bool:
    return PartitionSettings.pick(options).scheduler is not None


def forecast_on_cluster(
    model: str | None, data: list[str] | None, options: Options, output: str | None, as_json: bool
) -> None:
    from rnnforecast.api.partitioned import forecast_partitions
    from rnnforecast.cluster.folders import PartsFolder
    from rnnforecast.output.destinations import check_destination
    from rnnforecast.store.model_file import load

    trained = load(model) if model else None
    folder, inputs = PartsFolder.named(output), _inputs(trained, data, options)
    if folder and as_json:
        raise InputError("--json prints one table, and --output names a folder of parts. Drop one.")
    if output and not folder:
        check_destination(output, [*inputs, *filter(None, [model])])
    scratch = folder.path.resolve().parent if folder else Path()
    with progress_bar() as progress:
        result = forecast_partitions(
            trained, data or None, options, into=folder, scratch=scratch, progress=progress
        )
    if result.table is not None:
        table, calendar = result.table, result.schema.calendar
        deliver_table(
            table, options, output=output, as_json=as_json, calendar=calendar, inputs=inputs
        )
    result.check_alerts()


def _inputs(trained: TrainedModel | None, data: list[str] | None, options: Options) -> list[Path]:
    from rnnforecast.api.models import training_files
    from rnnforecast.data import source_files

    sources = data or (training_files(trained) if trained else ())
    drivers = options.get("future_data") or (trained and trained.reading.future_data)
    return [*source_files(sources), *([Path(drivers)] if drivers else [])]
