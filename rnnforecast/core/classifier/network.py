"""The network in torch, for training. `numpy_network` mirrors it."""

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from rnnforecast.core.classifier.task import Task
from rnnforecast.core.nn.architecture import Architecture
from rnnforecast.core.nn.layers import Layer, normalise, zeroed


class ClassifierNetwork(nn.Module):
    """With one label for a sequence it reads both ways and pools; otherwise it predicts each step.

    A sequence's class also gets a linear term in its departures from the usual sequence, which
    learns "higher in the evening" from fewer examples than the recurrence needs.

    Each of the `hints` is a share for every class, which the network may add to its logits. That
    lets "the same as usual" be learned once, not once for each class.
    """

    def __init__(
        self, architecture: Architecture, task: Task, *, inputs: int, hints: int, dropout: float
    ) -> None:
        super().__init__()
        hidden, pools = architecture.hidden, task.shape == "label"
        self.task = task
        self.detect = nn.Linear(inputs, hidden)
        self.embed = nn.Linear(2 * hidden if task.patch > 1 else hidden, hidden)
        self.layers = _stack(architecture, dropout)
        if pools:
            self.backward = nn.ModuleDict({"layers": _stack(architecture, dropout)})
        if task.profile and task.classes:
            width = task.profile.centre.size // task.patch
            self.direct = zeroed(nn.Linear(width, task.outputs, bias=False))
        self.dropout = nn.Dropout(dropout)
        self.output = zeroed(nn.Linear((6 if pools else 1) * hidden, task.outputs + hints))

    def forward(self, inputs: Tensor) -> Tensor:
        """[window, step, input] to [window, step or 1, output]."""
        found = silu(self.detect(inputs))
        if self.task.patch > 1:
            patches = found.unflatten(1, (-1, self.task.patch))
            found = torch.cat([patches.mean(2), patches.amax(2)], -1)
        embedded = self.embed(found)
        states = normalise(self.layers(embedded))
        if self.task.shape == "label":
            states = torch.cat([states, normalise(self.backward["layers"](embedded.flip(1)))], -1)
            states = torch.cat([states.mean(1), states.amax(1), states[:, -1]], -1)[:, None]
        outputs, classes = self.output(self.dropout(states)), self.task.outputs
        logits, gates = outputs[..., :classes], outputs[..., classes:]
        if hints := gates.shape[-1]:
            shares = inputs[..., : hints * classes].unflatten(-1, (hints, classes))
            logits = logits + (gates[..., None] * shares).sum(-2)
        if self.task.profile and self.task.classes:
            logits = logits + self.direct(self.dropout(self.task.departures(inputs)))
        return logits


def _stack(architecture: Architecture, dropout: float) -> nn.Sequential:
    layers = range(architecture.layers)
    return nn.Sequential(*(Layer(architecture, first=not i, dropout=dropout) for i in layers))
