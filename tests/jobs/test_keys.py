"""The effect of each key whose other tests leave it at its default."""

from pathlib import Path

from rnnforecast.jobs import run
from rnnforecast.jobs.challenger import ChallengeResult


def test_max_shrink_says_how_much_the_data_may_lose(trained):
    trained.feed()[10:].to_csv("sales.csv", index=False)
    trained.configure("max_shrink = 0.05")
    assert "from 100 rows to 90" in trained.night(expect=4).reason
    trained.configure("max_shrink = 0.15")
    trained.night()


def test_retrain_drift_says_how_much_worse_the_errors_may_get(trained):
    trained.feed(107, shift=60)
    actions = []
    for factor in (1.5, 1000):
        trained.configure(f"retrain_drift = {factor}")
        actions.append(trained.night(dry_run=True).action)
    assert actions == ["challenged", "reused"]


def test_cooldown_says_how_long_a_rejection_holds(trained, monkeypatch):
    monkeypatch.setattr(run, "challenge", lambda *_: ChallengeResult(False, ""))
    trained.configure('cooldown = "2d"')
    trained.feed(101)
    assert [trained.night(day).action for day in (31, 32, 34)] == ["kept", "reused", "kept"]


def test_the_files_of_a_batch_go_where_they_are_named(trained, cli):
    names = {"archive": "runs.db", "log": "runs.txt", "summary": "last.json"}
    trained.configure(rest="[batch]\n" + "".join(f'{k} = "ops/{v}"\n' for k, v in names.items()))
    cli("batch")
    assert {file.name for file in Path("ops").iterdir()} >= {*names.values()}
    assert not Path("jobs.log").exists() and not Path("jobs.summary.json").exists()
