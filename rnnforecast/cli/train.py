from rnnforecast.cli._command import DEFAULT_MODEL, Data, Json, ModelPath, command
from rnnforecast.cli._session import print_json, progress_bar
from rnnforecast.cli._training import next_step, plan_summary
from rnnforecast.notices import notify
from rnnforecast.settings.commands import TrainOptions


@command(
    examples=[
        "rnnforecast train sales.csv",
        "rnnforecast train sales.csv --target units --id store --horizon 4w",
        "rnnforecast train 'load/*.csv' --cell gru --max-time 5min --model load.rnnf",
    ],
)
def train(
    data: Data, options: TrainOptions, model: ModelPath = DEFAULT_MODEL, as_json: Json = False
) -> None:
    """Learn from DATA, and say how good the forecasts are.

    Writes the model, and its metrics beside it. No option is needed: each choice that is made for
    you is stated, with the option that overrides it.
    """
    from rnnforecast.api import training

    summarised = plan_summary(as_json=as_json)
    with progress_bar() as progress:
        trained = training.train(data, options, model=model, progress=progress)
    if as_json:
        print_json(trained.metrics)
    elif summarised:
        from rnnforecast.output.scores_view import show_scores

        show_scores(trained.model.scores)
    following = next_step(model, options.cluster.scheduler)
    notify("written", f"Wrote {model} and {training.metrics_path(model)}. {following}")
