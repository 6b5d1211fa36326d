import pytest

from rnnforecast.errors import InputError
from rnnforecast.settings.output import OutputSettings


def test_intervals_come_narrowest_first_and_quantiles_last():
    columns = OutputSettings(level=(99.5, 50), quantile=(0.9, 0.075)).columns
    assert list(columns.items()) == [
        ("lo_50", 0.25),
        ("hi_50", 0.75),
        ("lo_99.5", 0.0025),
        ("hi_99.5", 0.9975),
        ("q_7.5", 0.075),
        ("q_90", 0.9),
    ]


def test_a_probability_asked_for_twice_is_computed_once():
    assert OutputSettings(level=80, quantile=0.9).probabilities == (0.1, 0.9)


@pytest.mark.parametrize("options", [{"level": 0.8}, {"level": 100}, {"quantile": 90}])
def test_percentages_and_probabilities_are_not_confused(options):
    with pytest.raises(InputError, match=f"--{next(iter(options))} must be"):
        OutputSettings(**options)


def test_crossed_bounds_are_refused():
    with pytest.raises(InputError, match="--min 5 is above --max 1"):
        OutputSettings(min=5, max=1)
