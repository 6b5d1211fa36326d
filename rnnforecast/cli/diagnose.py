from rnnforecast.cli._command import DEFAULT_MODEL, Json, ModelPath, OptionalData, command
from rnnforecast.cli._session import is_quiet, print_json
from rnnforecast.settings.commands import DiagnoseOptions


@command(
    examples=[
        "rnnforecast diagnose",
        "rnnforecast diagnose new.csv --model load.rnnf --plot why.png",
    ],
)
def diagnose(
    options: DiagnoseOptions,
    data: OptionalData = None,
    model: ModelPath = DEFAULT_MODEL,
    as_json: Json = False,
) -> None:
    """Show what a model's forecast depends on.

    Gives each driver's importance, how far back the forecast really looks, whether the gradient
    vanishes or explodes on its way back through time, and how often training clipped it.
    """
    from rnnforecast.api import diagnosis
    from rnnforecast.output.diagnosis_view import show_diagnosis

    found = diagnosis.diagnose(model, data or None, options)
    if as_json:
        print_json(found.summary)
    elif not (is_quiet() and options.diagnosing.plot):
        show_diagnosis(found)
