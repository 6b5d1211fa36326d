import pytest
import torch

from rnnforecast.core.pretraining.draws import Draws
from rnnforecast.core.pretraining.series import Seasonality, generate

SEASONALITIES = [
    Seasonality("coarse", ()),
    Seasonality("coarse", (12.0,)),
    Seasonality("coarse", (365.25 / 7,)),
    Seasonality("daily", (5.0, 260.9)),
    Seasonality("fine", (24.0, 168.0)),
    Seasonality("free", (9.3, 40.0)),
]


def series(seasonality, seed=0, length=160):
    return generate(Draws(seed, 400, 160), seasonality, torch.full((400, 1), length))


@pytest.mark.parametrize("seasonality", SEASONALITIES)
def test_series_depend_on_the_seed_alone(seasonality):
    torch.testing.assert_close(
        series(seasonality), series(seasonality), rtol=0, atol=0, equal_nan=True
    )
    assert not torch.equal(
        series(seasonality).nan_to_num(), series(seasonality, seed=1).nan_to_num()
    )


@pytest.mark.parametrize("seasonality", SEASONALITIES)
def test_every_seasonality_has_gaps_negative_values_and_intermittent_counts(seasonality):
    values = series(seasonality)
    assert not values.isinf().any()
    assert not values.isnan().all(1).any()
    for kind in (values.isnan().any(1), (values < 0).any(1), (values == 0).sum(1) > 50):
        assert 0.01 < kind.float().mean() < 0.3


def test_a_short_history_is_padded_with_gaps():
    values = series(SEASONALITIES[1], length=3)
    assert values[:, :-3].isnan().all()
    assert values[:, -3:].isnan().float().mean() < 0.1
