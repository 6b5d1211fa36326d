import hashlib
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from rnnforecast.core.forecaster.forecast import Forecast
from rnnforecast.data import read
from rnnforecast.errors import InputError
from rnnforecast.jobs import models, run
from rnnforecast.jobs.challenger import ChallengeResult, challenge
from rnnforecast.notices import collected
from rnnforecast.settings.reading import ReadSettings


@pytest.fixture
def candidates_win(monkeypatch):
    return lambda wins: monkeypatch.setattr(run, "challenge", lambda *_: ChallengeResult(wins, ""))


def test_the_model_is_reused_until_it_is_old_and_then_kept_as_the_previous(trained, candidates_win):
    candidates_win(True)
    first = trained.published()["sales.rnnf"]
    trained.feed(101)
    reuse = trained.night(29)
    assert (reuse.action, reuse.model) == ("reused", hashlib.sha256(first).hexdigest()[:12])
    outcome = trained.night(31)
    files = trained.published()
    assert (outcome.action, files["sales.previous.rnnf"]) == ("replaced", first)
    assert outcome.model == hashlib.sha256(files["sales.rnnf"]).hexdigest()[:12] != reuse.model


def test_an_old_model_is_not_retrained_on_the_same_data(trained):
    assert "no data newer" in trained.night(31).why


def test_a_rejection_keeps_the_model_and_starts_a_cooldown(trained, candidates_win):
    candidates_win(False)
    first = trained.published()["sales.rnnf"]
    trained.feed(101)
    assert [trained.night(day).action for day in (31, 37, 38)] == ["kept", "reused", "kept"]
    assert trained.published()["sales.rnnf"] == first
    assert pd.read_csv("sales.forecast.csv")["date"][0] == "2024-04-11"


def test_changed_settings_replace_the_model_without_a_comparison(trained, candidates_win):
    candidates_win(False)
    trained.configure("horizon = 3")
    outcome = trained.night()
    assert (outcome.action, outcome.why) == ("replaced", "settings changed: horizon from 7 to 3")
    assert len(pd.read_csv(outcome.output)) == 3
    assert trained.night().action == "reused"


def test_settings_that_teach_the_model_nothing_do_not_retrain_it(trained):
    trained.configure('threads = 2\nlevel = 90\nuntil = "yesterday"\nmax_time = "5min"')
    assert trained.night().action == "reused"


def test_a_dry_run_foresees_drift_and_changes_no_file(trained):
    trained.feed(107, shift=60)
    before = {path: path.read_bytes() for path in trained.folder.iterdir()}
    outcome = trained.night(dry_run=True)
    assert outcome.action == "challenged"
    assert "live MASE drifted" in outcome.why
    assert {path: path.read_bytes() for path in trained.folder.iterdir()} == before


def test_restore_swaps_the_models_and_holds_off_retraining(trained):
    first = trained.published()
    with pytest.raises(InputError, match="no previous model"):
        models.restore(trained.job)
    trained.feed(101)
    trained.night(retrain=True)
    second = trained.published()
    models.restore(trained.job)
    assert trained.published() == second | {
        "sales.rnnf": first["sales.rnnf"],
        "sales.metrics.json": first["sales.metrics.json"],
        "sales.previous.rnnf": second["sales.rnnf"],
    }
    trained.configure('retrain_after = "1d"')
    assert "cooldown" in trained.night(2).why


def test_restoring_a_model_with_other_settings_warns_that_it_will_not_last(trained):
    trained.configure("horizon = 3")
    trained.night()
    with collected(forward=False) as notices:
        models.restore(trained.job)
    assert [notice.code for notice in notices] == ["restored-settings"]


@pytest.mark.parametrize(("champion_saw", "candidate_sees"), [(60, 93), (94, 97), (99, 99)])
@pytest.mark.parametrize(("miss", "accepted"), [(1, True), (2, True), (3, False)])
def test_a_candidate_must_be_no_worse_on_points_new_to_both(
    trained, monkeypatch, champion_saw, candidate_sees, miss, accepted
):
    panel = read(trained.feed(100), ReadSettings()).panel
    champion = models.current(trained.job).trained.model
    candidate, fitted_on, origins = replace(champion), [], []

    def fit(known, *_, **__):
        fitted_on.append(known.lengths[0])
        return candidate

    def predict_at(model, history, windows, *, horizon, levels, **_):
        origins.extend(windows.cuts)
        truth = np.nan_to_num(panel.take(windows.series, windows.cuts, np.arange(horizon)))
        point = truth + (miss if model is candidate else 2)
        quantiles = np.repeat(point[..., None], len(levels), axis=-1)
        return Forecast(point=point, mean=point, levels=levels, quantiles=quantiles, notes=None)

    monkeypatch.setattr("rnnforecast.forecasting.fitting.fit", fit)
    monkeypatch.setattr("rnnforecast.evaluation.backtest.predict_at", predict_at)
    verdict = challenge(trained.job, champion, panel.starts[0] + champion_saw - 1, panel)
    assert verdict.replaces == accepted
    assert fitted_on == [min(origins)] == [candidate_sees]


def test_a_drift_stands_though_the_archive_has_forgotten_better_days(trained, candidates_win):
    candidates_win(False)
    trained.configure('keep = 4\ncooldown = "1d"')
    for night in range(1, 7):
        frame = trained.feed(100 + 7 * night)
        frame.loc[100:, "sales"] += np.random.default_rng(1).normal(0, 30, 7 * night)
        frame.to_csv("sales.csv", index=False)
        assert "live MASE drifted" in trained.night(2 * night).why


def test_a_job_keeps_its_unit_as_the_export_rolls_on_and_through_retraining(project):
    sizes = [f"{size} MB" if size < 1000 else f"{size / 1000} GB" for size in range(980, 1180, 2)]
    data = pd.DataFrame({"date": pd.date_range("2024-01-01", periods=100), "used": sizes})
    project.configure(defaults="horizon = 1\nsteps = 0\nthreads = 1\n")
    for first, retrain in ((8, False), (10, False), (12, True)):
        data[first : first + 80].to_csv(project.folder / "sales.csv", index=False)
        [forecast] = pd.read_csv(project.night(retrain=retrain).output).forecast
        assert forecast == pytest.approx(980 + 2 * (first + 80), rel=0.01)
