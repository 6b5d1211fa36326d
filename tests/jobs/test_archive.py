from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rnnforecast.jobs.archive import SCHEMA_VERSION, opened
from rnnforecast.jobs.file import load_jobs
from rnnforecast.jobs.history import export, read_history


def history(project):
    file = load_jobs(project.path)
    return read_history(file, file.jobs, limit=10)["jobs"][0]


def archived(project):
    file = load_jobs(project.path)
    export(file, file.jobs, "archived.csv", escape=True)
    return pd.read_csv("archived.csv")


def test_unchanged_data_duplicates_nothing(trained):
    trained.feed(103)
    trained.night()
    tables = ("forecasts", "actuals", "scores", "surprises")
    before = [trained.sql(f"SELECT * FROM {table}") for table in tables], trained.published()
    trained.night()
    assert ([trained.sql(f"SELECT * FROM {t}") for t in tables], trained.published()) == before
    assert [origin for (origin,) in trained.sql("SELECT origin FROM forecasts")] == [
        "2024-04-09",
        "2024-04-12",
    ]


def test_live_accuracy_is_that_of_the_published_forecast(trained):
    forecast = pd.read_csv("sales.forecast.csv")[:5]
    values = trained.feed(105)["sales"].to_numpy()
    trained.night()
    actual, scale = values[100:], np.abs(values[7:100] - values[:93]).mean()
    error = np.abs(actual - forecast["forecast"])
    live = history(trained)["live"]
    assert (live["points"], live["times"]) == (5, 5)
    assert live["model"] == pytest.approx(
        {
            "mae": error.mean(),
            "mase": error.mean() / scale,
            "wape": error.sum() / actual.sum(),
            "coverage_80": ((forecast.lo_80 <= actual) & (actual <= forecast.hi_80)).mean(),
            "coverage_95": ((forecast.lo_95 <= actual) & (actual <= forecast.hi_95)).mean(),
        },
        rel=1e-3,
    )
    assert live["seasonal_naive"]["mae"] == pytest.approx(np.abs(actual - values[93:98]).mean())


def test_a_spike_is_listed_once_and_goes_when_it_is_corrected(trained):
    trained.feed(101)
    trained.night()
    frame = trained.feed(103)
    frame.loc[102, "sales"] = 900
    frame.to_csv("sales.csv", index=False)
    trained.night(accept_data=True)
    [surprise] = history(trained)["surprises"]
    assert (surprise["time"], surprise["actual"]) == ("2024-04-12", 900)
    assert surprise["origin"] == "2024-04-10"
    trained.feed(103)
    trained.night()
    assert history(trained)["surprises"] == []


@pytest.mark.parametrize(
    "times",
    [
        pd.date_range("2024-03-28", periods=80, freq="h", tz="Europe/Berlin"),
        pd.date_range("2015-01-31", periods=80, freq="ME"),
        pd.bdate_range("2024-01-01", periods=80),
        pd.Index(np.arange(80) / 4),
    ],
    ids=["clock change", "month ends", "weekdays", "steps"],
)
def test_actuals_find_their_forecasts_as_series_come_and_go(project, times):
    project.configure('id = "shop"\ntime = "time"')
    values = np.random.default_rng(0).normal(100, 5, (3, 80)).round(2)
    frame = pd.concat(
        pd.DataFrame({"shop": shop, "time": times, "value": row})
        for shop, row in zip("abc", values, strict=True)
    )
    early = frame[(frame.index < 72) & (frame.shop != "a")]
    early[(early.shop == "b") | (early.index < 70)].to_csv("sales.csv", index=False)
    project.night()
    frame[frame.index >= 5].to_csv("sales.csv", index=False)
    project.night()
    first = archived(project)[:14]
    assert list(first["series"]) == ["b / value"] * 7 + ["c / value"] * 7
    assert list(first["actual"]) == [*values[1, 72:79], *values[2, 70:77]]


@pytest.mark.parametrize("keep", ["3", '"60h"'])
def test_retention_drops_old_forecasts_with_their_scores(trained, keep):
    trained.configure(f"keep = {keep}")
    for night in range(1, 6):
        trained.feed(100 + night)
        trained.night(night)
    assert list(archived(trained)["origin"].unique()) == ["2024-04-12", "2024-04-13", "2024-04-14"]
    assert trained.sql("SELECT count(*) FROM scores") == [(2 + 1,)]
    assert len(history(trained)["runs"]) == 3


def test_the_archive_keeps_its_intervals_whichever_the_job_writes(trained):
    trained.configure("level = 50")
    trained.feed(101)
    written = pd.read_csv(trained.night().output)
    assert list(written) == ["date", "forecast", "lo_50", "hi_50"]
    assert (archived(trained)["lo_80"][7:].to_numpy() < written["lo_50"]).all()


@pytest.mark.parametrize(
    ("pragma", "message"),
    [
        (f"user_version = {SCHEMA_VERSION + 1}", "Upgrade"),
        ("application_id = 7", "another program"),
    ],
)
def test_a_newer_or_foreign_database_is_refused_untouched(trained, pragma, message):
    trained.sql(f"PRAGMA {pragma}")
    before = trained.job.archive.read_bytes()
    assert message in trained.batch(expect=2).stderr
    assert trained.job.archive.read_bytes() == before


@pytest.mark.parametrize("happens", [True, False])
def test_history_says_whether_adjustments_helped_and_scores_the_model_without_them(
    trained, cli, happens
):
    Path("plan.csv").write_text("start,end,add,reason\n2024-04-11,2024-04-12,500,launch\n")
    trained.configure('adjust = "plan.csv"')
    for days in (100, 101):
        trained.feed(days)
        table = pd.read_csv(trained.night().output)
    frame = trained.feed(103)
    frame.loc[101:, "sales"] += 500 * happens
    frame.to_csv("sales.csv", index=False)
    trained.night()  # The feed check knows of the launch, too.
    found, actual = history(trained), frame.sales[101:].to_numpy()
    expected = {"points": 2, "helped": happens, "mae": np.abs(table.forecast[:2] - actual).mean()}
    assert {key: found["adjustments"][key] for key in expected} == pytest.approx(expected, rel=1e-3)
    assert (found["live"]["model"]["mae"] > 100) == happens
    assert found["adjustments"]["verdict"][:25] in cli("history").out


def test_an_archive_of_schema_1_is_read_as_it_is_and_migrated_by_the_next_run(trained):
    trained.configure("alert_above = 50")
    alerted = trained.night(1, expect=4).started
    for sql in ("DROP TABLE snapshots", "DROP TABLE publications", "PRAGMA user_version = 1"):
        trained.sql(sql)
    content = trained.job.archive.read_bytes()
    before = history(trained)
    trained.night(dry_run=True)
    assert trained.job.archive.read_bytes() == content
    with opened(trained.job.archive) as archive:
        assert archive.publication(trained.job).at == alerted
    assert trained.sql("PRAGMA user_version") == [(SCHEMA_VERSION,)]
    assert history(trained) == before


def test_history_before_any_run_creates_nothing(project):
    assert history(project) == {
        "name": "sales",
        "runs": [],
        "live": None,
        "surprises": [],
        "adjustments": None,
    }
    assert not project.job.archive.exists()


def test_weekly_series_are_archived_on_their_own_weekdays(project, weekly):
    mondays = weekly(60).assign(date=pd.date_range("2023-01-02", periods=60, freq="7D"), store="a")
    fridays = mondays.assign(date=mondays.date + pd.Timedelta("4D"), store="b")
    data = pd.concat([mondays, fridays]).sort_values("date")
    project.configure()
    data[:-2].to_csv(project.folder / "sales.csv", index=False)
    written = pd.read_csv(project.night().output)
    data.to_csv(project.folder / "sales.csv", index=False)
    project.night()
    first = archived(project)[:14]
    assert first.time.tolist() == written.date.tolist()
    assert pd.to_datetime(first.time).dt.day_of_week.tolist() == [0] * 7 + [4] * 7
    assert first.actual.dropna().tolist() == pytest.approx(data.sales[-2:].tolist())
