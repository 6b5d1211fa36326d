"""The network's forward pass in NumPy, so that `predict` needn't import torch."""

from collections.abc import Iterator, Sequence

import numpy as np

from rnnforecast.core.classifier.inputs import InputBuilder
from rnnforecast.core.classifier.task import Task
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.core.nn.architecture import Architecture, Weights
from rnnforecast.core.nn.numpy_layers import linear, normalise, run_layers, silu
from rnnforecast.panel import Floats

_NUMBERS_AT_ONCE = 2_000_000


def forward(
    architecture: Architecture, task: Task, weights: Weights, inputs: np.ndarray
) -> np.ndarray:
    """[window, step, input] to [window, step or 1, output]."""
    found = silu(linear(weights, "detect", inputs.swapaxes(0, 1)))
    if task.patch > 1:
        patches = found.reshape(-1, task.patch, *found.shape[1:])
        found = np.concatenate([patches.mean(1), patches.max(1)], -1)
    embedded = linear(weights, "embed", found)  # [step, window, hidden]
    states = normalise(run_layers(architecture, weights, embedded.copy()))
    if task.shape == "label":
        own = {n.removeprefix("backward."): w for n, w in weights.items() if "backward." in n}
        backward = normalise(run_layers(architecture, own, embedded[::-1].copy()))
        states = np.concatenate([states, backward], -1)
        states = np.concatenate([states.mean(0), states.max(0), states[-1]], -1)[None]
    outputs, classes = linear(weights, "output", states).swapaxes(0, 1), task.outputs
    logits, gates = outputs[..., :classes], outputs[..., classes:]
    if hints := gates.shape[-1]:
        shares = inputs[..., : hints * classes].reshape(*gates.shape, classes)
        logits = logits + np.einsum("wsh,wshc->wsc", gates, shares)
    if task.profile and task.classes:
        logits = logits + linear(weights, "direct", task.departures(inputs))
    return logits


def logits_in_blocks(
    architecture: Architecture, members: Sequence[Weights], builder: InputBuilder, windows: Windows
) -> Iterator[Floats]:
    """[member, window, step from the cut, output], for a few windows at a time."""
    steps, width = builder.size
    size = max(1, _NUMBERS_AT_ONCE // (steps * (width + 4 * architecture.hidden)))
    for first in range(0, len(windows), size):
        inputs = builder.inputs(windows[first : first + size])
        logits = [forward(architecture, builder.task, weights, inputs) for weights in members]
        yield np.array([part[:, builder.lookback :] for part in logits], np.float64)


def ensemble_mean(task: Task, logits: Floats) -> Floats:
    """Probabilities, or the number, from the members' `logits` on the first axis."""
    if task.classes is None:
        return task.centre + task.scale * logits.mean(axis=0)
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return (odds / odds.sum(axis=-1, keepdims=True)).mean(axis=0)


def scale_logits(weights: Weights, factor: float) -> Weights:
    """Temperature scaling, folded into the output layers."""
    last = (name for name in weights if name.startswith(("output.", "direct.")))
    return weights | {name: np.float32(factor) * weights[name] for name in last}
