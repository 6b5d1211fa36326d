"""Forecast states from earlier cutoffs, with nothing after a cutoff reaching its fold."""

from dataclasses import replace

import numpy as np

from rnnforecast.classification.planning import choose_spans
from rnnforecast.classification.prediction import predict_in_blocks
from rnnforecast.core.classifier.task import Task
from rnnforecast.errors import InputError
from rnnforecast.evaluation.backtest import NOTHING_TO_SCORE, FoldTask, Mapper, run_folds
from rnnforecast.evaluation.classification.comparison import ClassifierComparison, widened
from rnnforecast.evaluation.folds import MAX_POINTS, choose_cutoffs, known_at, windows_at
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.prediction import horizon_steps
from rnnforecast.notices import Progress, collected, no_progress
from rnnforecast.panel import Floats, Panel
from rnnforecast.settings.evaluation import BacktestSettings
from rnnforecast.settings.model import TrainSettings


def backtest_states(
    panel: Panel,
    settings: TrainSettings,
    folds: BacktestSettings,
    *,
    model: Model | None = None,
    earliest: int | None = None,
    mapper: Mapper = map,
    progress: Progress = no_progress,
) -> ClassifierComparison:
    """A given `model` is used as it is, and `panel` must then have all its classes as states."""
    if model is None and folds.refit == "never":
        raise InputError("--refit never: no network is shipped for states. Use --refit once.")
    if model is None:
        horizon = choose_spans("categorical", panel, settings).horizon
    else:
        horizon = horizon_steps(model, panel, settings.horizon)
    cutoffs = choose_cutoffs(panel, horizon, folds, earliest=earliest)
    if (size := len(cutoffs) * len(panel) * horizon * len(panel.states or ())) > MAX_POINTS:
        raise InputError(
            f"These folds make {size:,} probabilities, and the limit is {MAX_POINTS:,}. "
            "Use fewer --folds or a shorter --horizon."
        )
    windows = windows_at(panel, cutoffs)
    actual = panel.take(windows.series, windows.cuts, np.arange(horizon))
    rows, ahead = np.nonzero(~np.isnan(actual))
    if not len(rows):
        raise InputError(NOTHING_TO_SCORE)
    task = FoldTask(panel=panel, cutoffs=cutoffs, horizon=horizon, settings=settings, init=model)
    predicted = np.concatenate(list(run_folds(_run, task, folds, mapper, progress)))
    origins = (panel.starts[windows.series] + windows.cuts - 1)[rows]
    return ClassifierComparison(
        panel=panel,
        task=Task(shape="categorical", name=str(panel.targets[0]), classes=panel.states),
        series=windows.series[rows],
        positions=origins + 1 + ahead,
        cutoffs=origins,
        actual=actual[rows, ahead],
        predicted=predicted[rows, ahead],
        is_backtest=True,
    )


def _run(task: FoldTask) -> Floats:
    """The probabilities [window, step, state] from the task's cutoffs."""
    from rnnforecast.classification.fitting import fit_classifier  # imports torch

    panel, settings = task.panel, replace(task.settings, horizon=task.horizon)
    with collected(forward=False):
        known = known_at(panel, int(task.cutoffs[0]))
        model = task.init or fit_classifier(known, settings, is_label=False, progress=task.progress)
    assert model.task and model.task.classes and panel.states
    blocks = predict_in_blocks(model, panel, windows_at(panel, task.cutoffs), task.horizon)
    none = np.zeros((0, task.horizon, model.task.outputs))
    return widened(np.concatenate([none, *blocks]), model.task.classes, panel.states)
