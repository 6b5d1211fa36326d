import json
from dataclasses import replace

import numpy as np
import pytest

from rnnforecast.core.forecaster.forecast import Forecast
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.metrics.scoring import score_holdout, unscored

HISTORY = [10, 20, 12, 22]  # the naive forecast is 22, 22 and the seasonal naive one 12, 22


def score(panel, actual, point, lag=2, windows=None):
    point = np.array(point, float)
    forecast = Forecast(
        point=point,
        mean=point,
        levels=(0.025, 0.1, 0.9, 0.975),
        quantiles=point[..., None] + np.array([-2, -1, 1, 2]),
        notes=np.full(len(point), "", object),
    )
    windows = windows or Windows.at_ends(panel)
    return score_holdout(panel, windows, np.array(actual, float), forecast, naive_lag=lag)


def test_the_model_is_set_beside_both_baselines(make_panel):
    scores = score(make_panel(HISTORY), [[14, 24]], [[14, 25]])
    errors = {name: figures["mae"] for name, figures in scores["metrics"].items()}
    assert errors == {"model": 0.5, "naive": 5, "seasonal_naive": 2}
    assert scores["metrics"]["model"]["mase"] == 0.25
    assert scores["beats_baselines"] is True
    assert "90% lower than repeating the last value" in scores["verdict"]
    assert "75% lower than repeating the last season" in scores["verdict"]
    assert "only 2 held-out points" in scores["verdict"]


@pytest.mark.parametrize(
    ("point", "words"), [([17, 27], "50% higher than"), ([15.99, 25.99], "about the same as")]
)
def test_a_loss_or_a_tie_is_stated_plainly(make_panel, point, words):
    scores = score(make_panel(HISTORY), [[14, 24]], [point])
    assert scores["beats_baselines"] is False
    assert "does not beat" in scores["verdict"]
    assert f"{words} repeating the last season" in scores["verdict"]


@pytest.mark.parametrize(("swing", "is_luck"), [(0, False), (1.5, True)])
def test_a_gain_within_the_noise_is_called_so(make_panel, swing, is_luck):
    errors = 1.8 + swing * np.repeat([1, -1] * 3, 10)  # the seasonal naive error is 2
    actual = np.tile([14, 24], (60, 1))
    scores = score(make_panel(*[HISTORY] * 60), actual, actual + errors[:, None])
    assert scores["beats_baselines"] is True
    assert ("could be luck" in scores["verdict"]) is is_luck


def test_values_after_a_cut_reach_neither_the_baselines_nor_the_scale(make_panel):
    actual, point = [[12, 22], [14, 24]], [[13, 22], [14, 25]]
    windows = Windows(np.array([0, 0]), np.array([3, 4]))
    whole = score(make_panel([*HISTORY, 900, -900]), actual, point, windows=windows)
    assert whole == score(make_panel(HISTORY[:3], HISTORY), actual, point)


def test_without_a_season_there_is_one_baseline_to_beat(make_panel):
    assert "season" not in score(make_panel(HISTORY), [[14, 24]], [[14, 25]], lag=1)["verdict"]


def test_rare_sales_are_judged_by_squared_error(make_panel):
    scores = score(make_panel([0, 3, 0, 0]), [[0, 0, 4, 0]], [[1, 1, 1, 1]], lag=1)
    assert scores["metrics"]["model"]["mae"] > scores["metrics"]["naive"]["mae"]
    assert scores["beats_baselines"] is True and "RMSE" in scores["verdict"]


def test_a_constant_is_neither_a_win_nor_a_loss(make_panel):
    assert score(make_panel([5] * 4), [[5, 5]], [[5, 5]])["beats_baselines"] is None


def test_all_forecasters_are_scored_on_the_same_points(make_panel):
    scores = score(make_panel(HISTORY, []), [[14, np.nan], [1, 1]], [[15, 0], [900, 900]])
    assert (scores["points"], scores["series"], scores["metrics"]["model"]["mae"]) == (1, 1, 1)


def test_each_target_gets_its_own_figures(make_panel):
    panel = replace(make_panel(HISTORY, HISTORY), targets=np.array(["a", "b"], object))
    by_target = score(panel, [[14, 24], [14, 24]], [[15, 25], [17, 27]])["by_target"]
    assert {name: figures["model"]["mae"] for name, figures in by_target.items()} == {
        "a": 1,
        "b": 3,
    }


def test_unscored_has_the_same_shape_in_strict_json(make_panel):
    scored, blank = score(make_panel(HISTORY), [[14, 24]], [[14, 25]]), unscored("too short")
    assert blank.keys() == scored.keys() and blank["reason"] == "too short"
    assert blank["metrics"] == {k: dict.fromkeys(v) for k, v in scored["metrics"].items()}
    assert json.loads(json.dumps(scored, allow_nan=False)) == scored
