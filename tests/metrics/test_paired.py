import math
import statistics

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rnnforecast.metrics.paired import paired_gain

A, B = np.array([1.0, 2, 3, 4]), np.array([2.0, 5, 4, 7])


def test_the_standard_error_is_that_of_a_paired_t_test():
    gain = paired_gain(A, B, independent=4)
    assert gain.mean == 2
    assert gain.standard_error == pytest.approx(statistics.stdev(B - A) / math.sqrt(4))
    assert gain.is_better(3.4) and not gain.is_better(3.5)


def test_overlapping_windows_count_as_fewer():
    assert paired_gain(np.tile(A, 9), np.tile(B, 9), independent=4) == paired_gain(A, B)


def test_a_gain_may_have_to_be_a_share_of_the_rivals_loss():
    assert paired_gain(A, B).is_better(0, share=0.44)
    assert not paired_gain(A, B).is_better(0, share=0.45)  # 2 / 4.5


def test_one_case_proves_nothing_and_none_is_a_tie():
    one = paired_gain(np.array([1, np.nan, 1]), np.array([9, 9, np.nan]))
    assert one.mean == 8 and one.is_better(0) and not one.is_better(0.1)
    assert not paired_gain(np.array([np.nan]), np.ones(1)).is_better(0)


def test_luck_that_lasts_seldom_passes_for_a_gain():
    random = np.random.default_rng(0)
    runs = random.normal(size=(300, 20, 1)) + 0.3 * random.normal(size=(300, 20, 24))
    assert np.mean([paired_gain(run, np.zeros_like(run)).is_better(2) for run in runs]) < 0.06


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(st.floats(0, 100), st.floats(0, 100)), min_size=1, max_size=70))
def test_swapping_the_two_changes_only_the_sign(pairs):
    a, b = np.array(pairs).T
    forth, back = paired_gain(a, b), paired_gain(b, a)
    assert (forth.mean, forth.standard_error) == (-back.mean, back.standard_error)
    assert not (forth.is_better(0) and back.is_better(0))
