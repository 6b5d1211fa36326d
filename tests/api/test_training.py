import json
from pathlib import Path

import numpy as np
import pytest

import rnnforecast
from rnnforecast import InputError, TrainSettings
from rnnforecast.api.training import metrics_path
from rnnforecast.forecasting import fitting
from rnnforecast.notices import collected


@pytest.fixture
def fit_calls(monkeypatch, trained):
    """Replace fitting, which these tests are not about, and record its arguments."""
    calls = []

    def fit(panel, settings, **arguments):
        calls.append({"settings": settings, **arguments})
        return trained.model

    monkeypatch.setattr(fitting, "fit", fit)
    return calls


def test_a_model_in_memory_writes_nothing(fit_calls, weekly):
    model = rnnforecast.train(weekly(), TrainSettings(horizon=3, seed=4), horizon=5)
    assert fit_calls[0]["settings"] == TrainSettings(horizon=5, seed=4)
    assert (model.sources, model.last_time, model.rows) == ((), "2024-04-29", 120)
    assert not list(Path().iterdir())


def test_a_saved_model_gives_the_same_forecast_and_metrics(trained, stores):
    rnnforecast.save(trained, "m.rnnf")
    loaded = rnnforecast.load("m.rnnf")
    assert (loaded.schema, loaded.reading) == (trained.schema, trained.reading)
    assert loaded.metrics == trained.metrics
    assert rnnforecast.predict(loaded, stores()).equals(rnnforecast.predict(trained, stores()))


@pytest.mark.parametrize(
    ("model", "metrics"), [("a/m.rnnf", "a/m.metrics.json"), ("m.v2", "m.v2.metrics.json")]
)
def test_the_metrics_lie_beside_the_model(fit_calls, weekly, model, metrics):
    written = rnnforecast.train(weekly(), model=model)
    assert metrics_path(model) == Path(metrics)
    assert json.loads(Path(metrics).read_text()) == written.metrics


def test_init_hands_the_earlier_weights_to_fitting(fit_calls, trained, weekly):
    rnnforecast.save(trained, "m.rnnf")
    rnnforecast.train(weekly(), init="m.rnnf", model="m.rnnf")
    np.testing.assert_equal(fit_calls[0]["init"].members, trained.model.members)


def test_replacing_the_model_of_another_file_is_a_warning(fit_calls, weekly):
    for name in ("a.csv", "b.csv"):
        weekly().to_csv(name, index=False)
    replaced = []
    for name in ("a.csv", "a.csv", "b.csv"):
        with collected() as notices:
            rnnforecast.train(name, model="m.rnnf")
        replaced.append([n.message for n in notices if n.code == "model-replaced"])
    assert replaced[:2] == [[], []] and "a.csv" in replaced[2][0]


@pytest.mark.parametrize(("name", "cause"), [("a.csv", "is an input"), ("b.csv", "is not a model")])
def test_a_data_file_is_never_replaced_by_a_model(fit_calls, weekly, name, cause):
    for path in ("a.csv", "b.csv"):
        weekly().to_csv(path, index=False)
    with pytest.raises(InputError, match=cause):
        rnnforecast.train("a.csv", model=name)
    assert not fit_calls and Path(name).read_text().startswith("date,sales")


def test_training_again_cures_a_damaged_model(fit_calls, weekly):
    Path("m.rnnf").write_bytes(b"\0" * 50)
    rnnforecast.train(weekly(), model="m.rnnf")
    assert rnnforecast.load("m.rnnf").rows == 120
