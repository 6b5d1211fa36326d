import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

import rnnforecast
from rnnforecast.forecasting import fitting


@pytest.fixture(scope="module")
def model_path(tmp_path_factory, stores):
    folder = tmp_path_factory.mktemp("trained")
    stores().to_csv(folder / "data.csv", index=False)
    path = folder / "model.rnnf"
    rnnforecast.train(folder / "data.csv", model=path, horizon=7, steps=2, na_value="-1")
    return path


@pytest.fixture
def model(model_path):
    """model.rnnf in the working folder, trained on a file elsewhere."""
    return Path(shutil.copy(model_path, "model.rnnf"))


@pytest.fixture
def data(weekly):
    weekly().to_csv("data.csv", index=False)
    return "data.csv"


def test_train_then_predict_follows_the_file_as_it_grows(cli, data, weekly):
    run = cli("train", data, "--steps", 2)
    assert "Seasonal naive" in run.out and "The network" in run.out
    assert sorted(map(str, Path().iterdir())) == ["data.csv", "model.metrics.json", "model.rnnf"]
    weekly(125).to_csv(data, index=False)
    run = cli("predict")
    assert run.table.date[0] == "2024-05-05" and len(run.table) == 14
    assert str(Path(data).resolve()) in run.err and "2024-05-04" in run.err
    Path(data).unlink()
    assert "data.csv, which is no longer there" in cli("predict", expect=2).err


def test_train_prints_the_metrics_file_as_json(cli, data):
    printed = json.loads(cli("train", data, "--steps", 0, "--json").out)
    assert printed == json.loads(Path("model.metrics.json").read_text())
    assert printed["schema_version"] == 1
    assert printed["metrics"]["model"]["mae"] < printed["metrics"]["naive"]["mae"]


def test_losing_to_a_baseline_is_a_warning_that_only_its_code_hides(cli, data, model, monkeypatch):
    won = rnnforecast.load(model).model
    lost = replace(won, scores=won.scores | {"beats_baselines": False, "verdict": "It lost."})
    monkeypatch.setattr(fitting, "fit", lambda *_, **__: lost)
    run = cli("train", data, "-m", "m.rnnf", "--quiet")
    assert (run.out, run.err) == ("", "Warning [no-better-than-naive]: It lost.\n")
    assert cli("train", data, "-m", "m.rnnf", "-q", "--silence", "no-better-than-naive").err == ""


def test_only_the_reading_options_typed_replace_the_remembered_ones(cli, model, stores):
    frame = stores()
    frame.loc[frame.date == "2024-04-20", "sales"] = -1
    frame.to_csv("marked.csv", index=False)
    frame.assign(sales=frame.sales.mask(frame.sales < 0)).to_csv("blank.csv", index=False)
    marked, blank = (
        cli("predict", name, "--until", "2024-04-22").table for name in ("marked.csv", "blank.csv")
    )
    assert marked.equals(blank) and marked.date[0] == "2024-04-23"


def test_a_quiet_run_to_a_file_prints_nothing(cli, model):
    run = cli("predict", "--quiet", "--output", "out/{date}.parquet")
    assert (run.out, run.err) == ("", "")
    [written] = Path("out").glob("????-??-??.parquet")
    assert pd.read_parquet(written).forecast.tolist() == pytest.approx(
        cli("predict").table.forecast.tolist()
    )


def test_a_terminal_gets_a_table_and_a_chart(cli, data, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    out = cli("forecast", data).out
    assert "2024-04-30" in out and "history" in out and "date,forecast" not in out
    assert cli("forecast", data, "--output", "-").out.startswith("date,forecast")


def test_forecast_reads_a_pipe_and_prints_json(cli, weekly):
    run = cli("forecast", "-", "--horizon", 2, "--json", stdin=weekly().to_csv(index=False))
    assert [row["date"] for row in json.loads(run.out)] == ["2024-04-30", "2024-05-01"]


def test_formulas_are_escaped_unless_asked(cli, stores):
    stores(["=1+1", "b"]).to_csv("data.csv", index=False)
    assert "'=1+1" in set(cli("forecast", "data.csv").table.store)
    assert "=1+1" in set(cli("forecast", "data.csv", "--no-escape").table.store)


def test_stale_data_writes_nothing_and_an_alert_writes_first(cli, model):
    assert "2024-04-29" in cli("predict", "--max-age", "2d", "-o", "a.csv", expect=4).err
    assert "east" in cli("predict", "--alert-above", 300, "-o", "b.csv", expect=4).err
    assert not Path("a.csv").exists() and len(pd.read_csv("b.csv")) == 21


@pytest.mark.parametrize("command", ["forecast", "inspect"])
@pytest.mark.parametrize("source", ["data.csv", "*.csv"])
def test_the_output_may_not_be_the_input(cli, data, command, source):
    before = Path(data).read_bytes()
    assert "is an input" in cli(command, source, "--output", data, expect=2).err
    assert Path(data).read_bytes() == before


def test_the_output_may_not_be_the_remembered_input(cli, model, model_path):
    assert "is an input" in cli("predict", "-o", model_path.with_name("data.csv"), expect=2).err


def test_a_damaged_model_is_refused_and_the_last_forecast_survives(cli, model):
    Path("out.csv").write_text("yesterday")
    model.write_bytes(model.read_bytes()[:-100])
    for command in (["predict", "-o", "out.csv"], ["inspect", model]):
        assert "model.rnnf is damaged" in cli(*command, expect=2).err
    assert Path("out.csv").read_text() == "yesterday"


def test_predict_without_a_model_says_to_train(cli):
    assert "rnnforecast train DATA" in cli("predict", expect=2).err


def test_inspect_shows_a_model(cli, model):
    assert "--na-value -1" in cli("inspect", model).out
    summary = json.loads(cli("inspect", model, "--json").out)
    assert (summary["kind"], summary["horizon"], summary["trained_series"]) == ("model", 7, 3)


def test_inspect_shows_data_and_writes_it_as_read(cli, data, weekly):
    assert "2024-01-01 to 2024-04-29" in cli("inspect", data).out
    assert json.loads(cli("inspect", data, "--json").out)["frequency"] == "daily"
    table = cli("inspect", data, "--output", "-").table
    assert table.value.tolist() == pytest.approx(weekly().sales.tolist())
