"""Grade stored states or labels against the true ones."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from rnnforecast.classification.baselines import baselines
from rnnforecast.classification.labels import Truth
from rnnforecast.classification.trials import Points
from rnnforecast.core.classifier.task import Task
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.data.forecasts import StoredForecast
from rnnforecast.errors import InputError
from rnnforecast.evaluation.classification.backtest import state_rules
from rnnforecast.evaluation.classification.comparison import AnswerComparison, in_classes
from rnnforecast.evaluation.comparison import grouped
from rnnforecast.notices import notify
from rnnforecast.panel import Floats, Ints, Panel

_NO_WINDOWS = Windows(np.zeros(0, np.int64), np.zeros(0, np.int64))


def grade_answers(
    stored: StoredForecast, actuals: Panel, task: Task, *, source: str
) -> AnswerComparison:
    """`task` is that of the model which gave the answers."""
    panel = in_classes(actuals, task.classes)
    found = stored.located_on(panel, source)
    if task.shape == "label":
        actual = np.fmax.reduceat(panel.values, panel.offsets[:-1])[found.series]
    else:
        index = found.positions - panel.starts[found.series]
        actual = panel.take(found.series, index, np.arange(1))[:, 0]
    known = ~np.isnan(actual)
    if not known.any():
        raise InputError(
            f'{source} has no "{task.name}" for any row of {stored.table.name}. '
            "Score it once those values are in."
        )
    if not known.all():
        notify("partly-scored", f"{known.sum():,} of {len(known):,} answers are known so far.")
    rows, series, positions = found.rows[known], found.series[known], found.positions[known]
    cutoffs = found.cutoffs[known] if task.shape == "categorical" else None
    if task.classes is None:
        own = stored.numbers(stored.point, rows)[:, None]
    else:
        own = stored.codes(task.classes, rows)[:, None] == np.arange(len(panel.states or ()))
    rules = _rules(panel, series, positions, cutoffs, actual[known], task)
    return AnswerComparison(
        panel=panel,
        task=replace(task, classes=task.classes and panel.states),
        series=series,
        positions=positions,
        cutoffs=cutoffs,
        actual=actual[known],
        answers={"model": own.astype(float), **rules},
        held_out=None,
        has_probabilities=False,
    )


def _rules(
    panel: Panel, series: Ints, positions: Ints, cutoffs: Ints | None, actual: Floats, task: Task
) -> dict[str, Floats]:
    """From the history before each cutoff; without one, the best constant answer in hindsight."""
    if cutoffs is not None and (cutoffs >= panel.starts[series]).all():
        with suppress(InputError):  # the history may hold a single state
            return _from_history(panel, series, positions, cutoffs, actual)
    truth = Truth("label", task.classes and panel.states, actual, np.arange(len(actual) + 1))
    none = np.zeros(len(actual), np.int64)
    points = Points(windows=_NO_WINDOWS, rows=none, ahead=none, actual=actual)
    return baselines(truth, np.ones(len(actual), bool), points)


def _from_history(
    panel: Panel, series: Ints, positions: Ints, cutoffs: Ints, actual: Floats
) -> dict[str, Floats]:
    rules: dict[str, Floats] = {}
    for cutoff, part in grouped(cutoffs):
        own, rows = np.unique(series[part], return_inverse=True)
        windows = Windows(own, np.minimum(cutoff + 1 - panel.starts[own], panel.lengths[own]))
        ahead = positions[part] - cutoff - 1
        points = Points(windows=windows, rows=rows, ahead=ahead, actual=actual[part])
        for name, answers in state_rules(panel, cutoff, points).items():
            rules.setdefault(name, np.zeros((len(actual), answers.shape[1])))[part] = answers
    return rules
