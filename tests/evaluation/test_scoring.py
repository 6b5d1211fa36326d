import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rnnforecast
from rnnforecast.errors import InputError

HISTORY = "date,y\n" + "".join(f"2024-01-{day:02},{day}\n" for day in range(1, 24))
FORECAST = (
    "date,forecast,lo_80,hi_80\n2024-01-22,23,21,24\n2024-01-23,20,19,21\n2024-01-24,24,0,99\n"
)


def write(**files):
    for name, text in files.items():
        Path(f"{name}.csv").write_text(text)


def test_the_figures_are_those_of_arithmetic(cli):
    write(forecast=FORECAST, actuals=HISTORY)
    run = cli("score", "forecast.csv", "actuals.csv", "--json")
    metrics = json.loads(run.out)["metrics"]
    expected = {"mae": 2, "bias": -1, "rmse": 5**0.5, "wape": 4 / 45, "mase": 2 / 7}
    assert {name: metrics["model"][name] for name in expected} == pytest.approx(expected)
    assert (metrics["model"]["coverage_80"], metrics["model"]["coverage_95"]) == (0.5, None)
    assert (metrics["naive"]["mae"], metrics["seasonal_naive"]["mae"]) == (1.5, 7)
    assert "2 of 3 forecasts have an actual value" in run.err


def test_without_the_history_there_are_no_baselines():
    write(forecast=FORECAST, actuals="date,y\n2024-01-22,22\n2024-01-23,23\n2024-01-24,24\n")
    summary = rnnforecast.score("forecast.csv", "actuals.csv").summary
    assert summary["metrics"]["model"]["mae"] == pytest.approx(4 / 3)
    assert summary["metrics"]["naive"]["mae"] is None
    assert summary["beats_baselines"] is None


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("out.csv", []),
        ("out.csv", ["--details", "--quantile", 0.9, "--samples", 2]),
        ("out.csv", ["--totals"]),
        ("out.parquet", []),
        ("out.json", []),
        ("out.xlsx", []),
    ],
)
def test_whatever_was_written_is_scored_with_its_ids_as_typed(cli, stores, name, options):
    data = stores(("007", "=NA()", "NA"))
    data.to_csv("sales.csv", index=False)
    options = [*options, "--id", "store", "--until", "2024-04-15", "--point", "mean"]
    cli("forecast", "sales.csv", "-o", name, *options)
    summary = rnnforecast.score(name, "sales.csv").summary
    rows = rnnforecast.forecast(data, id="store", until="2024-04-15", point="mean").merge(data)
    expected = (rows.forecast - rows.sales).abs().mean()
    assert summary["points"] == 3 * 14
    assert summary["metrics"]["model"]["mae"] == pytest.approx(expected, rel=1e-6)


def test_each_of_several_targets_meets_its_own_column(stores):
    wide = stores().pivot(index="date", columns="store", values="sales").reset_index()
    table = rnnforecast.score(rnnforecast.forecast(wide[:-7], horizon=7), wide).table
    assert table.query("target == 'south'").actual.tolist() == wide.south[-7:].tolist()


def test_a_folder_of_forecasts_is_scored_as_folds(cli, weekly):
    weekly().to_csv("sales.csv", index=False)
    for day in ("2024-04-10", "2024-04-12"):
        cli("forecast", "sales.csv", "--until", day, "-o", f"out/{day}.csv")
    folds = rnnforecast.score("out", "sales.csv").summary["by_fold"]
    found = [(fold["cutoff"], fold["points"]) for fold in folds]
    assert found == [("2024-04-10", 14), ("2024-04-12", 14)]


def test_a_backtests_own_table_gets_the_same_score(stores):
    result = rnnforecast.backtest(stores(), refit="never", step=3)
    again = rnnforecast.score(result.table, stores()).summary["metrics"]
    for name, figures in result.summary["metrics"].items():
        defined = {key: value for key, value in figures.items() if value is not None}
        assert {key: again[name][key] for key in defined} == pytest.approx(defined, abs=1e-2)


def test_a_series_with_no_actual_values_is_a_warning(stores):
    forecast = rnnforecast.forecast(stores(days=106))
    result = rnnforecast.score(forecast, stores(("north", "south")))
    assert result.summary["series"] == 2
    assert any(n.level == "warning" and "east" in n.message for n in result.notices)


def test_a_weekly_forecast_is_never_scored_on_single_days(weekly):
    data, weeks = weekly(140), {"freq": "weekly", "aggregate": "sum"}
    forecast = rnnforecast.forecast(data[:119], horizon=3, **weeks)
    with pytest.raises(InputError, match="--freq and --aggregate"):
        rnnforecast.score(forecast, data)
    actual = rnnforecast.score(forecast, data, **weeks).table.actual
    np.testing.assert_allclose(actual, data.sales[119:].to_numpy().reshape(3, 7).sum(axis=1))


def test_scoring_runs_on_across_a_clock_change():
    times = pd.date_range("2024-03-20", "2024-04-02", freq="h", tz="Europe/Berlin")
    data = pd.DataFrame({"time": times, "y": np.arange(len(times)) % 24 + 1.0})
    forecast = rnnforecast.forecast(data[:240])
    table = rnnforecast.score(forecast, data).table
    assert table.time.tolist() == forecast.time.tolist()
    assert table.actual.tolist() == data.y[240:288].tolist()


@pytest.mark.parametrize(
    ("forecast", "actuals", "message"),
    [
        (HISTORY, FORECAST, "The forecast is named first"),
        (FORECAST.replace("2024", "2025"), HISTORY, "Score it once those values are in"),
        (FORECAST.replace("20,19", "many,19"), HISTORY, "not a number"),
        (FORECAST + "2024-01-22,5,4,6\n", HISTORY, "another value"),
    ],
)
def test_what_cannot_be_scored_is_refused(cli, forecast, actuals, message):
    write(forecast=forecast, actuals=actuals)
    assert message in " ".join(cli("score", "forecast.csv", "actuals.csv", expect=2).err.split())


def test_the_scored_table_never_replaces_the_forecast(cli):
    write(forecast=FORECAST, actuals=HISTORY)
    cli("score", "forecast.csv", "actuals.csv", "--output", "forecast.csv", expect=2)
    assert len(pd.read_csv("forecast.csv").columns) == 4
