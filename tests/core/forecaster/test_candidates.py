from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rnnforecast.core.forecaster import inputs
from rnnforecast.core.forecaster.batch import map_arrays
from rnnforecast.core.forecaster.plan import Plan
from rnnforecast.core.forecaster.sizes import MEDIAN
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.forecasting.planning import window_builder

DAYS = pd.date_range("2024-01-01", periods=1500)  # as `make_panel` dates them
WEEKS = 100 * np.resize([1, 1.1, 1.2, 1, 0.9, 0.7, 0.6], 1500)
PLAN = Plan(horizon=16, lookback=64, seasons=(7, 365.25), find_cycles=False)


def features_at(panel, cut):
    builder = window_builder(PLAN, panel)
    periods = tuple(period for period in PLAN.seasons if period < cut)
    return builder.features(Windows(np.array([0]), np.array([cut])), periods, 64)


def candidate(features, name):
    row = list(inputs.CANDIDATES).index(name)
    return features.scaling.undo(features.candidates.paths[:, row])[0]


def test_analogs_take_the_new_level_and_ignore_an_odd_week(make_panel):
    values = WEEKS + 50 * (np.arange(1500) >= 190) - 40 * (np.arange(1500) // 7 == 25)
    values[0] = 0  # so that no logarithms are taken
    found = candidate(features_at(make_panel(values), 200), "short_analogs")
    np.testing.assert_allclose(found, values[200:216], rtol=1e-4)


@pytest.mark.parametrize(
    "is_peak", [DAYS.is_month_end, DAYS.strftime("%m-%d") == "11-11"], ids=["month end", "date"]
)
def test_a_calendar_peak_is_carried_over_to_another_weekday(make_panel, is_peak):
    values = WEEKS * np.where(is_peak, 1.15, 1)  # too small to be divided out beforehand
    cut = np.flatnonzero(is_peak[:1480])[-1] - 5
    found = candidate(features_at(make_panel(values), cut), "calendar")
    assert found[5] == pytest.approx(values[cut + 5], rel=0.03)


def test_the_recent_sample_knows_nothing_of_an_earlier_level(make_panel):
    values = np.random.default_rng(0).normal(np.where(np.arange(200) < 160, 900, 50), 1)
    features = features_at(make_panel(values), 200)
    found = features.scaling.undo(features.candidates.empirical.quantiles)[0, :, MEDIAN]
    np.testing.assert_allclose(found, [np.median(values[-32:]), np.median(values[-64:])], 1e-3)


@pytest.mark.parametrize("cut", [20, 100, 400, 1200])
def test_nothing_after_the_cut_reaches_any_input(make_panel, cut):
    values = np.random.default_rng(0).normal(WEEKS, 5)
    panel = make_panel(values)
    changed = replace(panel, values=np.where(np.arange(1500) < cut, values, -1e6))
    map_arrays(np.testing.assert_array_equal, features_at(panel, cut), features_at(changed, cut))
