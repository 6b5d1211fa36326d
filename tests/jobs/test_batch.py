"""The real command, in processes of its own."""

import json
import os
import re
import shutil
import stat
from datetime import date
from pathlib import Path

import pandas as pd

from rnnforecast.jobs import batch, reports
from rnnforecast.jobs.file import load_jobs
from rnnforecast.jobs.job import Outcome, Request


def twin(name, output=None):
    """A table for another job with the data and model of `sales`."""
    shutil.copy("sales.rnnf", f"{name}.rnnf")
    return f'[jobs.{name}]\ndata = "sales.csv"\noutput = "{output or name + ".csv"}"\n'


def gauges(path):
    samples = re.findall(
        r'^rnnforecast_job_(\w+)\{file="[^"]+",name="(\w+)"\} (\S+)$', Path(path).read_text(), re.M
    )
    return {(gauge, name): float(value) for gauge, name, value in samples}


def test_a_first_night_is_silent_with_no_environment_or_working_directory(project):
    (project.folder / "gone").mkdir()
    in_deleted_folder = ["/bin/sh", "-c", 'cd gone && rmdir ../gone && exec "$@"', "sh"]
    project.configure('silence = "no-better-than-naive"')
    done = project.batch("--quiet", through=in_deleted_folder, env={}, umask=0o022)
    assert (done.stdout, done.stderr) == ("", "")
    assert len(pd.read_csv("sales.forecast.csv")) == 7
    assert {stat.S_IMODE(Path(name).stat().st_mode) for name in project.published()} == {0o644}


def test_a_night_that_only_predicts_imports_pandas_once_and_torch_never(trained):
    outputs = {"a": "out/{date}.parquet", "b": "b.json", "c": "c.xlsx"}
    trained.configure(rest="".join(twin(name, output) for name, output in outputs.items()))
    imports = trained.batch(env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    modules = [line.rsplit("|", 1)[-1].strip() for line in imports.splitlines()]
    assert (modules.count("pandas"), modules.count("torch")) == (1, 0)
    expected = list(pd.read_csv("sales.forecast.csv")["forecast"])
    assert list(pd.read_parquet(f"out/{date.today()}.parquet")["forecast"]) == expected
    assert [row["forecast"] for row in json.loads(Path("b.json").read_text())] == expected
    assert list(pd.read_excel("c.xlsx", engine="calamine")["forecast"]) == expected


def test_a_failed_job_stops_no_other_and_every_report_says_so(trained):
    trained.configure('max_age = "2d"', rest=twin("other") + '[batch]\nprometheus = "m.prom"')
    trained.feed(101)
    before = trained.published()
    done = trained.batch("--json", "--quiet", "--parallel", "2", expect=3)
    summary = json.loads(done.stdout)
    results = [(job["name"], job["status"], job["exit_code"]) for job in summary["jobs"]]
    assert results == [("sales", "failed", 4), ("other", "ok", 0)]
    assert trained.published() == before
    assert json.loads(Path("jobs.summary.json").read_text()) == summary
    assert summary["jobs"][0]["reason"] in done.stderr
    assert "ERROR sales: failed with exit code 4" in Path("jobs.log").read_text()

    earlier = gauges("m.prom")
    trained.batch("--job", "other")
    later, success = gauges("m.prom"), "last_success_timestamp_seconds"
    assert (later["exit_code", "sales"], later["exit_code", "other"]) == (4, 0)
    assert later[success, "sales"] == earlier[success, "sales"]
    assert later[success, "other"] > earlier[success, "other"]


def test_a_mistake_anywhere_in_the_file_runs_nothing(project):
    project.configure(rest='[jobs.last]\ndata = "sales.csv"\nouput = "x.csv"')
    assert 'Did you mean "output"' in project.batch(expect=2).stderr
    assert sorted(path.name for path in project.folder.iterdir()) == ["jobs.toml", "sales.csv"]


def test_a_dry_run_says_what_would_happen_and_writes_nothing(project):
    assert "would be trained: there was no model" in project.batch("--dry-run").stdout
    assert sorted(path.name for path in project.folder.iterdir()) == ["jobs.toml", "sales.csv"]


def test_a_dry_run_finds_that_future_values_are_missing(project):
    project.feed().assign(promo=[0, 0, 0, 1] * 25).to_csv(project.folder / "sales.csv", index=False)
    project.configure('future = "promo"')
    assert '"promo" is missing' in project.night(dry_run=True, expect=2).reason


def test_parallel_jobs_share_the_cores(project, monkeypatch):
    shares = []

    def supervise(worker, job, request):
        shares.append(job.training.threads)
        return Outcome(name=job.name, started="2024-01-01T00:00:00.000+00:00")

    monkeypatch.setattr(batch, "machine_cores", lambda: 8)
    monkeypatch.setattr(batch, "_supervise", supervise)
    others = "".join(f'[jobs.{name}]\ndata = "sales.csv"\n' for name in "abc")
    project.configure("threads = 1", defaults="", rest=others + "[batch]\nparallel = 3")
    file = load_jobs(project.path)
    batch.run_batch(file, file.jobs, Request(), show=print)
    assert sorted(shares) == [1, 2, 2, 2]


def test_the_log_is_rotated_and_holds_one_line_for_each_event(project, monkeypatch):
    monkeypatch.setattr(reports, "LOG_BYTES", 1000)
    file = load_jobs(project.path)
    log = reports.Reports(file, file.jobs, dry_run=False)
    for _ in range(50):
        log.add(Outcome(name="sales", started="2024", exit_code=2, reason="one\n\x1b[2Jtwo"))
    files = sorted(project.folder.glob("jobs.log*"))
    assert [path.name for path in files] == ["jobs.log", "jobs.log.1"]
    assert all(path.stat().st_size < 1100 for path in files)
    assert all(line.endswith(r"one \x1b[2Jtwo") for line in files[1].read_text().splitlines())


def test_schedule_history_and_restore_from_the_command_line(trained, cli):
    assert cli("schedule", "--at", "04:30").out.startswith("30 4 * * * ")
    cli("schedule", "sales.csv", "--jobs", "new.toml", "--max-age", "2d")
    assert load_jobs("new.toml").jobs[0].guards.max_age == "2d"
    trained.feed(103, shift=500)
    trained.night(retrain=True, accept_data=True)
    view = cli("history").out
    for text in ("--retrain was given", "Seasonal naive", "far outside", "2024-04-12"):
        assert text in view
    assert len(json.loads(cli("history", "--json", "--last", "1").out)["jobs"][0]["runs"]) == 1
    assert "2024-04-09" in cli("restore", "--job", "sales").err
