"""The three recurrent cells in NumPy, with PyTorch's equations and layout of weights."""

import numpy as np

from rnnforecast.core.architecture import Architecture, Weights

Carried = dict[str, tuple[np.ndarray, np.ndarray]]  # each cell's last state and its memory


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
    from_input, from_state = weights[f"{name}.weight_ih_l0"].T, weights[f"{name}.weight_hh_l0"].T
    input_bias, state_bias = weights[f"{name}.bias_ih_l0"], weights[f"{name}.bias_hh_l0"]
    hidden = len(from_state)
    states = np.empty((*inputs.shape[:2], hidden), inputs.dtype)
    state, memory = carried.get(name) or (np.zeros_like(states[0]), np.zeros_like(states[0]))
    for step, current in enumerate(inputs):
        driven, recalled = current @ from_input, state @ from_state
        if architecture.cell == "gru":
            state = _gru_step(driven + input_bias, recalled + state_bias, state)
        else:
            driven += recalled
            driven += input_bias + state_bias
            if architecture.cell == "lstm":
                state = _lstm_step(driven, memory)
            else:
                relu = architecture.activation == "relu"
                state = np.maximum(driven, 0) if relu else np.tanh(driven)
        states[step] = state
    carried[name] = state, memory
    return states


def _sigmoid(values: np.ndarray) -> np.ndarray:
    """By way of tanh, which is fast and cannot overflow."""
    result = values * 0.5
    np.tanh(result, out=result)
    result *= 0.5
    result += 0.5
    return result


def _lstm_step(gates: np.ndarray, memory: np.ndarray) -> np.ndarray:
    """Updates `memory` in place."""
    write, keep, candidate, show = np.split(gates, 4, axis=1)
    memory *= _sigmoid(keep)
    memory += _sigmoid(write) * np.tanh(candidate)
    return _sigmoid(show) * np.tanh(memory)


def _gru_step(driven: np.ndarray, recalled: np.ndarray, state: np.ndarray) -> np.ndarray:
    gated = 2 * state.shape[1]
    reset, keep = np.split(_sigmoid(driven[:, :gated] + recalled[:, :gated]), 2, axis=1)
    candidate = np.tanh(driven[:, gated:] + reset * recalled[:, gated:])
    return candidate + keep * (state - candidate)
