"""How labels and states are held out and scored."""

import numpy as np
import pytest

from rnnforecast.classification.baselines import baselines
from rnnforecast.classification.labels import Labels
from rnnforecast.classification.scoring import score_classifier
from rnnforecast.classification.splits import split_labels
from rnnforecast.core.classifier.task import Task
from rnnforecast.core.forecaster.windows import Windows


@pytest.mark.parametrize("seed", range(5))
def test_each_class_is_spread_evenly_over_the_folds(make_panel, seed):
    random = np.random.default_rng(seed)
    labels = random.permutation(np.repeat([0.0, 1, 2, 3], [*random.integers(4, 30, 3), 1]))
    truth = Labels("label", tuple("abcd"), labels, np.arange(len(labels) + 1))
    groups = split_labels(truth, make_panel(*labels[:, None]), random).groups
    for label in range(3):
        assert np.ptp(np.bincount(groups[labels == label], minlength=5)) <= 1
    assert groups[labels == 3] < 0, "a class of one is always taught"


@pytest.mark.parametrize("seed", range(5))
def test_states_are_taught_then_chosen_on_then_scored_in_time_order(make_panel, seed):
    random = np.random.default_rng(seed)
    lengths = random.integers(20, 90, 4)
    panel = make_panel(*(random.integers(2, size=length) for length in lengths))
    split = split_labels(
        Labels("categorical", ("a", "b"), panel.values, panel.offsets), panel, random
    )
    times = np.concatenate([np.arange(length) for length in lengths])
    scored, taught = np.isin(split.groups, split.scored), split.groups < 0
    chosen_on = times[~scored & ~taught]
    assert times[taught].max() < chosen_on.min() <= chosen_on.max() < times[scored].min()


def test_the_baselines_of_states_follow_from_counting():
    # Taught a a a b a a a b: a is followed by a 4 times and by b twice, and b once by a.
    values = np.array([0.0, 0, 0, 1, 0, 0, 0, 1, 1, 1])
    truth = Labels("categorical", ("a", "b"), values, np.array([0, 10]))
    origins = Windows(np.array([0, 0]), np.array([8, 8]))
    rules = baselines(truth, np.where(np.arange(10) < 8, values, np.nan), origins, np.arange(2))
    overall = np.array([6.5, 2.5]) / 9  # which counts as one more observation
    chain = np.array([(overall + np.array([4, 2])) / 7, (overall + np.array([1, 0])) / 2])
    np.testing.assert_allclose(rules["most_frequent"][0], (overall + np.array([6, 2])) / 9)
    np.testing.assert_allclose(rules["markov"], [chain[1], chain[1] @ chain])


def test_accuracy_macro_f1_and_confusion_follow_from_counting():
    actual, predicted = np.array([0.0, 0, 0, 1, 1, 2]), [0, 0, 1, 1, 0, 2]
    predicted_by = {"model": 0.1 + 0.7 * np.eye(3)[predicted], "majority": np.eye(3)[[0] * 6]}
    task, points = Task(shape="label", name="kind", classes=tuple("abc")), np.arange(6)
    scores = score_classifier(
        task, actual, predicted_by, origins=np.c_[points, points], held_out="all"
    )
    assert scores["confusion"]["counts"] == [[2, 1, 0], [1, 1, 0], [0, 0, 1]]
    assert scores["metrics"]["model"] == pytest.approx(
        {
            "accuracy": 4 / 6,
            "macro_f1": (2 / 3 + 1 / 2 + 1) / 3,
            "log_loss": -(4 * np.log(0.8) + 2 * np.log(0.1)) / 6,
        }
    )
    assert not scores["beats_baselines"] and "does not clearly beat" in scores["verdict"]
