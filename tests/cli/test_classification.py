"""Labels and states from the command line."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

QUICK = ("--hidden", 8, "--steps", 20, "--learning-rate", 0.03, "--threads", 1)
KINDS = ("=cmd()", "[bold]worn")


def save_recordings():
    """Twelve, each from a moment of its own, whose `hum` is high when they are worn."""
    random, parts = np.random.default_rng(0), []
    for run in range(12):
        start = pd.Timestamp("2024-01-01") + pd.Timedelta(milliseconds=random.integers(10**10))
        columns = {
            "run": f"{run:03}",
            "time": pd.date_range(start, periods=8 + run, freq="20ms"),
            "hum": random.normal(5 * (run % 2), 1, 8 + run),
            "kind": KINDS[run % 2],
        }
        parts.append(pd.DataFrame(columns))
    pd.concat(parts).to_csv("runs.csv", index=False)


def test_recordings_are_labelled_and_their_text_stays_text(cli):
    save_recordings()
    shown = cli("train", "runs.csv", "--id", "run", "--label", "kind", "--freq", "events", *QUICK)
    for words in ("Accuracy", "Macro-F1", "Majority", "Actual \\ predicted", *KINDS):
        assert words in shown.out
    assert json.loads(Path("model.metrics.json").read_text())["metrics"]["model"]["accuracy"] == 1
    rows = [line.split(",")[:2] for line in cli("predict").out.splitlines()]
    assert rows[:3] == [["run", "prediction"], ["000", "'=cmd()"], ["001", "[bold]worn"]]
    assert "One label for each sequence" in cli("inspect", "model.rnnf").out


def test_a_row_for_each_sequence_is_read_too(cli):
    values = np.random.default_rng(0).normal(size=(12, 6)) + 5 * (np.arange(12) % 2)[:, None]
    frame = pd.DataFrame(values, columns=[f"t{step}" for step in range(1, 7)])
    frame.insert(0, "id", list("abcdefghijkl"))
    frame.assign(kind=["low", "high"] * 6).to_csv("wide.csv", index=False)
    frame[:2].to_csv("new.csv", index=False)
    cli("train", "wide.csv", "--label", "kind", *QUICK)
    assert list(cli("predict", "new.csv").table.prediction) == ["low", "high"]


def test_each_step_is_labelled_at_its_own_time(cli, weekly):
    frame = weekly(140)
    frame["day"] = np.where(frame.date.dt.day_of_week < 5, "work", "rest")
    frame.to_csv("days.csv", index=False)
    assert "learned by step" in cli("train", "days.csv", "--label", "day", *QUICK).err
    table = cli("predict").table
    assert list(table.date) == list(frame.date.astype(str))
    assert list(table.prediction) == list(frame.day)


def test_a_customers_next_item_is_predicted_without_torch(cli):
    random, basket = np.random.default_rng(0), ["tea", "milk", "bun"]
    parts = []
    for first, customer in enumerate(["ann", "bob", "cy"]):
        moments = pd.to_datetime(np.sort(random.choice(10**7, 30, False)) + 1.7e9, unit="s")
        items = np.resize(np.roll(basket, -first), 30)
        parts.append(pd.DataFrame({"customer": customer, "when": moments, "item": items}))
    pd.concat(parts).sample(frac=1, random_state=0).to_csv("bought.csv", index=False)
    options = ("--id", "customer", "--target", "item", "--freq", "events", "--horizon", 1)
    shown = cli("train", "bought.csv", *options, *QUICK).out
    assert "Most frequent" in shown and "Markov" in shown

    predict = [sys.executable, "-X", "importtime", "-m", "rnnforecast", "predict", "--top", "2"]
    done = subprocess.run([*predict, "--json"], capture_output=True, text=True, check=True)
    assert " numpy\n" in done.stderr and " torch\n" not in done.stderr
    rows = json.loads(done.stdout)
    assert [(row["time"], row["forecast"]) for row in rows] == [(31, item) for item in basket]
    assert all(row["probability"] > row["probability_2"] for row in rows)
