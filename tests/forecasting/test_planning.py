import numpy as np
import pandas as pd
import pytest

from rnnforecast.data.reading import read
from rnnforecast.errors import InputError
from rnnforecast.forecasting.planning import make_plan
from rnnforecast.settings.model import ForecastSettings
from rnnforecast.settings.reading import ReadSettings


def plan(frequency, values=None, **options):
    values = np.arange(60.0) if values is None else values
    times = pd.date_range("2020-01-01", periods=len(values), freq=frequency)
    panel = read(pd.DataFrame({"time": times, "y": values}), ReadSettings()).panel
    return make_plan(panel, ForecastSettings(**options))


@pytest.mark.parametrize(
    ("frequency", "seasons"), [("h", (24, 168)), ("D", (7, 365.25)), ("MS", (12,)), ("YS", ())]
)
def test_the_calendar_gives_the_seasons(frequency, seasons):
    assert plan(frequency).seasons == seasons


@pytest.mark.parametrize(
    ("frequency", "horizon", "lookback"),
    [
        ("QS", 8, 32),
        ("MS", 12, 88),
        ("MS", 48, 144),
        ("W", 13, 112),
        ("D", 14, 192),
        ("h", 720, 512),
    ],
)
def test_the_lookback_follows_the_calendar_and_the_horizon(frequency, horizon, lookback):
    assert plan(frequency, horizon=horizon).lookback == lookback


def test_the_values_do_not_shape_the_plan():
    assert plan("D", np.random.default_rng(0).normal(size=900)) == plan("D")


def test_durations_become_steps():
    made = plan("h", horizon="2d", lookback="1w", season=("1d",))
    assert (made.horizon, made.lookback, made.seasons, made.find_cycles) == (48, 168, (24,), False)


def test_a_year_of_days_keeps_its_quarter_day():
    assert plan("D", season=("1y",)).seasons == (365.25,)


def test_a_season_of_one_means_none():
    made = plan("D", season=(1.0,))
    assert (made.seasons, made.find_cycles) == ((), False)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"season": (7.0, 30.0, 365.0)}, "twice at most"),
        ({"season": (1.5,)}, "a season is 2 to"),
        ({"horizon": "100y"}, "the limit is"),
    ],
)
def test_impossible_requests_name_their_cause(options, cause):
    with pytest.raises(InputError, match=cause):
        plan("D", **options)
