"""Search settings on validation folds, then score the best on later folds that it never saw."""

import math
import statistics
import time
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from rnnforecast.errors import InputError
from rnnforecast.evaluation.backtest import FoldTask, Mapper, compare_folds, run_task
from rnnforecast.evaluation.comparison import Comparison
from rnnforecast.evaluation.folds import validation_and_test
from rnnforecast.evaluation.study import Space, Study, Trial, search_space, study_key
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.planning import make_plan
from rnnforecast.metrics.errors import scaled_losses
from rnnforecast.metrics.paired import batch_means
from rnnforecast.notices import Progress, collected, no_progress, warn
from rnnforecast.panel import Ints, Panel
from rnnforecast.settings.durations import parse_seconds
from rnnforecast.settings.evaluation import TuneSettings
from rnnforecast.settings.model import TrainSettings
from rnnforecast.settings.output import IntervalSettings

_JUDGED = IntervalSettings(quantile=(0.25, 0.5, 0.75))
_LONGEST_TRIAL = 1 / 10  # of the whole time
_FEW_TRIALS = 5


@dataclass(frozen=True, kw_only=True)
class Search:
    """What a finished search found."""

    study: Study
    settings: TrainSettings  # the best, with the time that is left for training on all the data
    validation: Ints  # cutoffs
    test: Ints
    tested: Comparison  # the best settings on the test folds
    tested_defaults: Comparison


@dataclass(frozen=True)
class _Attempt:
    task: FoldTask
    options: dict[str, Any]
    max_time: float
    naive_lag: int


def run_search(
    panel: Panel,
    settings: TrainSettings,
    limits: TuneSettings,
    *,
    fixed: Collection[str],
    began: float,
    path: Path | None = None,
    init: Model | None = None,
    earliest: int | None = None,
    mapper: Mapper = map,
    at_once: int = 1,
    progress: Progress = no_progress,
) -> Search:
    """Options in `fixed` are not searched. The time runs from `began`, on the monotonic clock."""
    budget = parse_seconds(limits.max_time, option="--max-time")

    def left() -> float:
        return began + budget - time.monotonic()

    # A lookback is given so that the notice does not state one, which the search is to choose.
    plan = make_plan(panel, replace(settings, lookback=1))
    validation, test = validation_and_test(panel, plan.horizon, limits, earliest=earliest)
    seen = panel.until(int(test[0]))
    space = _space(seen, settings, fixed)
    key = study_key(seen, validation, settings, space)
    study = Study.open(key, path)
    task = FoldTask(
        panel=seen,
        cutoffs=validation,
        horizon=plan.horizon,
        settings=settings,
        init=init,
        output=_JUDGED,
    )
    while (count := min(at_once, (limits.trials or math.inf) - len(study.trials))) > 0:
        if (allowed := _time_for_a_trial(study, left())) is None:
            break
        label = f"Trial {len(study.trials) + 1}"
        progress(label, 1 - left() / budget)
        max_time = round(min(allowed, _LONGEST_TRIAL * budget), 2)
        proposals = study.propose(space, int(count), seed=settings.seed)
        attempts = [_Attempt(task, options, max_time, plan.naive_lag) for options in proposals]
        for trial in mapper(_try, attempts):
            study.add(trial)
    if len(study.trials) < min(_FEW_TRIALS, limits.trials or _FEW_TRIALS):
        warn(
            "few-trials",
            f"There was time for only {len(study.trials)} of the {_FEW_TRIALS} trials that a "
            "search needs at the least. Run it again, with a longer --max-time, to carry on.",
        )

    progress("Testing the best", 1 - left() / budget)
    finalists = [study.best, study.trials[0]] if study.best.options else [study.best]
    share = left() / (len(finalists) + 1)
    task = replace(task, panel=panel, cutoffs=test, output=IntervalSettings())
    tasks = [replace(task, settings=_settings_of(settings, each, share)) for each in finalists]
    tested = [compare_folds(panel, [folds], plan.naive_lag) for folds in mapper(run_task, tasks)]
    return Search(
        study=study,
        settings=_settings_of(settings, study.best, left()),
        validation=validation,
        test=test,
        tested=tested[0],
        tested_defaults=tested[-1],
    )


def _space(panel: Panel, settings: TrainSettings, fixed: Collection[str]) -> Space:
    with collected(forward=False):
        space = search_space(panel, make_plan(panel, settings), settings, fixed)
    if not space:
        raise InputError(
            "Every option that tune searches is given, so there is nothing to search. "
            "Leave some out, or use `rnnforecast train`."
        )
    return space


def _time_for_a_trial(study: Study, left: float) -> float | None:
    """What can be spared, with the best and the defaults to test and a last training to come."""
    if not study.trials:
        return max(left / 3, 0.0)
    left -= study.trials[0].seconds
    # The new trial may turn out the best, and then it runs three times in all.
    allowed = min(left - 2 * study.best.seconds, left / 3) / 1.15
    return allowed if allowed > statistics.median(t.seconds for t in study.trials) else None


def _settings_of(settings: TrainSettings, trial: Trial, left: float) -> TrainSettings:
    # Some of the time goes on checking and calibrating, which the limit does not cover.
    max_time = round(min(trial.max_time, max(0.8 * left, trial.max_time / 10)), 2)
    return replace(settings, **trial.options, max_time=max_time)


def _try(attempt: _Attempt) -> Trial:
    import rnnforecast.forecasting.fitting  # noqa: F401  (loading torch is no part of a trial's time)

    began, task = time.monotonic(), attempt.task
    settings = replace(task.settings, **attempt.options, max_time=attempt.max_time)
    try:
        with collected(forward=False):
            folds = run_task(replace(task, settings=settings))
            tried = compare_folds(task.panel, [folds], attempt.naive_lag)
        losses = scaled_losses(tried.actual, tried.forecast, tried.scale, settings.loss)
        losses = losses[~np.isnan(losses)]
    except InputError:
        if not attempt.options:  # the fault is then in the user's own options
            raise
        losses = np.zeros(0)
    loss = (
        float(losses.mean()) ** (0.5 if settings.loss == "mse" else 1) if len(losses) else math.nan
    )
    return Trial(
        options=attempt.options,
        loss=loss if math.isfinite(loss) else None,
        seconds=round(time.monotonic() - began, 2),
        max_time=attempt.max_time,
        losses=batch_means(losses).tolist() if math.isfinite(loss) else [],
    )
