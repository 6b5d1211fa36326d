import numpy as np
import pytest
import torch

from rnnforecast.core.arrays import moving_sum
from rnnforecast.core.forecaster.batch import map_arrays
from rnnforecast.core.forecaster.features import make_features
from rnnforecast.core.forecaster.profiles import folding, seasonal_profiles
from rnnforecast.core.forecaster.scaling import fit_scaling

PERIODS = [(), (7.0,), (12.4,), (6.0, 42.0), (7.0, 30.44)]


def histories(seed, length=96):
    """Growing, signed, counted, constant and one-point series, with gaps."""
    random = np.random.default_rng(seed)
    noise = random.normal(size=(5, length))
    values = np.stack(
        [
            np.exp(0.05 * noise[0].cumsum() + np.linspace(0, 3, length)),
            noise[1] + 3 * np.sin(np.arange(length)),
            random.poisson(0.4, length),
            np.full(length, -2.0),
            np.where(np.arange(length) == length - 3, 5.0, np.nan),
        ]
    )
    values[:4][random.random((4, length)) < 0.15] = np.nan
    return values


def features_of(history, periods):
    return make_features(history, periods, lookback=48, horizon=16)


@pytest.mark.parametrize("periods", PERIODS)
def test_diagnosis_and_forecasting_see_the_same_finite_features(periods):
    history = histories(len(periods))

    def compare(array, tensor):
        assert np.isfinite(array).all()
        np.testing.assert_allclose(array, tensor.numpy(), atol=2e-3, rtol=1e-3)

    map_arrays(compare, features_of(history, periods), features_of(torch.tensor(history), periods))


@pytest.mark.parametrize("periods", PERIODS)
def test_features_do_not_depend_on_the_unit(periods):
    history = histories(1)[:2]
    usual, tiny = features_of(history, periods), features_of(history * 1e-9, periods)
    np.testing.assert_allclose(tiny.patches, usual.patches, atol=1e-3)
    np.testing.assert_allclose(tiny.summary, usual.summary, atol=1e-3)


@pytest.mark.parametrize("periods", PERIODS)
@pytest.mark.parametrize("gaps", [[], [0, 1, 40, 95]], ids=["whole", "gaps"])
def test_windows_that_share_their_gaps_get_the_features_they_would_among_others(periods, gaps):
    alike = np.nan_to_num(histories(2)[:4], nan=1.0)
    alike[:, gaps] = np.nan

    def compare(shared, mixed):
        assert shared.shape == mixed[:4].shape
        np.testing.assert_allclose(shared, mixed[:4], atol=1e-4, rtol=1e-4)

    among_others = np.vstack([alike, histories(3)])
    map_arrays(compare, features_of(alike, periods), features_of(among_others, periods))


@pytest.mark.parametrize("periods", PERIODS)
@pytest.mark.parametrize("has_gaps", [False, True])
def test_many_windows_get_the_features_of_a_few(periods, has_gaps):
    few = histories(4) if has_gaps else np.nan_to_num(histories(4), nan=1.0)

    def compare(alone, crowded):
        np.testing.assert_allclose(crowded[-5:], alone, atol=2e-3, rtol=1e-3)

    many = features_of(np.tile(few, (8, 1)), periods)
    assert many.patches.strides[0] < many.patches.strides[-1], "the other layout goes untested"
    map_arrays(compare, features_of(few, periods), many)


@pytest.mark.parametrize("width", [1, 2, 3, 7, 12, 15, 16, 41, 100])
def test_a_moving_sum_is_centred_and_halves_the_ends_of_an_even_width(width):
    values = np.random.default_rng(width).normal(size=40)
    weights = np.ones(width) if width % 2 else np.convolve(np.ones(width), [0.5, 0.5])
    expected = np.convolve(values, weights)[width // 2 :][:40]
    np.testing.assert_allclose(moving_sum(values[None], width)[0], expected, atol=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_undoing_the_scaling_returns_the_history(seed):
    history = histories(seed)
    scaling, scaled = fit_scaling(history, 48, 0.0)
    seen = ~np.isnan(history)
    np.testing.assert_allclose(scaling.undo(scaled)[seen], history[seen], rtol=1e-5, atol=1e-5)


def test_logarithms_are_taken_for_growth_by_a_share_but_not_by_an_amount():
    noise = np.random.default_rng(0).normal(size=200)
    by_share = np.exp(np.linspace(0, 4, 200) + 0.05 * noise)
    by_amount = np.linspace(10, 500, 200) + noise
    scaling, _ = fit_scaling(np.stack([by_share, by_amount]), 200, 0.0)
    assert scaling.logged[:, 0].tolist() == [True, False]


def profile_of(values, period, horizon):
    mask = (~np.isnan(values)).astype(np.float32)[None]
    swings = np.nan_to_num(values).astype(np.float32)[None]
    return seasonal_profiles(swings, mask, folding(len(values), horizon, period), (0.5,))


def test_a_profile_continues_the_season_across_gaps_and_a_partial_cycle():
    pattern = np.resize([3.0, -1, 0, 4, -6], 43)
    history = pattern[:33].copy()
    history[[2, 11, 29, 32]] = np.nan
    found = profile_of(history, 5.0, 10)
    np.testing.assert_allclose(found.steady[0, 33:], pattern[33:], atol=1e-4)
    np.testing.assert_allclose(found.recent[0.5][0, 33:], pattern[33:], atol=1e-4)


def test_an_outlier_barely_moves_a_profile():
    history = np.resize([1.0, -1, 0, 0], 80) + np.random.default_rng(0).normal(0, 0.05, 80)
    history[76] = 50
    # A plain mean over the 20 cycles would move by 2.5.
    assert profile_of(history, 4.0, 4).steady[0, 80] == pytest.approx(1, abs=0.5)
