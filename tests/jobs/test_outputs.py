"""What a job writes beside its forecast."""

import re
import sqlite3
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import pandas as pd
import pytest

from rnnforecast.jobs import live
from rnnforecast.jobs.file import load_jobs
from rnnforecast.jobs.job import Request
from rnnforecast.jobs.reports import Reports
from rnnforecast.jobs.run import run_job

PROMETHEUS = '[batch]\nprometheus = "m.prom"'


def gauges(project, later=0):
    """Runs the batch in this process. By gauge and series."""
    file = load_jobs(project.path)
    reports = Reports(file, file.jobs, dry_run=False)
    reports.add(run_job(file.jobs[0], Request(), now=project.today + timedelta(days=later)))
    reports.finish()
    line = r'^rnnforecast_(\w+)\{file="[^"]+",name="\w+"(?:,series="(.*)")?\} (\S+)$'
    samples = re.findall(line, Path("m.prom").read_text(), re.M)
    return {(gauge, series): float(value) for gauge, series, value in samples}


def test_an_alert_counts_as_a_success_and_a_broken_feed_does_not(trained):
    trained.configure("alert_above = 50", rest=PROMETHEUS)
    alerting, success = gauges(trained, 1), ("job_last_success_timestamp_seconds", "")
    assert (alerting["job_exit_code", ""], alerting["job_alerting_series", ""]) == (4, 1)
    assert alerting[success] == pytest.approx(trained.today.timestamp() + 86_400, abs=1)
    trained.feed(50)
    broken = gauges(trained, 2)
    assert broken[success] == alerting[success]
    assert broken["series_threshold", "sales"] == 50


def test_the_series_nearest_their_thresholds_get_gauges_up_to_the_cap(project, stores):
    data = stores(("a", 'b "x"', "c"))
    limits = data.store.map({"a": 500, 'b "x"': 100, "c": 5000})
    data.assign(limit=limits).to_csv("sales.csv", index=False)
    keys = 'alert_above = "limit"\ncrossings = "when.csv"\ntimezone = "Asia/Tokyo"\n'
    project.configure(keys + "prometheus_series = 2", rest=PROMETHEUS)
    found, table, b = gauges(project), pd.read_csv("sales.forecast.csv"), r"b \"x\""
    assert {series for _, series in found} == {"", "a", b}
    assert found["job_omitted_series", ""] == 1
    assert [found[f"series_forecast_{end}", "a"] for end in ("first", "last")] == list(
        table.forecast[[0, 6]]
    )
    last_day = datetime.fromisoformat("2024-04-29T00:00+09:00").timestamp()
    assert found["series_crossing_timestamp_seconds", b] == last_day
    assert found["series_crossing_probability_ratio", b] == 1
    assert ("series_crossing_timestamp_seconds", "a") not in found
    assert pd.read_csv("when.csv").threshold.tolist() == [500, 100, 5000]


def test_a_job_without_a_threshold_shows_no_series_unless_asked(trained):
    trained.configure(rest=PROMETHEUS)
    assert {series for _, series in gauges(trained)} == {""}
    trained.configure("prometheus_series = 5", rest=PROMETHEUS)
    assert ("series_forecast_last", "sales") in gauges(trained)


def test_the_output_can_say_when_it_was_issued(trained):
    trained.configure("issued = true")
    [issued] = set(pd.read_csv(trained.night().output, parse_dates=["issued"]).issued)
    assert issued == trained.today.replace(microsecond=0)


def test_a_job_writes_the_series_that_need_a_look(project, stores):
    data = stores(days=120)
    data[(data.store != "south") | (data.date < "2024-03-01")].to_csv("sales.csv", index=False)
    project.configure('review = "review/{job}.csv"')
    project.night()
    table = pd.read_csv("review/sales.csv")
    assert ("south", "dormant") in zip(table.store, table.flag, strict=True)


def test_a_job_writes_the_parts_of_its_forecast(project, stores):
    stores(days=120).to_csv("sales.csv", index=False)
    project.configure('explain = "parts/{job}.csv"')
    forecast = pd.read_csv(project.night().output)
    table = pd.read_csv("parts/sales.csv")
    pd.testing.assert_frame_equal(table[forecast.columns], forecast)
    assert (table.part_level + table.part_season - table.forecast).abs().max() < 1e-9


def test_a_forecast_too_large_for_the_archive_is_scored_on_a_sample(project, stores, monkeypatch):
    monkeypatch.setattr(live, "MAX_POINTS", 14)
    for days in (100, 103):
        stores(days=days).to_csv("sales.csv", index=False)
        outcome = project.night()
    assert outcome.live["points"] == 2 * 3


def test_two_jobs_read_a_database_and_keep_their_rows_apart_in_one_table(project, stores):
    with closing(sqlite3.connect("shop.db")) as database:
        stores().to_sql("sales", database, index=False)
        text = project.path.read_text().split("[jobs.")[0]
        text += 'data = "sqlite:///shop.db"\noutput = "sqlite:///shop.db"\noutput_table = "ahead"\n'
        for name in ("north", "south"):
            text += f'[jobs.{name}]\nid = "store"\n'
            text += f"query = \"select * from sales where store = '{name}'\"\n"
        project.path.write_text(text)
        for job in load_jobs(project.path).jobs * 2:
            assert run_job(job, Request()).reason is None
        counts = database.execute("select store, count(*) from ahead group by 1").fetchall()
    assert counts == [("north", 7), ("south", 7)]
