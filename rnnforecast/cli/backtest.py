from typing import Annotated

from rnnforecast.cli._command import Data, Json, Output, command, model_option
from rnnforecast.cli._evaluation import deliver_evaluation
from rnnforecast.cli._session import progress_bar
from rnnforecast.settings.commands import BacktestOptions
from rnnforecast.settings.guards import AccuracySettings
from rnnforecast.settings.output import WriteSettings

_MODEL_HELP = "Try this model as it is, on what came after its training data."


@command(
    examples=[
        "rnnforecast backtest sales.csv",
        "rnnforecast backtest sales.csv --horizon 1w --folds 13 --refit once --output folds.csv",
        "rnnforecast backtest sales.csv --model last_year.rnnf --folds 12 --step 4w",
    ],
)
def backtest(
    data: Data,
    options: BacktestOptions,
    writing: WriteSettings,
    limits: AccuracySettings,
    model: Annotated[str | None, model_option(_MODEL_HELP)] = None,
    output: Output = None,
    as_json: Json = False,
) -> None:
    """Show how forecasts from earlier dates would have done.

    Each fold knows only what was known at its cutoff. Errors are given overall, by fold, by steps
    ahead and by series, beside the baselines. --output writes every forecast with its actual value.
    """
    from rnnforecast.api import evaluation
    from rnnforecast.output.destinations import check_destination

    check_destination(output, data, table=writing.output_table)
    with progress_bar() as progress:
        result = evaluation.backtest(data, options, model=model, progress=progress)
    deliver_evaluation(
        result, writing, limits, output=output, as_json=as_json, subject="in the backtest"
    )
