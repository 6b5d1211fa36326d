"""From a classifier and a panel to probabilities, and to the likeliest classes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from rnnforecast.classification.splits import covering
from rnnforecast.core.classifier.inputs import input_builder
from rnnforecast.core.classifier.numpy_network import ensemble_mean, logits_in_blocks
from rnnforecast.core.classifier.signals import recode
from rnnforecast.core.classifier.task import Task
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.core.threads import one_blas_thread
from rnnforecast.drivers.checks import require_future
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.prediction import remark_on_stretch
from rnnforecast.notices import notify, warn
from rnnforecast.panel import Floats, Ints, Panel


@dataclass(frozen=True)
class Ranking:
    """For each row, the likeliest classes and their probabilities, or else one number."""

    series: Ints  # [row]
    index: Ints  # [row]: the step of its series; zero for a whole sequence
    classes: Ints  # [row, rank]
    values: Floats  # [row, rank]

    def __getitem__(self, rows: np.ndarray) -> "Ranking":
        return Ranking(self.series[rows], self.index[rows], self.classes[rows], self.values[rows])


def predict_in_blocks(
    model: Model, panel: Panel, windows: Windows, horizon: int = 0
) -> Iterator[Floats]:
    """[window, step, output], for a few windows at a time: probabilities, or the number."""
    assert model.task is not None
    plan = replace(model.plan, horizon=horizon or model.plan.horizon)
    builder = input_builder(model.task, plan, panel)
    with one_blas_thread():  # the products are too small to gain from threads
        for logits in logits_in_blocks(model.architecture, model.members, builder, windows):
            yield ensemble_mean(model.task, logits)


def rank(model: Model, panel: Panel, *, horizon: int = 0, top: int = 1) -> Ranking:
    """A row for each sequence, for each step with data, or for each step of the horizon."""
    task = model.task
    assert task is not None
    _remark_on_unseen(task, panel)
    span = {"label": 1, "aligned": model.plan.lookback, "categorical": horizon}[task.shape]
    if task.shape == "categorical":
        remark_on_stretch(model, horizon)
        require_future(panel, np.tile(np.arange(1, horizon + 1), (len(panel), 1)))
        windows = Windows.at_ends(panel)
    else:
        has_data = _has_data(panel)
        windows = Windows(np.arange(len(panel)), np.zeros(len(panel), np.int64))
        if task.shape == "aligned":
            windows = covering(panel.offsets, np.arange(len(has_data)), span)

    classes, values = [], []
    for block in predict_in_blocks(model, panel, windows, horizon):
        predicted = block.reshape(-1, task.outputs)
        classes.append(np.argsort(-predicted, axis=1, kind="stable")[:, :top].copy())
        values.append(np.take_along_axis(predicted, classes[-1], axis=1))
    series = np.repeat(windows.series, span)
    index = (windows.cuts[:, None] + np.arange(span)).ravel()
    ranking = Ranking(series, index, np.concatenate(classes), np.concatenate(values))
    if task.shape != "aligned":
        return ranking
    return ranking[index < panel.lengths[series]][has_data]


def _has_data(panel: Panel) -> np.ndarray:
    """For each point of the panel, whether any channel was observed there."""
    owners = np.repeat(np.arange(len(panel)), panel.lengths)
    rows = np.arange(len(owners)) + (panel.driver_offsets - panel.offsets)[owners]
    seen = np.zeros(len(owners), bool)
    for driver in panel.drivers:
        if driver.role != "static":
            seen |= ~np.isnan(driver.values[rows])
    if len(blank := np.flatnonzero(~np.logical_or.reduceat(seen, panel.offsets[:-1]))):
        warn("empty-sequence", f"{panel.names(blank)}: no channel has any value.")
    return seen


def _remark_on_unseen(task: Task, panel: Panel) -> None:
    known = {channel.name: channel.categories for channel in task.channels}
    columns = [(d.name, d.values, d.categories, known.get(d.name)) for d in panel.drivers]
    if task.shape == "categorical":
        columns.append((task.name, panel.values, panel.states, task.classes))
    for name, codes, names, learned in columns:
        if names is None or learned is None:
            continue
        new = np.unique(codes[np.isnan(recode(codes, names, learned)) & ~np.isnan(codes)])
        if len(new):
            others = f" and {len(new) - 1:,} more" if len(new) > 1 else ""
            notify(
                "unseen-category",
                f'"{name}" has "{names[int(new[0])]}"{others}, which the model has not learned '
                "and reads as unknown.",
            )
