import numpy as np
import pytest

from rnnforecast.core.forecaster.cycles import find_periods

TIME = np.arange(500)


def wave(period):
    return np.sin(2 * np.pi * TIME / period)


def noise(*shape):
    return np.random.default_rng(0).normal(size=(*shape, len(TIME)))


@pytest.mark.parametrize("period", [5, 11, 23.5, 37, 90])
def test_a_cycle_is_found_under_a_trend_and_noise(period):
    series = wave(period) + 0.01 * TIME + 0.2 * noise()
    assert find_periods(series[None], ())[0] == pytest.approx([period, 0], rel=0.02)


def test_a_second_cycle_joins_the_calendars_own():
    series = 2 * wave(7) + wave(30) + 0.1 * noise()
    assert find_periods(series[None], (7.0, 365.25))[0].tolist() == [7, 30]


def test_the_calendars_seasons_stay_when_the_series_follows_them():
    series = wave(7) + wave(3.5) + 0.1 * noise()
    assert find_periods(series[None], (7.0, 365.25))[0].tolist() == [7, 365.25]


@pytest.mark.parametrize("series", [noise(200), noise(200).cumsum(axis=1)], ids=["noise", "walks"])
def test_chance_is_seldom_taken_for_a_cycle(series):
    assert (find_periods(series, ()) > 0).any(axis=1).mean() <= 0.05
