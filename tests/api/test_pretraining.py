from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from rnnforecast.api import pretraining
from rnnforecast.core.forecaster.shipped import FOLDER, shipped_weights
from rnnforecast.core.pretraining import batches
from rnnforecast.core.pretraining import run as core

TINY = ["pretrain", "--cell", "rnn", "--steps", 6, "--batch-size", 4, "--device", "cpu"]


@pytest.fixture
def short_rounds(monkeypatch):
    """Rounds of two steps, with a checkpoint after each. Add a round's number to stop there."""
    stops, make = set(), batches.Round.make

    def make_unless_stopped(seed, number, *rest):
        if number in stops:
            stops.remove(number)
            raise KeyboardInterrupt
        return make(seed, number, *rest)

    monkeypatch.setattr(batches.Round, "make", make_unless_stopped)
    monkeypatch.setattr(batches, "_SHAPES", (batches._Shape(192, 8, 1, "daily"),))
    monkeypatch.setattr(batches, "_PASSES", 2)
    monkeypatch.setattr(core, "ROUND", 2)
    monkeypatch.setattr(pretraining, "_SECONDS_BETWEEN_CHECKPOINTS", 0)
    return stops


def test_an_interrupted_run_resumes_to_the_same_weights(cli, short_rounds):
    cli(*TINY, "--output", "whole")
    short_rounds.add(2)
    cli(*TINY, "--output", "resumed", expect=130)
    assert not Path("resumed").exists()
    assert "other options" in cli(*TINY, "--seed", 1, "--output", "resumed", expect=2).err
    assert "from step 4" in cli(*TINY, "--output", "resumed").err

    assert Path("resumed").read_bytes() == Path("whole").read_bytes()
    assert not Path("resumed.checkpoint").exists()
    weights = load_file("whole")
    assert weights.keys() >= shipped_weights("rnn").keys()
    assert np.abs(weights["output.weight"]).max() > 0  # it starts at zero


def test_another_cell_lends_everything_but_its_recurrence(cli, short_rounds):
    cli(*TINY, "--init", FOLDER / "lstm.safetensors", "--learning-rate", 0, "--output", "warm")
    warm, lstm = load_file("warm"), shipped_weights("lstm")
    assert all(np.array_equal(warm[name], lstm[name]) for name in lstm if ".cell." not in name)
    Path("notes").write_text("not weights")
    assert "cannot read notes" in cli(*TINY, "--init", "notes", expect=2).err


@pytest.mark.parametrize("option", [("--seed", 1), ("--batch-size", 8), ("--learning-rate", 0.01)])
def test_each_option_changes_the_weights(cli, short_rounds, option):
    cli(*TINY, "--output", "usual")
    cli(*TINY, *option, "--output", "other")
    assert not np.array_equal(
        load_file("usual")["embed.weight"], load_file("other")["embed.weight"]
    )


def test_real_series_are_learnt_from_unless_they_are_held_out(cli, short_rounds, stores):
    stores(days=300).to_csv("shops.csv", index=False)
    cli(*TINY, "--output", "generated")
    cli(*TINY, "shops.csv", "--output", "mixed")
    said = cli(*TINY, "shops.csv", "--validation", "shops.csv", "--output", "held").err
    assert "held-out loss" in said
    assert Path("held").read_bytes() == Path("generated").read_bytes()
    assert not np.array_equal(load_file("mixed")["embed.weight"], load_file("held")["embed.weight"])


def test_the_shipped_weights_fit_in_ten_megabytes():
    sizes = [(FOLDER / f"{cell}.safetensors").stat().st_size for cell in ("lstm", "gru", "rnn")]
    assert sum(sizes) <= 10_000_000
