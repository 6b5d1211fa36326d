from typing import Annotated

import typer

from rnnforecast.cli._command import (
    DEFAULT_MODEL,
    Json,
    ModelPath,
    OptionalData,
    Output,
    command,
)
from rnnforecast.cli._forecasting import FutureTemplate, perform
from rnnforecast.errors import InputError
from rnnforecast.settings.commands import PredictOptions

NewSeries = Annotated[
    str | None,
    typer.Option(
        "--new-series",
        metavar="FILE",
        help="Forecast these series, which have no history, from their --static values and start.",
        rich_help_panel="Drivers",
    ),
]


@command(
    examples=[
        "rnnforecast predict",
        "rnnforecast predict new.csv --horizon 8w --level 90 --output forecast.xlsx",
        "rnnforecast predict --model load.rnnf --max-age 2d --quiet --output 'out/{date}.csv'",
    ],
)
def predict(
    options: PredictOptions,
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
    from rnnforecast.api.prediction import TrainedRun

    if new_series is not None and future_template is not None:
        raise InputError("--new-series cannot be combined with --future-template.")
    run = TrainedRun(model, data or None, options, new_series=new_series)
    perform(run, output, as_json=as_json, template=future_template)
