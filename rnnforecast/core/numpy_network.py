"""The network's forward pass in NumPy, so that forecasting needn't import torch."""

import numpy as np

from rnnforecast.core.architecture import STEP_WIDTH, Architecture, Weights
from rnnforecast.core.cells import run_cell
from rnnforecast.core.features import Features, unpatch
from rnnforecast.core.readout import Distribution, read_out


def linear(weights: Weights, name: str, inputs: np.ndarray) -> np.ndarray:
    # One large product is several times faster than a stack of small ones.
    outputs = inputs.reshape(-1, inputs.shape[-1]) @ weights[f"{name}.weight"].T
    if f"{name}.bias" in weights:
        outputs += weights[f"{name}.bias"]
    return outputs.reshape(*inputs.shape[:-1], -1)


def silu(values: np.ndarray) -> np.ndarray:
    half = values * 0.5
    result = np.tanh(half)
    result *= half
    result += half
    return result


def normalise(states: np.ndarray) -> np.ndarray:
    power = np.einsum("...i,...i->...", states, states) / states.shape[-1]
    return states * (1 / np.sqrt(power + 1e-5))[..., None]


def run_layers(architecture: Architecture, weights: Weights, states: np.ndarray) -> np.ndarray:
    """For `states` [patch, window, hidden], which it updates in place."""
    for index in range(architecture.layers):
        name = f"layers.{index}"
        if index:
            wide = silu(linear(weights, f"{name}.widen", normalise(states)))
            states += linear(weights, f"{name}.narrow", wide)
        states += run_cell(architecture, weights, f"{name}.cell", normalise(states))
    return states


def forward(architecture: Architecture, weights: Weights, features: Features) -> Distribution:
    windows, future = len(features.patches), features.future_patches
    states = linear(weights, "embed", features.patches.swapaxes(0, 1))
    states += linear(weights, "embed_summary", features.summary)
    if architecture.drivers:
        states += linear(weights, "embed_drivers", features.drivers.swapaxes(0, 1))
    states = normalise(run_layers(architecture, weights, states)[-future - 1 :])

    origin = linear(weights, "read_origin", states[0])
    origin += linear(weights, "read_summary", features.summary)
    patches = silu(linear(weights, "read_state", states[1:]) + origin).swapaxes(0, 1)
    steps = linear(weights, "spread_steps", patches).reshape(windows, -1, STEP_WIDTH)
    steps += linear(weights, "read_step", unpatch(features.patches[:, -future:]))
    if architecture.drivers:
        steps += linear(weights, "read_drivers", unpatch(features.drivers[:, -future:]))
    return read_out(linear(weights, "output", silu(steps)), features)
