import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from rnnforecast.jobs.archive import opened
from rnnforecast.jobs.file import load_jobs
from rnnforecast.jobs.job import Request
from rnnforecast.jobs.run import run_job

SMALL = "horizon = 7\nlookback = 28\nfrom_scratch = true\nhidden = 8\nsteps = 2\nthreads = 1\n"


class Project:
    """A folder with a jobs file, whose jobs run in this process or through the real command."""

    def __init__(self, folder, weekly):
        self.folder, self._weekly = folder, weekly
        self.path = folder / "jobs.toml"
        self.command = [sys.executable, "-m", "rnnforecast", "batch", str(self.path)]
        self.today = datetime.now(UTC)

    def configure(self, keys="", *, defaults=SMALL, rest="", is_old=True):
        age = 'max_age = "never"\n' * is_old
        job = f'[jobs.sales]\ndata = "sales.csv"\n{keys}\n'
        self.path.write_text(f"[defaults]\n{age}{defaults}\n{job}\n{rest}", encoding="utf-8")

    def feed(self, days=100, *, shift=0.0, name="sales.csv"):
        """The same series each time, cut at `days`, with `shift` added after day 100."""
        frame = self._weekly(days)
        frame.loc[100:, "sales"] += shift
        frame.to_csv(self.folder / name, index=False)
        return frame

    @property
    def job(self):
        return load_jobs(self.path).jobs[0]

    def night(self, later=0, *, expect=0, **request):
        job = self.job
        outcome = run_job(job, Request(**request), now=self.today + timedelta(days=later))
        assert outcome.exit_code == expect, outcome.traceback or outcome.reason
        if not request.get("dry_run"):
            with opened(job.archive) as archive:
                archive.record(outcome, keep=job.settings.keep)
        return outcome

    def batch(self, *options, expect=0, through=(), **popen):
        command = [*through, *self.command, *options]
        done = subprocess.run(command, capture_output=True, text=True, timeout=120, **popen)
        assert "Traceback" not in done.stderr
        assert done.returncode == expect, done.stderr
        return done

    def published(self):
        """The content of the files that others read."""
        names = ("sales.rnnf", "sales.previous.rnnf", "sales.metrics.json", "sales.forecast.csv")
        return {n: (self.folder / n).read_bytes() for n in names if (self.folder / n).is_file()}

    def sql(self, query):
        connection = sqlite3.connect(self.folder / "jobs.sqlite", timeout=120)
        with closing(connection), connection:
            return connection.execute(query).fetchall()


@pytest.fixture
def project(tmp_path, monkeypatch, weekly):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    project = Project(tmp_path, weekly)
    project.configure()
    project.feed()
    return project


@pytest.fixture(scope="session")
def first_night(tmp_path_factory, weekly):
    project = Project(tmp_path_factory.mktemp("first_night"), weekly)
    project.configure()
    project.feed()
    project.night()
    return project.folder


@pytest.fixture
def trained(project, first_night):
    """A project that has had one good night, on 100 days of data."""
    for file in first_night.iterdir():
        Path(project.folder, file.name).write_bytes(file.read_bytes())
    return project
