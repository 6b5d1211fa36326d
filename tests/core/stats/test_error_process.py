import numpy as np
import pytest

from rnnforecast.core.stats.error_process import PROCESSES, correlate, log_likelihoods

STEPS = np.arange(1, 13)
FIRST, LAST = np.minimum.outer(STEPS, STEPS), np.maximum.outer(STEPS, STEPS)
KNOWN = {
    "white noise": ((0, 0, 0, 0), np.eye(12)),
    "random walk": ((1, 0, 0, 0), np.sqrt(FIRST / LAST)),
    "autoregression": (
        (0, 0, 0.6, 0.6),
        0.6 ** (LAST - FIRST) * np.sqrt((1 - 0.36**FIRST) / (1 - 0.36**LAST)),
    ),
}


def correlation(process):
    """Exactly, as each path carries one unit shock."""
    echoes = correlate(np.eye(12)[None], np.full((1, 12), process))[0]
    return echoes @ echoes.T


def index_of(shares):
    return PROCESSES.tolist().index(list(shares))


def test_every_process_gives_errors_of_unit_variance():
    variances = [correlation(process).diagonal() for process in range(len(PROCESSES))]
    np.testing.assert_allclose(variances, 1)


@pytest.mark.parametrize("name", KNOWN)
def test_the_correlations_are_the_textbook_ones(name):
    shares, expected = KNOWN[name]
    np.testing.assert_allclose(correlation(index_of(shares)), expected, atol=1e-12)


@pytest.mark.parametrize("name", KNOWN)
@pytest.mark.parametrize("width", [0.5, 2])
def test_a_process_is_recognised_whatever_the_width_and_with_windows_cut_short(name, width):
    shares, expected = KNOWN[name]
    errors = width * np.random.default_rng(0).multivariate_normal(np.zeros(12), expected, (2000, 1))
    errors[::3, :, 7:] = np.nan
    assert log_likelihoods(errors).argmax() == index_of(shares)


def test_no_errors_favour_no_process():
    assert not log_likelihoods(np.full((8, 1, 12), np.nan)).any()
