"""Folds, trials and jobs give on a cluster what they give in one process."""

import json
import os
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

TINY = ["--horizon", 7, "--lookback", 16, "--hidden", 8, "--steps", 3, "--threads", 1]


@pytest.fixture(scope="module")
def dask(start_dask):
    return start_dask().add_workers(2)


@pytest.fixture(autouse=True)
def data(empty_folder, stores):
    stores().to_csv("data.csv", index=False)


def test_folds_are_tasks(cli, dask, monkeypatch):
    words = ["backtest", "data.csv", *TINY, "--folds", 4, "--output", "-"]
    expected = cli(*words).table
    monkeypatch.setattr("rnnforecast.forecasting.fitting.fit", None)  # so only a worker can train
    pd.testing.assert_frame_equal(cli(*words, *dask.options).table, expected, rtol=1e-4)


def test_trials_are_tasks(cli, dask, monkeypatch):
    pytest.importorskip("optuna")
    words = ["tune", "data.csv", *TINY, "--folds", 1, "--json"]
    [alone] = json.loads(cli(*words, "--trials", 1, "--model", "alone.rnnf").out)["trials"]
    monkeypatch.setattr("rnnforecast.evaluation.backtest.predict_at", None)  # likewise
    trials = json.loads(cli(*words, "--trials", 3, *dask.options).out)["trials"]
    assert len({json.dumps(trial["options"]) for trial in trials}) == 3
    assert trials[0]["loss"] == pytest.approx(alone["loss"], rel=1e-4)
    assert len(cli("predict").table) == 3 * 7


def test_jobs_are_tasks_and_one_that_fails_or_overruns_stops_no_other(cli, dask):
    cli("train", "data.csv", "--steps", 0, "--model", "good.rnnf")
    os.mkfifo("pipe.csv")
    Path("jobs.toml").write_text(
        f'[batch]\nscheduler = "{dask.address}"\n[defaults]\ndata = "data.csv"\nsteps = 0\n'
        '[jobs.stuck]\ndata = "pipe.csv"\ntime_limit = "0.2s"\n'
        '[jobs.stale]\nmax_age = "2d"\n[jobs.good]\nmax_age = "never"\n'
    )
    jobs = json.loads(cli("batch", "--json", expect=3).out)["jobs"]
    assert {job["name"]: job["exit_code"] for job in jobs} == {"stuck": 1, "stale": 4, "good": 0}
    expected = cli("predict", "--model", "good.rnnf").table
    pd.testing.assert_frame_equal(pd.read_csv("good.forecast.csv"), expected, rtol=1e-4)
    with closing(sqlite3.connect("jobs.sqlite")) as archive:
        assert archive.execute("SELECT job FROM forecasts").fetchall() == [("good",)]
