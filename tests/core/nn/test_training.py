import pytest
import torch
from torch import nn

from rnnforecast.core.nn.training import Schedule, train
from rnnforecast.errors import InputError


@pytest.fixture
def knob():
    """A network of one weight, which starts at zero."""
    network = nn.Linear(1, 1, bias=False)
    nn.init.zeros_(network.weight)
    return network


def distance(network, goal):
    return ((network.weight - goal) ** 2).sum()


def test_training_reaches_the_minimum_and_counts_clipped_steps(knob):
    run = train(knob, lambda: distance(knob, 3), Schedule(steps=200, rate=0.1))
    assert run.weights["weight"].item() == pytest.approx(3, abs=0.01)
    assert 0 < run.clipped < run.steps == 200


def test_wide_matrices_learn_too():
    torch.manual_seed(0)
    network, goal = nn.Linear(80, 100, bias=False), 0.1 * torch.randn(100, 80)
    before = distance(network, goal).item()
    train(network, lambda: distance(network, goal), Schedule(steps=60, rate=0.05))
    assert distance(network, goal).item() < before / 50


def test_training_stops_early_and_keeps_the_best_held_out_weights(knob):
    run = train(
        knob,
        lambda: distance(knob, 100),
        Schedule(steps=100, rate=0.05),
        validation_loss=lambda: distance(knob, 0.8).item(),
    )
    assert run.best_step < run.steps < 100
    assert run.weights["weight"].item() == pytest.approx(0.8, abs=0.2)
    assert knob.weight.item() > 2


def test_training_recovers_from_a_loss_that_is_not_finite(knob):
    factors = iter([1.0] * 50 + [float("nan")] + [1.0] * 300)
    run = train(knob, lambda: distance(knob, 1) * next(factors), Schedule(steps=300, rate=0.1))
    assert run.weights["weight"].item() == pytest.approx(1, abs=0.01)


def test_a_loss_that_stays_infinite_is_a_clear_error(knob):
    with pytest.raises(InputError, match=r"diverged.*--learning-rate"):
        train(knob, lambda: distance(knob, 1) / 0, Schedule(steps=50, rate=0.1))
