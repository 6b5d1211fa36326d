"""Totals, as `forecast` gives them."""

import numpy as np
import pandas as pd
import pytest

import rnnforecast
from rnnforecast.errors import InputError
from rnnforecast.forecasting.totals import summing
from rnnforecast.notices import collected

ALL = "(all)"


def long_form(values, **columns):
    """From [series, step], with an id for each series and any other `columns`."""
    count, length = values.shape
    columns = {"id": [f"s{index}" for index in range(count)]} | columns
    named = {name: np.repeat(column, length) for name, column in columns.items()}
    dates = np.tile(pd.date_range("2023-01-01", periods=length), count)
    return pd.DataFrame(named | {"date": dates, "y": values.ravel()})


def width(rows):
    return (rows.hi_80 - rows.lo_80).sum()


@pytest.fixture(scope="module")
def chain():
    values = np.random.default_rng(0).gamma(5, [[1], [10], [100], [1000]], (4, 90))
    data = long_form(values, region=["east", "west", "west", "east"], item=list("aabb"))
    return data.drop(columns="id")


def test_totals_come_first_and_are_the_sums_of_the_means(chain):
    table = rnnforecast.forecast(chain, total_by=["region", "ITEM"])
    names = table[["region", "item"]].drop_duplicates().to_numpy().tolist()
    assert names[:5] == [[ALL, ALL], ["east", ALL], ["west", ALL], [ALL, "a"], [ALL, "b"]]
    parts = rnnforecast.forecast(chain, point="mean")
    pd.testing.assert_frame_equal(table[5 * 14 :].reset_index(drop=True), parts)
    for (region, item), rows in table[: 5 * 14].groupby(["region", "item"]):
        inside = parts if region == ALL else parts[parts.region == region]
        inside = inside if item == ALL else inside[inside["item"] == item]
        np.testing.assert_allclose(rows.forecast, inside.groupby("date").forecast.sum(), rtol=1e-5)
    assert (np.diff(table[["lo_95", "lo_80", "hi_80", "hi_95"]]) > 0).all()


def test_totals_over_the_horizon_add_up_both_ways(chain):
    daily = rnnforecast.forecast(chain, total_by="region")
    table = rnnforecast.forecast(chain, total_by="region", horizon_total=True, details=True)
    expected = daily.groupby(["region", "item"], sort=False).forecast.sum()
    np.testing.assert_allclose(table.forecast, expected, rtol=1e-5)
    assert table[["from", "date", "step"]].drop_duplicates().to_numpy().tolist() == [
        [pd.Timestamp("2023-04-01"), pd.Timestamp("2023-04-14"), 14]
    ]


def test_an_attribute_makes_groups_and_gets_a_column():
    data = long_form(np.random.default_rng(0).gamma(5, size=(3, 60)), size=["big", "small", "big"])
    table = rnnforecast.forecast(data, id="id", static="size", total_by="size", horizon=1)
    sums = table.set_index(["size", "id"]).forecast
    assert sums["big", ALL] == pytest.approx(sums["big", "s0"] + sums["big", "s2"], rel=1e-5)


def test_columns_are_added_up_only_where_there_are_no_ids(chain):
    wide = chain.query("item == 'a'").pivot(index="date", columns="region", values="y")
    table = rnnforecast.forecast(wide.reset_index(), totals=True, horizon=1)
    assert table.target.tolist() == [ALL, "east", "west"]
    both = chain.assign(returns=chain.y / 10)
    table = rnnforecast.forecast(both, target=["y", "returns"], totals=True, horizon=1)
    sums = table.query("region == @ALL").set_index("target").forecast
    assert sums["returns"] == pytest.approx(sums["y"] / 10, rel=1e-3)


@pytest.mark.parametrize("correlation", [0, 0.4, 1])
def test_a_totals_interval_follows_how_the_errors_move_together(correlation):
    shared, *own = np.random.default_rng(0).normal(size=(17, 300))
    values = 100 + np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * np.array(own)
    table = rnnforecast.forecast(long_form(values), totals=True, horizon=5, season=1)
    expected = np.sqrt(correlation + (1 - correlation) / 16)
    assert width(table[:5]) / width(table[5:]) == pytest.approx(expected, rel=0.2)


def test_series_that_cancel_have_a_narrow_total():
    walk = np.random.default_rng(0).normal(size=300).cumsum()
    table = rnnforecast.forecast(long_form(np.array([walk, -walk])), totals=True, season=1)
    assert width(table[:14]) < 0.35 * width(table[14:])  # 0.71 if they were independent


def test_noise_averages_out_over_the_horizon_and_a_random_walk_does_not():
    shocks = np.random.default_rng(0).normal(size=(2, 600))
    data = long_form(np.array([shocks[0], shocks[1].cumsum()]))
    daily, summed = (
        rnnforecast.forecast(data, season=1, horizon_total=over) for over in (False, True)
    )
    noise, walk = (width(summed[i : i + 1]) / width(daily[14 * i : 14 * i + 14]) for i in (0, 1))
    steps = np.arange(1, 15)
    assert noise < 0.6
    assert walk == pytest.approx(np.sqrt((steps**2).sum()) / np.sqrt(steps).sum(), abs=0.12)


def test_bounds_hold_for_the_terms_and_not_for_their_sum(chain):
    table = rnnforecast.forecast(chain, totals=True, min=50, max=60, horizon=1)
    numbers = table.loc[:, "forecast":].to_numpy()
    assert ((numbers[1:] >= 50) & (numbers[1:] <= 60)).all()
    assert ((numbers[0] >= 200) & (numbers[0] <= 240)).all()


def test_an_alert_watches_the_series_and_not_their_total():
    data = long_form(np.random.default_rng(0).normal(40, 1, (3, 60)))
    table = rnnforecast.forecast(data, totals=True, alert_above=61)
    assert table.forecast.max() > 61


def test_a_total_of_sparse_counts_has_whole_bounds_and_none_below_zero():
    counts = long_form(np.random.default_rng(0).poisson(0.2, (5, 120)))
    table = rnnforecast.forecast(counts, target="y", totals=True, horizon_total=True)
    bounds = table.loc[:, "lo_80":"hi_95"].to_numpy()
    assert (bounds >= 0).all()
    assert not (bounds % 1).any()


def test_a_sum_of_sparse_counts_has_the_skew_of_a_gamma_curve():
    draws = np.random.default_rng(0).gamma(2, 3, 400_000)
    found = summing._gamma(np.array([6.0]), np.array([18.0]), np.array([-1.2816, 0, 1.2816]))
    np.testing.assert_allclose(found[0], np.quantile(draws, [0.1, 0.5, 0.9]), rtol=0.02)


def test_a_day_that_loses_an_hour_is_summed_over_its_real_hours():
    times = pd.date_range("2024-03-20", "2024-03-30 23:00", freq="h", tz="Europe/Berlin")
    data = pd.DataFrame({"time": times, "y": np.arange(len(times)) % 24 + 1.0})
    hourly = rnnforecast.forecast(data, horizon=6, point="mean")
    [total] = rnnforecast.forecast(data, horizon=6, horizon_total=True).itertuples()
    assert total.forecast == pytest.approx(hourly.forecast.sum(), rel=1e-5)
    assert total.time == hourly.time.iloc[-1]


@pytest.mark.filterwarnings("error")
def test_with_no_past_errors_the_bounds_are_summed_and_a_warning_says_so():
    with collected(forward=False) as notices:
        table = rnnforecast.forecast(long_form(np.array([[3, 5, 4], [8, 6, 9.5]])), totals=True)
    assert "summed-bounds" in [notice.code for notice in notices]
    np.testing.assert_allclose(table.hi_80[:14], table[14:].groupby("date").hi_80.sum(), rtol=1e-5)


@pytest.mark.filterwarnings("error")
def test_constant_and_gappy_series_are_added_like_any_other():
    values = np.random.default_rng(0).gamma(5, size=(4, 80))
    values[0], values[1], values[2, :-2] = 7, 0, np.nan
    table = rnnforecast.forecast(long_form(values), totals=True, horizon_total=True)
    assert np.isfinite(table.loc[:, "forecast":"hi_95"]).all(axis=None)


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        (lambda data: data, {"total_by": "regoin"}, 'Did you mean "?region'),
        (lambda data: data[:90], {"totals": True}, "--horizon-total"),
        (lambda data: data[:-5], {"totals": True}, "--origin common"),
        (lambda data: data.replace("east", ALL), {"totals": True}, "what totals are called"),
        (lambda data: data, {"totals": True, "samples": 5}, "cannot be combined"),
    ],
)
def test_what_cannot_be_added_is_refused(chain, change, options, message):
    with pytest.raises(InputError, match=message):
        rnnforecast.forecast(change(chain), **options)


def test_series_that_end_early_are_added_from_a_common_origin(chain):
    table = rnnforecast.forecast(chain[:-5], totals=True, origin="common")
    np.testing.assert_allclose(table.forecast[:14], table[14:].groupby("date").forecast.sum(), 1e-5)


@pytest.mark.parametrize(
    ("options", "words"), [([], "next 14 days"), (["--horizon-total"], "next 14 days")]
)
def test_a_terminal_shows_the_total(cli, chain, monkeypatch, options, words):
    chain.to_csv("sales.csv", index=False)
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    shown = cli("forecast", "sales.csv", "--totals", *options).out
    assert "Total" in shown
    assert words in shown
