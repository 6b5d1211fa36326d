"""Frames come back as the caller had them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import rnnforecast


@pytest.mark.parametrize(
    "names",
    [
        pd.array([10, 2, 33], "int16"),
        pd.array([10.0, 2.5, 33.0], "float64"),
        pd.array([10, None, 33], "Int64"),
        pd.array(["007", "7", " x "], "string"),
        pd.Categorical(["b", "a", "c"], ["c", "b", "a", "unused"], ordered=True),
    ],
    ids=lambda names: str(names.dtype),
)
def test_ids_keep_their_type_and_their_series(stores, names):
    data = stores([0, 1, 2], days=28)
    data["store"] = names.take(data.store.to_numpy())
    table = rnnforecast.forecast(data, id="store", horizon=7)
    assert table.store.dtype == data.store.dtype
    both = table.merge(data, on="store")
    means = both.groupby("store", dropna=False, observed=True)[["forecast", "sales"]].mean()
    assert len(means) == 3
    np.testing.assert_allclose(means.forecast, means.sales, rtol=0.1)


def test_a_total_stands_among_ids_that_are_still_numbers(stores):
    table = rnnforecast.forecast(stores([5, 6], days=28), id="store", horizon=1, totals=True)
    assert table.store.tolist() == ["(all)", 5, 6]


def test_an_id_with_the_name_of_one_of_our_columns_keeps_its_type(stores):
    data = stores([5, 6], days=28).rename(columns={"store": "step"})
    table = rnnforecast.forecast(data, id="step", horizon=1, details=True)
    assert (table.input_step.tolist(), table.step.tolist()) == ([5, 6], [1, 1])


@pytest.mark.parametrize("given", [pl.DataFrame.clone, pl.DataFrame.lazy])
def test_polars_gives_polars_with_the_same_types_and_numbers(stores, given):
    data = stores([10, 2], days=28)
    types = {"store": pl.UInt8, "date": pl.Date}
    frame = pl.from_pandas(data).cast(types)
    table = rnnforecast.forecast(given(frame), id="store", horizon=2)
    expected = pl.from_pandas(rnnforecast.forecast(data, id="store", horizon=2)).cast(types)
    assert table.schema == expected.schema and table.equals(expected)
    as_read = rnnforecast.inspect(given(frame), id="store").table
    assert as_read.equals(frame.sort("store", "date").rename({"sales": "value"}))


def test_polars_ids_are_text_beside_a_total(stores):
    frame = pl.from_pandas(stores([5, 6], days=28))
    table = rnnforecast.forecast(frame, id="store", horizon=1, totals=True)
    assert table["store"].to_list() == ["(all)", "5", "6"]


@pytest.mark.parametrize("make", [pd.date_range, pd.period_range])
@pytest.mark.parametrize("name", [None, "day"])
def test_the_forecast_of_a_series_continues_its_index(weekly, make, name):
    days = make("2024-01-01", periods=31, freq="D", name=name)
    table = rnnforecast.forecast(pd.Series(weekly(28).sales.array, days[:28]), horizon=3)
    assert table.index.tolist() == days[28:].tolist() and table.index.name == name
    assert table.forecast.tolist() == rnnforecast.forecast(weekly(28), horizon=3).forecast.tolist()


def test_a_series_of_several_ids_keeps_the_levels_of_its_index(stores):
    sales = stores([5, 6], days=28).set_index(["store", "date"]).sales
    table = rnnforecast.forecast(sales, id="store", horizon=1)
    assert table.index.tolist() == [(n, pd.Timestamp("2024-01-29")) for n in (5, 6)]


@pytest.mark.parametrize("given", [pd.DataFrame.copy, pl.from_pandas])
def test_future_data_may_be_a_frame_and_a_model_does_not_keep_it(weekly, given):
    data = weekly().assign(promo=(np.random.default_rng(0).random(120) < 0.3).astype(int))
    data["sales"] *= 1 + data.promo
    plan = pd.DataFrame({"date": pd.date_range("2024-04-30", periods=2), "promo": [0, 1]})
    plan.to_csv("plan.csv", index=False)
    options = {"future": "promo", "horizon": 2, "steps": 0, "model": "m.rnnf"}
    rnnforecast.train(data, future_data=given(plan), **options)
    table = rnnforecast.predict("m.rnnf", data, future_data=given(plan))
    assert table.equals(rnnforecast.predict("m.rnnf", data, future_data="plan.csv"))
    with pytest.raises(rnnforecast.InputError, match="promo"):
        rnnforecast.predict("m.rnnf", data)
