"""What `backtest` and `score` do with their result."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rnnforecast.cli._command import Options
from rnnforecast.cli._delivery import write_output
from rnnforecast.cli._session import is_quiet, print_json
from rnnforecast.errors import InputError
from rnnforecast.settings.base import flag
from rnnforecast.settings.guards import AccuracySettings
from rnnforecast.settings.output import WriteSettings

if TYPE_CHECKING:
    from rnnforecast.api.evaluation import Evaluation


def api_options(options: Options) -> Options:
    """Without those that `deliver_evaluation` acts on."""
    AccuracySettings.pick(options)  # a mistyped limit is refused before the work
    own = (*AccuracySettings.names(), *WriteSettings.names())
    return {name: value for name, value in options.items() if name not in own}


def deliver_evaluation(
    result: Evaluation, options: Options, *, output: str | None, as_json: bool, subject: str
) -> None:
    from rnnforecast.forecasting.alerts import check_accuracy
    from rnnforecast.output.destinations import STDOUT

    comparison, limits = result.comparison, AccuracySettings.pick(options)
    if "shape" in comparison.scores and (given := list(limits.given())):
        raise InputError(f"{flag(given[0])} is for forecasts of numbers. Leave it out.")
    if output is not None and not (as_json and output == STDOUT):
        calendar = comparison.panel.calendar
        write_output(result.table, output, options, calendar=calendar, inputs=result.inputs)
    if as_json:
        print_json(result.summary)
    elif output != STDOUT and not is_quiet():
        from rnnforecast.output.comparison_view import show_comparison

        show_comparison(comparison)
    check_accuracy(comparison.scores["metrics"]["model"], limits, subject=subject)
