"""`backtest` and `score` on totals and adjustments."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rnnforecast
from rnnforecast.errors import InputError

ALL = "(all)"
OVER_TIME = [{}, {"horizon_total": True, "horizon": 10}, {"total_per": "month"}]


@pytest.fixture(scope="module")
def data(stores):
    return stores(days=200)  # to 18 July 2024


def real_sums(data, table):
    data = pd.concat([data, data.assign(store=ALL)])
    firsts, lasts = table.get("from", table.date), table.get("to", table.date)
    return [
        data.sales[(data.store == store) & data.date.between(first, last)].sum()
        for store, first, last in zip(table.store, firsts, lasts, strict=True)
    ]


@pytest.mark.parametrize("options", OVER_TIME)
def test_a_fold_is_the_forecast_that_its_cutoff_would_have_given(data, options):
    result = rnnforecast.backtest(data, refit="never", folds=2, totals=True, **options)
    table, summary = result.table, result.summary
    np.testing.assert_allclose(table.actual, real_sums(data, table))
    fold = table[table.cutoff == table.cutoff.max()].reset_index(drop=True)
    options = options | {"horizon": summary["horizon"], "totals": True}
    then = rnnforecast.forecast(data[data.date <= fold.cutoff[0]], **options)
    pd.testing.assert_frame_equal(fold.loc[:, :"hi_95"], then.loc[:, :"hi_95"], rtol=1e-4)
    errors = (table.forecast - table.actual).abs().groupby(table.store == ALL).mean()
    found = [part["metrics"]["model"]["mae"] for part in (summary, summary["totals"])]
    np.testing.assert_allclose(found, errors, rtol=0.01)


def test_folds_end_with_whole_periods(data):
    table = rnnforecast.backtest(data, refit="never", total_per="month", horizon=20).table
    assert set(table["to"].dt.strftime("%m-%d")) == {"04-30", "05-31", "06-30"}


@pytest.mark.parametrize(
    ("options", "name"), [*zip(OVER_TIME, ["a.csv", "b.csv", "c.xlsx"], strict=True)]
)
def test_stored_totals_are_scored_on_the_real_sums(data, options, name):
    made = rnnforecast.forecast(data, until="2024-06-10", totals=True, output=name, **options)
    newcomer = data[data.store == "north"].assign(store="new")
    result = rnnforecast.score(name, pd.concat([data, newcomer]))
    assert result.table.date.tolist() == made.date.tolist()
    np.testing.assert_allclose(result.table.actual, real_sums(data, made))
    assert result.summary["totals"]["points"] == (made.store == ALL).sum()


def test_the_simple_rules_know_what_was_booked_and_the_history_is_not_needed(data):
    north = data[data.store == "north"].set_index("date").sales
    made = rnnforecast.forecast(data, until="2024-06-10", total_per="month")
    [scores] = [
        x for x in rnnforecast.score(made, data).summary["by_series"] if x["series"] == "north"
    ]
    naive = north["2024-06-01":"2024-06-10"].sum() + 20 * north["2024-06-10"]
    assert scores["metrics"]["naive"]["bias"] == pytest.approx(naive - north["2024-06"].sum())
    later = rnnforecast.score(made, data[data.date > "2024-06-10"])
    np.testing.assert_allclose(later.table.actual, real_sums(data, made))


@pytest.mark.parametrize("rows", [slice(None, "2024-06-29"), slice("2024-06-15", None)])
def test_a_period_is_not_scored_on_a_part_of_it(data, rows):
    made = rnnforecast.forecast(data, until="2024-06-10", total_per="month")
    with pytest.raises(InputError, match="no whole set of values"):
        rnnforecast.score(made, data.set_index("date").sort_index()[rows].reset_index())


def test_sums_of_months_are_not_scored_on_days(stores):
    data = stores(days=800)
    options = {"freq": "monthly", "aggregate": "sum", "until": "2025-09-30", "horizon": 3}
    with pytest.raises(InputError, match="finer than"):
        rnnforecast.score(rnnforecast.forecast(data, total_per="quarter", **options), data)


@pytest.mark.parametrize(("truth", "words"), [(2.0, "helped"), (1.0, "did harm")])
def test_score_says_whether_the_adjustments_helped(data, cli, truth, words):
    change = pd.DataFrame({"store": ["north"], "start": "2024-07-10", "end": "2024-07-12"})
    made = rnnforecast.forecast(
        data, until="2024-07-04", adjust=change.assign(factor=2), output="plan.csv"
    )
    hit = (data.store == "north") & data.date.between("2024-07-10", "2024-07-12")
    data = data.assign(sales=data.sales * np.where(hit, truth, 1))
    rows = made.merge(data[hit])
    found = rnnforecast.score(made, data).summary["adjustments"]
    assert (found["points"], found["helped"]) == (3, words == "helped")
    assert found["unadjusted_mae"] == pytest.approx((rows.unadjusted - rows.sales).abs().mean())
    data.to_csv("sales.csv", index=False)
    assert f"The adjustments {words}" in cli("score", "plan.csv", "sales.csv").out


def test_a_delisted_item_counts_for_what_it_sold_and_then_for_nothing(data):
    data = data[(data.store != "east") | (data.date < "2024-04-10")]
    options = {"totals": True, "total_per": "quarter", "origin": "common"}
    made = rnnforecast.forecast(data, until="2024-06-10", **options)
    tried = rnnforecast.backtest(data, refit="never", horizon=20, folds=1, **options).table
    for table in (rnnforecast.score(made, data).table, tried):
        np.testing.assert_allclose(table.actual, real_sums(data, table))
        np.testing.assert_allclose(table.forecast, table.actual, rtol=0.02)


def test_periods_are_drawn_as_named_bars(weekly):
    options = {"until": "2024-03-10", "total_per": "month", "plot": "plan.svg"}
    rnnforecast.score(rnnforecast.forecast(weekly(), **options), weekly(), plot="score.svg")
    assert ">Mar 2024<" in Path("plan.svg").read_text()
    assert ">2024-03-31<" in Path("score.svg").read_text()


def test_weeks_start_on_monday_whichever_weekday_a_series_keeps():
    firsts = {"north": "2023-01-02", "south": "2023-01-02", "east": "2023-01-04"}
    sales = np.random.default_rng(0).normal(100, 5, 60)
    data = pd.concat(
        pd.DataFrame(
            {"store": store, "date": pd.date_range(first, periods=60, freq="7D"), "sales": sales}
        )
        for store, first in firsts.items()
    )
    table = rnnforecast.backtest(data, refit="never", folds=1, total_per="week").table
    assert set(table.date.dt.day_name()) == {"Monday"}


def test_a_fold_does_not_skip_a_closing_day_that_only_later_rows_show():
    days = pd.date_range("2022-01-01", "2023-12-31")
    data = pd.DataFrame({"date": days, "level": 100 + np.sin(np.arange(730))})
    data = data[days.strftime("%m-%d") != "12-25"]
    options = {"horizon": 10, "horizon_total": True, "refit": "never", "folds": 1}
    [fold] = rnnforecast.backtest(data, **options).table.itertuples()
    assert fold.actual == pytest.approx(data.level[-9:].sum())
    assert fold.forecast == pytest.approx(1000, rel=0.02)


def test_a_fold_does_not_leave_out_a_subtotal_that_only_later_rows_show(data):
    wide = data.pivot(index="date", columns="store", values="sales")
    wide["rest"] = wide.sum(axis=1).where(wide.index > "2024-04-01", 5 + wide.iloc[:, 0])
    long = wide.melt(ignore_index=False, value_name="sales").reset_index()
    for horizon, is_left_out in ((7, True), (120, False)):
        tried = rnnforecast.backtest(long, totals=True, horizon=horizon, refit="never", folds=1)
        assert ("rest" not in set(tried.table.store)) == is_left_out


def test_a_backtest_asks_about_zeros_that_only_later_rows_show():
    counts = np.random.default_rng(0).poisson(0.7, 200) + (np.arange(200) < 110)
    data = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=200), "units": counts})
    options = {"refit": "never", "folds": 1}
    with pytest.raises(InputError, match="--absent zero"):
        rnnforecast.backtest(data[counts > 0], horizon=90, **options)
    assert rnnforecast.backtest(data[counts > 0], horizon=14, **options).table.actual.min() == 0
