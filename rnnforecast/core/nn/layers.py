"""Recurrent layers in torch, for training. `numpy_layers` mirrors them."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import rms_norm, silu

from rnnforecast.core.nn.architecture import Architecture, Weights

Carried = dict[nn.Module, Any]  # where each cell left off, so that the next stretch resumes there


def recurrent_cell(architecture: Architecture, inputs: int) -> nn.RNNBase:
    hidden = architecture.hidden
    if architecture.cell == "rnn":
        return nn.RNN(inputs, hidden, nonlinearity=architecture.activation, batch_first=True)
    return {"lstm": nn.LSTM, "gru": nn.GRU}[architecture.cell](inputs, hidden, batch_first=True)


def normalise(states: Tensor) -> Tensor:
    return rms_norm(states, states.shape[-1:], eps=1e-5)


def zeroed(layer: nn.Linear) -> nn.Linear:
    """A part that starts at zero leaves the shipped forecast as it is until it has learned."""
    for parameter in layer.parameters():
        nn.init.zeros_(parameter)
    return layer


class Layer(nn.Module):
    """A feed-forward step (above the first layer) and a recurrent one, each added to its input."""

    def __init__(self, architecture: Architecture, *, first: bool, dropout: float) -> None:
        super().__init__()
        hidden = architecture.hidden
        self.first = first
        if not first:
            self.widen = nn.Linear(hidden, 2 * hidden)
            self.narrow = nn.Linear(2 * hidden, hidden)
        self.cell = recurrent_cell(architecture, hidden)
        self.dropout = nn.Dropout(dropout)

    def forward(self, states: Tensor, carried: Carried | None = None) -> Tensor:
        carried = {} if carried is None else carried
        if not self.first:
            states = states + self.dropout(self.narrow(silu(self.widen(normalise(states)))))
        outputs, carried[self.cell] = self.cell(normalise(states), carried.get(self.cell))
        return states + self.dropout(outputs)


def weights_of(network: nn.Module) -> Weights:
    return {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}


def load_weights(network: nn.Module, weights: Weights) -> None:
    """Parts that `weights` lacks keep their starting values."""
    tensors = {name: torch.tensor(value) for name, value in weights.items()}
    network.load_state_dict(tensors, strict=False)
