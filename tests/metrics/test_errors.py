import numpy as np
import pytest
from sklearn import metrics as sk

from rnnforecast.metrics.errors import NAMES, naive_scale, summarise

LEVELS = (0.025, 0.1, 0.9, 0.975)
nan = np.nan


@pytest.mark.parametrize("seed", range(5))
def test_the_figures_agree_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    actual, point = rng.normal(3, 5, (2, 6, 9))
    actual[:, 1:][rng.random((6, 8)) < 0.2] = nan
    quantiles = point[..., None] + np.sort(rng.normal(0, 8, (6, 9, 4)))
    scale = rng.uniform(1, 3, 6)
    figures = summarise(actual, point, scale=scale, quantiles=quantiles, levels=LEVELS)
    seen = ~np.isnan(actual)
    y, f, q = actual[seen], point[seen], quantiles[seen]
    by_series = [
        sk.mean_absolute_error(a[s], p[s]) for a, p, s in zip(actual, point, seen, strict=True)
    ]
    pinball = [sk.mean_pinball_loss(y, q[:, i], alpha=p) for i, p in enumerate(LEVELS)]
    assert figures["mae"] == pytest.approx(sk.mean_absolute_error(y, f))
    assert figures["rmse"] == pytest.approx(sk.root_mean_squared_error(y, f))
    assert figures["mase"] == pytest.approx(np.mean(by_series / scale))
    assert figures["pinball"] == pytest.approx(np.mean(pinball))
    assert figures["wape"] == pytest.approx(
        sk.mean_absolute_percentage_error(y, f, sample_weight=np.abs(y))
    )


def test_smape_bias_and_coverage_by_hand():
    actual, point = np.array([[100.0, 0, 10, 50]]), np.array([[150.0, 0, 30, 50]])
    quantiles = point[..., None] + np.array([-20, -5, 5, 20])
    figures = summarise(actual, point, scale=np.ones(1), quantiles=quantiles, levels=LEVELS)
    assert figures["smape"] == pytest.approx((40 + 0 + 100 + 0) / 4)
    assert figures["bias"] == pytest.approx(70 / 4)
    assert (figures["coverage_80"], figures["coverage_95"]) == (0.5, 0.75)


def test_undefined_figures_are_none():
    figures = summarise(np.zeros((1, 3)), np.ones((1, 3)), scale=np.zeros(1))
    undefined = {name for name, value in figures.items() if value is None}
    assert undefined == {"mase", "wape", "pinball", "coverage_80", "coverage_95"}
    nothing = summarise(np.full((1, 3), nan), np.ones((1, 3)), scale=np.ones(1))
    assert nothing == dict.fromkeys(NAMES)


def test_a_flat_series_is_left_out_of_mase():
    figures = summarise(np.zeros((2, 1)), np.array([[6.0], [9.0]]), scale=np.array([2.0, 0.0]))
    assert figures["mase"] == 3


def test_the_scale_skips_gaps_and_never_crosses_into_the_next_series(make_panel):
    panel = make_panel([1, 2, 5, nan, 6], [100, 107], [], [3])
    np.testing.assert_equal(naive_scale(panel, 2), [(4 + 1) / 2, 7, nan, nan])
