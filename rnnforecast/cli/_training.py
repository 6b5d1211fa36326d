"""What `train` and `tune` say when they finish."""

import shlex
import sys

from rnnforecast.cli._command import DEFAULT_MODEL
from rnnforecast.cli._session import is_quiet, silence


def plan_summary(*, as_json: bool) -> bool:
    """Whether one will be shown. It ends with the verdict, so a terminal is spared the warning."""
    from rnnforecast.api.training import NO_BETTER

    shown = not as_json and not is_quiet()
    if shown and sys.stdout.isatty():
        silence(NO_BETTER)
    return shown


def next_step(model: str, scheduler: str | None = None) -> str:
    words = ["rnnforecast", "predict"]
    if model != DEFAULT_MODEL:
        words += ["--model", model]
    if scheduler:
        words += ["--scheduler", scheduler, "--output", "forecasts/"]
    return f"Next: {shlex.join(words)}"
