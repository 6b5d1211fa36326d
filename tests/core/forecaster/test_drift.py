import numpy as np
import pandas as pd
import pytest

import rnnforecast
from rnnforecast.core.forecaster.drift import steady_drifts
from rnnforecast.core.forecaster.windows import WindowBuilder, Windows

RATES = {
    "even": lambda times: np.ones(len(times)),
    "in working hours": lambda times: np.where(
        (times.hour // 12 == 1) & (times.day_of_week < 5), 2, 0.2
    ),
    "since lately": lambda times: 1.0 * (np.arange(len(times)) > 0.4 * len(times)),
}


@pytest.mark.parametrize("rate", RATES)
@pytest.mark.parametrize(("freq", "length", "horizon"), [("5min", 4032, 2016), ("h", 1500, 504)])
def test_a_disk_that_was_never_cleaned_goes_on_filling(rate, freq, length, horizon):
    times = pd.date_range("2024-01-01", periods=length + horizon, freq=freq)
    used = 20 + 0.01 * RATES[rate](times).cumsum()
    seen = used + np.random.default_rng(0).normal(0, 0.02, len(used))
    data = pd.DataFrame({"t": times, "y": seen})[:length]
    last = rnnforecast.forecast(data, horizon=horizon).iloc[-1]
    assert last.forecast == pytest.approx(used[-1], abs=0.1 * (used[-1] - used[length]))
    assert last.lo_95 < used[-1] < last.hi_95


def test_a_log_that_began_to_run_away_ten_days_ago_goes_on():
    used = 50 + 3 * np.arange(-99, 16).clip(0) + np.random.default_rng(0).normal(0, 0.2, 115)
    data = pd.DataFrame({"t": pd.date_range("2024-01-01", periods=110), "y": used[:110]})
    np.testing.assert_allclose(rnnforecast.forecast(data, horizon=5).forecast, used[110:], atol=2)


def drifts(panel, seasons=(7.0, 365.25)):
    builder = WindowBuilder(panel=panel, lookback=64, horizon=7, seasons=seasons, find_cycles=False)
    windows = Windows.at_ends(panel)
    return steady_drifts(builder, windows, builder.history(windows, 400))[:, 0]


def test_random_walks_seldom_pass_for_a_drift(make_panel):
    walks = np.random.default_rng(0).normal(size=(1000, 400)).cumsum(axis=1)
    assert np.count_nonzero(drifts(make_panel(*walks))) <= 10


def test_growth_that_levels_off_or_retraces_a_swing_is_no_drift(make_panel):
    days = np.arange(400.0)
    swing = np.r_[np.linspace(100, 0, 300), np.linspace(0, 40, 100)]
    panel = make_panel(-0.5 * days, days[:50], np.tanh(days / 150), swing)
    assert drifts(panel) == pytest.approx([-0.5, 1, 0, 0])
    assert not drifts(panel, seasons=(12.0,)).any()
