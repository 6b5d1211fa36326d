from rnnforecast.cli._cluster import forecast_on_cluster, wants_cluster
from rnnforecast.cli._command import Data, Json, Options, Output, command
from rnnforecast.cli._delivery import deliver_forecast
from rnnforecast.cli._template import FutureTemplate, write_template
from rnnforecast.settings.cluster import PartitionSettings
from rnnforecast.settings.guards import GuardSettings
from rnnforecast.settings.model import ForecastSettings
from rnnforecast.settings.output import OutputSettings, WriteSettings
from rnnforecast.settings.plots import PlotSettings
from rnnforecast.settings.reading import ReadSettings


@command(
    ForecastSettings,
    OutputSettings,
    WriteSettings,
    PlotSettings,
    GuardSettings,
    ReadSettings,
    PartitionSettings,
    examples=[
        "rnnforecast forecast sales.csv --plot sales.png",
        "rnnforecast forecast sales.csv --horizon 4w --quantile 0.9 --output stock.csv",
        "cat disk.csv | rnnforecast forecast - --alert-above 90",
    ],
)
def forecast(
    data: Data,
    options: Options,
    output: Output = None,
    as_json: Json = False,
    future_template: FutureTemplate = None,
) -> None:
    """Forecast DATA at once with the shipped network.

    There is no training and no model file. A terminal gets a table and a chart; a pipe gets CSV.
    """
    from rnnforecast.api.prediction import predict_untrained
    from rnnforecast.api.sources import input_files
    from rnnforecast.output.destinations import check_destination

    if future_template is not None:
        write_template(future_template, None, data, options)
        return
    if wants_cluster(options):
        forecast_on_cluster(None, data, options, output, as_json)
        return
    if output is not None:
        check_destination(output, data)
    dataset, result = predict_untrained(data, options)
    inputs = input_files(dataset, ReadSettings.pick(options))
    deliver_forecast(result, options, output=output, as_json=as_json, inputs=inputs)
