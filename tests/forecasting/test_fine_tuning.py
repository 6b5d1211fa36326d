import numpy as np
import pytest

from rnnforecast.forecasting.fine_tuning import blend_weight

SHARES = np.array([[0], [0.25], [0.5]])


def errors(gain, scatter=0.0, windows=100):
    """Errors of 1 that full tuning lowers by `gain`, give or take `scatter`."""
    return 1 - SHARES * (gain + scatter * np.resize([1, -1], windows))


@pytest.mark.parametrize(
    ("held_out", "independent", "horizons", "share"),
    [
        pytest.param(errors(-0.01), 100, 50, 0, id="a loss"),
        pytest.param(errors(0), 20, 50, 0, id="no change"),
        pytest.param(errors(-0.01), 100, 3, 0.25, id="a loss within the luck of many short series"),
        pytest.param(errors(-0.01), 20, 3, 0, id="the same loss on a few series"),
        pytest.param(errors(-0.2), 100, 3, 0, id="a clear loss on many short series"),
        pytest.param(errors(0.05), 100, 50, 0.5, id="a sure gain"),
        pytest.param(errors(0.05, scatter=1), 100, 50, 0.25, id="a gain within its noise"),
        pytest.param(errors(0.05), 100, 3, 0.25, id="a gain on a history of few horizons"),
        pytest.param(errors(0.5, windows=1), 1, 50, 0.25, id="a gain on one window"),
    ],
)
def test_tuning_is_kept_as_far_as_held_out_errors_support_it(
    held_out, independent, horizons, share
):
    assert blend_weight(held_out, independent=independent, horizons=horizons) == share
