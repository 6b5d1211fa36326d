import numpy as np
import pytest

from rnnforecast.errors import InputError
from rnnforecast.evaluation.folds import choose_cutoffs, validation_and_test, windows_at
from rnnforecast.settings.evaluation import FoldSettings


def history_lengths(panel, horizon, earliest=None, **options):
    cutoffs = choose_cutoffs(panel, horizon, FoldSettings(**options), earliest=earliest)
    return (cutoffs + 1 - panel.starts[0]).tolist()


@pytest.mark.parametrize(
    ("length", "options", "expected"),
    [
        (100, {}, [70, 80, 90]),
        (100, {"folds": 2, "step": 3}, [87, 90]),
        (100, {"folds": 2, "step": "2w"}, [76, 90]),
        (35, {}, [15, 25]),  # a third fold would forecast ten steps from five
        (35, {"folds": 3}, [5, 15, 25]),
        (13, {}, [3]),
    ],
)
def test_the_last_fold_ends_with_the_data(make_panel, length, options, expected):
    assert history_lengths(make_panel(np.ones(length)), 10, **options) == expected


def test_no_cutoff_lies_within_what_a_model_was_trained_on(make_panel):
    panel = make_panel(np.ones(100))
    assert history_lengths(panel, 10, earliest=panel.starts[0] + 79) == [80, 90]
    assert history_lengths(panel, 10, earliest=panel.starts[0] + 80) == [90]


@pytest.mark.parametrize(
    ("length", "folds", "message"),
    [(35, 4, "room for --folds 3 at most"), (12, None, "shorter --horizon")],
)
def test_a_short_history_says_what_would_fit(make_panel, length, folds, message):
    with pytest.raises(InputError, match=message):
        history_lengths(make_panel(np.ones(length)), 10, folds=folds)


def test_too_many_forecasts_are_refused(make_panel):
    with pytest.raises(InputError, match="the limit is 50,000,000"):
        history_lengths(make_panel(np.ones(20_000)), 10_000, folds=6000, step=1)


def test_a_series_joins_the_folds_that_it_has_a_past_and_a_future_in(make_panel):
    panel = make_panel(np.ones(30), np.ones(15), np.r_[np.full(15, np.nan), np.ones(15)])
    windows = windows_at(panel, panel.starts[0] + np.array([9, 19]))
    pairs = list(zip(windows.series, windows.cuts, strict=True))
    assert pairs == [(0, 10), (1, 10), (0, 20), (2, 20)]


def test_no_validation_forecast_reaches_the_test_folds(make_panel):
    random = np.random.default_rng(0)
    for length, horizon, step in random.integers([80, 1, 1], [900, 30, 40], (50, 3)).tolist():
        panel = make_panel(np.ones(length))
        validation, test = validation_and_test(panel, horizon, FoldSettings(step=step))
        assert validation[-1] + horizon == test[0]
        assert test[-1] + horizon == panel.ends[0]
