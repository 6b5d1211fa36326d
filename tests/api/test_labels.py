"""`--label`: one class or number for each sequence, or for each step."""

import numpy as np
import pandas as pd
import pytest

import rnnforecast
from rnnforecast.errors import InputError
from rnnforecast.notices import collected

QUICK = {"id": "run", "hidden": 12, "steps": 30, "learning_rate": 0.03, "threads": 1}
UNTRAINED = QUICK | {"steps": 0}


def runs(count, seed):
    """Of unequal length. `hum` tells the `trend` and the `size`, and `level` its own `side`."""
    random, parts = np.random.default_rng(seed), []
    for run in range(count):
        length, size = random.integers(10, 20), random.uniform(1, 3)
        ramp = np.linspace(-size, size, length) * (1, -1)[run % 2]
        level = random.normal(size=length)
        columns = {
            "run": f"r{run}",
            "step": np.arange(length),
            "hum": ramp + random.normal(0, 0.1, length),
            "level": level,
            "trend": ("rising", "falling")[run % 2],
            "size": 1000 * size,
            "side": np.where(level > 0, "above", "below"),
        }
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True)


TAUGHT, NEW = runs(40, seed=0), runs(20, seed=1)
UNLABELLED = NEW[["run", "step", "hum", "level"]]


def each(frame, column):
    return frame.groupby("run", sort=False)[column].first().to_numpy()


@pytest.fixture(scope="module")
def trend():
    return rnnforecast.train(TAUGHT, label="trend", **QUICK)


@pytest.fixture(scope="module")
def side():
    return rnnforecast.train(TAUGHT, label="side", **QUICK)


def test_new_sequences_get_the_class_that_only_their_order_tells(trend):
    table = rnnforecast.predict(trend, UNLABELLED)
    assert list(table) == ["run", "prediction", "probability"]
    assert list(table.prediction) == list(each(NEW, "trend"))
    assert table.probability.between(0.7, 1).all()


def test_every_sequence_is_held_out_once_beside_the_majority(trend):
    scores = trend.metrics
    assert (scores["shape"], scores["points"], scores["beats_baselines"]) == ("label", 40, True)
    assert scores["confusion"] == {"classes": ["falling", "rising"], "counts": [[20, 0], [0, 20]]}
    # Always one of two equal classes: its F1 is 2/3, and the other's is 0.
    expected = {"accuracy": 0.5, "macro_f1": 1 / 3, "log_loss": np.log(2)}
    assert scores["metrics"]["majority"] == pytest.approx(expected)


def test_labels_that_nothing_predicts_are_reported_as_such():
    coins = np.random.default_rng(0).permutation(["heads", "tails"] * 20)
    frame = TAUGHT.assign(coin=coins[pd.factorize(TAUGHT.run)[0]])
    with collected(forward=False) as notices:
        trained = rnnforecast.train(frame, label="coin", **QUICK)
    assert trained.metrics["metrics"]["model"]["accuracy"] < 0.72
    assert "no-better-than-naive" in [notice.code for notice in notices]
    assert rnnforecast.predict(trained, UNLABELLED).probability.mean() < 0.75


def test_a_small_difference_on_a_large_shared_shape_is_found():
    def days(count, seed):
        values = 100 * np.sin(np.arange(24) / 4) + np.random.default_rng(seed).normal(
            size=(count, 24)
        )
        values[::2, 17:20] += 4
        run = np.repeat(np.arange(count), 24)
        return pd.DataFrame({"run": run, "load": values.ravel(), "kind": run % 2})

    table = rnnforecast.predict(rnnforecast.train(days(40, 0), label="kind", **QUICK), days(50, 1))
    assert np.mean(table.prediction == np.arange(50) % 2) > 0.9


def test_an_answer_ignores_other_sequences_and_a_label_that_is_present(trend):
    together = rnnforecast.predict(trend, UNLABELLED).iloc[[3]].reset_index(drop=True)
    alone = rnnforecast.predict(trend, NEW[NEW.run == "r3"].assign(trend="rising"))
    pd.testing.assert_frame_equal(alone, together, atol=1e-5)


def test_top_ranks_all_the_classes_there_are(trend):
    table = rnnforecast.predict(trend, UNLABELLED, top=5)
    assert list(table)[1:] == ["prediction", "probability", "prediction_2", "probability_2"]
    assert (table.prediction != table.prediction_2).all()
    np.testing.assert_allclose(table.probability + table.probability_2, 1, atol=2e-6)


@pytest.mark.filterwarnings("error")
def test_gaps_outliers_and_odd_lengths_get_probabilities(trend):
    odd = {"one": [1.0], "gappy": [-2, np.nan, np.nan, 2], "wild": [0, 1e12, 0], "long": range(900)}
    frame = pd.concat(
        pd.DataFrame({"run": run, "step": range(len(hum)), "hum": hum, "level": np.nan})
        for run, hum in odd.items()
    )
    table = rnnforecast.predict(trend, frame)
    assert len(table) == 4 and table.probability.between(0.5, 1).all()


def test_a_number_is_learned_in_its_own_units():
    trained = rnnforecast.train(TAUGHT, label="size", **QUICK | {"steps": 50})
    table = rnnforecast.predict(trained, UNLABELLED)
    assert list(table) == ["run", "prediction"]
    assert np.abs(table.prediction - each(NEW, "size")).mean() < 200
    # Uniform over a range of 2,000, whose median is off by 500 on average.
    assert trained.metrics["metrics"]["median"]["mae"] == pytest.approx(500, rel=0.2)
    assert rnnforecast.predict(trained, UNLABELLED, max=1500).prediction.max() == 1500
    with pytest.raises(InputError, match="--top ranks classes"):
        rnnforecast.predict(trained, UNLABELLED, top=2)


def test_a_few_whole_numbers_are_classes_unless_told_otherwise():
    frame = TAUGHT.assign(grade=np.where(TAUGHT.trend == "rising", 3, 7))
    as_class, as_number = (
        rnnforecast.predict(rnnforecast.train(frame, label="grade", **UNTRAINED | more), UNLABELLED)
        for more in ({}, {"label_type": "number"})
    )
    assert set(as_class.prediction) <= {3, 7} and "probability" in as_class
    assert set(as_number.prediction) == {5}


@pytest.mark.parametrize("role", ["past", "target"])
def test_a_channel_may_be_text(role):
    trained = rnnforecast.train(
        TAUGHT[["run", "trend"]].assign(sound=np.where(TAUGHT.hum > 0, "loud", "soft")),
        label="trend",
        **QUICK | {role: "sound"},
    )
    table = rnnforecast.predict(trained, NEW.assign(sound=np.where(NEW.hum > 0, "loud", "soft")))
    assert list(table.prediction) == list(each(NEW, "trend"))


def test_too_few_sequences_give_a_model_with_no_figures():
    scores = rnnforecast.train(runs(4, seed=0), label="trend", **UNTRAINED).metrics
    assert scores["metrics"]["model"]["accuracy"] is None and "too few" in scores["reason"]


def test_the_seed_repeats_a_model():
    first, again, other = (
        rnnforecast.predict(
            rnnforecast.train(TAUGHT, label="trend", **QUICK | {"steps": 2, "seed": seed}), NEW
        )
        for seed in (1, 1, 2)
    )
    assert first.equals(again) and not first.equals(other)


def test_a_label_that_varies_is_given_for_each_step(side):
    table = rnnforecast.predict(side, UNLABELLED)
    assert list(table) == ["run", "step", "prediction", "probability"]
    assert (list(table.run), list(table.step)) == (list(NEW.run), list(NEW.step))
    assert np.mean(table.prediction == NEW.side) > 0.9
    assert (side.metrics["shape"], side.metrics["points"]) == ("aligned", len(TAUGHT))


def test_a_steps_label_depends_on_nothing_later(side):
    whole = rnnforecast.predict(side, UNLABELLED)
    early = rnnforecast.predict(side, UNLABELLED[NEW.step < 6])
    pd.testing.assert_frame_equal(whole[whole.step < 6].reset_index(drop=True), early, atol=1e-5)


def test_one_long_sequence_is_scored_on_its_latest_steps():
    level = np.random.default_rng(0).normal(size=400)
    frame = pd.DataFrame({"level": level, "echo": np.r_[np.nan, 50 + 10 * level[:-1]]})
    options = QUICK | {"id": (), "lookback": 8}
    scores = rnnforecast.train(frame, label="echo", **options).metrics
    assert (scores["points"], scores["held_out"]) == (60, "the latest part of the data")
    assert scores["metrics"]["model"]["mae"] < scores["metrics"]["median"]["mae"] / 2


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (TAUGHT.assign(trend="flat"), {}, "the same value throughout"),
        (TAUGHT, {"label_type": "number"}, "holds text"),
        (TAUGHT, {"attention": True}, "--attention is for forecasts of numbers"),
        (TAUGHT[["run", "side", "trend"]], {}, "Name a column of text with --past"),
    ],
)
def test_what_cannot_be_learned_is_refused(frame, options, message):
    with pytest.raises(InputError, match=message):
        rnnforecast.train(frame, label="trend", **QUICK | options)


def test_predict_refuses_a_lost_channel_and_options_for_forecasts(trend):
    with pytest.raises(InputError, match='no column "hum"'):
        rnnforecast.predict(trend, UNLABELLED.drop(columns="hum"))
    with pytest.raises(InputError, match="--samples needs a model that forecasts numbers"):
        rnnforecast.predict(trend, UNLABELLED, samples=2)
