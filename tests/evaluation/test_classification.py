"""`backtest` and `score` for states and labels."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics

import rnnforecast
from rnnforecast.errors import InputError

SMALL = {"hidden": 8, "steps": 8}
STATES = {"target": "state", "horizon": 7, "lookback": 14, **SMALL}


@pytest.fixture(scope="module")
def machines():
    """Two machines that rest at weekends, and now and then break down."""
    days, random = pd.date_range("2024-01-01", periods=91), np.random.default_rng(0)
    data = pd.DataFrame({"machine": np.repeat(["=a", "b"], 91), "date": np.tile(days, 2)})
    usual = np.where(data.date.dt.day_of_week < 5, "running", "idle")
    return data.assign(state=np.where(random.random(182) < 0.15, "down", usual))


@pytest.fixture(scope="module")
def result(machines):
    return rnnforecast.backtest(machines, folds=2, refit="once", **STATES)


@pytest.fixture(scope="module")
def runs():
    random = np.random.default_rng(0)
    data = pd.DataFrame({"run": np.repeat(np.arange(9), 6), "step": np.tile(np.arange(6), 9)})
    data["signal"] = random.normal(size=len(data))
    return data.assign(kind=data.run % 3 // 2, size=1.5 * data.run, up=1 * (data.signal > 0))


def test_a_backtest_of_states_agrees_with_its_table(result, machines):
    table, summary = result.table, result.summary
    assert list(table) == ["machine", "date", "forecast", "probability", "cutoff", "step", "actual"]
    known = machines.set_index(["machine", "date"]).state
    assert table.actual.tolist() == known[zip(table.machine, table.date, strict=True)].tolist()
    right = table.forecast == table.actual
    for part, column in (("by_fold", "cutoff"), ("by_step", "step"), ("by_series", "machine")):
        found = [entry["metrics"]["model"]["accuracy"] for entry in summary[part]]
        assert found == pytest.approx(list(right.groupby(table[column]).mean()))
    assert summary["metrics"]["model"]["macro_f1"] == pytest.approx(
        metrics.f1_score(table.actual, table.forecast, average="macro")
    )
    commonest = summary["metrics"]["most_frequent"]["accuracy"]
    assert commonest == pytest.approx((table.actual == "running").mean())


def test_a_later_state_changes_no_earlier_forecast(result, machines):
    cutoff = result.table.cutoff.min()
    changed = machines.assign(state=machines.state.mask(machines.date > cutoff, "a new state"))
    other = rnnforecast.backtest(changed, folds=2, refit="once", **STATES).table
    same, first = (table[table.cutoff == cutoff] for table in (result.table, other))
    assert set(first.actual) == {"a new state"}
    pd.testing.assert_frame_equal(same.drop(columns="actual"), first.drop(columns="actual"))


def test_stored_states_get_the_score_of_the_same_fold_in_a_backtest(cli, machines):
    machines.to_csv("states.csv", index=False)
    rnnforecast.train("states.csv", model="model.rnnf", until="2024-03-24", **STATES)
    cli("predict", "-o", "forecast.csv")
    scored, tried = (
        json.loads(cli(*words, "states.csv", "--model", "model.rnnf", "--json").out)
        for words in (["score", "forecast.csv"], ["backtest"])
    )
    assert scored["points"] == 14
    for part in ("by_fold", "by_step", "by_series", "confusion"):
        assert scored[part] == tried[part]
    assert scored["metrics"]["model"]["log_loss"] is None
    assert "--model" in cli("score", "forecast.csv", "states.csv", expect=2).err
    machines[machines.date > "2024-03-24"].to_csv("since.csv", index=False)
    assert "Majority" in cli("score", "forecast.csv", "since.csv", "--model", "model.rnnf").out


@pytest.mark.parametrize(
    ("label", "keys", "measure", "reference"),
    [
        ("kind", ["run"], "accuracy", metrics.accuracy_score),
        ("size", ["run"], "mae", metrics.mean_absolute_error),
        ("up", ["run", "step"], "accuracy", metrics.accuracy_score),
    ],
)
def test_labels_are_matched_by_id_and_time(runs, label, keys, measure, reference):
    model = rnnforecast.train(runs, id="run", time="step", target="signal", label=label, **SMALL)
    table = rnnforecast.predict(model, runs).sample(frac=1, random_state=0)
    truth = runs.assign(**{label: runs[label].mask(runs.run == 4)})
    summary = rnnforecast.score(table, truth, model=model).summary
    both = table.astype({"run": int}).merge(truth.dropna().drop_duplicates(keys), on=keys)
    assert summary["points"] == len(both)
    expected = reference(both[label], both.prediction)
    assert summary["metrics"]["model"][measure] == pytest.approx(expected)


def test_what_makes_no_sense_for_states_or_labels_is_refused(machines, runs):
    with pytest.raises(InputError, match="no network is shipped for states"):
        rnnforecast.backtest(machines, target="state", refit="never")
    with pytest.raises(InputError, match="use `predict`, then `score`"):
        rnnforecast.backtest(runs, id="run", label="kind")
    model = rnnforecast.train(runs, id="run", target="signal", label="kind", **SMALL)
    with pytest.raises(InputError, match="not one of the --model's classes"):
        rnnforecast.score(pd.DataFrame({"run": [0], "prediction": [7]}), runs, model=model)
