import torch

from rnnforecast.core.pretraining.draws import Draws
from rnnforecast.core.pretraining.machines import generate_metrics
from rnnforecast.core.pretraining.series import Seasonality


def test_metrics_are_never_negative_and_some_are_idle_bursty_or_shifted():
    lengths = torch.full((300, 1), 600)
    values = generate_metrics(Draws(0, 300, 600), Seasonality("fine", (96.0, 672.0)), lengths)
    assert not (values.isinf() | (values < 0)).any()
    middle, early, late = (v.nanmedian(1).values for v in (values, values[:, :99], values[:, -99:]))
    is_bursty = (middle > 0) & (values.nan_to_num().amax(1) > 10 * middle)
    for kind in (middle == 0, is_bursty, late > 2 * early):
        assert 0.02 < kind.float().mean() < 0.5
