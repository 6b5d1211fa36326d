import numpy as np
import pytest

from rnnforecast.core.forecaster import inference
from rnnforecast.core.forecaster.aggregation import block_means, reconciling_shift, steps_per_mean
from rnnforecast.core.forecaster.plan import Plan
from rnnforecast.core.forecaster.readout import NORMAL_SCORES
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.forecasting.prediction import predict_at
from rnnforecast.forecasting.shipped import shipped_network
from rnnforecast.settings.model import ForecastSettings


def test_only_steps_under_an_hour_are_averaged():
    days = [(), (12,), (52.18,), (7, 365.25), (24, 168), (48, 336), (96, 672), (1440,)]
    assert [*map(steps_per_mean, days)] == [1, 1, 1, 1, 1, 2, 4, 4]


def test_a_mean_skips_gaps():
    values = np.array([[1, 3, np.nan, 5, np.nan, np.nan]])
    np.testing.assert_allclose(block_means(values, 2), [[2, 5, np.nan]])


def test_a_forecast_moves_toward_that_of_the_means_unless_it_rests_on_a_floor():
    quantiles = np.tile(100 * NORMAL_SCORES, (1, 5, 1))
    shift = reconciling_shift(quantiles, np.array([[0.0, 0.4, 0.4]]), 2)
    np.testing.assert_allclose(shift, [0.7 * np.array([0, 0.1, 0.3, 0.4, 0.4])], rtol=0.01)
    assert not reconciling_shift(quantiles.clip(0), np.full((1, 3), 50.0), 2).any()


def points(panel, encoded=64):
    plan = Plan(horizon=50, lookback=336, seasons=(96, 672), find_cycles=False, encoded=encoded)
    model = shipped_network(plan, ForecastSettings())
    return predict_at(model, panel, Windows.at_ends(panel)).point


def load(length):
    return np.random.default_rng(0).normal(100 + 30 * np.sin(np.arange(length) * np.pi / 48), 5)


@pytest.mark.parametrize("length", [3, 400])
def test_a_longer_neighbour_changes_no_reconciled_forecast(make_panel, length):
    alone, beside = make_panel(load(length)), make_panel(load(length), load(3001))
    np.testing.assert_allclose(points(alone)[0], points(beside)[0], rtol=1e-4)


def test_a_network_that_takes_the_whole_lookback_is_not_reconciled(make_panel, monkeypatch):
    panel = make_panel(load(1000))
    pretrained, other = points(panel), points(panel, encoded=0)
    monkeypatch.setattr(inference, "steps_per_mean", lambda seasons: 1)
    assert 0.01 < np.abs(points(panel) - pretrained).max() < 5
    np.testing.assert_array_equal(points(panel, encoded=0), other)
