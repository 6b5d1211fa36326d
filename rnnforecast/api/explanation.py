"""Say why a forecast is what it is."""

from typing import Any

from rnnforecast.api.delivery import all_or_nothing
from rnnforecast.api.frames import Rows, as_given
from rnnforecast.api.plots import write_chart
from rnnforecast.api.prediction import run_for
from rnnforecast.api.run import Result
from rnnforecast.atomic import StrPath
from rnnforecast.classification.guards import require_numeric_model
from rnnforecast.data import Source
from rnnforecast.evaluation.explanation import split_forecast
from rnnforecast.forecasting.model import Model
from rnnforecast.output.explanation_table import Explanation
from rnnforecast.output.tables import Prediction
from rnnforecast.settings.base import Settings
from rnnforecast.settings.commands import ExplainOptions
from rnnforecast.store.model_file import TrainedModel


def explain(
    data: Source | None = None,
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
    data: Source | None,
    options: ExplainOptions,
    model: TrainedModel | StrPath | None,
    output: StrPath | None,
) -> Explanation:
    run = run_for("explain", data, options, model, output)
    chosen = run.choose_model()
    result = explain_on(chosen, run.forecast(chosen, options.output), threads=run.threads)
    with all_or_nothing():
        if (plot := options.plotting.plot) is not None:
            from rnnforecast.output.charts.explanation import explanation_chart

            write_chart(explanation_chart(result, options.plotting.plot_series), plot, run.inputs)
        run.write_main(result.table)
    return result
