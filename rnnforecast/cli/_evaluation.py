"""What `backtest` and `score` do with their result."""

from __future__ import annotations

from typing import TYPE_CHECKING

from rnnforecast.cli._session import is_quiet, print_json
from rnnforecast.errors import InputError
from rnnforecast.settings.base import flag
from rnnforecast.settings.guards import AccuracySettings
from rnnforecast.settings.output import WriteSettings

if TYPE_CHECKING:
    from rnnforecast.api.evaluation import Evaluation


def deliver_evaluation(
    result: Evaluation,
    writing: WriteSettings,
    limits: AccuracySettings,
    *,
    output: str | None,
    as_json: bool,
    subject: str,
) -> None:
    from rnnforecast.api.delivery import write_output
    from rnnforecast.forecasting.alerts import check_accuracy
    from rnnforecast.output.destinations import STDOUT

    comparison = result.comparison
    if "shape" in comparison.scores and (given := list(limits.given())):
        raise InputError(f"{flag(given[0])} is for forecasts of numbers. Leave it out.")
    if output is not None and not (as_json and output == STDOUT):
        calendar = comparison.panel.calendar
        write_output(result.table, output, writing, calendar=calendar, inputs=result.inputs)
    if as_json:
        print_json(result.summary)
    elif output != STDOUT and not is_quiet():
        from rnnforecast.output.comparison_view import show_comparison

        show_comparison(*result.parts)
    check_accuracy(comparison.scores["metrics"]["model"], limits, subject=subject)
