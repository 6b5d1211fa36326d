import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import rnnforecast
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.core.gradients import forecast_sensitivity
from rnnforecast.evaluation import memory
from rnnforecast.forecasting.planning import window_builder
from rnnforecast.forecasting.prediction import predict_at

SMALL = {"from_scratch": True, "hidden": 8, "steps": 8}


def held_readings(count=3000):
    """The label is the reading at the latest mark, which came some thirty steps ago."""
    random = np.random.default_rng(0)
    data = pd.DataFrame({"step": np.arange(count), "reading": random.normal(size=count)})
    data["mark"] = (random.random(count) < 1 / 30).astype(int)
    return data.assign(held=data.reading.where(data["mark"] == 1).ffill())


def test_on_a_long_memory_task_the_plain_rnns_gradient_dies_first():
    data, found = held_readings(), {}
    for cell in ("rnn", "gru", "lstm"):
        model = rnnforecast.train(data, time="step", label="held", cell=cell, hidden=16, steps=60)
        found[cell] = rnnforecast.diagnose(model, data).gradient
    plain = found.pop("rnn")
    assert plain.flow == "vanishing"
    assert "--cell lstm" in plain.verdict
    for gated in found.values():
        assert gated.reach > 1.3 * plain.reach
        assert np.mean(gated.values[-16:]) > 30 * np.mean(plain.values[-16:])


@pytest.mark.parametrize("gaps", [[], [3, 30, 31, 55]], ids=["whole", "gaps"])
@pytest.mark.parametrize("lookback", [32, 56])
def test_the_sensitivity_to_each_value_agrees_with_finite_differences(
    weekly, make_panel, monkeypatch, lookback, gaps
):
    # Of a short history's two readings, only the likelier is traced.
    monkeypatch.setattr("rnnforecast.core.forecaster.inference._SHORT", 0)
    data = weekly(61)
    model = rnnforecast.train(data, horizon=1, lookback=lookback, season=[7, 28], **SMALL).model
    values = data.sales.to_numpy().copy()
    values[gaps] = np.nan
    nudges = 0.004 * np.eye(len(values))  # small, since medians have kinks
    nudged = make_panel(*(values + nudges), *(values - nudges))
    up, down = predict_at(model, nudged, Windows.at_ends(nudged)).point.reshape(2, -1)
    expected = np.abs(up - down)[::-1]

    panel = make_panel(values)
    builder, ends = window_builder(model.plan, panel), Windows.at_ends(panel)
    found = forecast_sensitivity(
        model.architecture, model.members[0], builder, ends, (7, 28), lookback
    )
    sizes = found.total[0, : len(values)]
    assert np.abs(sizes / sizes.sum() - expected / expected.sum()).sum() < 0.05


def test_large_recurrent_weights_make_the_gradient_explode(weekly):
    trained = rnnforecast.train(weekly(), cell="rnn", lookback=112, **SMALL | {"hidden": 64})
    [weights] = trained.model.members
    [name] = (name for name in weights if "weight_hh" in name)

    def flow(factor):
        model = replace(trained.model, members=(weights | {name: factor * weights[name]},))
        return rnnforecast.diagnose(replace(trained, model=model), weekly()).gradient.flow

    assert (flow(0.3), flow(12)) == ("vanishing", "exploding")


@pytest.mark.parametrize(
    ("factor", "flow", "reach"),
    [(0.5, "vanishing", 8 * 7), (0.95, "steady", 8 * 40), (1.2, "exploding", 8 * 40)],
)
def test_the_verdict_follows_the_gradients_growth(factor, flow, reach):
    found = memory.gradient_flow([factor ** np.arange(40)], 8, cell="gru", unit="day")
    assert (found.flow, found.reach) == (flow, reach)
    assert f"{reach} days" in found.verdict


def test_the_reach_holds_nine_tenths_of_the_sensitivity():
    found = memory.influence([0.5 ** np.arange(1000), 1e9 * 0.5 ** np.arange(30)], unit="hour")
    assert found.reach == 4  # 1 - 1/16 is the first sum past 0.9
    assert found.values[:2] == pytest.approx([0.5, 0.75])


def test_attention_is_located_where_its_weight_lies():
    found = memory.attention_focus([np.array([0.1, 0.1, 0.7, 0.1])], 8, unit="day")
    assert "17 to 24 days back, which get 70%" in found.verdict


def test_a_model_with_attention_shows_where_it_looks(cli, weekly):
    weekly().to_csv("sales.csv", index=False)
    rnnforecast.train("sales.csv", model="model.rnnf", attention=True, lookback=48, **SMALL)
    attention = json.loads(cli("diagnose", "--json").out)["attention"]
    assert attention["steps_back"] == [8, 16, 24, 32, 40, 48]
    assert sum(attention["values"]) == pytest.approx(1, abs=0.01)
    assert "Where attention looks" in cli("diagnose").out


def test_the_driver_that_matters_comes_first_with_its_name_as_typed(cli, weekly):
    data, random = weekly(300), np.random.default_rng(1)
    data["[bold]noise"], data["[red]promo"] = random.normal(size=300), random.random(300) < 0.3
    data["sales"] *= 1 + 0.5 * data["[red]promo"]
    data.to_csv("sales.csv", index=False)
    drivers = ["[bold]noise", "[red]promo"]
    rnnforecast.train("sales.csv", model="model.rnnf", target="sales", future=drivers, steps=0)
    first, second = json.loads(cli("diagnose", "--json").out)["drivers"]
    assert first["name"] == "[red]promo"
    assert first["importance"] > 0.1 > 10 * second["importance"]
    shown = cli("diagnose").out
    assert shown.index("[red]promo") < shown.index("[bold]noise")


def test_a_label_depends_on_the_channel_that_sets_it():
    random = np.random.default_rng(0)
    kind = np.repeat(random.choice(["low", "high"], 40), 12)
    data = pd.DataFrame({"run": np.repeat(np.arange(40), 12), "kind": kind})
    data["noise"], data["signal"] = random.normal(size=(2, len(data)))
    data["signal"] += 3 * (kind == "high")
    model = rnnforecast.train(data, id="run", label="kind", hidden=8, steps=20)
    first, second = rnnforecast.diagnose(model, data).drivers
    assert first.name == "signal"
    assert first.importance > 5 * second.importance


def test_clipping_is_counted_from_the_training_record(weekly):
    trained = rnnforecast.train(weekly(), **SMALL)
    record = replace(trained.model.record, steps=200, clipped_share=0.75)
    model = replace(trained, model=replace(trained.model, record=record))
    assert "in 150 of its 200 steps" in rnnforecast.diagnose(model, weekly()).clipping.verdict


def test_a_constant_series_has_no_gradient_and_says_so(cli, weekly):
    weekly().assign(sales=5).to_csv("sales.csv", index=False)
    rnnforecast.train("sales.csv", model="model.rnnf", target="sales", steps=0)
    assert "No gradient could be measured" in cli("diagnose").out
    assert json.loads(cli("diagnose", "--json").out)["gradient"] is None
