"""What every cell and option owes its user: it learns, is saved and loaded, and runs in NumPy."""

import numpy as np
import pandas as pd
import pytest
import torch

import rnnforecast
from rnnforecast.core.classifier import numpy_network
from rnnforecast.core.classifier.inputs import input_builder
from rnnforecast.core.classifier.network import ClassifierNetwork
from rnnforecast.core.forecaster.batch import map_arrays
from rnnforecast.core.forecaster.features import make_features
from rnnforecast.core.forecaster.network import Network
from rnnforecast.core.forecaster.numpy_network import forward
from rnnforecast.core.forecaster.shipped import shipped_weights
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.core.nn.layers import load_weights, weights_of
from rnnforecast.data import read
from rnnforecast.forecasting.planning import window_builder
from rnnforecast.settings.reading import ReadSettings

HYBRID = {"decoder": "recursive", "attention": True, "convolution": True}
CHOICES = {
    "lstm": {},
    "gru": {"cell": "gru"},
    "tanh": {"cell": "rnn"},
    "relu": {"cell": "rnn", "activation": "relu"},
    "stacked-dropout-mse": {"layers": 2, "dropout": 0.1, "loss": "mse"},
    "recursive": {"decoder": "recursive"},
    "attention": {"attention": True},
    "convolution": {"convolution": True},
    "truncate": {"truncate": 8},
    "gru-hybrid": HYBRID | {"cell": "gru", "truncate": 8},
    "rnn-hybrid": HYBRID | {"cell": "rnn", "truncate": 8},
}
# With no season named, no profile holds the pattern: the weights have to.
SMALL = {"horizon": 12, "lookback": 16, "season": 1, "from_scratch": True, "threads": 1}
SMALL |= {"hidden": 16, "layers": 1, "steps": 200, "learning_rate": 0.015}
PLANTED = np.resize([-3.0, 5.0, 1.0], 132)
HISTORY = pd.DataFrame({"y": PLANTED[:120] + np.random.default_rng(0).normal(0, 0.1, 120)})


def error(model):
    return np.abs(rnnforecast.predict(model, HISTORY).forecast - PLANTED[120:]).mean()


def test_the_planted_pattern_has_to_be_learned():
    assert error(rnnforecast.train(HISTORY, **SMALL | {"steps": 0})) > 2


@pytest.mark.parametrize("choice", CHOICES)
def test_it_learns_saves_loads_and_agrees(choice):
    trained = rnnforecast.train(HISTORY, **SMALL | CHOICES[choice])
    assert error(trained) < 1

    rnnforecast.save(trained, "model.rnnf")
    loaded = rnnforecast.load("model.rnnf")
    pd.testing.assert_frame_equal(*(rnnforecast.predict(m, HISTORY) for m in (trained, loaded)))
    architecture, (weights,) = loaded.model.architecture, loaded.model.members
    for name, value in CHOICES[choice].items():
        assert (
            getattr(architecture if hasattr(architecture, name) else loaded.model.settings, name)
            == value
        )

    network = Network(architecture)
    assert weights.keys() == weights_of(network).keys()
    silent = {name for name, value in weights.items() if not value.any()}
    assert silent <= {"combiner.query.weight"}  # with no season, there are no analogs to query
    load_weights(network, weights)
    features = make_features(HISTORY.y.to_numpy()[None, -16:].copy(), (), lookback=16, horizon=16)
    in_torch = network(map_arrays(torch.tensor, features)).quantiles.detach()
    in_numpy = forward(architecture, weights, features).quantiles
    np.testing.assert_allclose(in_numpy, in_torch, rtol=0, atol=1e-4)


CELLS = {name: CHOICES[name] for name in ("lstm", "gru", "tanh")}
CELLS["stacked-relu"] = CHOICES["relu"] | {"layers": 2}
# Eight runs of 40 steps, each high in one half.
RUN, STEP = np.divmod(np.arange(320), 40)
HIGH = (RUN % 2 == 1) == (STEP < 20)
RUNS = pd.DataFrame({"run": RUN, "y": HIGH + np.random.default_rng(0).normal(0, 0.1, 320)})
SHAPES = {
    "label": ({"label": "answer"}, np.where(RUN % 2, "falls", "rises"), ["rises", "falls"] * 4),
    "aligned": ({"label": "answer", "lookback": 4}, 1 * HIGH, 1 * HIGH),
    "categorical": (
        {"target": "answer", "horizon": 2, "lookback": 4, "season": 1},
        np.array(list("abc"))[STEP % 3],
        ["b", "c"] * 8,
    ),
}


@pytest.mark.parametrize("cell", CELLS)
@pytest.mark.parametrize("shape", SHAPES)
def test_labels_and_states_are_learned_saved_loaded_and_agree(shape, cell):
    options, answers, expected = SHAPES[shape]
    frame, small = RUNS.assign(answer=answers), {"hidden": 8, "steps": 30, "learning_rate": 0.03}
    rnnforecast.train(frame, model="m.rnnf", id="run", threads=1, **small | options | CELLS[cell])
    loaded = rnnforecast.load("m.rnnf")
    assert list(rnnforecast.predict(loaded, frame).iloc[:, -2]) == list(expected)

    model, panel = loaded.model, read(frame, loaded.reading, loaded.schema).panel
    architecture, task, weights = model.architecture, model.task, model.members[0]
    assert task.shape == shape
    assert all(getattr(architecture, name) == value for name, value in CELLS[cell].items())
    examples = input_builder(task, model.plan, panel)
    inputs = examples.inputs(Windows.at_ends(panel))
    sizes = {"inputs": inputs.shape[-1], "hints": examples.hints}
    network = ClassifierNetwork(architecture, task, **sizes, dropout=0)
    assert weights.keys() == weights_of(network).keys()
    load_weights(network, weights)
    in_numpy = numpy_network.forward(architecture, task, weights, inputs)
    np.testing.assert_allclose(in_numpy, network(torch.tensor(inputs)).detach(), rtol=0, atol=1e-4)
    halved = numpy_network.scale_logits(weights, 0.5)
    np.testing.assert_allclose(
        2 * numpy_network.forward(architecture, task, halved, inputs), in_numpy
    )


def test_a_hybrid_starts_from_the_shipped_forecast():
    hybrid, plain = (
        rnnforecast.train(HISTORY, steps=0, lookback=96, **parts) for parts in (HYBRID, {})
    )
    assert hybrid.model.record.started_from == "shipped"
    assert hybrid.model.members[0].keys() > shipped_weights("lstm").keys()
    forecasts = (rnnforecast.predict(model, HISTORY) for model in (hybrid, plain))
    pd.testing.assert_frame_equal(*forecasts, atol=1e-3)


@pytest.mark.parametrize(
    ("options", "steps"),
    [({}, 64), ({"lookback": 96}, 96), ({"attention": True}, 120), ({"from_scratch": True}, 120)],
    ids=str,
)
def test_the_recurrence_takes_the_last_64_steps_unless_it_is_to_learn_from_more(options, steps):
    plan = rnnforecast.train(HISTORY, steps=0, **options).model.plan
    builder = window_builder(plan, read(HISTORY, ReadSettings()).panel)
    windows = Windows.at_ends(builder.panel)
    assert builder.features(windows, (), int(builder.lookbacks(windows)[0])).encoded == steps


def test_init_keeps_a_models_parts_and_can_add_more():
    rnnforecast.save(rnnforecast.train(HISTORY, **SMALL | {"steps": 4}, attention=True), "a.rnnf")
    grown = rnnforecast.train(HISTORY, init="a.rnnf", convolution=True, steps=0).model
    assert (grown.architecture.attention, grown.architecture.convolution) == (True, True)
    for name, value in rnnforecast.load("a.rnnf").model.members[0].items():
        np.testing.assert_array_equal(grown.members[0][name], value)


def test_truncate_changes_what_training_learns():
    short = SMALL | {"steps": 4}
    whole, covered, cut = (
        rnnforecast.train(HISTORY, **short, truncate=steps).model.members[0]["embed.weight"]
        for steps in (None, 16, 8)
    )
    assert np.array_equal(whole, covered)
    assert not np.array_equal(whole, cut)
