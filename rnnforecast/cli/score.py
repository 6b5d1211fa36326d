from typing import Annotated

import typer

from rnnforecast.cli._command import Json, Output, command, model_option
from rnnforecast.cli._evaluation import deliver_evaluation
from rnnforecast.settings.commands import ScoreOptions
from rnnforecast.settings.guards import AccuracySettings
from rnnforecast.settings.output import WriteSettings

_FORECAST_HELP = "A forecast as it was written, or a folder or quoted glob of them."
_ACTUALS_HELP = "What happened. With the history too, the baselines are scored as well."
_MODEL_HELP = "Read ACTUALS as this model's data was read. States and labels need it."


@command(
    examples=[
        "rnnforecast score forecast.csv sales.csv",
        "rnnforecast score 'out/*.csv' sales.csv --model model.rnnf --output scored.csv",
        "rnnforecast score forecast.csv sales.csv --max-wape 0.2 --quiet",
    ],
)
def score(
    forecast: Annotated[str, typer.Argument(metavar="FORECAST", help=_FORECAST_HELP)],
    actuals: Annotated[list[str], typer.Argument(metavar="ACTUALS", help=_ACTUALS_HELP)],
    options: ScoreOptions,
    writing: WriteSettings,
    limits: AccuracySettings,
    model: Annotated[str | None, model_option(_MODEL_HELP)] = None,
    output: Output = None,
    as_json: Json = False,
) -> None:
    """Score an earlier forecast, or labels, against what happened.

    Rows are matched by id and time, and those with no actual value yet are left out. The reading
    options apply to ACTUALS.
    """
    from rnnforecast.api import evaluation
    from rnnforecast.output.destinations import check_destination

    check_destination(output, [forecast, *actuals], table=writing.output_table)
    result = evaluation.score(forecast, actuals, options, model=model)
    deliver_evaluation(
        result, writing, limits, output=output, as_json=as_json, subject="of the forecast"
    )
