"""What a model's predictions depend on, and how well its training signal travels back in time."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from rnnforecast.core.classifier.inputs import input_builder
from rnnforecast.core.forecaster.numpy_network import attention_weights
from rnnforecast.core.forecaster.sizes import PATCH
from rnnforecast.core.forecaster.windows import WindowBuilder, Windows, alike
from rnnforecast.drivers.adjustment import adjust
from rnnforecast.evaluation import memory
from rnnforecast.evaluation.driver_importance import MEASURE, Importance, driver_importance
from rnnforecast.evaluation.importance import channel_importance
from rnnforecast.evaluation.memory import Gradient, Trace
from rnnforecast.forecasting.model import Model, TrainingRecord
from rnnforecast.forecasting.planning import window_builder
from rnnforecast.metrics.scoring import SCHEMA_VERSION
from rnnforecast.panel import Floats, Panel

_MOST_WINDOWS = 48
_MOST_CLASSIFIED = 400  # their network is small, and what it remembers may be a rare event
_POINTS = 60_000  # in all the windows: bounds the memory that a long lookback takes
_SWAPPED = "when a column's values are shifted to other rows"
_MOVED_PROBABILITY = f"The share of the probability that moves to other classes {_SWAPPED}."
_MOVED_NUMBER = f"How far the prediction moves, as a share of the label's spread, {_SWAPPED}."


@dataclass(frozen=True, kw_only=True)
class Clipping:
    steps: int
    share: float | None
    verdict: str


@dataclass(frozen=True, kw_only=True, repr=False)
class Diagnosis:
    """A part is None where it does not apply. `summary` is what `diagnose --json` prints."""

    cell: str
    unit: str  # what a step is called: "day", "hour" or just "step"
    windows: int  # how many were measured
    drivers: tuple[Importance, ...] = ()
    importance_measure: str  # in words
    influence: Trace | None = None
    gradient: Gradient | None = None
    attention: Trace | None = None
    clipping: Clipping

    @property
    def summary(self) -> dict[str, Any]:
        return {"schema_version": SCHEMA_VERSION, **asdict(self)}

    def __repr__(self) -> str:
        parts = (self.influence, self.gradient, self.attention, self.clipping)
        return f"<Diagnosis: {' '.join(part.verdict for part in parts if part)}>"


def diagnose_model(model: Model, panel: Panel, *, threads: int | None = None) -> Diagnosis:
    from rnnforecast.core.nn.devices import cpu_threads  # imports torch, as `gradients` does

    with cpu_threads(threads):
        return _of_forecaster(model, panel) if model.task is None else _of_classifier(model, panel)


def _of_forecaster(model: Model, panel: Panel) -> Diagnosis:
    from rnnforecast.core.gradients import forecast_sensitivity

    architecture, unit = model.architecture, panel.calendar.step_name
    plan = model.plan
    windows = _sample(panel, plan.lookback, plan.lookback + plan.horizon, _MOST_WINDOWS)
    measured, windows = _only(panel, windows)
    adjusted = adjust(model.drivers, measured, windows, horizon=plan.horizon)
    builder = window_builder(plan, adjusted.panel)
    recurrent: list[Floats] = []
    total: list[Floats] = []
    attended: list[Floats] = []
    for group in _groups(builder, _varying(builder, windows)):
        found = [forecast_sensitivity(architecture, w, builder, *group) for w in model.members]
        recurrent.extend(np.mean([member.recurrent for member in found], axis=0))
        total.extend(np.mean([member.total for member in found], axis=0))
        if architecture.attention:
            features = builder.features(*group)
            weights = [attention_weights(architecture, w, features) for w in model.members]
            attended.extend(np.mean(weights, axis=(0, 2), dtype=float)[:, ::-1])
    return Diagnosis(
        cell=architecture.cell,
        unit=unit,
        windows=len(recurrent),
        drivers=driver_importance(model, panel),
        importance_measure=MEASURE,
        influence=memory.influence(total, unit=unit),
        gradient=memory.gradient_flow(recurrent, PATCH, cell=architecture.cell, unit=unit),
        attention=memory.attention_focus(attended, PATCH, unit=unit) if attended else None,
        clipping=_clipping(model.record),
    )


def _of_classifier(model: Model, panel: Panel) -> Diagnosis:
    from rnnforecast.core.gradients import classifier_sensitivity

    task, architecture = model.task, model.architecture
    assert task is not None
    pools = task.shape == "label"  # its sequences are read whole, so each makes one window
    steps = task.readings or model.plan.lookback
    windows = _sample(panel, model.plan.lookback, steps, _MOST_CLASSIFIED)
    panel, windows = _only(panel, windows)
    windows = Windows.at_ends(panel) if pools else windows
    if task.shape == "aligned":  # the step at the cut is predicted, so it must exist
        windows = Windows(windows.series, windows.cuts - 1)
    builder = input_builder(task, model.plan, panel)
    inputs = builder.inputs(windows)[:, : None if pools else builder.lookback + 1]
    sizes = np.mean(
        [
            classifier_sensitivity(architecture, task, weights, inputs, hints=builder.hints)
            for weights in model.members
        ],
        axis=0,
    )
    unit = "reading" if pools else panel.calendar.step_name
    return Diagnosis(
        cell=architecture.cell,
        unit=unit,
        windows=len(windows),
        drivers=channel_importance(model, panel, windows[:: -(-len(windows) // _MOST_WINDOWS)]),
        importance_measure=_MOVED_NUMBER if task.classes is None else _MOVED_PROBABILITY,
        gradient=memory.gradient_flow(
            list(sizes[:, : builder.lookback or None]),
            task.patch,
            cell=architecture.cell,
            unit=unit,
            pools=pools,
        ),
        clipping=_clipping(model.record),
    )


def _sample(panel: Panel, lookback: int, steps: int, most: int) -> Windows:
    """The ends of the longer series and, where those are few, earlier cuts of them too."""
    lengths, random = panel.lengths, np.random.default_rng(0)
    count = int(np.clip(_POINTS // steps, 3, most))
    long = np.flatnonzero(lengths >= min(lookback, np.median(lengths)))
    series = np.resize(random.permutation(long), count)
    earlier = random.integers(lengths[series] // 4 + 1) * (np.arange(count) >= len(long))
    return Windows(*np.unique([series, lengths[series] - earlier], axis=1))


def _only(panel: Panel, windows: Windows) -> tuple[Panel, Windows]:
    """The series that have a window, and the same windows among them."""
    series, rows = np.unique(windows.series, return_inverse=True)
    return panel.select(series), Windows(rows, windows.cuts)


def _varying(builder: WindowBuilder, windows: Windows) -> Windows:
    """A history that never changes is forecast by a rule, not by the network."""
    recent = builder.history(windows, builder.lookback)
    return windows[np.fmax.reduce(recent, axis=1) > np.fmin.reduce(recent, axis=1)]


def _groups(
    builder: WindowBuilder, windows: Windows
) -> Iterator[tuple[Windows, tuple[float, ...], int]]:
    """Windows that the network takes together, with their periods and lookback."""
    if len(windows):
        keys = np.c_[builder.periods(windows), builder.lookbacks(windows)]
        for rows, (*periods, lookback) in alike(keys):
            yield windows[rows], tuple(period for period in periods if period), int(lookback)


def _clipping(record: TrainingRecord) -> Clipping:
    share = record.clipped_share
    if share is None:
        return Clipping(steps=0, share=None, verdict="No training step was taken, so none clipped.")
    count = f"{round(share * record.steps):,}" if share else "none"
    verdict = f"Training clipped the gradient in {count} of its {record.steps:,} steps."
    if share > 0.5:
        verdict += (
            " That does no harm while the validation loss falls; if it does not, "
            "lower --learning-rate."
        )
    return Clipping(steps=record.steps, share=share, verdict=verdict)
