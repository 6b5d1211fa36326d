from rnnforecast.cli._command import DEFAULT_MODEL, Data, Json, ModelPath, command
from rnnforecast.cli._session import print_json, progress_bar
from rnnforecast.cli._training import next_step, plan_summary
from rnnforecast.notices import notify
from rnnforecast.settings.commands import TuneOptions


@command(
    examples=[
        "rnnforecast tune sales.csv",
        "rnnforecast tune sales.csv --horizon 4w --cell gru --max-time 1h --model sales.rnnf",
    ],
)
def tune(
    data: Data, options: TuneOptions, model: ModelPath = DEFAULT_MODEL, as_json: Json = False
) -> None:
    """Search for better settings, and write the best model.

    Searches --cell, --lookback, --learning-rate, --steps and --dropout, except those that are
    given. The final score comes from the newest data, which the search does not see. Run it again
    to carry on where it stopped.
    """
    from rnnforecast.api import training, tuning

    summarised = plan_summary(as_json=as_json)
    with progress_bar() as progress:
        result = tuning.tune(data, options, model=model, progress=progress)
    if as_json:
        print_json(result.summary)
    elif summarised:
        from rnnforecast.output.tuning_view import show_tuning

        show_tuning(result.summary)
    metrics, trials = training.metrics_path(model), tuning.trials_path(model)
    notify("written", f"Wrote {model}, {metrics} and {trials}. {next_step(model)}")
