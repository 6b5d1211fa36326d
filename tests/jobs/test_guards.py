from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest

from rnnforecast.data import read
from rnnforecast.errors import GuardError, InputError
from rnnforecast.forecasting.freshness import check_freshness
from rnnforecast.jobs import feed
from rnnforecast.jobs.archive import opened
from rnnforecast.jobs.file import load_jobs
from rnnforecast.notices import collected
from rnnforecast.settings.reading import ReadSettings


def disks(**last_days):
    """Daily series from 1 January 2024, a Monday, to the given days of that month."""
    frames = [
        pd.DataFrame({"disk": name, "date": pd.date_range("2024-01-01", f"2024-01-{day}")})
        for name, day in last_days.items()
    ]
    frame = pd.concat(frames, ignore_index=True)
    return read(frame.assign(value=np.sqrt(frame.index)), ReadSettings()).panel


def check_age(panel, max_age, now, timezone="UTC"):
    now = datetime.fromisoformat(now).replace(tzinfo=UTC)
    with collected(forward=False) as notices:
        check_freshness(panel, max_age, source="disks.csv", timezone=timezone, now=now)
    return notices


def test_stale_data_is_named_with_its_last_date():
    assert not check_age(disks(a=20), "2d", "2024-01-21T23:59")
    with pytest.raises(GuardError, match=r"disks.csv is stale.* 2024-01-20, 2.5 days ago"):
        check_age(disks(a=20), "2d", "2024-01-22T12:00")


def test_times_without_an_offset_are_local_to_the_time_zone():
    assert not check_age(disks(a=20), "1d", "2024-01-21T02:00", "America/New_York")
    with pytest.raises(GuardError):
        check_age(disks(a=20), "1d", "2024-01-20T16:00", "Asia/Tokyo")


def test_a_single_dead_series_is_reported_without_tripping():
    [notice] = check_age(disks(a=20, b=12), "2d", "2024-01-21T06:00")
    assert notice.code == "stale-series"
    assert "1 of 2 series" in notice.message
    assert "b (2024-01-12)" in notice.message


def test_data_without_dates_has_no_age():
    panel = read(pd.DataFrame({"value": np.sqrt(np.arange(20))}), ReadSettings()).panel
    with pytest.raises(InputError, match="no dates"):
        check_age(panel, "2d", "2024-01-21")


def test_an_alert_fails_the_job_after_writing_its_forecast(trained):
    trained.configure("alert_above = 50")
    trained.feed(101)
    outcome = trained.night(expect=4)
    assert "already above 50 on Wednesday 2024-04-10" in outcome.reason
    assert pd.read_csv(outcome.output)["date"][0] == "2024-04-11"


def test_a_stale_feed_fails_the_job_and_keeps_its_output(trained):
    before = trained.published()
    trained.configure('max_age = "2d"')
    trained.feed(101)
    assert "2024-04-10" in trained.night(expect=4).reason
    assert trained.published() == before


def test_data_that_shrank_is_refused_every_night_until_it_is_allowed(trained):
    before = trained.published()
    trained.feed(60)
    for _ in range(2):
        reason = trained.night(expect=4).reason
    assert "from 100 rows to 60" in reason
    assert "--accept-data" in reason
    assert trained.published() == before
    trained.night(accept_data=True)
    trained.night()


def test_rows_that_lost_their_values_count_as_shrinking(trained):
    frame = trained.feed()
    frame.loc[20:69, "sales"] = np.nan
    frame.to_csv("sales.csv", index=False)
    assert "from 100 values to 50" in trained.night(expect=4).reason


def test_an_older_export_fails_or_if_unchecked_gets_a_warning_that_can_be_silenced(trained):
    trained.feed(98)
    assert "went back from 2024-04-09 to 2024-04-07" in trained.night(expect=4).reason
    trained.configure('max_change = "never"')
    assert "data-went-back" in [notice.code for notice in trained.night().notices]
    trained.configure('max_change = "never"\nsilence = "data-went-back"')
    trained.feed(96)
    assert "data-went-back" not in [notice.code for notice in trained.night().notices]


def test_a_dead_feed_fails_the_job_once_its_whole_forecast_is_past(trained):
    trained.configure(is_old=False)
    trained.today = datetime(2024, 4, 16, 12).astimezone()  # the last of its seven days
    trained.night()
    before = trained.published()
    reason = trained.night(1, expect=4).reason
    assert "ends at 2024-04-09" in reason and 'max_age = "never"' in reason
    assert trained.published() == before


def test_schedule_allows_for_data_that_is_already_old_and_says_so(project, cli):
    today = pd.Timestamp.now().normalize()
    project.feed().assign(date=pd.date_range(end=today, periods=100)).to_csv("new.csv", index=False)
    assert "[old-data]" in cli("schedule", "sales.csv", "new.csv", "--jobs", "a.toml").err
    assert [job.guards.max_age for job in load_jobs("a.toml").jobs] == ["never", None]


def test_a_broken_night_keeps_the_output_and_is_not_scored(trained):
    before = trained.published()
    trained.feed(101, shift=400)
    assert "looks broken" in trained.night(expect=4).reason
    assert trained.published() == before and not trained.sql("SELECT * FROM scores")
    trained.configure("max_change = 10")
    trained.night()


@pytest.mark.parametrize("option", ["--accept-data", "--allow-shrink"])
def test_new_units_once_accepted_get_a_new_model(trained, cli, option):
    trained.feed(101).eval("sales = sales / 1000").to_csv("sales.csv", index=False)
    trained.night(expect=4)
    assert "replaced: the history was rescaled" in cli("batch", "--dry-run", option).out


def test_a_dry_run_says_that_it_would_alert(trained):
    trained.configure("alert_above = 50")
    assert "would-alert" in [notice.code for notice in trained.night(dry_run=True).notices]


@pytest.mark.parametrize("caught_empty", [False, True])
def test_data_that_changes_during_the_read_is_refused(trained, monkeypatch, caught_empty):
    def read_during_export(*arguments):
        if caught_empty:
            (trained.folder / "sales.csv").write_text("")
        try:
            return read(*arguments)
        finally:
            trained.feed(101)

    monkeypatch.setattr(feed, "read", read_during_export)
    assert "sales.csv changed while it was being read" in trained.night(expect=4).reason


def test_live_error_past_the_limit_holds_the_output_back_until_it_recovers(trained):
    trained.configure('max_change = "never"\nmax_wape = 0.3\nretrain_drift = "never"')
    before = trained.published()
    frame = trained.feed(114)
    frame.loc[100:106, "sales"] *= 3
    frame[:107].to_csv("sales.csv", index=False)
    assert "WAPE on recent actuals" in trained.night(1, expect=4).reason
    assert trained.published() == before
    assert trained.sql("SELECT count(*) FROM forecasts") == [(2,)]
    trained.feed(114)
    trained.night(2, expect=4)
    trained.feed(121)
    trained.night(3)


def test_a_first_model_past_the_limit_is_not_put_to_use(project):
    project.configure("max_mase = 0.001")
    assert "held-out" in project.night(expect=4).reason
    assert project.published() == {}


def test_the_feed_is_remembered_without_the_key_to_its_events(project):
    project.configure('events = "s3://KEYID:hush@bucket/events.csv"')
    job, dataset = project.job, read(project.folder / "sales.csv", ReadSettings())
    with opened(job.archive) as archive:
        state = archive.state(job.name)
        accepted = feed.check_feed(job, dataset, archive, state, accept=False)
    assert "s3://bucket/events.csv" in state.feed
    assert "hush" not in state.feed + accepted.layout


@pytest.mark.parametrize("horizon", ["4h", "24h", "4", "2030-01-01"])
def test_schedule_says_when_a_daily_run_would_leave_hours_without_a_forecast(project, cli, horizon):
    project.feed()
    said = cli("schedule", "sales.csv", "--horizon", horizon, "--jobs", "a.toml").err
    assert ("[short-horizon]" in said) == (horizon == "4h")
