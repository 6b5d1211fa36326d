import numpy as np
import pytest

from rnnforecast.core.stats.regression import Block, Moments, choose_priors, left_out_errors, solve

FIRST = np.zeros(1, np.int64)


@pytest.fixture(params=range(3))
def problem(request):
    """Centred columns, of which only the first two matter."""
    random = np.random.default_rng(request.param)
    design = random.normal(size=(60, 5))
    response = design[:, :2] @ [2, -1] + random.normal(0, 0.3, 60)
    return design - design.mean(axis=0), response - response.mean()


def test_the_evidence_keeps_real_terms_and_drops_noise(problem):
    moments = Moments.of(*problem, FIRST, 59)
    blocks = [Block(np.array(columns), 3) for columns in ([0, 1], [2], [3, 4])]
    coefficients = solve(moments, choose_priors(moments, blocks))[0]
    assert coefficients[:2] == pytest.approx([2, -1], abs=0.15)
    assert not coefficients[2:].any()


def test_a_block_with_no_cost_is_shrunk_but_never_dropped(problem):
    moments = Moments.of(*problem, FIRST, 59)
    blocks = [Block(np.array([0, 1]), 3), *(Block(np.array([n]), None) for n in (2, 3, 4))]
    coefficients = solve(moments, choose_priors(moments, blocks))[0]
    unshrunk = np.linalg.lstsq(*problem)[0]
    assert coefficients[2:].all()
    assert np.abs(coefficients[2:]).sum() < np.abs(unshrunk[2:]).sum()


def test_left_out_errors_are_those_of_fitting_without_each_row(problem):
    design, response = problem
    priors = np.array([1, 0.1, 0.01, 5, 2])
    inputs, penalty, expected = np.c_[design, np.ones(60)], np.diag([*1 / priors, 0]), []
    for row in range(60):
        x, y = np.delete(inputs, row, 0), np.delete(response, row)
        expected.append(response[row] - inputs[row] @ np.linalg.solve(x.T @ x + penalty, x.T @ y))
    found = left_out_errors(design, response, Moments.of(design, response, FIRST, 59), priors)
    np.testing.assert_allclose(found, expected)
