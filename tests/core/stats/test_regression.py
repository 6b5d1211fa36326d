import numpy as np
import pytest

from rnnforecast.core.stats.regression import Block, choose_priors, covariance, less, posterior


def gram_of(design, response):
    table = np.concatenate([design, response[..., None]], axis=-1)
    return table.mT @ table


@pytest.mark.parametrize("seed", range(3))
def test_the_evidence_keeps_real_terms_and_drops_noise(seed):
    random = np.random.default_rng(seed)
    design = random.normal(size=(1, 60, 5))
    gram = gram_of(design, design[..., :2] @ [2, -1] + random.normal(0, 0.3, 60))
    priors = choose_priors(gram, 60, [Block(np.array(own), 3) for own in ([2], [0, 1], [3, 4])])
    coefficients = posterior(gram, priors, 0 * priors).shared
    assert coefficients[:2] == pytest.approx([2, -1], abs=0.15)
    assert not coefficients[2:].any()


def test_a_block_leaves_once_a_later_one_explains_it():
    random = np.random.default_rng(0)
    cause, blur, noise = random.normal(size=(3, 1, 200))
    gram = gram_of(np.stack([cause + blur, cause], axis=-1), cause + 0.2 * noise)
    priors = choose_priors(gram, 200, [Block(np.array([n]), 3) for n in range(2)])
    assert (priors > 0).tolist() == [False, True]


def test_shared_and_own_coefficients_are_those_of_one_large_ridge_regression():
    random = np.random.default_rng(0)
    design, response = random.normal(size=(3, 20, 2)), random.normal(size=(3, 20))
    priors, own = np.array([2.0, 0.5]), np.array([0.0, 0.3])
    wide = np.c_[
        design.reshape(60, 2), np.eye(3).repeat(20, axis=0) * design[..., 1].reshape(60, 1)
    ]
    inverse = np.linalg.inv(wide.T @ wide + np.diag(1 / np.array([2, 0.5, 0.3, 0.3, 0.3])))
    expected = inverse @ wide.T @ response.ravel()
    fit = posterior(gram_of(design, response), priors, own)
    np.testing.assert_allclose([*fit.shared, *fit.own[:, 1]], expected)
    totals = [inverse[np.ix_([1, n], [1, n])].sum() for n in (2, 3, 4)]
    assert np.diag(covariance(gram_of(design, response), priors, own)) == pytest.approx(
        [inverse[0, 0], np.mean(totals)], rel=0.05
    )


def test_a_gram_matrix_of_residuals_needs_no_rows():
    random = np.random.default_rng(0)
    design, response, given = random.normal(size=(2, 9, 3)), random.normal(size=(2, 9)), np.ones(3)
    expected = gram_of(design, response - design @ given)
    np.testing.assert_allclose(less(gram_of(design, response), given), expected)
