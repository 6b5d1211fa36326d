import json

import numpy as np
import pandas as pd
import pytest

import rnnforecast
from rnnforecast.errors import InputError
from rnnforecast.notices import collected

NUMBERS = ["forecast", "lo_80", "hi_80", "lo_95", "hi_95"]
DRIVERS = {"target": "sales", "future": "promo", "past": ["visits", "weather"]}
QUICK = {"horizon": 7, "refit": "never"}


@pytest.fixture(scope="module")
def shops(stores):
    """Sales that follow today's promotion and the visits of a week ago."""
    data, random = stores(days=140), np.random.default_rng(0)
    data["promo"] = (random.random(len(data)) < 0.3).astype(float)
    data["visits"] = random.normal(size=len(data))
    data["weather"] = random.choice(["rain", "sun"], len(data))
    data["sales"] *= 1 + 0.4 * data.promo + 0.1 * data.visits.shift(7, fill_value=0)
    return data


@pytest.fixture(scope="module")
def result(shops):
    data = shops[["store", "date", "sales"]]
    return rnnforecast.backtest(data, folds=4, step=5, **QUICK)


def rewritten_after(data, cutoff):
    """Another scale, sign and season, and other drivers. Only the planned promotions stand."""
    random, later = np.random.default_rng(1), data.date > cutoff
    other = data.assign(
        sales=5000 * np.sin(np.arange(len(data))) - 1000,
        visits=random.normal(50, 20, len(data)),
        weather=random.choice(["fog", "hail", "sun"], len(data)),
        promo=data.promo.mask(data.date > cutoff + pd.Timedelta(days=7), 9 - data.promo),
    )
    newcomer = other[later & (other.store == "north")].assign(store="a newcomer")
    return pd.concat([newcomer, data[~later], other[later]])


@pytest.mark.parametrize(
    "options",
    [
        {"refit": "always", "from_scratch": True, "hidden": 8, "steps": 6},
        {"refit": "once", "steps": 4},
        {"refit": "never"},
    ],
    ids=lambda options: options["refit"],
)
def test_nothing_after_a_cutoff_changes_its_forecasts(shops, options):
    cutoff = shops.date.max() - pd.Timedelta(days=14)
    tables = [
        rnnforecast.backtest(data, horizon=7, folds=2, **DRIVERS, **options).table
        for data in (shops, rewritten_after(shops, cutoff))
    ]
    (same, later), (other, other_later) = (
        (rows[rows.cutoff == cutoff], rows[rows.cutoff > cutoff])
        for rows in (t.query("store != 'a newcomer'").set_index(["store", "date"]) for t in tables)
    )
    assert len(same) == 3 * 7
    assert (same.actual != other.actual.reindex(same.index)).all()
    pd.testing.assert_frame_equal(same[NUMBERS], other[NUMBERS].loc[same.index], check_exact=True)
    assert (later.forecast != other_later.forecast.reindex(later.index)).all()


def test_a_fold_is_what_train_and_predict_would_have_given_on_the_day(weekly):
    options = {"horizon": 7, "from_scratch": True, "hidden": 8, "steps": 6}
    data = weekly()
    always, once = (
        rnnforecast.backtest(data, folds=2, refit=refit, **options).table[NUMBERS][7:]
        for refit in ("always", "once")
    )
    for fold, end in ((always, -7), (once, -14)):
        expected = rnnforecast.predict(rnnforecast.train(data[:end], **options), data[:-7])
        np.testing.assert_allclose(fold, expected[NUMBERS], rtol=1e-5)
    assert not np.allclose(always, once)


def test_a_given_model_is_tried_only_on_what_came_after_its_training(weekly):
    data = weekly()
    model = rnnforecast.train(data, horizon=7, steps=0, until=data.date[99].date())
    table = rnnforecast.backtest(data, model=model).table
    assert table.cutoff.unique().tolist() == [data.date[105], data.date[112]]
    np.testing.assert_allclose(
        table.forecast[7:], rnnforecast.predict(model, data[:113], until=None).forecast, rtol=1e-5
    )
    with pytest.raises(InputError, match="20 steps that the model was not trained on"):
        rnnforecast.backtest(data, model=model, folds=3)
    with pytest.raises(InputError, match="--hidden has no effect with --model"):
        rnnforecast.backtest(data, model=model, hidden=8)


def test_the_table_has_every_forecast_beside_its_actual_value(result, shops):
    table = result.table
    assert list(table) == ["store", "date", *NUMBERS, "cutoff", "step", "actual"]
    assert len(table) == 3 * 4 * 7
    assert ((table.date - table.cutoff).dt.days == table.step).all()
    known = shops.set_index(["store", "date"]).sales
    assert table.actual.tolist() == known[zip(table.store, table.date, strict=True)].tolist()


@pytest.mark.parametrize(
    ("part", "column"), [("by_fold", "cutoff"), ("by_step", "step"), ("by_series", "store")]
)
def test_each_breakdown_agrees_with_the_table(result, shops, part, column):
    table, known = result.table, shops.set_index(["store", "date"]).sales

    def sales_at(times):
        return known[zip(table.store, times, strict=True)].to_numpy()

    expected = {
        ("model", "mae"): (table.forecast - table.actual).abs(),
        ("model", "coverage_80"): table.actual.between(table.lo_80, table.hi_80),
        ("naive", "bias"): sales_at(table.cutoff) - table.actual,
        ("seasonal_naive", "bias"): sales_at(table.date - pd.Timedelta(days=7)) - table.actual,
    }
    for (who, measure), values in expected.items():
        found = [entry["metrics"][who][measure] for entry in result.summary[part]]
        assert found == pytest.approx(list(values.groupby(table[column], sort=False).mean()), 1e-4)
        assert result.summary["metrics"][who][measure] == pytest.approx(values.mean(), 1e-4)


def test_mase_is_scaled_by_the_history_before_each_cutoff(weekly):
    data = weekly()
    data.loc[113:, "sales"] *= 10
    result = rnnforecast.backtest(data, folds=1, **QUICK)
    figures = result.summary["metrics"]["model"]
    assert figures["mase"] == pytest.approx(figures["mae"] / data.sales[:113].diff(7).abs().mean())


def test_the_worst_series_is_the_one_that_broke_not_the_largest(stores):
    data = stores(("small", "large", "larger"))
    data.loc[data.store == "larger", "sales"] *= 1e6
    data.loc[113:119, "sales"] *= 3
    worst = rnnforecast.backtest(data, folds=1, **QUICK).summary["worst_series"]
    assert (worst[0]["series"], worst[0]["ids"], len(worst)) == ("small", {"store": "small"}, 3)


def test_gaps_are_not_scored_and_a_closed_series_is_named(stores):
    data = stores().drop(index=[116, *range(180, 240)])
    with collected(forward=False) as notices:
        result = rnnforecast.backtest(data, folds=2, **QUICK)
    assert (result.summary["points"], result.summary["series"]) == (2 * 14 - 1, 2)
    assert result.table.actual.isna().sum() == 1
    assert "south" in {notice.code: notice.message for notice in notices}["not-backtested"]


def test_an_option_that_would_do_nothing_is_refused(weekly):
    with pytest.raises(InputError, match="--steps has no effect with --refit never"):
        rnnforecast.backtest(weekly(), steps=5, **QUICK)


def test_the_command_shows_each_breakdown_and_states_its_folds(cli, stores):
    stores(("[red]north", "south")).to_csv("sales.csv", index=False)
    run = cli("backtest", "sales.csv", "--refit", "never", "--level", 50, "-o", "folds.csv")
    for words in ("By fold", "By steps ahead", "[red]north", "Seasonal naive", "50% interval"):
        assert words in run.out
    assert "3 cutoffs from 2024-03-18 to 2024-04-15" in run.err
    assert len(pd.read_csv("folds.csv")) == 2 * 3 * 14


def test_an_accuracy_limit_trips_after_the_figures_are_out(cli, weekly):
    weekly().to_csv("sales.csv", index=False)
    run = cli("backtest", "sales.csv", "--refit", "never", "--json", "--max-wape", 1e-6, expect=4)
    assert json.loads(run.out)["metrics"]["model"]["wape"] > 1e-6
    assert "WAPE in the backtest" in run.err
