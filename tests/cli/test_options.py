"""The effect of each option that has no test nearer to its code."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
import torch

import rnnforecast

TINY = {"horizon": 3, "lookback": 16, "hidden": 8, "steps": 4, "cell": "rnn", "threads": 1}


@pytest.fixture(scope="module")
def trained_with(weekly):
    def forecast(**options):
        model = rnnforecast.train(weekly(60), **TINY | options)
        return rnnforecast.predict(model, weekly(60)).forecast.tolist()

    return forecast


@pytest.fixture(scope="module")
def plain(trained_with):
    return trained_with()


@pytest.fixture
def data(weekly):
    weekly(60).to_csv("data.csv", index=False)
    return "data.csv"


def test_the_same_options_train_the_same_model(trained_with, plain):
    assert trained_with() == plain


@pytest.mark.parametrize(
    "option",
    [
        {"cell": "gru"},
        {"activation": "relu"},
        {"hidden": 12},
        {"layers": 3},
        {"lookback": 8},
        {"season": 5},
        {"dropout": 0.5},
        {"loss": "mse"},
        {"learning_rate": 0.05},
        {"steps": 8},
        {"seed": 1},
        {"ensemble": 2},
    ],
    ids=lambda option: next(iter(option)),
)
def test_a_training_option_changes_the_forecast(trained_with, plain, option):
    assert trained_with(**option) != plain


@pytest.mark.parametrize("option", [{"cell": "gru"}, {"lookback": 8}, {"season": 5}], ids=str)
def test_an_option_of_the_shipped_network_changes_the_forecast(weekly, option):
    usual = rnnforecast.forecast(weekly(), horizon=3)
    assert not rnnforecast.forecast(weekly(), horizon=3, **option).equals(usual)


@pytest.mark.parametrize(
    "start",
    [[], ["--hidden", 8]],
    ids=["shipped", "scratch"],
)
def test_an_ensemble_trains_each_of_its_networks(cli, data, start):
    steps = []
    for count in (1, 2):
        cli("train", data, "--horizon", 3, "--steps", 2, "--ensemble", count, *start)
        steps.append(rnnforecast.load("model.rnnf").model.record.steps)
    assert steps[1] > steps[0] > 0
    assert np.isfinite(cli("predict").table.forecast).sum() == 3


def test_training_stops_at_max_time(weekly):
    model = rnnforecast.train(weekly(60), **TINY | {"steps": 500, "max_time": "1ms"})
    assert model.model.record.steps < 50


def test_a_device_that_is_not_there_is_refused(cli, data, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    assert "Use --device cpu" in cli("train", data, "--device", "cuda", expect=2).err


def test_threads_reach_torch_and_the_forecast(weekly, monkeypatch):
    in_training, in_forecasts = set(), []

    def progress(stage, done):
        if stage == "Training":
            in_training.add(torch.get_num_threads())

    class Pool(ThreadPoolExecutor):
        def __init__(self, threads):
            in_forecasts.append(threads)
            super().__init__(threads)

    model = rnnforecast.train(weekly(60), progress=progress, **TINY | {"threads": 3, "steps": 1})
    monkeypatch.setattr("rnnforecast.core.forecaster.inference.ThreadPoolExecutor", Pool)
    rnnforecast.predict(model, weekly(60), threads=5)
    assert (in_training, set(in_forecasts)) == ({3}, {5})


@pytest.mark.parametrize("command", ["train", "backtest", "tune"])
def test_an_option_counts_as_given_even_at_its_default(cli, data, command):
    rnnforecast.train(data, model="gru.rnnf", **TINY | {"cell": "gru", "steps": 0})
    run = cli(command, data, "--init", "gru.rnnf", "--cell", "lstm", expect=2)
    assert "--cell lstm does not fit" in run.err


def test_a_settings_object_overrides_a_model_even_with_a_default(stores):
    data = stores(days=40)[:-5]
    model = rnnforecast.train(data, origin="common", **TINY | {"steps": 0})
    remembered = rnnforecast.predict(model, data)
    overridden = rnnforecast.predict(model, data, rnnforecast.ReadSettings(origin="series"))
    assert (remembered.date.nunique(), overridden.date.nunique()) == (3, 6)


def test_a_backtest_fails_only_past_max_mase(cli, data):
    words = ["backtest", data, "--horizon", 3, "--refit", "never", "--max-mase"]
    cli(*words, 1000)
    assert "MASE" in cli(*words, 0.001, expect=4).err


def test_python_writes_to_output_what_it_returns(cli, data):
    table = rnnforecast.forecast(data, output="out.csv")
    assert Path("out.csv").read_text() == cli("forecast", data).out and len(table) == 14


def test_a_table_that_cannot_be_written_leaves_no_chart(cli, data, monkeypatch):
    def refuse(*_, **__):
        raise rnnforecast.InputError("Too long.")

    monkeypatch.setattr("rnnforecast.api.run.write_output", refuse)
    run = cli("forecast", data, "--plot", "chart.svg", "--output", "out.csv", expect=2)
    assert "Wrote" not in run.err and list(Path().iterdir()) == [Path(data)]


def test_the_completion_script_is_shown_or_installed(tmp_path):
    def run(option):
        shell = {"_TYPER_COMPLETE_TEST_DISABLE_SHELL_DETECTION": "1", "HOME": str(tmp_path)}
        command = [sys.executable, "-m", "rnnforecast", option, "bash"]
        return subprocess.run(command, env=os.environ | shell, capture_output=True, text=True)

    script = run("--show-completion").stdout.strip()
    run("--install-completion")
    assert "_RNNFORECAST_COMPLETE" in script
    assert [file.read_text().strip() for file in tmp_path.rglob("*.sh")] == [script]
