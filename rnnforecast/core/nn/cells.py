"""The three recurrent cells in NumPy, with PyTorch's equations and layout of weights."""

import numpy as np

from rnnforecast.core.nn.architecture import Architecture, Weights

Carried = dict[str, tuple[np.ndarray, ...]]  # each cell's kernel, [input, 1, state] and memory


def run_cell(
    architecture: Architecture,
    weights: Weights,
    name: str,
    inputs: np.ndarray,
    carried: Carried | None = None,
) -> np.ndarray:
    """The states [step, window, hidden] for `inputs` [step, window, input].

    The cell starts from zero, or from where an earlier call left off in `carried`. Windows lie
    side by side in memory, so that each gate is one stretch of it; `inputs` are best laid out so.
    """
    carried = {} if carried is None else carried
    steps, windows, width = inputs.shape
    if is_new := name not in carried:
        kernel = _kernel(architecture, weights, name)
        joined = np.zeros((kernel.shape[1], windows), inputs.dtype)
        joined[width] = 1
        carried[name] = kernel, joined, np.zeros_like(joined[width + 1 :])
    kernel, joined, memory = carried[name]
    state = joined[width + 1 :]
    states = np.empty((steps, *state.shape), inputs.dtype)
    for step, current in enumerate(inputs.mT):
        joined[:width] = current
        used = width + 1 if is_new and not step else None  # a state of zero adds nothing
        gates = (kernel[:, :used] @ joined[:used]).reshape(-1, *state.shape)
        if architecture.cell == "lstm":
            _lstm_step(gates, state, memory)
        elif architecture.cell == "gru":
            _gru_step(gates, state)
        elif architecture.activation == "relu":
            np.maximum(gates[0], 0, out=state)
        else:
            np.tanh(gates[0], out=state)
        states[step] = state
    return states.mT


def _kernel(architecture: Architecture, weights: Weights, name: str) -> np.ndarray:
    """[gate * hidden, input + 1 + hidden]: one product with [input, 1, state] gives every gate.

    The rows that go through `logistic_divisor` are negated for it.
    """
    from_input, from_state, input_bias, state_bias = (
        weights[f"{name}.{part}_l0"] for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    hidden = from_state.shape[1]
    kernel = np.column_stack([from_input, input_bias + state_bias, from_state])
    if architecture.cell == "lstm":
        kernel *= -1
        kernel[2 * hidden : 3 * hidden] *= 2  # the candidate, for `_as_tanh`
    elif architecture.cell == "gru":
        # The reset gate acts on the state's part of the candidate alone.
        recalled = np.column_stack([0 * from_input, state_bias, from_state])[-hidden:]
        kernel = np.concatenate([-kernel[:-hidden], kernel[-hidden:] - recalled, recalled])
    return kernel


@np.errstate(over="ignore")
def logistic_divisor(negated: np.ndarray) -> np.ndarray:
    """1 / sigmoid(x) from -x, in place. NumPy's `exp` can be twice as fast as its `tanh`."""
    np.exp(negated, out=negated)
    negated += 1
    return negated


def _lstm_step(gates: np.ndarray, state: np.ndarray, memory: np.ndarray) -> None:
    write, keep, candidate, show = logistic_divisor(gates)
    memory /= keep
    memory += np.divide(_as_tanh(candidate), write, out=write)
    shown = _as_tanh(logistic_divisor(np.multiply(memory, -2, out=keep)))
    np.divide(shown, show, out=state)


def _as_tanh(divisor: np.ndarray) -> np.ndarray:
    """tanh(x) from 1 / sigmoid(2x), in place."""
    np.divide(2, divisor, out=divisor)
    divisor -= 1
    return divisor


def _gru_step(gates: np.ndarray, state: np.ndarray) -> None:
    reset, keep = logistic_divisor(gates[:2])
    candidate = np.tanh(gates[2] + gates[3] / reset)
    np.add(candidate, (state - candidate) / keep, out=state)
