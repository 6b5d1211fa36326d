"""Files written by each release still work. scripts/make_release_fixtures.py adds a folder."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import rnnforecast
from rnnforecast.jobs.file import load_jobs

HERE = Path(__file__).parent
RELEASES = sorted(path.parent for path in HERE.glob("*/jobs.toml"))


def assert_same(found, file):
    """Up to float32's rounding, which differs between processors."""
    expected = pd.read_csv(file)
    pd.testing.assert_frame_equal(
        found[expected.columns], expected, check_dtype=False, rtol=1e-3, atol=1e-4
    )


def holds(found, expected):
    """Whether JSON has all that it had, since keys may be added."""
    if isinstance(expected, dict):
        return all(key in found and holds(found[key], expected[key]) for key in expected)
    if isinstance(expected, list):
        return len(found) == len(expected) and all(map(holds, found, expected))
    return found == pytest.approx(expected)


def test_this_release_has_left_its_files():
    assert HERE / rnnforecast.__version__ in RELEASES


@pytest.mark.parametrize(
    "file", sorted(HERE.glob("*/*.from-*.csv")), ids=lambda file: f"{file.parent.name}-{file.stem}"
)
def test_a_model_gives_the_forecast_that_it_gave(cli, file):
    kind, data = file.name.split(".from-")
    model = file.with_name(f"{kind}.rnnf")
    assert_same(cli("predict", file.with_name(data), "--model", model).table, file)
    assert json.loads(cli("inspect", model, "--json").out)["tool_version"] == file.parent.name


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_jobs_file_carries_on_with_its_model_and_archive(cli, release):
    shutil.copytree(release, ".", dirs_exist_ok=True)
    before = json.loads(Path("history.json").read_text())
    assert holds(json.loads(cli("history", "--json").out), before)
    assert_same(cli("history", "--output", "-").table, "archived.csv")

    # Its data is long past, and this is the changelog's upgrade step for that.
    text = Path("jobs.toml").read_text()
    Path("jobs.toml").write_text(text + 'max_age = "never"\n' * ("max_age" not in text))
    ran = json.loads(cli("batch", "--json").out)["jobs"]
    after = json.loads(cli("history", "--json").out)["jobs"]
    for job, outcome, history in zip(load_jobs("jobs.toml").jobs, ran, after, strict=True):
        assert outcome["action"] == "reused"
        table, expected = pd.read_csv(outcome["output"]), f"{job.model.stem}.from-revenue.csv"
        if job.output.adjust:
            assert list(table.unadjusted) == pytest.approx(pd.read_csv(expected).forecast, rel=1e-3)
        else:
            assert_same(table, expected)
        assert len(history["runs"]) == 4 and history["live"]["points"] == 3 + 2 + 1


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_training_carries_on_from_an_earlier_model(release):
    earlier = release / "tuned-monthly.rnnf"
    trained = rnnforecast.train(release / "revenue.csv", init=earlier, steps=2)
    assert trained.model.architecture == rnnforecast.load(earlier).model.architecture
    expected = pd.read_csv(release / "tuned-monthly.from-revenue.csv").forecast.tolist()
    assert rnnforecast.predict(trained).forecast.tolist() == pytest.approx(expected, rel=0.02)
