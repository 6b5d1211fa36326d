import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rnnforecast
from rnnforecast.errors import InputError
from rnnforecast.evaluation.surprises import final_run

COLUMNS = ["store", "date", "flag", "actual", "expected", "detail"]
LAST = pd.Timestamp("2024-04-29")


def fleet(values, freq="D"):
    times = pd.date_range(end=LAST, periods=values.shape[1], freq=freq)
    names = [f"s{i:03}" for i in range(len(values))]
    return pd.DataFrame(
        {"store": np.repeat(names, len(times)), "date": np.tile(times, len(names))}
    ).assign(sales=values.ravel())


def flags(table):
    return dict(zip(table.store, table.flag, strict=True))


@pytest.fixture(scope="module")
def troubled(stores):
    data = stores(["spike", "shift", "out", "new", "gone", "closed", *"abcdef"])
    age = (LAST - data.date).dt.days
    data.loc[(data.store == "spike") & (age == 1), "sales"] *= 1.5
    data.loc[(data.store == "shift") & (age < 10), "sales"] *= 0.7
    data.loc[(data.store == "out") & (age < 4), "sales"] = 0
    data.loc[(data.store == "closed") & (age < 50), "sales"] = 0
    return data[((data.store != "new") | (age < 3)) & ((data.store != "gone") | (age >= 20))]


def test_each_kind_is_found_with_its_start_and_size(troubled):
    found = rnnforecast.review(troubled)
    assert list(found.columns) == COLUMNS
    assert [*zip(found.store, found.flag, (LAST - found.date).dt.days, strict=True)][3:] == [
        ("gone", "dormant", 19),
        ("closed", "dormant", 49),
        ("new", "short-history", 2),
    ]
    found = found.set_index("store").loc[["spike", "shift", "out"]]
    assert found.flag.tolist() == ["anomaly", "level-shift", "stock-out"]
    assert (LAST - found.date).dt.days.tolist() == [1, 9, 3]
    assert (found.actual / found.expected).tolist() == pytest.approx([1.5, 0.7, 0], abs=0.06)
    assert "below the forecast for 10 days" in found.detail["shift"]


@settings(derandomize=True, max_examples=3, deadline=None)
@given(st.sampled_from([1e-3, 1e6]), st.integers(0, 99))
def test_units_and_row_order_change_nothing(troubled, unit, seed):
    changed = troubled.assign(sales=troubled.sales * unit).sample(frac=1, random_state=seed)
    assert flags(rnnforecast.review(changed)) == flags(rnnforecast.review(troubled))


def test_a_calm_fleet_of_every_kind_gives_a_short_list():
    random, shape = np.random.default_rng(0), (100, 150)
    open_days = np.resize([0, 0, 1, 1, 1, 1, 1], 150)[::-1]
    kinds = [
        100 + random.normal(size=shape).cumsum(axis=1),
        random.lognormal(3, 0.5, shape),
        random.poisson(0.3, shape),
        random.poisson(50, shape) * open_days,
        (np.arange(150) + random.integers(30, size=(100, 1))) % 30 + random.normal(50, 0.1, shape),
        np.full(shape, 7.0),
    ]
    assert len(rnnforecast.review(fleet(np.concatenate(kinds)))) <= 4


def test_larger_misses_and_larger_series_come_first():
    values = np.tile(np.random.default_rng(0).normal(100, 1, 120), (3, 1)) * [[1], [1], [50]]
    values[:, -1] *= [1.3, 2, 1.3]
    assert rnnforecast.review(fleet(values)).store.tolist() == ["s002", "s001", "s000"]


@pytest.mark.parametrize(("factor", "ids"), [(1, []), (2, [7])])
def test_ids_come_back_with_their_type(stores, factor, ids):
    data = stores((3, 7))
    data.iloc[-1, -1] *= factor
    assert rnnforecast.review(data, id="store").store.tolist() == ids


def test_a_night_of_hourly_data_is_searched_and_recent_sets_how_far():
    day = 100 + 30 * np.sin(np.arange(600) * np.pi / 12)
    values = day + np.random.default_rng(0).normal(size=(2, 600))
    values[0, -15] += 40
    values[1, -40] += 40
    assert flags(rnnforecast.review(fleet(values, "h"))) == {"s000": "anomaly"}
    assert len(rnnforecast.review(fleet(values, "h"), recent="2d")) == 2


def test_what_a_driver_explains_is_not_reported_but_its_absence_is():
    random = np.random.default_rng(0)
    promo = random.random((4, 200)) < 0.15
    promo[:, -3:] = [False, False, True]
    values = random.normal(100, 2, promo.shape) * (1 + promo)
    values[0, -1] /= 2
    data = fleet(values).assign(promo=promo.ravel().astype(int))
    assert flags(rnnforecast.review(data, target="sales", future="promo")) == {"s000": "anomaly"}


def test_the_chance_of_a_run_follows_from_counting():
    events = np.array([[0, 1, 0, 0, 1, 1], [0, 1, 1, 0, 1, 1.0]])
    length, chance = final_run(events)
    start = (1 + 0.5) / (3 + 1)
    assert length.tolist() == [2, 2]
    assert chance.tolist() == pytest.approx([start * start / 2, 1])


@pytest.mark.parametrize("days", [2, 5, 6, 7, 12])
def test_a_very_short_series_is_reviewed(weekly, days):
    found = rnnforecast.review(weekly(days).assign(sales=np.arange(days) + 50.5))
    assert found.flag.tolist() == ["short-history"] * (days < 6)


def test_the_command_prints_writes_and_shows(cli, troubled, stores, monkeypatch):
    troubled.to_csv("data.csv", index=False)
    stores().to_csv("calm.csv", index=False)
    assert len(cli("review", "data.csv").table) == 6
    assert cli("review", "calm.csv").out.split() == [",".join(COLUMNS)]
    assert json.loads(cli("review", "data.csv", "--json", "--output", "r.csv").out)
    assert len(pd.read_csv("r.csv")) == 6
    assert "data.csv" in cli("review", "data.csv", "--output", "data.csv", expect=2).err
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    assert "6 of 12 series" in cli("review", "data.csv").out
    assert "Nothing needs a look" in cli("review", "calm.csv").out


def test_a_model_judges_data_read_its_own_way():
    folder = Path(__file__).parents[1] / "release/0.1.0"
    data, model = pd.read_csv(folder / "revenue.csv"), folder / "tuned-monthly.rnnf"
    data.iloc[-1, -1] *= 3
    assert rnnforecast.review(data, model=model).flag.tolist() == ["anomaly"]
    with pytest.raises(InputError, match="--season does not apply with --model"):
        rnnforecast.review(data, model=model, season=4)
    with pytest.raises(InputError, match="review needs a model that forecasts numbers"):
        rnnforecast.review(data, model=folder / "label.rnnf")


def test_short_steps_are_told_as_the_time_that_they_last():
    data = fleet(np.random.default_rng(0).normal(100, 1, (3, 600)), "5min")[:-120]
    assert rnnforecast.review(data).detail.tolist() == ["No value for 10 hours."]


def test_an_outage_that_has_ended_is_reported_from_its_start():
    day = 100 + 30 * np.sin(np.arange(600) * np.pi / 12 + np.arange(6)[:, None])
    values = day + np.random.default_rng(0).normal(0, 4, day.shape)
    values[:, -14:-6] = 0
    found = rnnforecast.review(fleet(values, "h"))
    assert len(found) == 6 and set(found.flag) == {"anomaly"}
    assert set(found.date) <= set(pd.date_range(end=LAST, periods=14, freq="h")[:8])


def test_routine_clean_ups_are_no_news_and_a_surge_is():
    random = np.random.default_rng(0)
    runs = [np.concatenate([*map(np.arange, random.integers(25, 60, 9))]) for _ in range(40)]
    values = 50 + 0.8 * np.array([run[:200] for run in runs]) + random.normal(0, 0.2, 200)
    values[0, -1] += 200
    assert flags(rnnforecast.review(fleet(values))) == {"s000": "anomaly"}


def test_series_are_dormant_though_nearly_all_are_but_not_beside_one_dated_ahead():
    data = fleet(np.random.default_rng(0).normal(100, 1, (30, 100)))
    data = data[(data.store == "s000") | (data.date <= LAST - pd.Timedelta(days=20))]
    assert rnnforecast.review(data).flag.tolist() == ["dormant"] * 29
    data["date"] += pd.Timestamp.now().normalize() + pd.Timedelta(days=19) - LAST
    assert rnnforecast.review(data).empty
