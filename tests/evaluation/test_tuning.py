import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rnnforecast
from rnnforecast.errors import InputError
from rnnforecast.evaluation.study import Study, Trial

optuna = pytest.importorskip("optuna")

# The count of trials ends these searches, never the clock.
SMALL = {"horizon": 7, "hidden": 8, "steps": 4, "folds": 2, "max_time": "1h"}


def trial(loss, spread=0.0, **options):
    losses = [] if loss is None else [loss + spread, loss - spread] * 5
    return Trial(options=options, loss=loss, seconds=1, max_time=10, losses=losses)


def outcomes(summary):
    return [(each["options"], each["loss"]) for each in summary["trials"]]


@pytest.fixture(scope="module")
def tuned(weekly):
    return rnnforecast.tune(weekly(), trials=3, **SMALL)


def test_the_defaults_come_first_and_given_options_are_not_searched(tuned):
    defaults, *others = (options for options, _ in outcomes(tuned.summary))
    assert defaults == {}
    assert [set(options) for options in others] == 2 * [
        {"cell", "lookback", "learning_rate", "dropout"}
    ]


def test_the_model_is_the_one_that_train_makes_from_the_best_settings(tuned, weekly):
    again = rnnforecast.train(weekly(), horizon=7, hidden=8, steps=4, **tuned.summary["best"])
    pd.testing.assert_frame_equal(*(rnnforecast.predict(m, weekly()) for m in (tuned.model, again)))


def test_the_final_score_is_a_backtest_of_the_best_on_the_newest_folds(tuned, weekly):
    options = {"horizon": 7, "hidden": 8, "steps": 4, "folds": 2} | tuned.summary["best"]
    expected = rnnforecast.backtest(weekly(), refit="once", **options).summary["metrics"]
    assert tuned.summary["metrics"] == tuned.model.metrics["metrics"] == expected


def test_the_search_does_not_see_the_test_folds(tuned, weekly):
    data = weekly()
    data.loc[data.date > tuned.summary["test_cutoffs"][0], "sales"] *= -40
    other = rnnforecast.tune(data, trials=3, **SMALL).summary
    assert outcomes(other) == outcomes(tuned.summary)
    assert other["metrics"]["model"]["mae"] > 10 * tuned.summary["metrics"]["model"]["mae"]


def test_a_search_that_was_stopped_carries_on_to_the_same_end(tuned, weekly, cli):
    def stop(stage, done):
        if stage == "Trial 3":
            raise KeyboardInterrupt

    weekly().to_parquet("sales.parquet")
    with pytest.raises(KeyboardInterrupt):
        rnnforecast.tune("sales.parquet", trials=3, model="model.rnnf", progress=stop, **SMALL)
    assert not Path("model.rnnf").exists()
    typed = [word for n, value in SMALL.items() for word in (f"--{n.replace('_', '-')}", value)]
    run = cli("tune", "sales.parquet", "--trials", 3, *typed)
    assert "Carrying on from the 2 trials" in run.err
    assert "3 trials on 2 validation folds" in run.out
    assert outcomes(json.loads(Path("model.tuning.json").read_text())) == outcomes(tuned.summary)
    assert len(cli("predict").table) == 7


def test_a_search_out_of_time_still_gives_a_model_and_says_so(weekly, monkeypatch):
    clock = iter(range(0, 10**9, 100))
    monkeypatch.setattr("time.monotonic", lambda: next(clock))
    result = rnnforecast.tune(weekly(), **(SMALL | {"max_time": 50}))
    assert len(result.summary["trials"]) == 1
    assert "few-trials" in [notice.code for notice in result.model.notices]
    assert np.isfinite(rnnforecast.predict(result.model, weekly()).forecast).all()


@pytest.mark.parametrize(
    ("days", "options", "message"),
    [
        (25, {}, "shorter --horizon or fewer --folds"),
        (120, {"cell": "gru", "lookback": 16, "learning_rate": 0.01, "dropout": 0}, "nothing to"),
    ],
)
def test_a_search_that_cannot_be_made_is_refused(weekly, days, options, message):
    with pytest.raises(InputError, match=message):
        rnnforecast.tune(weekly(days), **SMALL, **options)


@pytest.mark.parametrize(
    ("spread", "loss", "wins"),
    [(0.3, 0.9, False), (0.3, 0.7, True), (0.03, 0.9, True), (0, 0.995, False), (0, None, False)],
)
def test_the_defaults_give_way_only_to_a_gain_beyond_luck(spread, loss, wins):
    study = Study("key", trials=[trial(1.0), trial(loss, spread, cell="gru")])
    assert bool(study.best.options) is wins


def test_proposals_gather_where_the_loss_is_low():
    space = {"dropout": optuna.distributions.FloatDistribution(0, 1)}
    study = Study("key", trials=[trial(1.0)])
    for _ in range(30):
        [options] = study.propose(space, 1, seed=0)
        study.add(trial(abs(options["dropout"] - 0.7), **options))
    assert np.median([each.loss for each in study.trials[-15:]]) < 0.15  # 0.25 at random


def test_trials_of_other_data_or_from_a_damaged_file_are_not_reused():
    path = Path("model.tuning.json")
    Study("key", path).add(trial(1.0))
    assert Study.open("key", path).trials == [trial(1.0)]
    assert Study.open("other", path).trials == []
    path.write_text(path.read_text()[:40])
    assert Study.open("key", path).trials == []
