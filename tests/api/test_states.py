"""A text target, forecast step by step with probabilities."""

import numpy as np
import pandas as pd
import pytest

import rnnforecast
from rnnforecast.errors import InputError
from rnnforecast.notices import collected

QUICK = {"target": "state", "horizon": 5, "lookback": 8, "season": 1, "threads": 1}
QUICK |= {"hidden": 16, "steps": 80, "learning_rate": 0.03}
# What follows "run" or "idle" depends on the state before it.
CYCLE = np.resize(["idle", "run", "run", "idle", "clean"], 320)


def history(states):
    return pd.DataFrame({"day": pd.date_range("2024-01-01", periods=len(states)), "state": states})


@pytest.fixture(scope="module")
def cycle():
    return rnnforecast.train(history(CYCLE[:300]), **QUICK)


@pytest.mark.parametrize("end", range(300, 305))
def test_the_cycle_is_continued_from_any_point(cycle, end):
    table = rnnforecast.predict(cycle, history(CYCLE[:end]))
    assert list(table) == ["day", "forecast", "probability"]
    assert list(table.forecast) == list(CYCLE[end : end + 5])
    assert list(table.day) == list(history(CYCLE).day[end : end + 5])


def test_memory_beats_the_markov_chain_and_the_most_frequent_state(cycle):
    accuracy = {name: figures["accuracy"] for name, figures in cycle.metrics["metrics"].items()}
    assert accuracy["model"] == 1 and accuracy["most_frequent"] == pytest.approx(0.4)
    assert accuracy["markov"] <= 0.6 and cycle.metrics["beats_baselines"]


def test_top_gives_the_states_in_order_of_probability(cycle):
    table = rnnforecast.predict(cycle, history(CYCLE), top=3, horizon=2, details=True)
    chances = table.filter(like="probability").to_numpy()
    assert (np.diff(chances) <= 0).all() and chances.sum(axis=1) == pytest.approx(1, abs=3e-6)
    assert set(table.filter(like="forecast").iloc[0]) == {"idle", "run", "clean"}
    assert list(table.step) == [1, 2]


def test_states_drawn_at_random_get_their_frequencies():
    frame = history(np.random.default_rng(0).choice(["dry", "wet"], 1200, p=[0.75, 0.25]))
    trained = rnnforecast.train(frame, **QUICK | {"steps": 40})
    table = rnnforecast.predict(trained, frame)
    assert set(table.forecast) == {"dry"}
    assert table.probability.mean() == pytest.approx(0.75, abs=0.1)
    assert not trained.metrics["beats_baselines"]


def test_a_future_driver_sets_the_state_and_must_be_given():
    plan = np.random.default_rng(0).integers(2, size=305)
    frame = history(np.where(plan, "run", "idle")).assign(plan=plan)
    frame.loc[300:, "state"] = None
    trained = rnnforecast.train(frame, future="plan", **QUICK | {"steps": 40})
    assert list(rnnforecast.predict(trained, frame).forecast == "run") == list(plan[300:] == 1)
    with pytest.raises(InputError, match=r'"plan".*2024-10-30'):
        rnnforecast.predict(trained, frame[:303])


def test_an_unseen_state_is_a_notice(cycle):
    with collected(forward=False) as notices:
        table = rnnforecast.predict(cycle, history([*CYCLE[:40], "on fire", *CYCLE[41:60]]))
    assert '"on fire"' in {notice.code: notice.message for notice in notices}["unseen-category"]
    assert set(table.forecast) <= set(CYCLE)


def test_text_is_forecast_only_on_request():
    with pytest.raises(InputError, match="Name one with --target"):
        rnnforecast.train(history(CYCLE))


@pytest.mark.parametrize("intact", [150, 40, 8, 1])
def test_a_damaged_column_of_numbers_never_becomes_states(intact):
    cells = np.array([*map(str, range(100, 100 + intact)), *["broken"] * (200 - intact)])
    with pytest.raises(InputError, match="not numbers"):
        rnnforecast.train(history(np.random.default_rng(0).permutation(cells)), **QUICK)
