"""The three recurrent cells in NumPy, with PyTorch's equations and layout of weights."""

import numpy as np

from rnnforecast.core.architecture import Architecture, Weights

Carried = dict[str, tuple[np.ndarray, ...]]  # each cell's kernel, last state and memory


def run_cell(
    architecture: Architecture,
    weights: Weights,
    name: str,
    inputs: np.ndarray,
    carried: Carried | None = None,
) -> np.ndarray:
    """The states [step, window, hidden] for `inputs` [step, window, input].

    The cell starts from zero, or from where an earlier call left off in `carried`.
    """
    carried = {} if carried is None else carried
    steps, windows, width = inputs.shape
    if name not in carried:
        kernel = _kernel(architecture, weights, name)
        carried[name] = kernel, *np.zeros((2, windows, kernel.shape[-1]), inputs.dtype)
    kernel, state, memory = carried[name]
    states = np.empty((steps, *state.shape), inputs.dtype)
    joined = np.ones((windows, kernel.shape[1]), inputs.dtype)
    for step, current in enumerate(inputs):
        joined[:, :width], joined[:, width:-1] = current, state
        gates = joined @ kernel
        if architecture.cell == "lstm":
            state = _lstm_step(gates, memory)
        elif architecture.cell == "gru":
            state = _gru_step(gates, state)
        else:
            relu = architecture.activation == "relu"
            state = np.maximum(gates[0], 0) if relu else np.tanh(gates[0])
        states[step] = state
    carried[name] = kernel, state, memory
    return states


def _kernel(architecture: Architecture, weights: Weights, name: str) -> np.ndarray:
    """[gate, input + hidden + 1, hidden]: one product with [input, state, 1] gives every gate.

    The logistic gates come first, halved for `_sigmoid_of_twice`.
    """
    from_input, from_state, input_bias, state_bias = (
        np.atleast_2d(weights[f"{name}.{part}_l0"].T)
        for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    hidden = len(from_state)
    joined = np.concatenate([from_input, from_state, input_bias + state_bias])
    gates = np.split(joined, joined.shape[1] // hidden, axis=1)
    if architecture.cell == "lstm":
        write, keep, candidate, show = gates
        gates = [write / 2, keep / 2, show / 2, candidate]
    elif architecture.cell == "gru":
        reset, keep, candidate = gates
        # The reset gate acts on the state's part of the candidate alone.
        recalled = np.concatenate([0 * from_input, from_state, state_bias])[:, -hidden:]
        gates = [reset / 2, keep / 2, candidate - recalled, recalled]
    return np.ascontiguousarray(gates)


def _sigmoid_of_twice(values: np.ndarray) -> np.ndarray:
    """In place and by way of tanh, which is fast and cannot overflow."""
    np.tanh(values, out=values)
    values *= 0.5
    values += 0.5
    return values


def _lstm_step(gates: np.ndarray, memory: np.ndarray) -> np.ndarray:
    """Updates `memory` in place."""
    write, keep, show = _sigmoid_of_twice(gates[:3])
    write *= np.tanh(gates[3], out=gates[3])
    memory *= keep
    memory += write
    show *= np.tanh(memory, out=gates[3])
    return show


def _gru_step(gates: np.ndarray, state: np.ndarray) -> np.ndarray:
    reset, keep = _sigmoid_of_twice(gates[:2])
    candidate = np.tanh(gates[2] + reset * gates[3])
    return candidate + keep * (state - candidate)
