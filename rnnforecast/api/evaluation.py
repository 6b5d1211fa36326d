"""How forecasts would have done, and how a stored one did."""

from dataclasses import asdict, dataclass
from functools import cached_property, partial
from typing import Any

from rnnforecast.api.frames import Rows, as_given
from rnnforecast.api.models import files_of, load_init, loaded
from rnnforecast.api.plots import check_plot, plot_comparison
from rnnforecast.api.sources import input_files, source_name
from rnnforecast.atomic import StrPath
from rnnforecast.classification.guards import require_numeric_data
from rnnforecast.cluster.connection import task_map
from rnnforecast.data import Schema, Source, read, source_files
from rnnforecast.data.forecasts import read_forecast
from rnnforecast.data.hindsight import without_hindsight
from rnnforecast.data.reading import dataset_of
from rnnforecast.data.sources import check_query, load
from rnnforecast.errors import InputError
from rnnforecast.evaluation.backtest import run_backtest
from rnnforecast.evaluation.classification.backtest import backtest_states
from rnnforecast.evaluation.classification.comparison import (
    ClassifierComparison,
    compare_stored_classes,
    in_classes,
)
from rnnforecast.evaluation.comparison import Comparison
from rnnforecast.evaluation.scoring import score_forecast
from rnnforecast.forecasting.planning import make_plan
from rnnforecast.metrics.scoring import SCHEMA_VERSION
from rnnforecast.notices import Notice, Progress, collected, hiding, no_progress, notify
from rnnforecast.output.comparison_table import classifier_comparison_table, comparison_table
from rnnforecast.settings.base import Settings, flag
from rnnforecast.settings.commands import BacktestOptions, ScoreOptions
from rnnforecast.settings.model import ForecastSettings
from rnnforecast.settings.output import IntervalSettings, PredictSettings
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.store.model_file import TrainedModel

_WORST = 10


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class Evaluation:
    """`summary` is what `--json` prints, and `table` what `--output` writes."""

    whole: Comparison | ClassifierComparison  # with any totals
    actuals: Source
    intervals: IntervalSettings
    inputs: tuple[StrPath, ...]
    notices: tuple[Notice, ...]

    @cached_property
    def parts(self) -> tuple[Comparison | ClassifierComparison, Comparison | None]:
        """The series, and the totals over groups of them."""
        return self.whole.split() if isinstance(self.whole, Comparison) else (self.whole, None)

    @property
    def comparison(self) -> Comparison | ClassifierComparison:
        return self.parts[0]

    @cached_property
    def summary(self) -> dict[str, Any]:
        comparison, totals = self.parts
        return {
            "schema_version": SCHEMA_VERSION,
            **_figures(comparison),
            **({"totals": _figures(totals)} if totals else {}),
            "notices": [asdict(notice) for notice in self.notices],
        }

    @cached_property
    def table(self) -> Rows:
        if isinstance(self.whole, ClassifierComparison):
            table = classifier_comparison_table(self.whole)
        else:
            table = comparison_table(self.whole, self.intervals)
        return as_given(table, self.actuals, self.whole.panel.ids)

    def __repr__(self) -> str:
        return f"<Evaluation: {self.comparison.scores['verdict']}>"


def _figures(comparison: Comparison | ClassifierComparison) -> dict[str, Any]:
    adjustments = {}
    if isinstance(comparison, Comparison) and comparison.unadjusted is not None:
        adjustments["adjustments"] = comparison.adjustments
    return {
        **comparison.scores,
        **adjustments,
        "horizon": comparison.horizon,
        "intervals": comparison.intervals(),
        "by_fold": comparison.by_fold(),
        "by_step": comparison.by_step(),
        "worst_series": comparison.worst_series(_WORST),
        "by_series": comparison.by_series(),
    }


def backtest(
    data: Source,
    *settings: Settings | BacktestOptions,
    model: TrainedModel | StrPath | None = None,
    progress: Progress = no_progress,
    **keywords: Any,
) -> Evaluation:
    """Forecast from earlier cutoffs, and compare with what happened.

    With `model`, that model makes every forecast, from cutoffs after its training data.
    Options are those of `rnnforecast backtest`, as keywords or as settings objects.
    """
    options = BacktestOptions.of(*settings, **keywords)
    training, folds, intervals = options.training, options.folds, options.intervals
    check_plot(options.plotting)
    if model is not None:
        _refuse_idle(options, PredictSettings.names(), "--model, which is used as it is")
        folds = folds.updated(refit="never")
    elif folds.refit == "never":
        _refuse_idle(options, ForecastSettings.names(), "--refit never, which trains nothing")
    trained = loaded(model) if model else load_init(training)
    with collected() as notices, task_map(options.cluster.scheduler) as mapper:
        reading, schema = _reading(data, options.full_reading, trained if model else None)
        table = load(data, reading)
        dataset = dataset_of(table, data, reading, schema)
        if dataset.schema.label:
            raise InputError(
                f'backtest tries forecasts, and "{dataset.schema.label}" is a --label. `train` '
                "reports its accuracy on held-out data. For new data, use `predict`, then `score`."
            )
        panel, start = dataset.panel, trained.model if trained else None
        earliest = panel.calendar.position(trained.last_time) if trained else None
        comparison: Comparison | ClassifierComparison
        if panel.states is None:
            comparison = run_backtest(
                panel,
                training,
                folds,
                output=intervals,
                totals=options.totals,
                init=start,
                as_known_at=partial(without_hindsight, table, reading, schema, dataset),
                earliest=earliest,
                mapper=mapper,
                progress=progress,
            )
        else:
            for name in options.totals.changed():
                require_numeric_data(dataset, flag(name))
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
    plot_comparison(comparison, intervals.level, options.plotting, inputs=inputs)
    return Evaluation(
        whole=comparison, actuals=data, intervals=intervals, inputs=inputs, notices=tuple(notices)
    )


def score(
    forecast: Source,
    actuals: Source,
    *settings: Settings | ScoreOptions,
    model: TrainedModel | StrPath | None = None,
    **keywords: Any,
) -> Evaluation:
    """Score a forecast table, or its file, against what happened.

    The options say how to read `actuals`. With `model`, they are read as that model's data was.
    States and labels need the model that gave them.
    """
    options = ScoreOptions.of(*settings, **keywords)
    check_plot(options.plotting)
    trained = loaded(model) if model else None
    task = trained.model.task if trained else None
    with collected() as notices:
        asked = options.reading.over(trained.reading) if trained else options.reading
        stored = read_forecast(forecast, asked, task.shape if task else None)
        asked = options.reading if trained else stored.reading(asked)
        if not task and stored.totals_asked().totals:  # which need all series on the same times
            asked = asked.updated(origin="common")
        with hiding("targets", "unused-columns"):  # which speak of forecasting
            reading, schema = _reading(actuals, asked, trained)
            dataset = read(actuals, reading, schema)
        panel, source = dataset.panel, source_name(dataset.sources)
        comparison: Comparison | ClassifierComparison
        if trained and task:
            comparison = compare_stored_classes(stored, panel, task, source=source)
            if dataset.schema.label and set(dataset.sources) & set(trained.sources):
                notify("trained-on", f"The model was trained on {source}, which may flatter it.")
        else:
            require_numeric_data(dataset, "score")
            with collected(forward=False):
                plan = trained.model.plan if trained else make_plan(panel, ForecastSettings())
            comparison = score_forecast(stored, panel, source=source, naive_lag=plan.naive_lag)
    inputs = (*source_files(forecast), *input_files(dataset, reading), *files_of(model))
    plot_comparison(comparison, stored.intervals.level, options.plotting, inputs=inputs)
    return Evaluation(
        whole=comparison,
        actuals=actuals,
        intervals=stored.intervals,
        inputs=inputs,
        notices=tuple(notices),
    )


def _reading(
    data: Source, reading: ReadSettings, trained: TrainedModel | None
) -> tuple[ReadSettings, Schema | None]:
    check_query(data, reading)
    if trained:
        # A model that was trained --until a date is tried on what came after it.
        reading = reading.over(trained.reading.updated(until=None))
        reading = reading.carrying(trained.model.settings.holidays)
    return reading, trained.schema if trained else None


def _refuse_idle(options: BacktestOptions, useful: tuple[str, ...], reason: str) -> None:
    for name in options.training.given():
        if name not in useful:
            raise InputError(f"{flag(name)} has no effect with {reason}.")
    if options.folds.given().get("refit", "never") != "never":
        raise InputError(f"--refit has no effect with {reason}. To train it further, use --init.")
