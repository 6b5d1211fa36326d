"""The network in torch, for training. `numpy_network` mirrors it for forecasting."""

import torch
from torch import Tensor, nn
from torch.nn.functional import rms_norm, silu

from rnnforecast.core.architecture import (
    CHANNELS,
    OUTPUTS,
    PATCH,
    STEP_WIDTH,
    SUMMARY,
    Architecture,
    Weights,
)
from rnnforecast.core.features import Features, unpatch
from rnnforecast.core.readout import Distribution, read_out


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

    def forward(self, states: Tensor) -> Tensor:
        if not self.first:
            states = states + self.dropout(self.narrow(silu(self.widen(normalise(states)))))
        return states + self.dropout(self.cell(normalise(states))[0])


class Network(nn.Module):
    def __init__(self, architecture: Architecture, *, dropout: float = 0.0) -> None:
        super().__init__()
        hidden = architecture.hidden
        self.architecture = architecture
        self.embed = nn.Linear(CHANNELS * PATCH, hidden)
        self.embed_summary = nn.Linear(SUMMARY, hidden, bias=False)
        self.layers = nn.ModuleList(
            Layer(architecture, first=index == 0, dropout=dropout)
            for index in range(architecture.layers)
        )
        self.read_state = nn.Linear(hidden, 2 * hidden)
        self.read_origin = nn.Linear(hidden, 2 * hidden, bias=False)
        self.read_summary = nn.Linear(SUMMARY, 2 * hidden, bias=False)
        self.spread_steps = nn.Linear(2 * hidden, PATCH * STEP_WIDTH)
        self.read_step = nn.Linear(CHANNELS, STEP_WIDTH, bias=False)
        self.output = nn.Linear(STEP_WIDTH, OUTPUTS)
        # Training then starts from the reference forecast.
        zeroed(self.output)
        if architecture.drivers:
            self.embed_drivers = zeroed(nn.Linear(architecture.drivers * PATCH, hidden, bias=False))
            self.read_drivers = zeroed(nn.Linear(architecture.drivers, STEP_WIDTH, bias=False))

    def forward(self, features: Features) -> Distribution:
        windows, future = len(features.patches), features.future_patches
        states = self.embed(features.patches) + self.embed_summary(features.summary)[:, None]
        if self.architecture.drivers:
            states = states + self.embed_drivers(features.drivers)
        for layer in self.layers:
            states = layer(states)  # [window, patch, hidden]

        states = normalise(states[:, -future - 1 :])
        origin = self.read_origin(states[:, 0]) + self.read_summary(features.summary)
        patches = silu(self.read_state(states[:, 1:]) + origin[:, None])
        steps = self.spread_steps(patches).reshape(windows, -1, STEP_WIDTH)
        steps = steps + self.read_step(unpatch(features.patches[:, -future:]))
        if self.architecture.drivers:
            steps = steps + self.read_drivers(unpatch(features.drivers[:, -future:]))
        steps = silu(steps)
        # Nearly noiseless series need more digits than reduced precision has.
        with torch.autocast(steps.device.type, enabled=False):
            return read_out(self.output(steps.to(self.output.weight.dtype)), features)


def weights_of(network: nn.Module) -> Weights:
    return {name: value.cpu().numpy().copy() for name, value in network.state_dict().items()}


def load_weights(network: nn.Module, weights: Weights) -> None:
    """Parts that `weights` lacks keep their starting values."""
    tensors = {name: torch.tensor(value) for name, value in weights.items()}
    network.load_state_dict(tensors, strict=False)
