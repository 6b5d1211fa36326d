"""`--total-per`, `--fiscal-start`, and a date as the horizon."""

import numpy as np
import pandas as pd
import pytest

import rnnforecast
from rnnforecast.errors import InputError
from rnnforecast.notices import collected

ALL = "(all)"


def monthly(end="2024-10-01", freq="MS"):
    months = pd.date_range("2020-07-01", end, freq=freq)
    values = np.random.default_rng(0).normal(100, 2, len(months)).round(2)
    return pd.DataFrame({"month": months, "revenue": values})


def codes(notices):
    return {notice.code for notice in notices}


@pytest.mark.parametrize(
    ("period", "fiscal_start", "pandas_period"),
    [("week", 1, "W-SUN"), ("month", 1, "M"), ("quarter", 2, "Q-JAN"), ("year", 4, "Y-MAR")],
)
def test_a_period_is_its_actuals_plus_its_forecast(stores, period, fiscal_start, pandas_period):
    data = stores(days=200)
    table = rnnforecast.forecast(data, totals=True, total_per=period, fiscal_start=fiscal_start)
    last = table["to"].max()
    assert last == last.to_period(pandas_period).end_time.normalize()
    daily = rnnforecast.forecast(data, horizon=last.date(), point="mean")
    both = pd.concat([data.assign(actual=data.sales, forecast=data.sales), daily])
    both = pd.concat([both, both.assign(store=ALL)])
    both["date"] = both.date.dt.to_period(pandas_period).dt.start_time
    expected = both.groupby(["store", "date"])[["forecast", "actual"]].sum()
    found = table.set_index(["store", "date"])
    np.testing.assert_allclose(found[["forecast", "actual"]], expected.loc[found.index], rtol=1e-5)
    assert len(found) == (expected.forecast > expected.actual).sum()
    bounds = table[["actual", "lo_95", "lo_80", "forecast", "hi_80", "hi_95"]]
    assert (np.diff(bounds) > 0).all()


def test_months_dated_at_their_ends_make_the_same_year():
    options = {"total_per": "year", "fiscal_start": 7, "horizon": "2025-06"}
    starts = rnnforecast.forecast(monthly(), **options)
    ends = rnnforecast.forecast(monthly("2024-10-31", "ME"), **options)
    assert ends.month.tolist() == [pd.Timestamp("2024-07-01")]
    assert ends.actual[0] == pytest.approx(monthly().revenue.tail(4).sum(), abs=1e-9)
    assert ends.forecast[0] == pytest.approx(starts.forecast[0], rel=1e-2)


def test_a_period_of_one_step_has_that_steps_interval():
    steps = rnnforecast.forecast(monthly(), point="mean")
    periods = rnnforecast.forecast(monthly(), total_per="month")
    pd.testing.assert_frame_equal(periods[steps.columns], steps)


def test_noise_averages_out_over_a_period_and_a_random_walk_does_not():
    shocks = np.random.default_rng(0).normal(size=(2, 609))
    dates = pd.date_range("2023-01-01", periods=609)  # to the end of August
    data = pd.DataFrame({"date": dates, "noise": shocks[0], "walk": shocks[1].cumsum()})
    options = {"season": 1, "horizon": "2024-09-30", "target": ["noise", "walk"]}
    widths = [
        (table.hi_80 - table.lo_80).groupby(table.target).sum()
        for table in (
            rnnforecast.forecast(data, total_per=per, **options) for per in ("month", None)
        )
    ]
    noise, walk = widths[0] / widths[1]
    steps = np.arange(1, 31)
    assert 0.9 / np.sqrt(30) < noise < 0.45
    assert walk == pytest.approx(np.sqrt((steps**2).sum()) / np.sqrt(steps).sum(), abs=0.15)


def test_a_period_of_sparse_counts_has_whole_bounds_that_hold():
    counts = np.random.default_rng(0).poisson(0.3, (200, 121))
    dates = pd.date_range("2024-01-01", periods=121)  # to the end of April
    data = pd.DataFrame(counts.T, dates).melt(var_name="item", ignore_index=False).reset_index()
    table = rnnforecast.forecast(data, id="item", until="2024-03-31", total_per="month")
    actual = counts[table["item"].astype(int), -30:].sum(axis=1)
    assert not (table[["lo_80", "hi_80"]] % 1).any(axis=None)
    assert 0.75 < ((table.lo_80 <= actual) & (actual <= table.hi_80)).mean() < 0.97


def test_a_gap_in_the_period_is_estimated_and_not_taken_as_zero():
    data = monthly()
    with collected(forward=False) as notices:
        gappy = rnnforecast.forecast(data.drop(index=49), total_per="year", horizon="2024-12")
    whole = rnnforecast.forecast(data, total_per="year", horizon="2024-12")
    assert "period-gaps" in codes(notices)
    assert gappy.actual[0] == pytest.approx(whole.actual[0] - data.revenue[49])
    assert gappy.forecast[0] == pytest.approx(whole.forecast[0], abs=15)


def test_a_period_that_the_horizon_cuts_says_where_it_ends():
    with collected(forward=False) as notices:
        table = rnnforecast.forecast(monthly(), total_per="year", horizon=5)
    assert table["to"].dt.strftime("%Y-%m").tolist() == ["2024-12", "2025-03"]
    assert "partial-period" in codes(notices)


def test_each_series_runs_to_the_date_from_its_own_end(stores):
    data = stores(["north", "south"], days=60)[:-2]
    table = rnnforecast.forecast(data, horizon="2024-03-05", point="mean")
    assert table.groupby("store").date.agg(["size", "max"]).to_numpy().tolist() == [
        [5, pd.Timestamp("2024-03-05")],
        [7, pd.Timestamp("2024-03-05")],
    ]
    sums = rnnforecast.forecast(data, horizon="2024-03-05", horizon_total=True)
    np.testing.assert_allclose(sums.forecast, table.groupby("store").forecast.sum(), rtol=1e-5)


@pytest.mark.parametrize(("end", "hours"), [("2024-03-30", 23), ("2024-10-26", 25)])
def test_a_date_holds_its_real_hours(end, hours):
    times = pd.date_range(end=f"{end} 23:00", periods=400, freq="h", tz="Europe/Berlin")
    data, sunday = pd.DataFrame({"time": times, "y": 2.0}), times[-1].date() + pd.Timedelta(days=1)
    assert len(rnnforecast.forecast(data, horizon=sunday)) == hours
    week = rnnforecast.forecast(data, horizon=sunday, total_per="week")
    assert (week.actual[0], week.forecast[0]) == (2 * 6 * 24, 2 * (6 * 24 + hours))


def test_a_model_trained_to_a_date_keeps_to_it(weekly):
    model = rnnforecast.train(weekly(100), horizon="2024-04-30", steps=0)
    assert rnnforecast.predict(model, weekly(110)).date.max() == pd.Timestamp("2024-04-30")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"horizon": "2024-09-30"}, "the data runs to 2024-10-01"),
        ({"horizon": "30/06/2025"}, "such as 2024-03-31"),
        ({"total_per": "week"}, "finer than the data, which is monthly"),
        ({"total_per": "year", "freq": "events"}, "needs dates"),
        ({"fiscal_start": 7}, "without --total-per"),
        ({"total_per": "year", "horizon_total": True}, "Keep one"),
    ],
)
def test_what_makes_no_period_is_refused_and_nothing_is_written(options, words, tmp_path):
    with pytest.raises(InputError, match=words):
        rnnforecast.forecast(monthly(), output="out.csv", **options)
    assert not list(tmp_path.iterdir())


def test_a_year_as_the_horizon_is_not_taken_for_a_number_of_months():
    data = pd.DataFrame({"month": pd.date_range("2021-01", periods=30, freq="MS"), "y": range(30)})
    with pytest.raises(InputError, match="--horizon 2024-12"):
        rnnforecast.forecast(data, horizon=2024)
    assert len(rnnforecast.forecast(data, horizon="2024-12")) == 18


def on_own_days(late, freq="7D"):
    firsts = {"north": "2023-01-02", "south": "2023-01-02", "late": late}
    return pd.concat(
        pd.DataFrame({"store": name, "date": pd.date_range(first, periods=39, freq=freq), "y": 9.5})
        for name, first in firsts.items()
    )


@pytest.mark.parametrize(("late", "period"), [("2023-01-04", "month"), ("2023-01-01", "week")])
def test_a_weekday_that_may_lie_in_another_period_is_refused(late, period):
    with pytest.raises(InputError, match=f"--total-per {period} .* late is dated on another day"):
        rnnforecast.forecast(on_own_days(late), total_per=period)


def test_a_series_alone_counts_its_own_weekdays():
    late = on_own_days("2023-01-04").query("store == 'late'")
    table = rnnforecast.forecast(late, total_per="month", horizon="2023-11")
    assert table.forecast.tolist() == pytest.approx([4 * 9.5, 5 * 9.5])


def test_weekdays_within_one_week_share_its_total():
    table = rnnforecast.forecast(on_own_days("2023-01-04"), total_per="week", horizon=1)
    assert table.date.tolist() == [pd.Timestamp("2023-10-02")] * 3


@pytest.mark.parametrize("end", ["2024-10-20", "2024-10-29"])
@pytest.mark.parametrize(
    ("freq", "options", "each"),
    [
        ("h", {}, 1),
        ("h", {"aggregate": "sum"}, 1),
        ("15min", {}, 4),
        ("15min", {"freq": "hourly", "aggregate": "sum"}, 4),
    ],
)
def test_october_has_745_hours_before_and_after_the_clocks_go_back(end, freq, options, each):
    times = pd.date_range("2024-09-01", end, freq=freq, tz="Europe/Berlin", inclusive="left")
    data = pd.DataFrame({"time": times, "kwh": 1.0})
    table = rnnforecast.forecast(data, total_per="month", horizon="2024-10-31", **options)
    assert table.forecast.item() == pytest.approx(745 * each, abs=0.1)
