import numpy as np
import pytest

from rnnforecast.core.forecaster.autoregression import autoregress


def test_an_ar1_process_is_forecast_to_decay_at_its_own_rate():
    shocks, values = np.random.default_rng(0).normal(size=(200, 1000)), np.zeros((200, 1000))
    for step in range(1, 1000):
        values[:, step] = 0.8 * values[:, step - 1] + shocks[:, step]
    forecast, error, _ = autoregress(values, np.ones((1, 1000)), 4)
    slopes = values[:, -1] @ forecast / (values[:, -1] @ values[:, -1])
    assert slopes == pytest.approx(0.8 ** np.arange(1, 5), abs=0.04)
    assert error.mean(axis=0) == pytest.approx(np.cumsum(0.64 ** np.arange(4)) ** 0.5, rel=0.04)
