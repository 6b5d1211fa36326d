import numpy as np
import pytest

from rnnforecast.core.forecaster.outliers import find_outliers, forget_before_breaks

WEEKS = 100 * np.resize([1, 1.1, 1.2, 1, 0.9, 0.7, 0.6], 140)


def flagged(values, changes, periods=(7.0,)):
    values = np.array(values, float)
    values[list(changes)] = list(changes.values())
    found = find_outliers(values[None], periods)[0]
    return {int(step): int(found[step]) for step in np.flatnonzero(found)}


def test_values_far_from_all_others_are_found_on_either_side():
    changes = {20: -9999, 77: 2**32, 139: 1000}
    assert flagged(WEEKS, changes) == {20: -1, 77: 1, 139: 1}


@pytest.mark.parametrize(
    ("values", "changes", "periods"),
    [
        pytest.param(WEEKS, {139: 200}, (7.0,), id="a mere doubling"),
        pytest.param(WEEKS, dict.fromkeys(range(130, 140), 1000), (7.0,), id="a new level"),
        pytest.param(WEEKS, dict.fromkeys(range(136, 140), 2000), (7.0,), id="a newer level"),
        pytest.param(
            np.resize([0, 0, 1], 140), {50: 30}, (7.0,), id="a large order of a rare item"
        ),
        pytest.param(WEEKS, {30: 2000, 82: 2000, 134: 2000}, (52.18,), id="a yearly peak"),
        pytest.param(WEEKS[:14], {6: 2000}, (12.0,), id="a month that was seen once"),
    ],
)
def test_what_may_be_real_is_kept(values, changes, periods):
    assert flagged(values, changes, periods) == {}


def test_an_overflow_is_not_believed_even_of_a_rare_item():
    assert flagged(np.resize([0, 0, 1], 140), {50: 2**31}) == {50: 1}


@pytest.mark.parametrize(
    ("level", "since", "kept"),
    [
        pytest.param(2000, 100, 100, id="a step of many ranges"),
        pytest.param(-2000, 120, 120, id="a step down"),
        pytest.param(200, 100, 280, id="a step like the season"),
        pytest.param(2000, 50, 280, id="a step that may yet pass"),
    ],
)
def test_the_history_before_a_structural_break_is_forgotten(level, since, kept):
    history = np.tile(WEEKS, 2)[None] + level * (np.arange(280) >= 280 - since)
    forget_before_breaks(history, (7.0,))
    assert kept - 4 <= np.isfinite(history).sum() <= kept


def test_a_level_that_was_seen_before_is_no_break():
    history = np.tile(WEEKS, 4)[None] + 2000 * (np.arange(560) // 140 % 2)
    forget_before_breaks(history, (7.0,))
    assert np.isfinite(history).all()
