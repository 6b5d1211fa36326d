"""Limits, signs and units, which hold whatever the network's weights."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rnnforecast

BOUNDS = ["lo_95", "lo_80", "forecast", "hi_80", "hi_95"]


def forecast(values, horizon, freq="D", name="y", **options):
    times = pd.date_range("2021-01-01", periods=len(values), freq=freq)
    table = rnnforecast.forecast(
        pd.DataFrame({"t": times, name: values}), horizon=horizon, **options
    )
    return table.set_index("t")[BOUNDS]


def noise(count, size, seed=0):
    return np.random.default_rng(seed).normal(1, size, count)


@settings(derandomize=True, max_examples=6, deadline=None)
@given(seed=st.integers(0, 1000), length=st.integers(3, 90))
def test_negative_series_mirror_positive_ones(seed, length):
    values = 50 * noise(length, 0.1, seed).cumprod()
    np.testing.assert_allclose(forecast(-values, 5), -forecast(values, 5).iloc[:, ::-1], rtol=1e-4)


def test_rare_sales_are_the_same_in_money_as_in_units():
    units = np.random.default_rng(0).poisson(0.4, 150)
    np.testing.assert_allclose(forecast(4.35 * units, 7), 4.35 * forecast(units, 7), rtol=1e-4)


def test_rare_sales_at_changing_prices_add_up():
    money = np.random.default_rng(0).poisson(0.3, 500) * 20 * noise(500, 0.1)
    assert forecast(money, 28).forecast.mean() == pytest.approx(money.mean(), rel=0.3)


def test_an_overflow_in_the_last_value_is_as_good_as_a_gap(weekly):
    sales = weekly(127).sales.to_numpy()
    found = forecast([*sales[:119], 2.0**31], 7).forecast
    np.testing.assert_allclose(found, sales[120:], rtol=0.06)


def test_hours_that_are_always_zero_stay_zero_with_their_bounds():
    is_open = np.resize(np.arange(24) >= 9, 24 * 21)
    found = forecast(80 * is_open * noise(24 * 21, 0.2), 24, "h")
    assert (found[:9] == 0).all(axis=None)
    assert (found.forecast[9:] > 50).all()


def test_a_date_that_is_always_closed_stays_closed():
    days = pd.date_range("2021-01-01", "2024-04-25")
    found = forecast(90 * noise(len(days), 0.05) * (days.strftime("%m-%d") != "05-01"), 10)
    assert found.index[found.hi_95 == 0].tolist() == [pd.Timestamp("2024-05-01")]


@pytest.mark.parametrize(
    ("freq", "is_peak"),
    [
        ("D", lambda days: days.day == 15),
        ("B", lambda days: days.month != (days + pd.offsets.BDay()).month),
        ("W", lambda days: days.isin(pd.date_range("2021", "2026", freq=pd.offsets.Easter()))),
        ("D", lambda days: days.isin(pd.date_range("2021", "2026", freq="BME"))),
        ("D", lambda days: days.isin(pd.date_range("2021", "2026", freq="LWOM-FRI"))),
        ("D", lambda days: days.isin(pd.date_range("2021", "2026", freq="WOM-3TUE"))),
    ],
    ids=["payday", "last day", "Easter", "last working day", "last Friday", "third Tuesday"],
)
def test_a_clear_calendar_peak_falls_on_its_day_and_on_no_other(freq, is_peak):
    days = pd.date_range("2021-01-01", "2025-04-30", freq=freq)
    mean = np.where(is_peak(days), 400, 100)
    assert mean[-16:].max() == 400
    found = forecast(mean[:-16] * noise(len(days) - 16, 0.04), 16, freq)
    np.testing.assert_allclose(found.forecast, mean[-16:], rtol=0.12)


def test_black_friday_is_found_in_a_year_when_it_is_the_fifth_friday():
    days = pd.date_range("2021-01-01", "2024-12-04")
    fridays = pd.to_datetime(["2021-11-26", "2022-11-25", "2023-11-24", "2024-11-29"])
    mean = np.where(days.isin(fridays), 400, 100)
    found = forecast(mean[:-16] * noise(len(days) - 16, 0.04), 16)
    np.testing.assert_allclose(found.forecast, mean[-16:], rtol=0.12)


@pytest.mark.parametrize("seed", range(3))
def test_a_noisy_balance_falls_through_zero_and_fading_demand_does_not(seed):
    line, shocks = np.linspace(100, 6, 150), np.random.default_rng(seed).normal(size=150)
    assert forecast(line + 1.5 * shocks, 30).forecast.iloc[-1] == pytest.approx(-13, abs=4)
    assert (forecast(line * (1 + 0.05 * shocks), 30) >= 0).all(axis=None)


def test_zeros_by_chance_bind_no_weekday():
    units = np.random.default_rng(1).poisson(0.3, 28)
    assert (units.reshape(4, 7) == 0).all(axis=0).any()
    assert (forecast(units, 7).forecast > 0).all()


def test_no_bound_of_a_running_total_falls():
    total = (np.random.default_rng(0).poisson(3, 120) * np.resize([1, 1, 0, 0, 0], 120)).cumsum()
    assert (np.diff(forecast(total, 20), axis=0, prepend=total[-1]) >= 0).all()


def test_a_percentage_stops_at_100_and_a_plain_number_does_not():
    rising = np.linspace(40, 97, 60) * noise(60, 0.003)
    assert forecast(rising, 13, "W", name="full_pct").max(axis=None) == 100
    assert forecast(rising, 13, "W").forecast.max() > 102


def test_a_falling_balance_passes_zero_and_fading_demand_does_not():
    assert forecast(np.linspace(9000, 500, 160) + 10 * noise(160, 1), 40).forecast.min() < -500
    assert forecast(900 * 0.97 ** np.arange(160) * noise(160, 0.05), 200).min(axis=None) >= 0


@pytest.mark.parametrize("months", [9, 12])
def test_a_balance_passes_zero_after_less_than_a_year(months):
    assert forecast(np.linspace(900, 60, months) + 5 * noise(months, 1), 6, "MS").lo_80.min() < 0


def test_three_points_do_not_show_that_growth_compounds():
    found = forecast([300.0, 900.0, 8000.0], 13, "W")
    assert found.forecast.max() < 2 * 8000
    assert found.hi_95.max() < 50 * 8000


@pytest.mark.parametrize("offset", [0, -100], ids=["positive", "signed"])
def test_hourly_data_keeps_its_yearly_season(offset):
    hours = np.arange(24 * (730 + 150))
    wave = (
        100 + 40 * np.cos(2 * np.pi * hours / 8766) + 10 * np.sin(2 * np.pi * hours / 24) + offset
    )
    found = forecast(wave[: 24 * 730] + noise(24 * 730, 1), 24 * 150, "h").forecast
    assert found[-168:].mean() == pytest.approx(wave[-168:].mean(), abs=12)
