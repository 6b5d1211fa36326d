import numpy as np
import pandas as pd
import pytest

import rnnforecast
from rnnforecast import GuardError, InputError
from rnnforecast.notices import collected


def test_the_forecast_continues_each_series(trained, stores):
    table = rnnforecast.predict(trained, stores())
    actual = stores(days=127).groupby("store").tail(7)
    joined = table.astype({"date": "M8[s]"}).merge(actual.astype({"date": "M8[s]"}))
    assert len(joined) == len(table) == 21
    assert np.abs(joined.forecast / joined.sales - 1).mean() < 0.05


def test_the_horizon_may_differ_and_be_a_duration(trained, stores):
    table = rnnforecast.predict(trained, stores(["new", "newer"], days=60), horizon="2w")
    assert table.date[:14].tolist() == pd.date_range("2024-03-01", periods=14).tolist()


@pytest.mark.parametrize(("horizon", "is_a_stretch"), [(7, False), (21, True)])
def test_a_horizon_past_the_trained_one_gets_a_notice(trained, stores, horizon, is_a_stretch):
    with collected(forward=False) as notices:
        rnnforecast.predict(trained, stores(), horizon=horizon)
    assert any(notice.code == "long-horizon" for notice in notices) == is_a_stretch


def test_a_duration_past_the_limit_is_refused(trained, stores):
    with pytest.raises(InputError, match="10,000"):
        rnnforecast.predict(trained, stores(), horizon="9000w")


def test_a_model_of_a_frame_needs_its_data_named(trained):
    with pytest.raises(InputError, match="cannot be read again"):
        rnnforecast.predict(trained)


def test_a_training_option_is_refused_by_predict(trained, stores):
    with pytest.raises(InputError, match='"cell" is not an option'):
        rnnforecast.predict(trained, stores(), cell="gru")


def test_bounds_hold_for_every_column(weekly):
    table = rnnforecast.forecast(weekly(), min=90, max=105, quantile=0.99).drop(columns="date")
    assert (table.min(axis=None), table.max(axis=None)) == (90, 105)


@pytest.mark.parametrize("guard", [{"max_age": "2d"}, {"alert_above": 50}, {"alert_below": 500}])
def test_guards_trip_in_python_too(weekly, guard):
    with pytest.raises(GuardError):
        rnnforecast.forecast(weekly(), **guard)


def test_inspect_counts_what_was_read(stores):
    found = rnnforecast.inspect(stores(days=30).drop(index=[5, 6, 89]))
    expected = {"series": 3, "values": 87, "gaps": 2, "ending_early": 1, "last_time": "2024-01-30"}
    assert expected.items() <= found.summary.items()
    assert len(found.table) == 89


def test_every_public_name_resolves_and_no_other():
    assert [getattr(rnnforecast, name).__name__ for name in rnnforecast.__all__] == (
        rnnforecast.__all__
    )
    assert not hasattr(rnnforecast, "fit")
