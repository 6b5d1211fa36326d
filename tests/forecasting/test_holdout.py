from dataclasses import replace

import numpy as np
import pytest

from rnnforecast.forecasting.holdout import hold_out


@pytest.mark.parametrize("seed", range(20))
def test_blocks_follow_each_other_in_time_for_every_series(make_panel, seed):
    random = np.random.default_rng(seed)
    panel = make_panel(*(np.ones(n) for n in random.integers(40, 300, random.integers(1, 12))))
    panel = replace(panel, starts=panel.starts + random.integers(0, 30, len(panel)))
    holdout = hold_out(panel, int(random.integers(1, 30)), random)

    def last_seen(part):
        return part.ends[part.lengths > 0].max()

    def first_forecast(block):
        return (panel.starts[block.windows.series] + block.windows.cuts).min()

    assert last_seen(holdout.training) < first_forecast(holdout.validation)
    assert last_seen(holdout.validation.panel) < first_forecast(holdout.test)


def test_nothing_is_held_out_of_a_few_points(make_panel):
    assert hold_out(make_panel([1, 2, 3, 4]), 12, np.random.default_rng(0)) is None
