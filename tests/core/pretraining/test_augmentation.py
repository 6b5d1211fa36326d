import numpy as np
import pytest

from rnnforecast.core.pretraining import augmentation
from rnnforecast.core.pretraining.batches import Round
from rnnforecast.core.pretraining.sources import upsampled

DAYS = np.tile(np.arange(1128), (60, 1))
EVENTS = {event.__name__: event for event, _ in augmentation._EVENTS}


def with_only(name, monkeypatch):
    """60 series that were 100.5 for 1,100 days and a horizon of 28."""
    monkeypatch.setattr(augmentation, "_EVENTS", ((EVENTS[name], 1),))
    values = np.full(DAYS.shape, 100.5)
    augmentation.augment(np.random.default_rng(0), values, 28, (7, 365.25), DAYS, 1)
    return values


@pytest.mark.parametrize("name", EVENTS)
def test_each_event_changes_most_histories_and_stays_finite(name, monkeypatch):
    values = with_only(name, monkeypatch)
    assert (values[:, :-28] != 100.5).any(axis=1).mean() > 0.7
    assert not np.isinf(values).any()


@pytest.mark.parametrize("name", ["_spikes", "_passing_shock", "_gaps"])
def test_passing_events_leave_the_horizon_alone(name, monkeypatch):
    assert (with_only(name, monkeypatch)[:, -28:] == 100.5).all()


def test_a_surge_is_under_way_at_the_origin_and_soon_ends(monkeypatch):
    is_on = with_only("_surge", monkeypatch) != 100.5
    assert is_on[:, -30:-28].all() and is_on[:, -28].any()
    assert not is_on[:, :-32].any() and not is_on[:, -20:].any()


def test_upsampled_hours_keep_their_shape_gaps_and_sign():
    hours = np.tile(1.1 + np.sin(np.arange(200) / 4), (5, 1))
    hours[:, 50] = np.nan
    quarters = upsampled(np.random.default_rng(0), hours, 4)
    means = quarters.reshape(5, 200, 4).mean(axis=2)
    assert np.flatnonzero(np.isnan(means).any(axis=0)).tolist() == [49, 50, 51]
    assert np.nanmax(np.abs(means - hours)) < 0.25 and np.nanmin(quarters) >= 0


def test_a_shift_lasts_through_the_horizon(monkeypatch):
    assert (with_only("_level_shift", monkeypatch)[:, -1] != 100.5).all()


def test_a_round_has_finite_inputs_and_known_targets():
    for pool in Round.make(seed=0, number=0, batch_size=1, sources=[]).pools:
        found = pool.features.candidates
        assert all(
            np.isfinite(a).all() for a in (pool.features.patches, found.paths, found.effects)
        )
        assert np.isfinite(pool.target).mean() > 0.5
