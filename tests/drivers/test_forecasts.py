"""Drivers from the file to the forecast."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import ThreadpoolController

import rnnforecast
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.data import read
from rnnforecast.drivers.adjustment import adjust, stretches
from rnnforecast.drivers.parts import parts_ahead
from rnnforecast.drivers.terms import Design
from rnnforecast.evaluation.driver_importance import driver_importance
from rnnforecast.forecasting.prediction import predict_at
from rnnforecast.notices import collected

PROMO = {"target": "sales", "future": "promo", "horizon": 7}


@pytest.fixture(scope="module")
def trained(promotions):
    data, ahead = promotions
    return rnnforecast.train(data[~ahead], steps=2, **PROMO)


@pytest.fixture
def files(trained, promotions):
    """The model and its history, with no future values."""
    data, ahead = promotions
    data[~ahead].to_csv("data.csv", index=False)
    rnnforecast.save(trained, "model.rnnf")


def planned(promotions, **changes):
    data, ahead = promotions
    return data.assign(sales=data.sales.mask(ahead), **changes)


def test_trailing_rows_give_the_plan_to_a_model_and_to_the_shipped_network(trained, promotions):
    data, ahead = promotions
    truth = data[ahead].sort_values(["store", "date"]).sales.to_numpy()
    given = planned(promotions)
    for table in (rnnforecast.predict(trained, given), rnnforecast.forecast(given, **PROMO)):
        assert np.abs(table.forecast / truth - 1).mean() < 0.05


def test_missing_values_are_named_by_column_series_and_date(cli, files, promotions):
    data, ahead = promotions
    message = cli("predict", "data.csv", expect=2).err
    assert (
        '"promo" is missing for "east", "north", "south" from 2024-04-30 to 2024-05-06' in message
    )
    lacking = (data.store == "north") & data.date.isin(pd.to_datetime(["2024-05-01", "2024-05-04"]))
    data[ahead & ~lacking].to_csv("plan.csv", index=False)
    message = cli("predict", "data.csv", "--future-data", "plan.csv", expect=2).err
    assert '"promo" is missing for "north" at 2024-05-01, at 2024-05-04.' in message
    assert "--future-template" in message


@pytest.mark.parametrize("name", ["plan.csv", "plan.xlsx"])
def test_a_template_has_the_rows_that_are_needed_and_is_never_overwritten(cli, files, name):
    assert not cli("predict", "data.csv", "--future-template", name).out
    plan = pd.read_csv(name) if name == "plan.csv" else pd.read_excel(name, engine="calamine")
    assert (list(plan), len(plan), plan.promo.count()) == (["store", "date", "promo"], 21, 0)
    assert "exists" in cli("predict", "data.csv", "--future-template", name, expect=2).err


def test_editing_the_plan_gives_a_what_if_forecast(cli, files):
    cli("predict", "data.csv", "--future-template", "plan.csv")
    plan = pd.read_csv("plan.csv").assign(promo=0)
    edited = (plan.store == "north") & (plan.date == "2024-05-02")
    forecasts = []
    for promo in (0, edited * 1):
        plan.assign(promo=promo).to_csv("plan.csv", index=False)
        forecasts.append(cli("predict", "data.csv", "--future-data", "plan.csv").table.forecast)
    lift = forecasts[1] / forecasts[0]
    assert lift[edited].item() == pytest.approx(1.5, rel=0.03)
    assert (lift[plan.store != "north"] == 1).all()


def test_a_template_keeps_known_values_and_has_one_row_for_several_targets(cli, promotions):
    given = planned(promotions, promo=promotions[0].promo.map({0: "none", 1: "flyer"}))
    given.assign(units=given.sales / 2).to_csv("data.csv", index=False)
    options = ["--future", "promo", "--horizon", 8, "--future-template", "-"]
    plan = cli("forecast", "data.csv", *options).table
    assert (len(plan), plan.promo.count(), set(plan.promo.dropna())) == (24, 21, {"none", "flyer"})
    assert (
        "none"
        in cli("forecast", "data.csv", "--future", "none", "--future-template", "-", expect=2).err
    )


def test_an_unseen_category_is_a_notice_and_counts_as_an_average_one(promotions):
    data, ahead = promotions
    kind = data.promo.map({0: "none", 1: "flyer"})
    forecasts = {}
    for name in ("none", "radio", "flyer", "FLYER"):
        with collected() as notices:
            given = planned(promotions, promo=kind.mask(ahead, name))
            forecasts[name] = rnnforecast.forecast(given, **PROMO).forecast.sum()
        told = [notice for notice in notices if notice.code == "unseen-category"]
        assert [(n.level, '"radio"' in n.message) for n in told] == [("info", True)] * (
            name == "radio"
        )
    assert forecasts["none"] < forecasts["radio"] < forecasts["flyer"] == forecasts["FLYER"]


def test_a_value_far_outside_training_is_capped_with_a_warning(trained, promotions):
    data, ahead = promotions
    with collected() as notices:
        wild, capped = (
            rnnforecast.predict(trained, planned(promotions, promo=data.promo.mask(ahead, value)))
            for value in (100, 1.5)
        )
    [warning] = [notice for notice in notices if notice.level == "warning"]
    assert (warning.code, "reaches 100" in warning.message) == ("driver-range", True)
    pd.testing.assert_frame_equal(wild, capped)


def test_a_column_of_marks_needs_no_values_ahead(promotions):
    data, ahead = promotions
    marks = data[~ahead].assign(promo=data.promo.replace(0, np.nan))
    plain = (data.sales / (1 + 0.5 * data.promo))[ahead].sum()
    assert rnnforecast.forecast(marks, **PROMO).forecast.sum() == pytest.approx(plain, rel=0.04)


def test_a_shut_shop_sells_nothing_even_if_it_has_never_opened(promotions):
    data, _ = promotions
    is_open = (data.promo == 0) & (data.store != "east")
    given = planned(promotions, promo=is_open * 1)
    table = rnnforecast.forecast(given.assign(sales=given.sales * is_open), **PROMO)
    table = table.merge(given.astype({"date": table.date.dtype}))
    assert ((table.hi_95 == 0) == (table.promo == 0)).all()


def test_importance_puts_the_real_driver_first_and_gives_noise_nothing(promotions):
    data = promotions[0]
    data = data.assign(noise=np.random.default_rng(9).normal(size=len(data)))
    trained = rnnforecast.train(data, steps=0, **PROMO | {"future": ("noise", "promo")})
    first, second = driver_importance(trained.model, read(data, trained.reading).panel)
    assert (first.name, first.role, second.importance, second.summary) == (
        "promo",
        "future",
        0,
        None,
    )
    assert 0.1 < first.importance < 0.3  # a quarter of the days are half as high again


@pytest.mark.parametrize("multiplicative", [True, False])
def test_no_value_after_a_cutoff_changes_its_forecast(stores, multiplicative):
    """With a horizon longer than the past one's lead."""
    data, random = stores(), np.random.default_rng(9)
    data = data.assign(
        price=random.uniform(1, 1.3, 360) * np.repeat([1, 10, 100], 120),
        visits=random.normal(size=360),
        sky=random.choice(["rain", "sun"], 360),
    )
    effect = 0.1 * data.visits.shift(3, fill_value=0) + 0.2 * (data.sky.shift(1) == "sun")
    effect -= data.price / np.repeat([1, 10, 100], 120)
    data["sales"] = data.sales * np.exp(effect) if multiplicative else data.sales + 200 * effect
    roles = {"target": "sales", "future": "price", "past": ("visits", "sky"), "holidays": "US"}
    trained = rnnforecast.train(data, horizon=7, steps=5, from_scratch=True, hidden=8, **roles)
    drivers = trained.model.drivers
    assert {"price", "visits", "sky"} <= drivers.effective

    day = data.groupby("store").cumcount()
    changed = data.assign(
        sales=data.sales.mask(day >= 100, -5 * data.sales),
        visits=data.visits.mask(day >= 100, 7.0),
        sky=data.sky.mask(day >= 100, "hail"),
        price=data.price.mask(day >= 107, 0.5),
    )

    def forecasts(frame, cut):
        panel = read(frame, trained.reading, trained.schema).panel
        panel = replace(panel, ids={"store": np.array(["east", "north", "unseen"], object)})
        return predict_at(trained.model, panel, Windows(np.arange(3), np.full(3, cut))).quantiles

    np.testing.assert_array_equal(forecasts(data, 100), forecasts(changed, 100))
    only_visits = data.assign(visits=changed.visits)
    assert (forecasts(data, 101) != forecasts(only_visits, 101)).any()


def test_a_model_with_drivers_forecasts_the_same_from_its_file(trained, files, promotions):
    given = planned(promotions)
    pd.testing.assert_frame_equal(*(rnnforecast.predict(m, given) for m in (trained, "model.rnnf")))


def test_a_model_can_be_continued_with_other_drivers_or_none(files, promotions):
    data = promotions[0].rename(columns={"promo": "offer"})
    for roles, used in (({"future": "offer"}, {"offer"}), ({}, None)):
        again = rnnforecast.train(data, target="sales", init="model.rnnf", steps=2, **roles)
        assert (again.model.drivers and again.model.drivers.used) == used


def test_each_series_is_checked_against_its_own_range(stores):
    data = stores(days=127)
    usual = data.store.map({"north": 1, "south": 10, "east": 100})
    cut = np.random.default_rng(0).uniform(0.8, 1, len(data))
    data, ahead = data.assign(sales=data.sales / cut, price=usual * cut), data.date > "2024-04-29"
    for slip, expected in ((1, []), (50, ['north: "price" reaches'])):
        price = data.price.mask(ahead & (data.store == "north"), data.price * slip)
        with collected() as notices:
            rnnforecast.forecast(data.assign(sales=data.sales.mask(ahead), price=price))
        assert [n.message[:22] for n in notices if n.code == "driver-range"] == expected


def test_effects_are_fitted_and_applied_on_one_blas_thread(promotions, monkeypatch):
    blas = ThreadpoolController().select(user_api="blas")
    numpys = [library for library in blas.lib_controllers if "numpy" in library.filepath]
    if not numpys:
        pytest.skip("NumPy brings no BLAS of its own here")
    seen, columns = set(), Design.columns

    def watched(*arguments):
        seen.add(numpys[0].num_threads)
        return columns(*arguments)

    monkeypatch.setattr(Design, "columns", watched)
    with blas.limit(limits=2):
        rnnforecast.forecast(planned(promotions))
        assert (seen, numpys[0].num_threads) == ({1}, 2)


def test_the_default_horizon_ends_with_the_drivers(promotions):
    assert rnnforecast.forecast(planned(promotions)).date.nunique() == 7


def test_an_offer_takes_sales_from_the_other_items_of_its_store(stores):
    data = stores([f"{shop}{item}" for shop in "ab" for item in "xy"], days=207)
    promo = (np.random.default_rng(0).random((2, 2, 207)) < 0.25) * 1
    promo[..., 200:], promo[0, 0, 202] = 0, 1
    data = data.assign(store=data.store.str[0], item=data.store.str[1], promo=promo.ravel())
    data["sales"] = (data.sales * (2**promo * 0.7 ** promo[:, ::-1]).ravel()).mask(
        data.date > data.date.max() - pd.Timedelta(days=7)
    )
    trained = rnnforecast.train(data, id=("store", "item"), horizon=7, steps=0)
    idle = data.assign(promo=data.promo.mask(data.sales.isna(), 0))
    with_it, without = (rnnforecast.predict(trained, one).forecast for one in (data, idle))
    assert (with_it / without)[2::7].tolist() == pytest.approx([2, 0.7, 1, 1], rel=0.03)
    panel = read(data, trained.reading, trained.schema).panel
    alone = predict_at(trained.model, panel, Windows(np.array([1]), np.array([200])))
    assert alone.point[0] == pytest.approx(with_it[7:14].to_numpy(), rel=1e-3)


def test_an_offer_whose_lift_varies_gets_a_wider_interval(promotions):
    data, ahead = promotions
    luck = np.exp(0.2 * data.promo * np.random.default_rng(0).normal(size=len(data)))
    table = rnnforecast.forecast(data.assign(sales=(data.sales * luck).mask(ahead)), **PROMO)
    table = table.merge(data.astype({"date": table.date.dtype}))
    widths = np.log(table.hi_80 / table.lo_80).groupby(table.promo).mean()
    assert widths[1] > 2 * widths[0]


@pytest.mark.parametrize("offset", [0, -150])
def test_the_named_parts_add_up_to_what_the_forecast_uses(learn, stores, offset):
    data, random = stores(days=207), np.random.default_rng(0)
    promo, visits = (random.random(621) < 0.3) * 1, random.normal(size=621)
    is_open = random.random(621) < 0.8
    sales = (data.sales * (1 + 0.5 * promo + 0.1 * np.roll(visits, 3)) + offset) * is_open
    data = data.assign(promo=promo, visits=visits, open=is_open * 1, sales=sales)
    data["sales"] = data.sales.mask(data.date > data.date.max() - pd.Timedelta(days=7))
    panel, drivers, _ = learn(data, future=("promo", "open"), past="visits")
    baseline, ends = random.uniform(50, 100, (3, 7)), Windows.at_ends(panel)
    amounts = parts_ahead(drivers, panel, 7).amounts(baseline)
    assert set(amounts) == {"promo", "open", "visits"}
    for steps in stretches(drivers, 7):
        whole = adjust(drivers, panel, ends, horizon=7, lead=steps.stop).restore(baseline, ends)
        found = baseline + sum(amounts.values())
        np.testing.assert_allclose(found[:, steps], whole[:, steps], atol=1e-3)


def test_the_manuals_order_covers_demand_and_grows_with_the_promotions():
    data = pd.read_csv(Path(__file__).parents[2] / "sample_data/store_sales.csv").dropna()
    ahead = data.date > "2025-11-16"
    sold = data[ahead].groupby("store").sales.sum().to_numpy()
    given = data.assign(sales=data.sales.mask(ahead))
    planned, always = (
        rnnforecast.forecast(one, horizon_total=True, quantile=0.95)
        for one in (given, given.assign(promo=data.promo.mask(ahead, 1)))
    )
    assert planned.q_95.to_numpy() == pytest.approx(1.1 * sold, rel=0.12)
    assert (planned.q_95 > planned.forecast).all() and planned.q_95.sum() > sold.sum()
    assert (always.forecast > 1.1 * planned.forecast).all()


def test_a_template_runs_to_the_end_of_a_period(cli, files):
    plan = cli("predict", "data.csv", "--total-per", "month", "--future-template", "-").table
    assert plan.date.max() == "2024-05-31"


def test_a_series_that_has_stopped_needs_no_planned_values():
    rng = np.random.default_rng(0)
    promo = (rng.random(122) < 0.15) | (np.arange(122) == 120)
    data = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=122), "promo": promo * 1})
    data["sales"] = pd.Series(100 + 50 * promo + rng.normal(0, 2, 122))[:120]
    data = pd.concat([data.assign(item="listed"), data[:70].assign(item="gone")])
    table = rnnforecast.forecast(data, horizon=2)
    assert table.item.tolist() == ["gone", "gone", "listed", "listed"]
    assert table.forecast.tolist() == pytest.approx([100, 100, 150, 100], rel=0.1)
