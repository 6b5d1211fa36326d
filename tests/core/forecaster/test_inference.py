import numpy as np
import pytest

from rnnforecast.core.forecaster.plan import Plan
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.forecasting.prediction import predict_at
from rnnforecast.forecasting.shipped import shipped_network
from rnnforecast.settings.model import ForecastSettings

YEARS = np.arange(24.0)


@pytest.fixture
def forecast(make_panel):
    plan = Plan(horizon=6, lookback=192, seasons=(), find_cycles=False)
    model = shipped_network(plan, ForecastSettings())

    def points(*series):
        panel = make_panel(*series)
        return predict_at(model, panel, Windows.at_ends(panel)).point

    return points


def growth(seed):
    return 100 * np.exp(np.random.default_rng(seed).normal(0.1, 0.05, len(YEARS)).cumsum())


@pytest.mark.parametrize("seed", range(3))
def test_a_short_forecast_does_not_jump_where_logarithms_start_to_fit_better(forecast, seed):
    line = 100 + 40 * YEARS + np.random.default_rng(seed).normal(0, 20, len(YEARS))
    blends = np.linspace(line, growth(seed), 400)
    last = forecast(*blends)[:, -1]
    assert np.abs(np.diff(last) / last[1:]).max() < 0.01


def test_clean_growth_is_continued_in_its_own_manner(forecast):
    line, curve = forecast(10 + 5 * YEARS, 10 * 1.15**YEARS)[:, -1]
    assert line == pytest.approx(10 + 5 * 29, rel=0.05)
    assert curve == pytest.approx(10 * 1.15**29, rel=0.15)


def test_a_longer_neighbour_changes_no_seasonal_forecast(make_panel):
    random = np.random.default_rng(0)
    short, long = (100 + random.normal(np.arange(n) % 12 * 3, 3) for n in (98, 112))
    plan = Plan(horizon=24, lookback=88, seasons=(12,), find_cycles=False)
    model = shipped_network(plan, ForecastSettings())
    alone, beside = (
        predict_at(model, panel, Windows.at_ends(panel)).quantiles[0]
        for panel in (make_panel(short), make_panel(short, long))
    )
    np.testing.assert_allclose(alone, beside, rtol=1e-5)


@pytest.mark.parametrize("factor", [0.6, 1.7, 3])
def test_the_season_follows_a_new_level(make_panel, factor):
    mean = 100 * np.resize([1, 1.1, 1.2, 1, 0.9, 0.6, 0.5], 200)
    mean[175:] *= factor
    panel = make_panel(mean[:186] * np.random.default_rng(0).normal(1, 0.01, 186))
    plan = Plan(horizon=14, lookback=192, seasons=(7,), find_cycles=False, encoded=64)
    found = predict_at(shipped_network(plan, ForecastSettings()), panel, Windows.at_ends(panel))
    np.testing.assert_allclose(found.point[0], mean[186:], rtol=0.08)


def test_a_yearly_season_follows_a_collapse_that_is_a_quarter_old(make_panel):
    mean = 100 + 25 * np.sin(2 * np.pi * np.arange(213) / 52)
    mean[187:] *= 0.2
    panel = make_panel(mean[:200] * np.random.default_rng(0).normal(1, 0.03, 200))
    plan = Plan(horizon=13, lookback=112, seasons=(52,), find_cycles=False, encoded=64)
    found = predict_at(shipped_network(plan, ForecastSettings()), panel, Windows.at_ends(panel))
    np.testing.assert_allclose(found.point[0], mean[200:], rtol=0.3)


def test_a_second_reading_of_one_series_leaves_the_others_alone(forecast):
    series = [growth(0) - 200, growth(1), np.full(24, 3.0), growth(2)]
    alone = np.vstack([forecast(values) for values in series])
    np.testing.assert_allclose(forecast(*series), alone, rtol=1e-4)
