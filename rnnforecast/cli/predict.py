from typing import Annotated

import typer

from rnnforecast.cli._cluster import forecast_on_cluster, wants_cluster
from rnnforecast.cli._command import (
    DEFAULT_MODEL,
    Json,
    ModelPath,
    OptionalData,
    Options,
    Output,
    command,
)
from rnnforecast.cli._delivery import deliver_forecast
from rnnforecast.cli._template import FutureTemplate, write_template
from rnnforecast.errors import InputError
from rnnforecast.settings.cluster import PartitionSettings
from rnnforecast.settings.guards import GuardSettings
from rnnforecast.settings.output import OutputSettings, PredictSettings, WriteSettings
from rnnforecast.settings.plots import PlotSettings
from rnnforecast.settings.reading import ReadSettings

NewSeries = Annotated[
    str | None,
    typer.Option(
        "--new-series",
        metavar="FILE",
        help="Forecast these series, which have no history, from their --static values and start.",
    ),
]


@command(
    PredictSettings,
    OutputSettings,
    WriteSettings,
    PlotSettings,
    GuardSettings,
    ReadSettings,
    PartitionSettings,
    examples=[
        "rnnforecast predict",
        "rnnforecast predict new.csv --horizon 8w --level 90 --output forecast.xlsx",
        "rnnforecast predict --model load.rnnf --max-age 2d --quiet --output 'out/{date}.csv'",
    ],
)
def predict(
    options: Options,
    data: OptionalData = None,
    model: ModelPath = DEFAULT_MODEL,
    output: Output = None,
    as_json: Json = False,
    new_series: NewSeries = None,
    future_template: FutureTemplate = None,
) -> None:
    """Forecast with a trained model, or give its labels.

    Forecasts start at the end of each series. The data is read as it was for training, except for
    the reading options given here. A terminal gets a table and a chart; a pipe gets CSV.
    """
    from rnnforecast.api.models import remembered_reading
    from rnnforecast.api.prediction import predict_with
    from rnnforecast.api.sources import input_files
    from rnnforecast.output.destinations import check_destination
    from rnnforecast.store.model_file import load

    if new_series is not None and (future_template is not None or wants_cluster(options)):
        raise InputError("--new-series cannot be combined with --future-template or --scheduler.")
    if future_template is not None:
        write_template(future_template, model, data or None, options)
        return
    if wants_cluster(options):
        forecast_on_cluster(model, data, options, output, as_json)
        return
    named = [model, *filter(None, [new_series])]
    if output is not None:
        check_destination(output, [*named, *(data or [])])
    trained = load(model)
    dataset, result = predict_with(trained, data or None, options, new_series)
    inputs = [*named, *trained.sources, *input_files(dataset, remembered_reading(trained, options))]
    deliver_forecast(result, options, output=output, as_json=as_json, inputs=inputs)
