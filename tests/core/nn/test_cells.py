"""The recurrence itself, against a worked example and against PyTorch's cells."""

import numpy as np
import pytest
import torch

from rnnforecast.core.nn.architecture import Architecture
from rnnforecast.core.nn.cells import run_cell
from rnnforecast.core.nn.layers import load_weights, recurrent_cell, weights_of

CELLS = [("lstm", "tanh"), ("gru", "tanh"), ("rnn", "tanh"), ("rnn", "relu")]


def numpy_states(architecture, weights, inputs, carried=None):
    """For `inputs` [window, step, input], the layout that the torch cells use."""
    named = {f"cell.{name}": value for name, value in weights.items()}
    return run_cell(architecture, named, "cell", inputs.swapaxes(0, 1), carried).swapaxes(0, 1)


def torch_states(architecture, weights, inputs):
    cell = recurrent_cell(architecture, inputs.shape[-1])
    load_weights(cell, weights)
    return cell(torch.from_numpy(inputs))[0].detach().numpy()


def random_case(cell, activation):
    torch.manual_seed(0)
    architecture = Architecture(cell=cell, activation=activation, hidden=7)
    inputs = np.random.default_rng(0).normal(0, 2, (3, 40, 5)).astype(np.float32)
    return architecture, weights_of(recurrent_cell(architecture, 5)), inputs


@pytest.mark.parametrize("states_of", [numpy_states, torch_states])
def test_the_textbook_recurrence(states_of):
    """h' = tanh([h, x] W + b), and the output is h' . [1, 2] + 0.1."""
    w = np.float32([[0.1, 0.2], [0.3, 0.4], [0.5, 0.6]])
    weights = {
        "weight_hh_l0": w[:2].T,
        "weight_ih_l0": w[2:].T,
        "bias_ih_l0": np.float32([0.1, -0.1]),
        "bias_hh_l0": np.float32([0, 0]),
    }
    (states,) = states_of(Architecture(cell="rnn", hidden=2), weights, np.float32([[[1], [2]]]))
    assert states == pytest.approx(np.array([[0.537, 0.462], [0.860, 0.884]]), abs=0.001)
    assert states @ [1, 2] + 0.1 == pytest.approx([1.56, 2.73], abs=0.01)


@pytest.mark.parametrize(("cell", "activation"), CELLS)
def test_each_cell_has_pytorchs_equations(cell, activation):
    case = random_case(cell, activation)
    np.testing.assert_allclose(numpy_states(*case), torch_states(*case), atol=1e-5)


@pytest.mark.parametrize(("cell", "activation"), CELLS)
def test_a_carried_state_resumes_where_the_cell_left_off(cell, activation):
    architecture, weights, inputs = random_case(cell, activation)
    carried = {}
    stretches = np.split(inputs, [1, 17], axis=1)
    parts = [numpy_states(architecture, weights, part, carried) for part in stretches]
    whole = numpy_states(architecture, weights, inputs)
    np.testing.assert_allclose(np.concatenate(parts, axis=1), whole, atol=1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("cell", ["lstm", "gru", "rnn"])
def test_huge_inputs_saturate_the_gates_without_overflow(cell):
    architecture, weights, inputs = random_case(cell, "tanh")
    assert np.abs(numpy_states(architecture, weights, inputs * 1e6)).max() <= 1 + 1e-6
