import numpy as np
import pytest

from rnnforecast.core.forecaster.outliers import find_outliers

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
