"""The layers in NumPy, so that using a model needn't import torch."""

import numpy as np

from rnnforecast.core.arrays import dot
from rnnforecast.core.nn.architecture import Architecture, Weights
from rnnforecast.core.nn.cells import Carried, logistic_divisor, run_cell


def linear(weights: Weights, name: str, inputs: np.ndarray, *, leading: bool = False) -> np.ndarray:
    """With `leading`, the inputs may stop short of the layer's, and the rest count as zero."""
    width, weight = inputs.shape[-1], weights[f"{name}.weight"]
    weight = weight[:, :width] if leading else weight
    if inputs.strides[-2] < inputs.strides[-1]:  # windows lie side by side, and stay so
        outputs = (weight @ inputs.mT).mT
    else:
        # One large product is several times faster than a stack of small ones.
        outputs = (inputs.reshape(-1, width) @ weight.T).reshape(*inputs.shape[:-1], -1)
    if f"{name}.bias" in weights:
        outputs += weights[f"{name}.bias"]
    return outputs


def silu(values: np.ndarray) -> np.ndarray:
    divisor = logistic_divisor(-values)
    return np.divide(values, divisor, out=divisor)


def normalise(states: np.ndarray) -> np.ndarray:
    power = dot(states, states) / states.shape[-1]
    return states * (1 / np.sqrt(power + 1e-5))[..., None]


def run_layers(
    architecture: Architecture,
    weights: Weights,
    states: np.ndarray,
    carried: Carried | None = None,
) -> np.ndarray:
    """For `states` [patch, window, hidden], which it updates in place."""
    for index in range(architecture.layers):
        name = f"layers.{index}"
        if index:
            states += feed_forward(weights, name, states)
        states += run_cell(architecture, weights, f"{name}.cell", normalise(states), carried)
    return states


def feed_forward(weights: Weights, name: str, states: np.ndarray) -> np.ndarray:
    wide = silu(linear(weights, f"{name}.widen", normalise(states)))
    return linear(weights, f"{name}.narrow", wide)
