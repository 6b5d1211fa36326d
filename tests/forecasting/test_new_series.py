"""Series with no history, forecast from their attributes."""

import numpy as np
import pandas as pd
import pytest

import rnnforecast
from rnnforecast.errors import InputError
from rnnforecast.notices import collected

DAYS = pd.date_range("2024-01-01", periods=126)
NEXT = "2024-05-06"  # the Monday after
LEVELS = {"small": 50, "large": 400}
WEEKS = {"office": [1.3] * 5 + [0.25] * 2, "mall": [0.8] * 5 + [1.5] * 2}


def products(count, seed=0, *, spread=0.1, launched=False):
    """Size sets the level and place the week. A launch starts at a third, and takes ten days."""
    random, parts = np.random.default_rng(seed), []
    for index in range(count):
        size, place = list(LEVELS)[index % 2], list(WEEKS)[index // 2 % 2]
        first = random.integers(20, 100) if launched and index >= 12 else 0
        ramp = np.clip(1 / 3 + (np.arange(126) - first) / 15, 0, 1) if first else 1
        level = LEVELS[size] * np.exp(random.normal(0, spread))
        sales = level * np.resize(WEEKS[place], 126) * ramp * random.normal(1, 0.03, 126)
        columns = {"sku": f"p{seed}-{index}", "size": size, "place": place, "sales": sales}
        parts.append(pd.DataFrame({"date": DAYS, **columns})[first:])
    return pd.concat(parts, ignore_index=True)


def newcomers(**columns):
    return pd.DataFrame(
        {"sku": ["a", "b"], "size": "large", "place": "mall", "date": NEXT} | columns
    )


@pytest.fixture(scope="module")
def data():
    return products(40)


@pytest.fixture(scope="module")
def model(data):
    return rnnforecast.train(data, id="sku", static=("size", "place"), horizon=14, steps=0)


def grid(table, column="forecast"):
    return table[column].to_numpy().reshape(-1, 14)


def test_size_and_weekly_shape_follow_the_attributes_from_each_start(model, data):
    new = newcomers(size=list(LEVELS), place=list(WEEKS), date=[NEXT, "2024-05-11"])
    table = rnnforecast.predict(model, data, new_series=new)
    assert table.date.astype(str)[[0, 14]].tolist() == new.date.tolist()
    expected = [50 * np.resize(WEEKS["office"], 14), 400 * np.resize(np.roll(WEEKS["mall"], 2), 14)]
    np.testing.assert_allclose(grid(table), expected, rtol=0.15)


def test_the_intervals_hold_for_series_that_were_left_out(model):
    known, unknown = products(100, 1, spread=0.5), products(200, 2, spread=0.5)
    unknown = unknown[unknown.date >= DAYS[-14]]
    new = unknown.drop(columns="sales").groupby("sku").head(1)
    table = rnnforecast.predict(model, known[known.date < DAYS[-14]], new_series=new)
    table = table.merge(unknown.astype({"date": table.date.dtype}))
    assert len(table) == 200 * 14
    assert table.sales.between(table.lo_80, table.hi_80).mean() == pytest.approx(0.8, abs=0.08)


@pytest.mark.parametrize("zeros_before", [False, True])
def test_a_newcomer_ramps_up_as_earlier_launches_did(model, zeros_before):
    data = products(60, launched=True)
    if zeros_before:
        wide = data.pivot_table("sales", ["sku", "size", "place"], "date", fill_value=0)
        data = wide.melt(value_name="sales", ignore_index=False).reset_index()
    forecast = grid(rnnforecast.predict(model, data, new_series=newcomers()))[0]
    expected = 400 * np.resize(WEEKS["mall"], 14) * np.clip(1 / 3 + np.arange(14) / 15, 0, 1)
    np.testing.assert_allclose(forecast, expected, rtol=0.2)


def test_an_unseen_category_is_a_notice_and_a_wider_interval(model, data):
    with collected() as notices:
        table = rnnforecast.predict(model, data, new_series=newcomers(size=["large", "huge"]))
    [notice] = [notice for notice in notices if notice.code == "unseen-category"]
    assert notice.message.startswith('"b": "size"')
    seen, unseen = grid(table, "hi_80") / grid(table, "lo_80")
    assert (unseen > 3 * seen).all()


def test_negative_values_and_several_targets(data):
    data = data.assign(margin=data["size"].map({"small": -20, "large": 30}) + data.sales / 1000)
    model = rnnforecast.train(data, id="sku", static="size", horizon=14, steps=0)
    table = rnnforecast.predict(model, data, new_series=newcomers(size=list(LEVELS)))
    means = table.groupby(["target", "sku"]).forecast.mean().tolist()
    assert means == pytest.approx([-20, 30, 50, 400], rel=0.15)


def test_a_planned_promotion_lifts_a_newcomer_and_half_a_plan_is_refused(data):
    promo = np.random.default_rng(0).random(len(data)) < 0.2
    data = data.assign(sales=data.sales * (1 + promo), promo=promo * 1)
    model = rnnforecast.train(data, id="sku", static="size", future="promo", horizon=3, steps=0)
    plan = newcomers().drop(columns="date").assign(promo=[0, 1])
    plan = plan.merge(pd.DataFrame({"date": pd.date_range(NEXT, periods=3)}), how="cross")
    plain, lifted = np.split(rnnforecast.predict(model, data, new_series=plan).forecast.values, 2)
    np.testing.assert_allclose(lifted / plain, 2, rtol=0.03)
    assert len(rnnforecast.predict(model, data, new_series=newcomers())) == 6
    with pytest.raises(InputError, match='"promo" is missing for "b" at 2024-05-08'):
        rnnforecast.predict(model, data, new_series=plan[:-1])


@pytest.mark.parametrize(
    ("new", "options", "named"),
    [
        (newcomers(date="2020-01-01"), {}, "starts at 2020-01-01"),
        (newcomers(sku=["a", "p0-1"]), {}, 'history of "p0-1"'),
        (newcomers().drop(columns="size"), {}, 'no column "size"'),
        (newcomers(), {"samples": 5}, "--samples"),
    ],
)
def test_unusable_requests_are_refused(model, data, new, options, named):
    with pytest.raises(InputError, match=named):
        rnnforecast.predict(model, data, new_series=new, **options)


def test_two_series_are_too_few_to_learn_from(model):
    with pytest.raises(InputError, match="at least 3"):
        rnnforecast.predict(model, products(2), new_series=newcomers())


def test_the_command_draws_flags_and_keeps_its_input(cli, model, data, monkeypatch):
    rnnforecast.save(model, "model.rnnf")
    data.to_csv("data.csv", index=False)
    newcomers().to_csv("new.csv", index=False)
    command = ("predict", "data.csv", "--new-series", "new.csv")
    assert cli(*command, "--details").table.note.str.startswith("no history").all()
    assert "new.csv" in cli(*command, "--output", "new.csv", expect=2).err
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert "no history" in cli(*command).out
