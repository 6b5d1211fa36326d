import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rnnforecast.core.forecaster.components import centred_mean, steps_needed


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.integers(2, 60), st.integers(1, 80), st.floats(-5, 5))
def test_the_mean_of_a_line_and_a_cycle_is_the_line_up_to_both_ends(period, horizon, slope):
    count = steps_needed((period,), horizon)
    cycle = np.random.default_rng(period).normal(0, 10, period)
    line = 1e6 + slope * np.arange(count)
    values = line + np.resize(cycle - cycle.mean(), count)
    np.testing.assert_allclose(centred_mean(values[None], period)[0], line, rtol=0, atol=1e-6)


def test_away_from_the_ends_it_is_a_moving_average():
    values = np.random.default_rng(0).normal(size=30)
    expected = pd.Series(values).rolling(7, center=True).mean()
    assert centred_mean(values[None], 7)[0, 3:-3] == pytest.approx(expected[3:-3].tolist())


def test_a_period_need_not_be_whole():
    wave = np.sin(2 * np.pi * np.arange(40) / 10.5)
    assert np.abs(centred_mean(wave[None], 10.5)).max() < 0.02
