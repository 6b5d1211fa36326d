"""Forecast past the end of each series, with a trained model or the shipped one.

What a plain `predict` never runs is imported on use, since imports are half of its time.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from rnnforecast.api.classification import answer_on, refuse_numeric_options
from rnnforecast.api.models import loaded, read_for, remembered_reading
from rnnforecast.api.plots import check_plot, plot_forecast
from rnnforecast.api.sources import Data, source_name
from rnnforecast.atomic import StrPath
from rnnforecast.classification.guards import require_numeric_data
from rnnforecast.data import Dataset, read
from rnnforecast.drivers.checks import check_drivers
from rnnforecast.errors import InputError
from rnnforecast.forecasting import prediction
from rnnforecast.forecasting.alerts import check_thresholds
from rnnforecast.forecasting.freshness import check_freshness
from rnnforecast.forecasting.model import Model
from rnnforecast.output.classification_table import Answers
from rnnforecast.output.tables import Prediction
from rnnforecast.panel import Panel
from rnnforecast.settings.base import merge_options
from rnnforecast.settings.guards import GuardSettings
from rnnforecast.settings.model import ForecastSettings
from rnnforecast.settings.output import OutputSettings, PredictSettings
from rnnforecast.settings.plots import PlotSettings
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.store.model_file import TrainedModel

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
    return _delivered(*predict_with(loaded(model), data, options, new_series), options)


def forecast(
    data: Data,
    *settings: ReadSettings | ForecastSettings | OutputSettings | PlotSettings | GuardSettings,
    **options: Any,
) -> pd.DataFrame:
    """Forecast with the shipped network: no training and no model file.

    Options are those of `rnnforecast forecast`, as keywords or as settings objects.
    """
    options = merge_options([ForecastSettings, *_SHARED], settings, options)
    return _delivered(*predict_untrained(data, options), options)


def predict_with(
    trained: TrainedModel, data: Data | None, options: Mapping[str, Any], new_series: Data | None
) -> tuple[Dataset, Prediction | Answers]:
    """`predict`, up to the alert thresholds, which are checked once the forecast is delivered."""
    asked, output = PredictSettings.pick(options), OutputSettings.pick(options)
    model, guards = trained.model, GuardSettings.pick(options)
    refuse_numeric_options(model, (name for name in options if options[name] is not None))
    check_plot(options)
    dataset, reading = read_for(trained, data, options), remembered_reading(trained, options)
    _check_age(dataset, reading, guards)
    if new_series is not None:
        from rnnforecast.api.new_series import predict_newcomers

        return dataset, predict_newcomers(model, dataset, new_series, reading, options)
    if model.task:
        return dataset, answer_on(model, dataset.panel, output, horizon=asked.horizon)
    return dataset, predict_on(
        model, dataset.panel, output, horizon=asked.horizon, threads=asked.threads
    )


def predict_untrained(data: Data, options: Mapping[str, Any]) -> tuple[Dataset, Prediction]:
    """`forecast`, up to the alert thresholds."""
    from rnnforecast.forecasting.shipped import shipped_model

    asked, output = ForecastSettings.pick(options), OutputSettings.pick(options)
    reading, guards = ReadSettings.pick(options), GuardSettings.pick(options)
    check_plot(options)
    dataset = read(data, reading)
    require_numeric_data(dataset, "forecast")
    _check_age(dataset, reading, guards)
    model = shipped_model(dataset.panel, asked)
    return dataset, predict_on(model, dataset.panel, output, threads=asked.threads)


def predict_on(
    model: Model,
    panel: Panel,
    output: OutputSettings,
    *,
    horizon: int | str | None = None,
    threads: int | None = None,
) -> Prediction:
    """Forecast data already read. The horizon is the model's unless one is given."""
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
        from rnnforecast.forecasting.totals.forecasting import forecast_totals

        totals = forecast_totals(model, panel, on_grid, steps, output, threads=threads)
        return replace(result, totals=totals)
    if output.samples:
        from rnnforecast.forecasting.sampling import sample_paths

        paths = sample_paths(model, panel, output, horizon=int(steps.max()), threads=threads)
        return replace(result, paths=paths)
    return result


def check_alerts(result: Prediction | Answers, options: Mapping[str, Any]) -> None:
    if isinstance(result, Prediction):
        check_thresholds(result.panel, result.forecast, GuardSettings.pick(options))


def _delivered(
    dataset: Dataset, result: Prediction | Answers, options: Mapping[str, Any]
) -> pd.DataFrame:
    plot_forecast(result, options, inputs=dataset.files)
    check_alerts(result, options)
    return result.table


def _check_age(dataset: Dataset, reading: ReadSettings, guards: GuardSettings) -> None:
    source = source_name(dataset.sources)
    check_freshness(dataset.panel, guards.max_age, source=source, timezone=reading.timezone)
