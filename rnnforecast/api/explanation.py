"""Say why a forecast is what it is."""

from dataclasses import replace
from typing import Any

from rnnforecast import atomic
from rnnforecast.api.delivery import write_output
from rnnforecast.api.frames import Rows, as_given
from rnnforecast.api.plots import write_chart
from rnnforecast.api.prediction import DirectRun, ShippedRun, TrainedRun
from rnnforecast.api.run import Result
from rnnforecast.api.sources import Data
from rnnforecast.atomic import StrPath
from rnnforecast.classification.guards import require_numeric_model
from rnnforecast.errors import InputError
from rnnforecast.evaluation.explanation import split_forecast
from rnnforecast.forecasting.model import Model
from rnnforecast.notices import collected
from rnnforecast.output.explanation_table import Explanation
from rnnforecast.output.tables import Prediction
from rnnforecast.settings.base import Settings, flag
from rnnforecast.settings.commands import ExplainOptions, ForecastOptions, PredictOptions
from rnnforecast.settings.output import PredictSettings
from rnnforecast.store.model_file import TrainedModel


def explain(
    data: Data | None = None,
    *settings: Settings | ExplainOptions,
    model: TrainedModel | StrPath | None = None,
    output: StrPath | None = None,
    **keywords: Any,
) -> Rows:
    """The forecast table, and then `part_level`, `part_season` and so on, which add up to it.

    Without `model` the shipped network forecasts; without `data`, the model's training files are
    read. Options are those of `rnnforecast explain`, as keywords or as settings objects.
    """
    result = run_explain(data, ExplainOptions.of(*settings, **keywords), model, output)
    return as_given(result.table, data, result.prediction.panel.ids)


def explain_on(model: Model, result: Result, *, threads: int | None = None) -> Explanation:
    """For a forecast that `model` has made."""
    require_numeric_model(model, "explain")
    assert isinstance(result, Prediction)
    parts = split_forecast(
        model,
        result.panel,
        result.forecast,
        result.settings,
        unadjusted=result.unadjusted,
        threads=threads,
    )
    return Explanation(result, parts)


def run_explain(
    data: Data | None,
    options: ExplainOptions,
    model: TrainedModel | StrPath | None,
    output: StrPath | None,
) -> Explanation:
    run = _forecast_run(data, options, model, output)
    run.prepare()
    chosen = run.choose_model()
    result = explain_on(chosen, run.forecast(chosen, options.output), threads=run.threads)
    with collected(forward=False) as notices, atomic.together():
        if (plot := options.plotting.plot) is not None:
            from rnnforecast.output.charts.explanation import explanation_chart

            write_chart(explanation_chart(result, options.plotting.plot_series), plot, run.inputs)
        if output is not None:
            write_output(
                result.table,
                output,
                options.writing,
                calendar=run.dataset.panel.calendar,
                inputs=run.inputs,
                writer=run.writer,
            )
    for notice in notices:
        notice.tell()
    return result


def _forecast_run(
    data: Data | None,
    options: ExplainOptions,
    model: TrainedModel | StrPath | None,
    output: StrPath | None,
) -> DirectRun:
    """The run of `forecast` or `predict`, so that the forecast is theirs."""
    if model is None:
        if data is None:
            raise InputError("Give the data whose forecast to explain, or a model.")
        return ShippedRun(data, ForecastOptions.of(options), destination=output)
    for name in options.network.changed().keys() - set(PredictSettings.names()):
        raise InputError(f"{flag(name)} does not apply with a model, which is used as it is.")
    network = PredictSettings.pick(options.network.changed())
    rest = PredictOptions.of(network, options.output, options.writing, options.plotting)
    run = TrainedRun(model, data, replace(rest, reading=options.reading), destination=output)
    require_numeric_model(run.trained.model, "explain")
    return run
