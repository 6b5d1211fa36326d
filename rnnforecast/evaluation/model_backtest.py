"""A backtest for a model that is already trained, on data that it has not seen."""

from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from typing import Literal

from rnnforecast.errors import InputError
from rnnforecast.evaluation.backtest import run_backtest
from rnnforecast.evaluation.comparison import Comparison
from rnnforecast.evaluation.folds import choose_cutoffs
from rnnforecast.notices import Progress, collected, no_progress
from rnnforecast.panel import Panel
from rnnforecast.settings.evaluation import BacktestSettings
from rnnforecast.settings.output import IntervalSettings
from rnnforecast.store.model_file import TrainedModel

_LEVELS = (20.0, 40.0, 60.0, 80.0, 95.0)  # enough for a calibration curve


@dataclass(frozen=True)
class ModelBacktest:
    comparison: Comparison
    # The model itself, one trained as it was, or that without the --init model it started from.
    forecaster: Literal["itself", "retrained", "retrained without init"]


def backtest_model(
    trained: TrainedModel,
    panel: Panel,
    intervals: IntervalSettings,
    *,
    folds: int | None = None,
    threads: int | None = None,
    progress: Progress = no_progress,
) -> ModelBacktest:
    """The model is tried only on data newer than its own. Without enough, one is retrained."""
    model = trained.model
    output = replace(intervals, level=tuple({*_LEVELS, *intervals.level}), quantile=())
    settings = replace(model.settings, init=None, device="auto", threads=threads)
    as_it_is = BacktestSettings(folds=folds, refit="never")
    earliest: int | None = None
    with suppress(InputError):
        seen = panel.calendar.position(trained.last_time)
        choose_cutoffs(panel, model.plan.horizon, as_it_is, earliest=seen)
        earliest = seen
    with collected(forward=False):  # what training chooses was said when the model was trained
        if earliest is not None:
            return ModelBacktest(
                run_backtest(
                    panel, settings, as_it_is, output=output, init=model, earliest=earliest
                ),
                "itself",
            )
        continued = model.record.started_from == "model"
        if continued:  # that model may have seen the folds, so only its shape is kept
            shape = asdict(model.architecture)
            settings = replace(settings, **{n: shape[n] for n in settings.names() if n in shape})
        once = BacktestSettings(folds=folds, refit="once")
        comparison = run_backtest(panel, settings, once, output=output, progress=progress)
    return ModelBacktest(comparison, "retrained without init" if continued else "retrained")
