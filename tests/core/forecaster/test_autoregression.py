import numpy as np
import pytest

from rnnforecast.core.arrays import interpolated
from rnnforecast.core.forecaster.autoregression import autoregress


def test_an_ar1_process_is_forecast_to_decay_at_its_own_rate():
    shocks, values = np.random.default_rng(0).normal(size=(200, 1000)), np.zeros((200, 1000))
    for step in range(1, 1000):
        values[:, step] = 0.8 * values[:, step - 1] + shocks[:, step]
    forecast, error, _ = autoregress(values, np.ones((1, 1000)), 4)
    slopes = values[:, -1] @ forecast / (values[:, -1] @ values[:, -1])
    assert slopes == pytest.approx(0.8 ** np.arange(1, 5), abs=0.04)
    assert error.mean(axis=0) == pytest.approx(np.cumsum(0.64 ** np.arange(4)) ** 0.5, rel=0.04)


def test_a_smooth_series_keeps_its_momentum_across_gaps():
    shocks = np.random.default_rng(0).normal(size=(200, 1004))
    values = np.zeros_like(shocks)
    for step in range(2, 1004):
        values[:, step] = 1.85 * values[:, step - 1] - 0.86 * values[:, step - 2] + shocks[:, step]
    mask = 1.0 * (np.arange(1000) % 10 != 3)[None]
    forecast = autoregress(interpolated(values[:, :1000] * mask, mask), mask, 4)[0]
    naive = values[:, 1000:] - values[:, 999:1000]
    assert np.abs(values[:, 1000:] - forecast).mean() < 0.75 * np.abs(naive).mean()
