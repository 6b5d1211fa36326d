import sys

from rnnforecast.cli._command import DEFAULT_MODEL, Data, Json, ModelPath, Options, command
from rnnforecast.cli._session import is_quiet, print_json, progress_bar, silence
from rnnforecast.notices import notify
from rnnforecast.settings.cluster import SampleSettings
from rnnforecast.settings.model import TrainSettings
from rnnforecast.settings.reading import ReadSettings


@command(
    ReadSettings,
    TrainSettings,
    SampleSettings,
    examples=[
        "rnnforecast train sales.csv",
        "rnnforecast train sales.csv --target units --id store --horizon 4w",
        "rnnforecast train 'load/*.csv' --cell gru --max-time 5min --model load.rnnf",
    ],
)
def train(
    data: Data, options: Options, model: ModelPath = DEFAULT_MODEL, as_json: Json = False
) -> None:
    """Learn from DATA, and say how good the forecasts are.

    Writes the model, and its metrics beside it. No option is needed: each choice that is made for
    you is stated, with the option that overrides it.
    """
    from rnnforecast.api import training

    summarised = not as_json and not is_quiet()
    if summarised and sys.stdout.isatty():
        silence(training.NO_BETTER)  # the summary ends with the same words
    with progress_bar() as progress:
        trained = training.train(data, model=model, progress=progress, **options)
    if as_json:
        print_json(trained.metrics)
    elif summarised:
        from rnnforecast.output.summaries import show_scores

        show_scores(trained.model.scores)
    next_step = _next_step(model, options.get("scheduler"))
    notify("written", f"Wrote {model} and {training.metrics_path(model)}. {next_step}")


def _next_step(model: str, scheduler: str | None) -> str:
    import shlex

    option = "" if model == DEFAULT_MODEL else f" --model {shlex.quote(model)}"
    if scheduler:
        option += f" --scheduler {shlex.quote(scheduler)} --output forecasts/"
    return f"Next: rnnforecast predict{option}"
