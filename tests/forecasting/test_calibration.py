import numpy as np
import pytest

from rnnforecast.core.forecaster.readout import NORMAL_SCORES
from rnnforecast.core.forecaster.sizes import LEVELS, MEDIAN
from rnnforecast.forecasting.calibration import calibrate, fit_calibration

LOW, HIGH = LEVELS.index(0.1), LEVELS.index(0.9)


def standard_normal(windows, steps):
    return np.tile(NORMAL_SCORES, (windows, steps, 1))


def test_each_step_covers_new_errors_after_calibration():
    random, true_size = np.random.default_rng(0), np.array([0.5, 1, 2, 3])
    seen, new = random.normal(size=(2, 4000, 4)) * true_size
    fixed = calibrate(standard_normal(4000, 4), fit_calibration(standard_normal(4000, 4), seen))
    covered = (fixed[..., LOW] <= new) & (new <= fixed[..., HIGH])
    assert covered.mean(axis=0) == pytest.approx([0.8] * 4, abs=0.03)


def test_a_few_lucky_points_barely_narrow_the_intervals():
    factors = fit_calibration(standard_normal(1, 3), np.full((1, 3), 0.01))
    assert factors.min() > 0.8


def test_one_calm_period_narrows_the_intervals_only_part_of_the_way():
    calm = 0.95 * np.random.default_rng(0).normal(size=(20_000, 1))
    factors = fit_calibration(standard_normal(20_000, 1), calm)
    assert factors[0, HIGH] == pytest.approx(1.0, abs=0.02)


def test_nothing_observed_widens_the_intervals_a_little():
    factors = fit_calibration(standard_normal(5, 2), np.full((5, 2), np.nan))
    assert ((factors > 1) & (factors < 1.2)).all()


@pytest.mark.parametrize("seed", range(5))
def test_any_factors_keep_the_order_and_the_median(seed):
    random = np.random.default_rng(seed)
    quantiles = np.sort(random.normal(size=(20, 6, len(LEVELS))))
    fixed = calibrate(quantiles, random.uniform(0.2, 5, (3, len(LEVELS))))
    assert (np.diff(fixed) >= 0).all()
    np.testing.assert_array_equal(fixed[..., MEDIAN], quantiles[..., MEDIAN])
