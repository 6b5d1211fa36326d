import numpy as np
import pytest

from rnnforecast.metrics.baselines import seasonal_naive

nan = np.nan


def test_naive_repeats_the_last_value_seen(make_panel):
    forecast = seasonal_naive(make_panel([1, 2, nan], [7], [nan], []), 2, 1)
    np.testing.assert_equal(forecast, [[2, 2], [7, 7], [nan, nan], [nan, nan]])


def test_a_gap_is_filled_from_the_cycle_before(make_panel):
    forecast = seasonal_naive(make_panel([1, 2, 3, 4, nan, 6]), 5, 3)
    assert forecast.tolist() == [[4, 2, 6, 4, 2]]


def test_a_series_shorter_than_its_season_falls_back_to_naive(make_panel):
    assert seasonal_naive(make_panel([8, 9]), 4, 4).tolist() == [[9, 9, 8, 9]]


@pytest.mark.parametrize("seed", range(10))
def test_it_agrees_with_stepping_back_a_season_at_a_time(make_panel, seed):
    rng = np.random.default_rng(seed)
    horizon, lag = rng.integers(1, 12, 2)
    series = [rng.random(length) for length in rng.integers(1, 30, 5)]
    for values in series:
        values[1:][rng.random(len(values) - 1) < 0.4] = nan

    def expected(values, step):
        earlier = [i for i in range(len(values) + step, -1, -lag) if i < len(values)]
        return next(v for v in [*values[earlier], *values[::-1]] if not np.isnan(v))

    assert seasonal_naive(make_panel(*series), horizon, lag).tolist() == [
        [expected(values, step) for step in range(horizon)] for values in series
    ]
