"""States or labels that a model gave, beside the true ones and what simple rules would say."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rnnforecast.classification.baselines import baselines
from rnnforecast.classification.labels import Labels, class_names, read_labels
from rnnforecast.classification.scoring import errors_of, score_classifier
from rnnforecast.core.classifier.signals import recode
from rnnforecast.core.classifier.task import Task
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.data.forecasts import StoredForecast
from rnnforecast.errors import InputError
from rnnforecast.evaluation.comparison import Entry, grouped, series_names
from rnnforecast.metrics.scoring import Scores
from rnnforecast.notices import notify
from rnnforecast.panel import Floats, Ints, Panel


@dataclass(frozen=True, kw_only=True, repr=False, eq=False)
class ClassifierComparison:
    """A point is one prediction whose truth is known. The breakdowns are those of `Comparison`."""

    panel: Panel  # from `in_classes`
    task: Task  # with the panel's states as its classes
    series: Ints  # [point]
    positions: Ints  # on the grid; the start of its series for the label of a whole sequence
    cutoffs: Ints | None  # only where states are forecast
    actual: Floats
    predicted: Floats  # [point, output]
    is_backtest: bool = False  # else they come from a table, which keeps only the likeliest class

    @property
    def horizon(self) -> int:
        return int(self.steps.max(initial=0))

    @cached_property
    def steps(self) -> Ints:
        return np.zeros(0, np.int64) if self.cutoffs is None else self.positions - self.cutoffs

    @cached_property
    def point(self) -> Floats:
        """At each point, the number or the code of the likeliest class."""
        own = self.predicted
        return own[:, 0] if self.task.classes is None else own.argmax(axis=1).astype(float)

    @cached_property
    def predictions(self) -> dict[str, Floats]:
        """With baselines from the history before each cutoff, or else constant in hindsight."""
        if self.cutoffs is not None and (self.cutoffs >= self.panel.starts[self.series]).all():
            with suppress(InputError):  # the history may hold a single state
                return {"model": self.predicted, **self._from_history(self.cutoffs)}
        each = np.arange(len(self.actual))
        labels = Labels("label", self.task.classes, self.actual, each)
        return {
            "model": self.predicted,
            **baselines(labels, self.actual, Windows(each, each), each),
        }

    @cached_property
    def scores(self) -> Scores:
        origins = np.c_[self.series, self.series if self.cutoffs is None else self.cutoffs]
        held_out = "a backtest" if self.is_backtest else None
        scores = score_classifier(
            self.task, self.actual, self.predictions, origins=origins, held_out=held_out
        )
        if self.task.classes is not None and not self.is_backtest:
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

    def _from_history(self, cutoffs: Ints) -> dict[str, Floats]:
        rules: dict[str, Floats] = {}
        for cutoff, part in grouped(cutoffs):
            known, series = self.panel.until(cutoff), self.series[part]
            labels = read_labels(known, is_label=False, label_type="auto")
            origins = Windows(series, known.lengths[series])
            for name, own in baselines(
                labels, labels.values, origins, self.steps[part] - 1
            ).items():
                whole = rules.setdefault(name, np.zeros_like(self.predicted))
                whole[part] = widened(own, labels.classes or (), known.states or ())
        return rules

    @cached_property
    def _errors(self) -> dict[str, Floats]:
        return {name: errors_of(self.task, self.actual, x) for name, x in self.predictions.items()}

    def _series(self, index: int, points: Ints) -> Entry:
        return series_names(self.panel, index) | self._figures(points)

    def _figures(self, points: Ints) -> Entry:
        means = {name: float(errors[points].mean()) for name, errors in self._errors.items()}
        metrics = {
            name: {"mae": mean} if self.task.classes is None else {"accuracy": 1 - mean}
            for name, mean in means.items()
        }
        return {"points": len(points), "metrics": metrics}


def compare_stored_classes(
    stored: StoredForecast, actuals: Panel, task: Task, *, source: str
) -> ClassifierComparison:
    """Stored states or labels beside the true ones. `task` is that of the model that gave them."""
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
        notify("partly-scored", f"{known.sum():,} of {len(known):,} labels are known so far.")
    rows, series, positions = found.rows[known], found.series[known], found.positions[known]
    cutoffs = found.cutoffs[known] if task.shape == "categorical" else None
    if task.classes is None:
        own = stored.numbers(stored.point, rows)[:, None]
    else:
        own = stored.codes(task.classes, rows)[:, None] == np.arange(len(panel.states or ()))
    return ClassifierComparison(
        panel=panel,
        task=replace(task, classes=task.classes and panel.states),
        series=series,
        positions=positions,
        cutoffs=cutoffs,
        actual=actual[known],
        predicted=own.astype(float),
    )


def in_classes(panel: Panel, classes: Sequence[str] | None) -> Panel:
    """With `classes` as its first states, and then any others that it holds. None for numbers."""
    if classes is None:
        return panel
    own, codes = (panel.states, panel.values) if panel.states else class_names(panel.values)
    states = tuple(dict.fromkeys((*classes, *own)))
    return replace(panel, values=recode(codes, own, states), states=states)


def widened(chances: Floats, classes: Sequence[str], states: Sequence[str]) -> Floats:
    """Probabilities [..., class] as [..., state]. A state that was unknown gets none."""
    places = {name: place for place, name in enumerate(states)}
    wide = np.zeros((*chances.shape[:-1], len(states)))
    wide[..., [places[name] for name in classes]] = chances
    return wide
