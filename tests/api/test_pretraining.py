from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from rnnforecast.api import pretraining
from rnnforecast.core.forecaster.shipped import FOLDER, shipped_weights
from rnnforecast.core.pretraining import run as core

TINY = ["pretrain", "--cell", "rnn", "--steps", 6, "--batch-size", 1, "--device", "cpu"]


@pytest.fixture
def short_rounds(monkeypatch):
    """Rounds of two steps, with a checkpoint after each. Add a round's number to stop there."""
    lessons, stops, made = core.lessons, set(), {}

    def first_two(seed, number, *rest):
        if number in stops:
            stops.remove(number)
            raise KeyboardInterrupt
        if seed not in made:
            made[seed] = list(islice(lessons(seed, 0, *rest), 6))
        return made[seed][2 * number : 2 * number + 2]

    monkeypatch.setattr(core, "lessons", first_two)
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
    assert weights.keys() == shipped_weights("rnn").keys()
    assert np.abs(weights["output.weight"]).max() > 0  # it starts at zero


def test_another_cell_lends_everything_but_its_recurrence(cli, short_rounds):
    cli(*TINY, "--init", FOLDER / "lstm.safetensors", "--learning-rate", 0, "--output", "warm")
    warm, lstm = load_file("warm"), shipped_weights("lstm")
    assert all(np.array_equal(warm[name], lstm[name]) for name in warm if ".cell." not in name)
    Path("notes").write_text("not weights")
    assert "cannot read notes" in cli(*TINY, "--init", "notes", expect=2).err


def test_going_on_with_the_same_cell_ends_halfway(cli, short_rounds, monkeypatch):
    start = shipped_weights("rnn")
    monkeypatch.setattr(core, "weights_of", lambda network: {k: 0 * v for k, v in start.items()})
    cli(*TINY, "--init", FOLDER / "rnn.safetensors", "--output", "again")
    for name, value in load_file("again").items():
        np.testing.assert_allclose(value, start[name] / 2, atol=1e-6)


def test_the_shipped_weights_fit_in_ten_megabytes():
    sizes = [(FOLDER / f"{cell}.safetensors").stat().st_size for cell in ("lstm", "gru", "rnn")]
    assert sum(sizes) <= 10_000_000
