"""Two jobs files in one folder."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from rnnforecast.jobs.file import load_jobs
from rnnforecast.jobs.job import Request
from rnnforecast.jobs.run import run_job


def staging(project, keys=""):
    """A job of the same name on a file of the same name, a thousand times as large."""
    Path("staging").mkdir()
    pd.read_csv("sales.csv").eval("sales = 1000 * sales").to_csv("staging/sales.csv", index=False)
    text = project.path.read_text().replace('"sales.csv"', f'"staging/sales.csv"\n{keys}')
    Path("staging.toml").write_text(text)


def run(path):
    return run_job(load_jobs(path).jobs[0], Request())


def test_the_second_file_gets_names_of_its_own_and_keeps_them(trained):
    before = trained.published()
    staging(trained)
    outcome = run("staging.toml")
    assert Path(outcome.output).name == "staging-sales.forecast.csv"
    assert "shared-name" in [notice.code for notice in outcome.notices]
    assert trained.published() == before
    assert Path(trained.night().output).name == "sales.forecast.csv"
    trained.path.unlink()
    again = run("staging.toml")
    assert (again.output, again.action) == (outcome.output, "reused")
    assert "shared-name" not in [notice.code for notice in again.notices]


def test_a_file_that_is_named_outright_is_refused_to_the_second(trained):
    before = trained.published()
    staging(trained, 'output = "sales.forecast.csv"')
    outcome = run("staging.toml")
    assert outcome.exit_code == 2 and 'job "sales" of jobs.toml' in outcome.reason
    assert trained.published() == before
    trained.night()


@pytest.mark.parametrize("rename", [shutil.copy, shutil.move])
def test_a_copied_or_renamed_jobs_file_carries_on_with_the_model(trained, rename):
    rename("jobs.toml", "nightly.toml")
    Path("pyproject.toml").write_text("[project]")
    outcome = run("nightly.toml")
    assert (outcome.action, Path(outcome.output).name) == ("reused", "sales.forecast.csv")


def test_schedule_gives_each_further_file_its_own_folders(project, cli):
    for name in ("a", "b"):
        cli("schedule", "sales.csv", "--jobs", f"{name}.toml")
    a, b = (set(load_jobs(f"{name}.toml").jobs[0].written().values()) for name in "ab")
    assert a and not a & b
