"""After any fault: files wholly old or wholly new, the cause named, and a way forward."""

import errno
import itertools
import json
import os
import shlex
import shutil
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from rnnforecast.jobs.file import load_jobs
from rnnforecast.jobs.job import Request
from rnnforecast.jobs.run import run_job
from rnnforecast.store import model_file

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses /proc, /dev/full and fork")
STUCK = '[jobs.stuck]\ndata = "sales.csv"\nmodel = "stuck.rnnf"\noutput = "pipe.csv"\n'


def drafts(folder):
    return list(folder.glob(".*partial"))


def is_running(pid):
    try:
        return "\nState:\tZ" not in Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


def add_stuck_job(project, keys=""):
    """A second job, which blocks for ever on writing to a pipe that nobody reads."""
    os.mkfifo("pipe.csv")
    shutil.copy("sales.rnnf", "stuck.rnnf")
    project.configure(rest=STUCK + keys)


@pytest.fixture
def stuck_batch(trained, wait_for):
    """A batch that has finished its first job, and the id of its worker."""
    add_stuck_job(trained)
    command = [*trained.command, "--quiet"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            wait_for(lambda: len(trained.sql("SELECT * FROM runs")) == 2)
            tasks = Path(f"/proc/{process.pid}/task").glob("*/children")
            [worker] = [int(pid) for task in tasks for pid in task.read_text().split()]
            yield process, worker
        finally:
            process.kill()


def test_a_kill_at_any_point_of_training_or_writing_leaves_whole_files(trained, tmp_path_factory):
    trained.feed(103)
    old = trained.published()
    source = shutil.copytree(trained.folder, tmp_path_factory.mktemp("sweep") / "source")
    sweep = [sys.executable, Path(__file__).with_name("kill_sweep.py"), source]
    on_cpu = os.environ | {"CUDA_VISIBLE_DEVICES": ""}
    points = subprocess.check_output(sweep, text=True, env=on_cpu).splitlines()
    assert {line.split()[1] for line in points} >= {"training", "execute", "fsync", "rename"}
    new_output = (source.with_name("whole") / "sales.forecast.csv").read_bytes()
    seen = set()
    for line in points:
        folder = source.with_name(line.split()[0])
        output = (folder / "sales.forecast.csv").read_bytes()
        assert output in (old["sales.forecast.csv"], new_output), line
        ends = model_file.load(folder / "sales.rnnf").last_time
        assert json.loads((folder / "sales.metrics.json").read_text())["metrics"]
        assert old["sales.rnnf"] in [path.read_bytes() for path in folder.glob("*.rnnf")], line
        seen.add((ends, output == new_output))

        outcome = run_job(load_jobs(folder / "jobs.toml").jobs[0], Request())
        assert outcome.exit_code == 0, (line, outcome.reason)
        assert pd.read_csv(outcome.output)["date"][0] == "2024-04-13"
        assert not drafts(folder), line
    # The new output never appears without the model that made it.
    assert seen == {("2024-04-09", False), ("2024-04-12", False), ("2024-04-12", True)}


def test_overlapping_runs_leave_the_work_to_the_first_and_its_lock_dies_with_it(
    trained, stuck_batch, cli, wait_for
):
    process, worker = stuck_batch
    assert "Another run" in trained.batch(expect=75).stderr
    assert "Another run" in cli("restore", "--job", "sales", expect=75).err
    assert "ok" in cli("history").out
    process.kill()
    wait_for(lambda: not is_running(worker))
    trained.batch("--job", "sales")


@pytest.mark.parametrize(
    ("number", "cause"), [(signal.SIGTERM, "SIGTERM"), (signal.SIGINT, "Ctrl-C")]
)
def test_a_stopped_batch_ends_its_worker_and_reports_the_unfinished_job(stuck_batch, number, cause):
    process, worker = stuck_batch
    process.send_signal(number)
    assert process.wait() == 128 + number
    assert not is_running(worker)
    assert cause in process.stderr.read()
    sales, stuck = json.loads(Path("jobs.summary.json").read_text())["jobs"]
    assert (sales["status"], stuck["status"]) == ("ok", "failed")
    assert cause in stuck["reason"]


def test_a_killed_worker_fails_only_its_job(stuck_batch):
    process, worker = stuck_batch
    os.kill(worker, signal.SIGKILL)
    assert process.wait() == 3
    assert "stuck (exit code 1): The job's process was killed by SIGKILL" in process.stderr.read()


def test_a_stuck_job_is_stopped_at_its_time_limit_and_the_next_one_runs(trained):
    shutil.copy("sales.rnnf", "next.rnnf")
    add_stuck_job(trained, 'time_limit = "1s"\n[jobs.next]\ndata = "sales.csv"')
    jobs = json.loads(trained.batch("--json", expect=3).stdout)["jobs"]
    assert [job["status"] for job in jobs] == ["ok", "failed", "ok"]
    assert "time_limit of 1 seconds" in jobs[1]["reason"]


@pytest.mark.parametrize("files_that_fit", range(4))
def test_a_disk_that_fills_at_any_file_replaces_none(trained, monkeypatch, files_that_fit):
    trained.feed(101)
    before, written = trained.published(), itertools.count()

    def fsync(descriptor):
        if next(written) >= files_that_fit:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        assert "the disk is full" in trained.night(retrain=True, expect=1).reason
    assert trained.published() == before
    assert not drafts(trained.folder)
    trained.night()


def test_a_disk_too_full_for_the_archive_replaces_nothing(trained, monkeypatch):
    trained.feed(101)
    trained.configure("horizon = 200")
    before, connect = trained.published(), sqlite3.connect

    def connect_with_no_room(*arguments, **keywords):
        connection = connect(*arguments, **keywords)
        connection.execute("PRAGMA max_page_count = 1")
        return connection

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", connect_with_no_room)
        assert "disk is full" in trained.night(expect=1).reason
    assert trained.published() == before
    trained.night()


def test_reports_that_meet_a_full_disk_do_not_cost_the_forecast(trained):
    trained.configure(rest='[batch]\nlog = "/dev/full"')
    trained.feed(101)
    assert "Cannot write the log /dev/full: No space left" in trained.batch(expect=1).stderr
    assert pd.read_csv("sales.forecast.csv")["date"][0] == "2024-04-11"


@pytest.fixture
def as_ordinary_user():
    """A command prefix under which permissions bind even root."""
    if os.geteuid():
        return []
    if not shutil.which("setpriv"):
        pytest.skip("root ignores permissions, and there is no setpriv to stop that")
    return ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-dac_override"]


@pytest.mark.parametrize(("folder", "code"), [("out", 3), (".", 1)])
def test_an_unwritable_folder_is_named(trained, as_ordinary_user, folder, code):
    trained.configure('output = "out/sales.csv"')
    output = Path(trained.night().output)
    before = trained.published(), output.read_bytes()
    trained.feed(101)
    Path(folder).chmod(0o555)
    try:
        done = trained.batch("--retrain", through=as_ordinary_user, expect=code)
    finally:
        Path(folder).chmod(0o755)
    assert f"{Path(folder).resolve()} is not writable" in done.stderr
    assert (trained.published(), output.read_bytes()) == before
    trained.night()


@pytest.mark.parametrize("remedy", ["--retrain", "restore"])
def test_a_damaged_model_says_how_to_recover_and_that_works(trained, cli, remedy):
    trained.night(retrain=True)
    Path("sales.rnnf").write_bytes(Path("sales.rnnf").read_bytes()[:-100])
    before = trained.published()
    reason = trained.night(expect=2).reason
    assert "sales.rnnf is damaged" in reason
    assert trained.published() == before
    commands = [shlex.split(line.split("run: ")[1]) for line in reason.splitlines()[1:]]
    cli(*next(command for command in commands if remedy in command)[1:])
    assert trained.night().action == "reused"
    assert trained.published()["sales.previous.rnnf"] == before["sales.previous.rnnf"]


def test_retraining_never_overwrites_a_file_that_is_no_model(project):
    project.configure('model = "notes.txt"')
    Path("notes.txt").write_text("not a model")
    assert "not a rnnforecast model" in project.night(retrain=True, expect=2).reason


@pytest.mark.parametrize("intact", [0, 8192], ids=["header", "pages"])
def test_a_damaged_archive_is_set_aside_and_the_forecast_is_still_made(trained, cli, intact):
    content = Path("jobs.sqlite").read_bytes()
    damaged = content[:intact].ljust(len(content), b"\xff")
    Path("jobs.sqlite").write_bytes(damaged)
    assert "is damaged" in cli("history", expect=1).err
    trained.feed(101)
    assert "damaged-archive" in trained.batch("--quiet").stderr
    assert [path.read_bytes() for path in trained.folder.glob("*.damaged-*")] == [damaged]
    assert trained.sql("SELECT origin FROM forecasts") == [("2024-04-10",)]


def test_a_damaged_forecast_in_a_sound_archive_is_dropped(trained):
    trained.sql("UPDATE forecasts SET points = substr(points, 1, 50)")
    trained.feed(101)
    assert "damaged-archive" in [notice.code for notice in trained.night().notices]
    assert trained.sql("SELECT origin FROM forecasts") == [("2024-04-10",)]


def test_closed_pipes_stop_no_job(trained):
    shutil.copy("sales.rnnf", "next.rnnf")
    trained.configure(rest='[jobs.next]\ndata = "sales.csv"')
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*trained.command, "--json"], stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == 128 + signal.SIGPIPE
    jobs = json.loads(Path("jobs.summary.json").read_text())["jobs"]
    assert [job["status"] for job in jobs] == ["ok", "ok"]
