import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rnnforecast.core.forecaster.accumulation import forecast_without_resets
from rnnforecast.core.forecaster.inference import QuantileForecast
from rnnforecast.core.forecaster.resets import remove_resets
from rnnforecast.core.forecaster.windows import WindowBuilder, Windows

DAYS = np.arange(200)
NOISE = np.random.default_rng(0).normal(size=200)


def teeth(*runs):
    return np.concatenate([np.arange(run, dtype=float) for run in runs])


def continued(values, seasons=(7,), horizon=5):
    """The forecast of a network that repeats its last value; None without resets."""
    found = remove_resets(np.array([values], float), seasons, horizon).get(0)
    return found and found.restore(np.full(horizon, found.residual[-1]))


@settings(derandomize=True, max_examples=30, deadline=None)
@given(
    runs=st.lists(st.integers(15, 27), min_size=4, max_size=6, unique=True),
    rate=st.sampled_from([1e-3, 1.0, -2.0, 1e9]),
    level=st.integers(-100, 100),
)
def test_a_series_goes_on_from_its_last_value_at_its_rate(runs, rate, level):
    values = rate * (level + teeth(*runs))
    assert continued(values) == pytest.approx(values[-1] + rate * np.arange(1, 6), abs=1e-6)


def test_a_restart_inside_a_gap_is_found():
    values = teeth(70, 50)
    values[68:73] = np.nan
    assert continued(values) == pytest.approx([50, 51, 52, 53, 54])


def test_the_rate_is_the_recent_one_over_whole_seasons():
    weekdays = np.resize([7, 7, 7, 7, 7, 0, 0], 70)
    count = np.r_[weekdays.cumsum(), (2 * weekdays).cumsum()]
    assert np.diff(continued(count)) == pytest.approx(10)


def test_a_counter_is_never_forecast_to_fall():
    found = remove_resets(teeth(40, 30)[None], (), 3)[0]
    assert found.restore(found.residual[-1] + np.array([-5, 0, -4])) == pytest.approx([29, 31, 31])


@pytest.mark.parametrize(
    "values",
    [
        100 + NOISE,
        100 + NOISE.cumsum(),
        100 + 20 * np.sin(DAYS / 5),
        np.where(DAYS == 150, 0, 100 + DAYS),
        (100 + DAYS + NOISE) * np.where(DAYS < 150, 1, 0.9),
        np.where(DAYS < 150, 100, 40) + NOISE,
        10 + 100 * 0.8 ** teeth(30, 55, 40, 75),
        np.full(200, np.nan),
    ],
    ids=["noise", "walk", "wave", "dropout", "recession", "level shift", "floods", "empty"],
)
def test_ordinary_series_have_no_resets(values):
    assert continued(values) is None


def test_resets_on_a_schedule_are_a_season_until_one_is_missed():
    assert continued(teeth(24, 24, 10), seasons=(24,)) is None
    assert continued(teeth(24, 24, 30), seasons=(24,)) is not None
    assert continued(pd.date_range("2024-01-01", periods=200).day) is None


def test_each_window_is_forecast_from_what_precedes_its_cut(make_panel):
    def repeat_last(builder, windows, deliver):
        last = np.tile(builder.history(windows, 1), 2)
        forecast = QuantileForecast(last[..., None], last, np.ones(len(windows), bool))
        deliver(np.arange(len(windows)), forecast)

    def keep(rows, forecast):
        means[rows] = forecast.mean

    panel = make_panel(np.full(90, 7), teeth(25, 35, 30))
    builder = WindowBuilder(panel=panel, lookback=32, horizon=2, seasons=(), find_cycles=False)
    windows, means = Windows(np.array([1, 0, 1, 1]), np.array([60, 90, 25, 90])), np.zeros((4, 2))
    assert list(forecast_without_resets(repeat_last, builder, windows, keep)) == [0, 3]
    assert means == pytest.approx(np.array([[35, 36], [7, 7], [24, 24], [30, 31]]))
