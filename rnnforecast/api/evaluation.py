"""How forecasts would have done, and how a stored one did."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from rnnforecast.api.models import files_of, load_init, loaded, remembered_reading
from rnnforecast.api.plots import check_plot, plot_comparison
from rnnforecast.api.sources import Data, input_files, source_name
from rnnforecast.atomic import StrPath
from rnnforecast.classification.guards import require_numeric_data
from rnnforecast.cluster.connection import task_map
from rnnforecast.data import Dataset, read, source_files
from rnnforecast.data.forecasts import read_forecast
from rnnforecast.errors import InputError
from rnnforecast.evaluation.backtest import run_backtest
from rnnforecast.evaluation.classification.backtest import backtest_states
from rnnforecast.evaluation.classification.comparison import AnswerComparison, in_classes
from rnnforecast.evaluation.classification.grading import grade_answers
from rnnforecast.evaluation.comparison import Comparison
from rnnforecast.evaluation.grading import grade
from rnnforecast.forecasting.planning import make_plan
from rnnforecast.metrics.scoring import SCHEMA_VERSION
from rnnforecast.notices import Notice, Progress, collected, no_progress, notify
from rnnforecast.output.comparison_table import answer_comparison_table, comparison_table
from rnnforecast.settings.base import flag, merge_options
from rnnforecast.settings.cluster import ClusterSettings
from rnnforecast.settings.evaluation import BacktestSettings
from rnnforecast.settings.model import ForecastSettings, TrainSettings
from rnnforecast.settings.output import IntervalSettings, PredictSettings
from rnnforecast.settings.plots import PlotSettings
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.store.model_file import TrainedModel

_WORST = 10
_OF_FORECASTING = ("targets", "unused-columns")  # notices that would puzzle the user of `score`


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Evaluation:
    """`summary` is what `--json` prints, and `table` what `--output` writes."""

    comparison: Comparison | AnswerComparison
    intervals: IntervalSettings
    inputs: tuple[StrPath, ...]
    notices: tuple[Notice, ...]

    @cached_property
    def summary(self) -> dict[str, Any]:
        comparison = self.comparison
        return {
            "schema_version": SCHEMA_VERSION,
            **comparison.scores,
            "horizon": comparison.horizon,
            "intervals": comparison.intervals(),
            "by_fold": comparison.by_fold(),
            "by_step": comparison.by_step(),
            "worst_series": comparison.worst_series(_WORST),
            "by_series": comparison.by_series(),
            "notices": [asdict(notice) for notice in self.notices],
        }

    @cached_property
    def table(self) -> pd.DataFrame:
        if isinstance(self.comparison, AnswerComparison):
            return answer_comparison_table(self.comparison)
        return comparison_table(self.comparison, self.intervals)

    def __repr__(self) -> str:
        return f"<Evaluation: {self.comparison.scores['verdict']}>"


def backtest(
    data: Data,
    *settings: ReadSettings
    | TrainSettings
    | BacktestSettings
    | IntervalSettings
    | ClusterSettings
    | PlotSettings,
    model: TrainedModel | StrPath | None = None,
    progress: Progress = no_progress,
    **options: Any,
) -> Evaluation:
    """Forecast from earlier cutoffs, and compare with what happened.

    With `model`, that model makes every forecast, from cutoffs after its training data.
    Options are those of `rnnforecast backtest`, as keywords or as settings objects.
    """
    groups = [ReadSettings, TrainSettings, BacktestSettings, IntervalSettings, ClusterSettings]
    options = merge_options([*groups, PlotSettings], settings, options)
    check_plot(options)
    if model is not None:
        _refuse_idle(options, PredictSettings.names(), "--model, which is used as it is")
        options["refit"] = "never"
    elif options.get("refit") == "never":
        _refuse_idle(options, ForecastSettings.names(), "--refit never, which trains nothing")
    training, folds = TrainSettings.pick(options), BacktestSettings.pick(options)
    intervals = IntervalSettings.pick(options)
    trained = loaded(model) if model else load_init(training)
    scheduler = ClusterSettings.pick(options).scheduler
    with collected() as notices, task_map(scheduler) as mapper:
        dataset, reading = _read(data, options, trained if model else None)
        if dataset.schema.label:
            raise InputError(
                f'backtest tries forecasts, and "{dataset.schema.label}" is a --label. `train` '
                "reports its accuracy on held-out data. For new data, use `predict`, then `score`."
            )
        panel, start = dataset.panel, trained.model if trained else None
        earliest = panel.calendar.position(trained.last_time) if trained else None
        comparison: Comparison | AnswerComparison
        if panel.states is None:
            comparison = run_backtest(
                panel,
                training,
                folds,
                output=intervals,
                init=start,
                earliest=earliest,
                mapper=mapper,
                progress=progress,
            )
        else:
            for name in intervals.given():
                notify("ignored-option", f"{flag(name)} has no effect on a forecast of states.")
            start = start if model else None
            panel = in_classes(panel, start.task.classes if start and start.task else ())
            comparison = backtest_states(
                panel,
                training,
                folds,
                model=start,
                earliest=earliest,
                mapper=mapper,
                progress=progress,
            )
    inputs = (*input_files(dataset, reading), *files_of(model or training.init))
    plot_comparison(comparison, intervals.level, options, inputs=inputs)
    return Evaluation(
        comparison=comparison, intervals=intervals, inputs=inputs, notices=tuple(notices)
    )


def score(
    forecast: Data,
    actuals: Data,
    *settings: ReadSettings | PlotSettings,
    model: TrainedModel | StrPath | None = None,
    **options: Any,
) -> Evaluation:
    """Grade a forecast table, or its file, against what happened.

    The options say how to read `actuals`. With `model`, they are read as that model's data was.
    States and labels need the model that gave them.
    """
    options = merge_options([ReadSettings, PlotSettings], settings, options)
    check_plot(drawing := PlotSettings.pick(options).given())
    trained = loaded(model) if model else None
    task = trained.model.task if trained else None
    with collected() as notices:
        asked = remembered_reading(trained, options) if trained else ReadSettings.pick(options)
        stored = read_forecast(forecast, asked, task.shape if task else None)
        options = options if trained else stored.reading(asked).given()
        with collected(forward=False) as remarks:
            dataset, reading = _read(actuals, options, trained)
        for remark in remarks:
            if remark.code not in _OF_FORECASTING:
                remark.tell()
        panel, source = dataset.panel, source_name(dataset.sources)
        comparison: Comparison | AnswerComparison
        if trained and task:
            comparison = grade_answers(stored, panel, task, source=source)
            if dataset.schema.label and set(dataset.sources) & set(trained.sources):
                notify("trained-on", f"The model was trained on {source}, which may flatter it.")
        else:
            require_numeric_data(dataset, "score")
            with collected(forward=False):
                plan = trained.model.plan if trained else make_plan(panel, ForecastSettings())
            comparison = grade(stored, panel, source=source, naive_lag=plan.naive_lag)
    inputs = (*source_files(forecast), *input_files(dataset, reading), *files_of(model))
    plot_comparison(comparison, stored.intervals.level, drawing, inputs=inputs)
    return Evaluation(
        comparison=comparison, intervals=stored.intervals, inputs=inputs, notices=tuple(notices)
    )


def _read(
    data: Data, options: Mapping[str, Any], trained: TrainedModel | None
) -> tuple[Dataset, ReadSettings]:
    if trained:
        # A model that was trained --until a date is tried on what came after it.
        reading = remembered_reading(trained, {"until": None, **options})
    else:
        reading = ReadSettings.pick(options)
    return read(data, reading, trained.schema if trained else None), reading


def _refuse_idle(options: Mapping[str, Any], useful: tuple[str, ...], reason: str) -> None:
    for name in TrainSettings.pick(options).given():
        if name not in useful:
            raise InputError(f"{flag(name)} has no effect with {reason}.")
    if options.get("refit", "never") != "never":
        raise InputError(f"--refit has no effect with {reason}. To train it further, use --init.")
