"""States or labels that a model gave, beside the true ones and what simple rules would say."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rnnforecast.classification.labels import class_names
from rnnforecast.classification.scoring import errors_of, score_answers
from rnnforecast.core.classifier.signals import recode
from rnnforecast.core.classifier.task import Task
from rnnforecast.evaluation.comparison import Entry, grouped, series_names
from rnnforecast.metrics.scoring import Scores
from rnnforecast.panel import Floats, Ints, Panel


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class AnswerComparison:
    """A point is one answer whose truth is known. The breakdowns are those of `Comparison`."""

    panel: Panel  # from `in_classes`
    task: Task  # with the panel's states as its classes
    series: Ints  # [point]
    positions: Ints  # on the grid; the start of its series for the label of a whole sequence
    cutoffs: Ints | None  # only where states are forecast
    actual: Floats
    answers: dict[str, Floats]  # [point, output], for the model and for each rule
    held_out: str | None  # how, in words, if that is known
    has_probabilities: bool  # a stored table keeps only its likeliest classes

    @property
    def horizon(self) -> int:
        return int(self.steps.max(initial=0))

    @cached_property
    def steps(self) -> Ints:
        return np.zeros(0, np.int64) if self.cutoffs is None else self.positions - self.cutoffs

    @cached_property
    def given(self) -> Floats:
        """The model's answer at each point: a number, or the code of its likeliest class."""
        own = self.answers["model"]
        return own[:, 0] if self.task.classes is None else own.argmax(axis=1).astype(float)

    @cached_property
    def scores(self) -> Scores:
        origins = np.c_[self.series, self.series if self.cutoffs is None else self.cutoffs]
        windows = np.unique(origins, axis=0, return_inverse=True)[1].ravel()
        scores = score_answers(
            self.task,
            self.actual,
            self.answers,
            series=self.series,
            windows=windows,
            held_out=self.held_out,
        )
        if self.task.classes is not None and not self.has_probabilities:
            for figures in scores["metrics"].values():
                figures["log_loss"] = None
        return scores

    def intervals(self) -> list[Entry]:
        return []

    def by_step(self) -> list[Entry]:
        return [{"step": step} | self._figures(points) for step, points in grouped(self.steps)]

    def by_fold(self) -> list[Entry]:
        if self.cutoffs is None:
            return []
        folds, calendar = dict(grouped(self.cutoffs)), self.panel.calendar
        times = calendar.iso(calendar.times(np.array(list(folds))))
        return [
            {"cutoff": time} | self._figures(points)
            for time, points in zip(times, folds.values(), strict=True)
        ]

    def by_series(self) -> list[Entry]:
        return [self._series(index, points) for index, points in grouped(self.series)]

    def worst_series(self, count: int) -> list[Entry]:
        errors = self._errors["model"]
        worst = sorted(grouped(self.series), key=lambda group: -errors[group[1]].mean())
        return [self._series(index, points) for index, points in worst[:count]]

    @cached_property
    def _errors(self) -> dict[str, Floats]:
        return {name: errors_of(self.task, self.actual, x) for name, x in self.answers.items()}

    def _series(self, index: int, points: Ints) -> Entry:
        return series_names(self.panel, index) | self._figures(points)

    def _figures(self, points: Ints) -> Entry:
        means = {name: float(errors[points].mean()) for name, errors in self._errors.items()}
        metrics = {
            name: {"mae": mean} if self.task.classes is None else {"accuracy": 1 - mean}
            for name, mean in means.items()
        }
        return {"points": len(points), "metrics": metrics}


def in_classes(panel: Panel, classes: Sequence[str] | None) -> Panel:
    """With `classes` as its first states, and then any others that it holds. None for numbers."""
    if classes is None:
        return panel
    own, codes = (panel.states, panel.values) if panel.states else class_names(panel.values)
    states = tuple(dict.fromkeys((*classes, *own)))
    return replace(panel, values=recode(codes, own, states), states=states)


def widened(answers: Floats, classes: Sequence[str], states: Sequence[str]) -> Floats:
    """Probabilities [point, class] as [point, state]. A state that was unknown gets none."""
    places = {name: place for place, name in enumerate(states)}
    wide = np.zeros((len(answers), len(states)))
    wide[:, [places[name] for name in classes]] = answers
    return wide
