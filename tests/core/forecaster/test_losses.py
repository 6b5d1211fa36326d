import numpy as np
import pytest
import torch
from sklearn.metrics import mean_pinball_loss

from rnnforecast.core.forecaster.losses import mean_loss, pinball_loss
from rnnforecast.core.forecaster.readout import NORMAL_SCORES, Distribution
from rnnforecast.core.forecaster.scaling import Scaling
from rnnforecast.core.forecaster.sizes import LEVELS


def test_pinball_loss_agrees_with_scikit_learn_and_skips_gaps():
    random = np.random.default_rng(0)
    quantiles, target = random.normal(size=(1, 9, len(LEVELS))), random.normal(size=(1, 9))
    target[0, 7:] = np.nan
    by_level = [
        mean_pinball_loss(target[0, :7], quantiles[0, :7, index], alpha=level)
        for index, level in enumerate(LEVELS)
    ]
    loss = pinball_loss(torch.tensor(quantiles), torch.tensor(target))
    assert loss.item() == pytest.approx(2 * np.mean(by_level))


def test_on_a_log_scale_the_mean_loss_is_least_near_the_mean_not_the_median():
    # The mean of exp(N(0, 1)) is exp(0.5), and its median is exp(0).
    target = torch.randn(1, 50_000, generator=torch.Generator().manual_seed(0))
    one = torch.ones(1, 1)
    scaling = Scaling(logged=one > 0, anchor=0 * one, scale=one, is_flat=one < 0, doubt=0 * one)
    quantiles = torch.tensor(NORMAL_SCORES).float().expand(1, 50_000, -1)

    def slope(guess):
        mean = torch.full_like(target, guess, requires_grad=True)
        mean_loss(Distribution(quantiles, mean), target, scaling).backward()
        return mean.grad.sum()

    assert slope(0.45) < 0 < slope(0.55)


def test_a_steady_bias_in_rare_sales_costs_more_than_errors_that_cancel():
    one = torch.ones(1, 1)
    scaling = Scaling(logged=one < 0, anchor=0 * one, scale=one, is_flat=one < 0, doubt=0 * one)
    even = torch.tensor(NORMAL_SCORES).float().expand(1, 16, -1)

    def ratio(quantiles):
        biased, cancelling = (
            mean_loss(Distribution(quantiles, 0.1 * errors), torch.zeros(1, 16), scaling).item()
            for errors in (torch.ones(1, 16), (-1.0) ** torch.arange(16)[None])
        )
        return biased / cancelling

    assert ratio(even.clamp(min=0)) == pytest.approx(1 + 16)
    assert ratio(even) == pytest.approx(1)
