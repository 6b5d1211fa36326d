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

    The logistic gates come first, negated for `logistic_divisor`.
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
        gates = [-write, -keep, -show, -2 * candidate]
    elif architecture.cell == "gru":
        reset, keep, candidate = gates
        # The reset gate acts on the state's part of the candidate alone.
        recalled = np.concatenate([0 * from_input, from_state, state_bias])[:, -hidden:]
        gates = [-reset, -keep, candidate - recalled, recalled]
    return np.ascontiguousarray(gates)


@np.errstate(over="ignore")
def logistic_divisor(negated: np.ndarray) -> np.ndarray:
    """1 / sigmoid(x) from -x, in place. NumPy's `exp` can be twice as fast as its `tanh`."""
    np.exp(negated, out=negated)
    negated += 1
    return negated


def _lstm_step(gates: np.ndarray, memory: np.ndarray) -> np.ndarray:
    """Updates `memory` in place."""
    write, keep, show, candidate = logistic_divisor(gates)
    memory /= keep
    memory += np.divide(_as_tanh(candidate), write, out=write)
    shown = _as_tanh(logistic_divisor(np.multiply(memory, -2, out=keep)))
    return np.divide(shown, show, out=show)


def _as_tanh(divisor: np.ndarray) -> np.ndarray:
    """tanh(x) from 1 / sigmoid(2x), in place."""
    np.divide(2, divisor, out=divisor)
    divisor -= 1
    return divisor


def _gru_step(gates: np.ndarray, state: np.ndarray) -> np.ndarray:
    reset, keep = logistic_divisor(gates[:2])
    candidate = np.tanh(gates[2] + gates[3] / reset)
    return candidate + (state - candidate) / keep
