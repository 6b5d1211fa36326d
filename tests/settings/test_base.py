import dataclasses
import pickle

import pytest

from rnnforecast.errors import InputError
from rnnforecast.settings.commands import TrainOptions
from rnnforecast.settings.model import TrainSettings
from rnnforecast.settings.output import OutputSettings
from rnnforecast.settings.reading import ReadSettings


def test_typed_text_becomes_the_declared_type():
    settings = TrainSettings(horizon="14", lookback="4w", season=["7", "1y"], dropout="0.25")
    assert settings.given() == {
        "horizon": 14,
        "lookback": "4w",
        "season": (7.0, "1y"),
        "dropout": 0.25,
    }


def test_one_value_serves_for_a_repeatable_option():
    assert OutputSettings(level=90).level == (90.0,)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cell": "cnn"}, '--cell takes one of "lstm", "gru", "rnn"'),
        ({"hidden": "wide"}, "--hidden takes a whole number"),
        ({"hidden": 2.5}, "--hidden takes a whole number"),
        ({"hidden": float("inf")}, "--hidden takes a whole number"),
        ({"dropout": "nan"}, "--dropout takes a number"),
        ({"from_scratch": "yes"}, "--from-scratch takes true or false"),
        ({"horizon": "0"}, "--horizon must be at least 1"),
        ({"horizon": 10**9}, "--horizon must be at most 10,000"),
    ],
)
def test_a_bad_value_is_refused_by_its_flag(options, message):
    with pytest.raises(InputError, match=message):
        TrainSettings(**options)


def test_keywords_override_settings_objects():
    options = TrainOptions.of(TrainSettings(horizon=3, seed=1), horizon=5)
    assert options.given() == {"horizon": 5, "seed": 1}


def test_a_mistyped_keyword_gets_a_suggestion():
    with pytest.raises(InputError, match='Did you mean "horizon"'):
        TrainOptions.of(horizen=5)


def test_an_option_that_equals_its_default_is_given_but_not_changed():
    settings = TrainSettings(cell="lstm", seed=0, hidden=None, calendar=False, season=[])
    assert settings.given() == {"cell": "lstm", "seed": 0} and settings.changed() == {}
    assert pickle.loads(pickle.dumps(settings)).given() == settings.given()
    assert settings.updated(steps=3).given() == {"cell": "lstm", "steps": 3, "seed": 0}
    assert dataclasses.replace(TrainSettings(), steps=3).given() == {"steps": 3}


def test_what_is_given_replaces_what_a_model_remembers():
    remembered = ReadSettings(origin="common", until="2024-01-01", freq="daily")
    assert ReadSettings(origin="series", until=None).over(remembered) == ReadSettings(freq="daily")
