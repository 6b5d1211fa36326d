from rnnforecast.cli._command import Data, Json, Output, command
from rnnforecast.cli._forecasting import FutureTemplate, perform
from rnnforecast.settings.commands import ForecastOptions


@command(
    examples=[
        "rnnforecast forecast sales.csv --plot sales.png",
        "rnnforecast forecast sales.csv --horizon 4w --quantile 0.9 --output stock.csv",
        "cat disk.csv | rnnforecast forecast - --alert-above 90",
    ],
)
def forecast(
    data: Data,
    options: ForecastOptions,
    output: Output = None,
    as_json: Json = False,
    future_template: FutureTemplate = None,
) -> None:
    """Forecast DATA at once with the shipped network.

    There is no training and no model file. A terminal gets a table and a chart; a pipe gets CSV.
    """
    from rnnforecast.api.prediction import ShippedRun

    perform(ShippedRun(data, options), output, as_json=as_json, template=future_template)
