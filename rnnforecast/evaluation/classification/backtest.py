"""Forecast states from earlier cutoffs, with nothing after a cutoff reaching its fold."""

from dataclasses import dataclass, replace

import numpy as np

from rnnforecast.classification.baselines import baselines
from rnnforecast.classification.labels import read_truth
from rnnforecast.classification.planning import choose_spans
from rnnforecast.classification.prediction import rank
from rnnforecast.classification.trials import Points
from rnnforecast.core.classifier.task import Task
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.errors import InputError
from rnnforecast.evaluation.backtest import NOTHING_TO_SCORE, FoldTask, Mapper, run_folds
from rnnforecast.evaluation.classification.comparison import AnswerComparison, widened
from rnnforecast.evaluation.folds import MAX_POINTS, choose_cutoffs, known_at, windows_at
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.prediction import horizon_steps
from rnnforecast.notices import Progress, collected, no_progress
from rnnforecast.panel import Floats, Ints, Panel
from rnnforecast.settings.evaluation import BacktestSettings
from rnnforecast.settings.model import TrainSettings


@dataclass(frozen=True)
class _Fold:
    cutoff: int
    points: Points
    answers: dict[str, Floats]


def backtest_states(
    panel: Panel,
    settings: TrainSettings,
    folds: BacktestSettings,
    *,
    model: Model | None = None,
    earliest: int | None = None,
    mapper: Mapper = map,
    progress: Progress = no_progress,
) -> AnswerComparison:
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
    task = FoldTask(panel=panel, cutoffs=cutoffs, horizon=horizon, settings=settings, init=model)
    done = [fold for part in run_folds(_run, task, folds, mapper, progress) for fold in part]
    if not done:
        raise InputError(NOTHING_TO_SCORE)
    origins = np.concatenate([np.full(len(fold.points.rows), fold.cutoff) for fold in done])
    return AnswerComparison(
        panel=panel,
        task=Task(shape="categorical", name=str(panel.targets[0]), classes=panel.states),
        series=np.concatenate([fold.points.windows.series[fold.points.rows] for fold in done]),
        positions=origins + 1 + np.concatenate([fold.points.ahead for fold in done]),
        cutoffs=origins,
        actual=np.concatenate([fold.points.actual for fold in done]),
        answers={
            name: np.concatenate([fold.answers[name] for fold in done]) for name in done[0].answers
        },
        held_out="a backtest",
        has_probabilities=True,
    )


def state_rules(panel: Panel, cutoff: int, points: Points) -> dict[str, Floats]:
    """The baselines' answers [point, state] from one cutoff, fitted to what came before it."""
    truth = read_truth(panel.until(cutoff), is_label=False, label_type="auto")
    rules = baselines(truth, np.ones(len(truth.values), bool), points)
    return {n: widened(x, truth.classes or (), panel.states or ()) for n, x in rules.items()}


def _run(task: FoldTask) -> list[_Fold]:
    from rnnforecast.classification.fitting import fit_shape  # imports torch

    panel, settings, folds = task.panel, replace(task.settings, horizon=task.horizon), []
    with collected(forward=False):
        model = task.init or fit_shape(
            known_at(panel, int(task.cutoffs[0])), settings, is_label=False, progress=task.progress
        )
        for cutoff in task.cutoffs.tolist():
            windows = windows_at(panel, np.array([cutoff]))
            actual = panel.take(windows.series, windows.cuts, np.arange(task.horizon))
            rows, ahead = np.nonzero(~np.isnan(actual))
            if len(rows):
                points = Points(windows=windows, rows=rows, ahead=ahead, actual=actual[rows, ahead])
                own = _chances(model, panel, windows, task.horizon, rows * task.horizon + ahead)
                answers = {"model": own, **state_rules(panel, cutoff, points)}
                folds.append(_Fold(cutoff, points, answers))
    return folds


def _chances(model: Model, panel: Panel, windows: Windows, horizon: int, wanted: Ints) -> Floats:
    """[point, state], for the `wanted` among all the windows' steps."""
    classes = model.task.classes if model.task else None
    assert classes is not None
    known = panel.select(windows.series).head(windows.cuts)
    ranking = rank(model, known, horizon=horizon, top=len(classes))[wanted]
    chances = np.take_along_axis(ranking.values, ranking.classes.argsort(axis=1), axis=1)
    return widened(chances, classes, panel.states or ())
