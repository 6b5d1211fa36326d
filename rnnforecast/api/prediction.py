"""Forecast past the end of each series, with a trained model or the shipped one."""

import glob
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from rnnforecast.api.new_series import predict_newcomers
from rnnforecast.api.plots import check_plot, plot_forecast
from rnnforecast.api.shapes import answer_on, refuse_numeric_options
from rnnforecast.api.sources import Data, last_time, source_name
from rnnforecast.atomic import StrPath
from rnnforecast.data import Dataset, read
from rnnforecast.errors import InputError
from rnnforecast.notices import notify
from rnnforecast.output.answers import Answers
from rnnforecast.output.tables import Prediction
from rnnforecast.panel import Panel
from rnnforecast.pipeline import model_file, prediction
from rnnforecast.pipeline.alerts import check_thresholds
from rnnforecast.pipeline.drivers.checks import check_drivers
from rnnforecast.pipeline.freshness import check_freshness
from rnnforecast.pipeline.model import Model
from rnnforecast.pipeline.model_file import TrainedModel
from rnnforecast.pipeline.sampling import sample_paths
from rnnforecast.pipeline.shapes.guards import require_numeric_data, require_numeric_model
from rnnforecast.pipeline.shipped import shipped_model
from rnnforecast.pipeline.totals.forecasting import forecast_totals
from rnnforecast.settings.base import merge_options
from rnnforecast.settings.guards import GuardSettings
from rnnforecast.settings.model import ForecastSettings
from rnnforecast.settings.output import OutputSettings, PredictSettings
from rnnforecast.settings.plots import PlotSettings
from rnnforecast.settings.reading import ReadSettings

_SHARED = (ReadSettings, OutputSettings, PlotSettings, GuardSettings)


def predict(
    model: TrainedModel | StrPath,
    data: Data | None = None,
    *settings: ReadSettings | PredictSettings | OutputSettings | PlotSettings | GuardSettings,
    new_series: Data | None = None,
    **options: Any,
) -> pd.DataFrame:
    """Forecast with a model or its file. Without `data`, read its training files as they are now.

    With `new_series`, forecast the series that it lists instead, which have no history.
    Options are those of `rnnforecast predict`, as keywords or as settings objects.
    """
    options = merge_options([PredictSettings, *_SHARED], settings, options)
    trained = model if isinstance(model, TrainedModel) else model_file.load(model)
    if trained.model.task and new_series is None:
        dataset, answers = answer_with(trained, data, options)
        plot_forecast(answers, options, inputs=dataset.files)
        return answers.table
    return _guarded_table(predict_with(trained, data, options, new_series)[1], options)


def forecast(
    data: Data,
    *settings: ReadSettings | ForecastSettings | OutputSettings | PlotSettings | GuardSettings,
    **options: Any,
) -> pd.DataFrame:
    """Forecast with the shipped network: no training and no model file.

    Options are those of `rnnforecast forecast`, as keywords or as settings objects.
    """
    options = merge_options([ForecastSettings, *_SHARED], settings, options)
    return _guarded_table(predict_untrained(data, options)[1], options)


def predict_with(
    trained: TrainedModel,
    data: Data | None,
    options: Mapping[str, Any],
    new_series: Data | None = None,
) -> tuple[Dataset, Prediction]:
    """`predict`, up to the alert thresholds, which are checked once the forecast is delivered."""
    asked, output = PredictSettings.pick(options), OutputSettings.pick(options)
    guards = GuardSettings.pick(options)
    check_plot(options)
    dataset = read_for(trained, data, options)
    reading = remembered_reading(trained, options)
    _check_age(dataset, reading, guards)
    if new_series is not None:
        return dataset, predict_newcomers(trained.model, dataset, new_series, reading, options)
    return dataset, predict_on(
        trained.model, dataset.panel, output, horizon=asked.horizon, threads=asked.threads
    )


def answer_with(
    trained: TrainedModel, data: Data | None, options: Mapping[str, Any]
) -> tuple[Dataset, Answers]:
    """`predict`, for a model that gives labels or forecasts states."""
    asked, output = PredictSettings.pick(options), OutputSettings.pick(options)
    refuse_numeric_options(trained.model, (name for name in options if options[name] is not None))
    dataset = read_for(trained, data, options)
    _check_age(dataset, remembered_reading(trained, options), GuardSettings.pick(options))
    return dataset, answer_on(trained.model, dataset.panel, output, horizon=asked.horizon)


def predict_untrained(data: Data, options: Mapping[str, Any]) -> tuple[Dataset, Prediction]:
    """`forecast`, up to the alert thresholds."""
    asked, output = ForecastSettings.pick(options), OutputSettings.pick(options)
    reading, guards = ReadSettings.pick(options), GuardSettings.pick(options)
    check_plot(options)
    dataset = read(data, reading)
    require_numeric_data(dataset, "forecast")
    _check_age(dataset, reading, guards)
    model = shipped_model(dataset.panel, asked)
    return dataset, predict_on(model, dataset.panel, output, threads=asked.threads)


def remembered_reading(trained: TrainedModel, overrides: Mapping[str, Any]) -> ReadSettings:
    """The model's reading options, with those among `overrides` put in their place."""
    given = {name: overrides[name] for name in ReadSettings.names() if name in overrides}
    return replace(trained.reading, **given)


def read_for(
    trained: TrainedModel, data: Data | None = None, overrides: Mapping[str, Any] | None = None
) -> Dataset:
    """Read as the model was taught to, by default from where its training data came."""
    source = training_files(trained) if data is None else data
    dataset = read(source, remembered_reading(trained, overrides or {}), trained.schema)
    verb = "Labelling" if dataset.schema.label else "Forecasting from"
    end = last_time(dataset.panel)
    notify("source", f"{verb} {source_name(dataset.sources)}, which ends at {end}.")
    return dataset


def predict_on(
    model: Model,
    panel: Panel,
    output: OutputSettings,
    *,
    horizon: int | str | None = None,
    threads: int | None = None,
) -> Prediction:
    """Forecast data already read. The horizon is the model's unless one is given."""
    require_numeric_model(model, "This command")
    if output.top > 1:
        raise InputError("--top ranks classes or states. For numbers, use --level or --quantile.")
    count = prediction.horizon_steps(model, panel, horizon)
    steps, times = panel.calendar.following(panel.ends, count)
    check_drivers(model.drivers, panel, steps)
    on_grid = prediction.predict(
        model,
        panel,
        horizon=int(steps.max()),
        levels=output.probabilities,
        point=output.point_kind,
        minimum=output.min,
        maximum=output.max,
        threads=threads,
    )
    result = Prediction(panel=panel, forecast=on_grid, steps=steps, times=times, settings=output)
    if output.has_totals:
        totals = forecast_totals(model, panel, on_grid, steps, output, threads=threads)
        return replace(result, totals=totals)
    if output.samples:
        paths = sample_paths(model, panel, output, horizon=int(steps.max()), threads=threads)
        return replace(result, paths=paths)
    return result


def check_alerts(result: Prediction, options: Mapping[str, Any]) -> None:
    check_thresholds(result.panel, result.forecast, GuardSettings.pick(options))


def _guarded_table(result: Prediction, options: Mapping[str, Any]) -> pd.DataFrame:
    plot_forecast(result, options)
    check_alerts(result, options)
    return result.table


def _check_age(dataset: Dataset, reading: ReadSettings, guards: GuardSettings) -> None:
    source = source_name(dataset.sources)
    check_freshness(dataset.panel, guards.max_age, source=source, timezone=reading.timezone)


def training_files(trained: TrainedModel) -> tuple[str, ...]:
    if not trained.sources:
        raise InputError(
            "This model was trained on a pipe or a DataFrame, which cannot be read again. "
            "Name the data to forecast: rnnforecast predict DATA."
        )
    for source in trained.sources:
        if not Path(source).exists() and not glob.glob(source, recursive=True):  # noqa: PTH207
            raise InputError(
                f"This model was trained on {source}, which is no longer there. "
                "Name the data to forecast: rnnforecast predict DATA."
            )
    return trained.sources
