"""Forecast past the end of each series, with a trained model or the shipped one.

What a plain `predict` never runs is imported on use, since imports are half of its time.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from rnnforecast.api.frames import Rows, as_given
from rnnforecast.api.models import files_of, loaded, read_for
from rnnforecast.api.run import ForecastRun, Result
from rnnforecast.atomic import StrPath
from rnnforecast.classification.guards import require_numeric_data, require_numeric_model
from rnnforecast.data import Dataset, Source, read
from rnnforecast.data.dataframes import is_frame
from rnnforecast.data.sources import check_query
from rnnforecast.errors import InputError
from rnnforecast.forecasting.horizon import with_horizon
from rnnforecast.forecasting.model import Model
from rnnforecast.settings.base import Settings, flag
from rnnforecast.settings.commands import (
    ExplainOptions,
    ForecastOptions,
    PredictOptions,
    ReviewOptions,
)
from rnnforecast.settings.output import OutputSettings, PredictSettings
from rnnforecast.store.model_file import TrainedModel


def predict(
    model: TrainedModel | StrPath,
    data: Source | None = None,
    *settings: Settings,
    new_series: Source | None = None,
    output: StrPath | None = None,
    **keywords: Any,
) -> Rows:
    """Forecast with a model or its file. Without `data`, read its training files as they are now.

    With `new_series`, forecast the series that it lists instead, which have no history.
    Options are those of `rnnforecast predict`, as keywords or as settings objects.
    """
    options = PredictOptions.of(*settings, **keywords)
    run = TrainedRun(model, data, options, new_series=new_series, destination=output)
    return _table(run, like=new_series if is_frame(new_series) else data)


def forecast(
    data: Source, *settings: Settings, output: StrPath | None = None, **keywords: Any
) -> Rows:
    """Forecast with the shipped network: no training and no model file.

    Options are those of `rnnforecast forecast`, as keywords or as settings objects.
    """
    options = ForecastOptions.of(*settings, **keywords)
    return _table(ShippedRun(data, options, destination=output), like=data)


class DirectRun(ForecastRun):
    """A run that a user asked for and waits on, as opposed to a job's."""

    options: PredictOptions | ForecastOptions
    trained: TrainedModel | None = None
    show: Callable[[Result], None] | None = None  # after the files are written, before any alert

    def __init__(
        self,
        data: Source | None,
        options: PredictOptions | ForecastOptions,
        *,
        destination: StrPath | None = None,
    ) -> None:
        super().__init__(
            options,
            horizon=options.network.horizon,
            threads=options.network.threads,
            destination=destination,
            inputs=files_of(data),
        )
        self.data = data

    def deliver(self, result: Result) -> None:
        super().deliver(result)
        if self.show:
            self.show(result)


class ShippedRun(DirectRun):
    """`forecast`."""

    options: ForecastOptions
    data: Source
    command = "forecast"  # as a message names it

    def read(self) -> Dataset:
        dataset = read(self.data, self.options.full_reading)
        require_numeric_data(dataset, self.command)
        return dataset

    def choose_model(self) -> Model:
        from rnnforecast.forecasting.shipped import shipped_model

        panel, network = self.dataset.panel, self.options.network
        return shipped_model(panel, with_horizon(network, panel, self.options.output))


class TrainedRun(DirectRun):
    """`predict`."""

    options: PredictOptions
    trained: TrainedModel

    def __init__(
        self,
        model: TrainedModel | StrPath,
        data: Source | None,
        options: PredictOptions,
        *,
        new_series: Source | None = None,
        destination: StrPath | None = None,
    ) -> None:
        if new_series is not None and options.cluster.scheduler:
            raise InputError("--new-series cannot be combined with --scheduler.")
        self.trained, self.new_series = loaded(model), new_series
        check_query(self.trained.sources if data is None else data, options.reading)
        options = replace(options, reading=options.reading.over(self.trained.reading))
        super().__init__(data, options, destination=destination)
        self.inputs += [*files_of(model), *files_of(new_series), *self.trained.sources]

    def read(self) -> Dataset:
        return read_for(self.trained, self.data, self.options.full_reading)

    def choose_model(self) -> Model:
        return self.trained.model

    def forecast(self, model: Model, output: OutputSettings) -> Result:
        if self.new_series is None:
            return super().forecast(model, output)
        from rnnforecast.api.new_series import predict_new_series

        return predict_new_series(model, self.dataset, self.new_series, self.options)


def run_for(
    command: str,
    data: Source | None,
    options: ExplainOptions | ReviewOptions,
    model: TrainedModel | StrPath | None,
    destination: StrPath | None,
) -> DirectRun:
    """The run of `predict`, or with no model of `forecast`, for a command that builds on either."""
    run: DirectRun
    if model is not None:
        for name in options.network.changed().keys() - set(PredictSettings.names()):
            raise InputError(f"{flag(name)} does not apply with --model, which is used as it is.")
        run = TrainedRun(model, data, options.narrowed(PredictOptions), destination=destination)
        require_numeric_model(run.trained.model, command)
    elif data is not None:
        run = ShippedRun(data, options.narrowed(ForecastOptions), destination=destination)
        run.command = command
    else:
        raise InputError(f"Name the DATA to {command}, or a model with --model.")
    run.prepare()
    return run


def _table(run: DirectRun, *, like: Source | None) -> Rows:
    if run.options.cluster.scheduler is None:
        return as_given(run.perform().table, like, run.dataset.schema.ids)
    from rnnforecast.api.partitioned import forecast_partitions

    result = forecast_partitions(run)
    result.check_alerts()
    assert result.table is not None
    return result.table
