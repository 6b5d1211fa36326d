"""Choose the network's inputs, spans, size and training from the size of the data."""

import math
from dataclasses import replace

import numpy as np

from rnnforecast.classification.labels import Labels
from rnnforecast.classification.splits import Split
from rnnforecast.core.classifier.inputs import SequenceInputs
from rnnforecast.core.classifier.signals import centre_and_scale, describe_channels
from rnnforecast.core.classifier.task import Shape, Task
from rnnforecast.core.forecaster.plan import Plan
from rnnforecast.core.nn.architecture import Architecture
from rnnforecast.errors import InputError
from rnnforecast.forecasting.planning import make_plan
from rnnforecast.forecasting.starting_point import refuse_hybrids
from rnnforecast.notices import collected, notify
from rnnforecast.panel import Panel
from rnnforecast.settings.base import flag
from rnnforecast.settings.model import TrainSettings

MODELS: dict[Shape, str] = {
    "label": "one label for each sequence",
    "aligned": "a label for each step",
    "categorical": "a forecast of states",
}
_IDLE: dict[Shape, tuple[str, ...]] = {
    "label": ("horizon", "season"),
    "aligned": ("horizon",),
    "categorical": ("label_type",),
}
_HIDDEN = 48
_LOOKBACK = 64
_RECURRENT_STEPS = 32  # over a whole sequence
_MOST_READINGS = 384
_WIDEST_BLOCK = 243


def check_options(settings: TrainSettings, labels: Labels) -> None:
    refuse_hybrids(settings, MODELS[labels.shape])
    for name in settings.given():
        if name in ("init", "holidays", "calendar"):
            raise InputError(f"{flag(name)} is for forecasts of numbers. Leave it out.")
        # Only a notice: the defaults of a jobs file reach every job.
        if name in _IDLE[labels.shape] or (name == "loss" and labels.classes):
            notify("ignored-option", f"{flag(name)} has no effect on {MODELS[labels.shape]}.")
    settings.check_activation()


def choose_architecture(settings: TrainSettings) -> Architecture:
    return Architecture(
        cell=settings.cell,
        hidden=settings.hidden or _HIDDEN,
        layers=settings.layers or 1,
        activation=settings.activation,
    )


def choose_spans(shape: Shape, panel: Panel, settings: TrainSettings) -> Plan:
    """A label has a horizon of zero, and a lookback of zero if its whole sequence is read."""
    if shape != "categorical":
        settings = replace(settings, horizon=None, season=settings.season * (shape == "aligned"))
    with collected(forward=False):
        usual = make_plan(panel, settings)
    asked = usual.lookback if settings.lookback else 0
    if shape == "label":
        return Plan(horizon=0, lookback=asked, seasons=(), find_cycles=False)
    span = int(panel.ends.max() - panel.starts.min()) + 1
    plan = Plan(
        horizon=usual.horizon if shape == "categorical" else 0,
        lookback=asked or min(_LOOKBACK, int(panel.lengths.max())),
        # A cycle seen once or twice would only tell the network the date.
        seasons=tuple(s for s in usual.seasons if settings.season or 3 * s <= span),
        find_cycles=False,
    )
    chosen = []
    if plan.horizon and settings.horizon is None:
        chosen.append(f"a horizon of {plan.horizon:,} steps (--horizon)")
    if plan.seasons and not settings.season:
        chosen.append(f"seasons of {' and '.join(f'{s:g}' for s in plan.seasons)} steps (--season)")
    if not asked:
        chosen.append(f"a lookback of {plan.lookback} steps (--lookback)")
    if chosen:
        notify("plan", f"Using {'; '.join(chosen)}.")
    return plan


def describe_task(labels: Labels, panel: Panel, split: Split, plan: Plan) -> Task:
    """Scales come from the data before the split's cutoff, if it has one."""
    seen = panel if split.cutoff is None else panel.until(split.cutoff)
    task = Task(
        shape=labels.shape,
        name=str(seen.targets[0]),
        classes=labels.classes,
        channels=describe_channels(seen),
    )
    if labels.classes is None:
        known = labels.values if split.cutoff is None else labels.values[split.groups < 0]
        centre, scale = centre_and_scale(known[~np.isnan(known)])
        task = replace(task, centre=centre, scale=scale)
    if labels.shape == "categorical":
        return task
    if labels.shape == "aligned":
        return replace(task, blocks=_blocks(2 * plan.lookback))
    length = min(math.ceil(np.quantile(seen.lengths, 0.75)), plan.lookback or math.inf)
    readings = min(length, _MOST_READINGS)
    patch = math.ceil(readings / _RECURRENT_STEPS)
    readings = patch * math.ceil(readings / patch)
    task = replace(task, blocks=_blocks(length), patch=patch, readings=readings)
    return replace(task, profile=SequenceInputs(task, plan, seen).mean_profile())


def _blocks(length: float) -> tuple[int, ...]:
    """1, 3, 9... as far as several of them fit in the length."""
    widths = [1]
    while 12 * widths[-1] <= length and widths[-1] < _WIDEST_BLOCK:
        widths.append(3 * widths[-1])
    return tuple(widths)
