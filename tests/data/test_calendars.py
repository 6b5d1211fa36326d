import numpy as np
import pandas as pd
import pytest

from rnnforecast.data.forecasts import locate_times
from rnnforecast.errors import InputError


def opening_hours(freq, start, stop, saturday_until=0):
    times = pd.date_range("2024-01-01", "2024-02-10", freq=freq)
    hours = times.hour + times.minute / 60
    closing = np.array([stop] * 5 + [saturday_until, 0])[times.day_of_week]
    return times[(hours >= start) & (hours < closing)]


def days_of_months(*days):
    dates = pd.date_range("2020-01-01", "2021-12-31")
    return dates[dates.day.isin(days)]


ALIASES = [
    *("100ms", "s", "7min", "15min", "h", "6h", "36h", "D", "2D", "B", "W-WED", "2W", "28D", "SMS"),
    *("MS", "ME", "BMS", "BME", "WOM-3FRI", "2MS", "QS-FEB", "QE", "6MS", "YS", "YE-JUN", "5YS"),
]
CALENDARS = {alias: pd.date_range("1980-01-01", periods=50, freq=alias) for alias in ALIASES} | {
    "mid-month": pd.date_range("2018-01-01", periods=50, freq="MS") + pd.Timedelta(days=14),
    "the 30th": pd.DatetimeIndex(
        [pd.Timestamp("2019-01-30") + pd.DateOffset(months=i) for i in range(50)]
    ),
    "the 7th and 22nd": days_of_months(7, 22),
    "the 15th and last": pd.date_range("2020-01-01", periods=50, freq="SME"),
    "three a month": days_of_months(1, 11, 21),
    "noon": pd.date_range("2024-01-01 12:00", periods=50),
    "half past": pd.date_range("2024-01-01 00:30", periods=50, freq="h"),
    "six days": pd.bdate_range("2024-01-01", periods=80, freq="C", weekmask="1111110"),
    "Sunday to Thursday": pd.bdate_range("2024-01-01", periods=80, freq="C", weekmask="1111001"),
    "twice a week": pd.bdate_range("2024-01-01", periods=80, freq="C", weekmask="1001000"),
    "office": opening_hours("h", 9, 17),
    "exchange": opening_hours("5min", 9.5, 16),
    "short Saturday": opening_hours("h", 8, 18, saturday_until=13),
    "fixed offset": pd.date_range("2024-01-01", periods=50, freq="h", tz="+05:30"),
    "daily in a zone": pd.date_range("2024-03-01", periods=70, tz="America/New_York"),
}  # fmt: skip


@pytest.mark.parametrize("name", CALENDARS)
def test_forecast_times_continue_the_calendar(read, timed, name):
    times = CALENDARS[name]
    result = read(timed(times[:-15]))
    assert None not in result.values
    assert [pd.Timestamp(time) for time in result.following(15)] == list(times[-15:])
    calendar, end = result.panel.calendar, result.panel.ends[0]
    assert calendar.position(times[-16]) == end
    assert calendar.position(times[-15] - pd.Timedelta(milliseconds=1)) == end
    located = locate_times(pd.Series(result.following(2)), calendar, "forecast.csv")
    assert located.tolist() == [end + 1, end + 2]


@pytest.mark.parametrize(
    ("name", "seasons", "horizon"),
    [
        ("15min", (96, 672), 96),
        ("h", (24, 168), 48),
        ("office", (8, 40), 48),
        ("D", (7, 365.25), 14),
        ("B", (5, 260.89), 14),
        ("W-WED", (52.18,), 13),
        ("ME", (12,), 12),
        ("QE", (4,), 8),
        ("YS", (), 6),
    ],
)
def test_seasons_and_default_horizon(read, timed, name, seasons, horizon):
    calendar = read(timed(CALENDARS[name])).panel.calendar
    assert (calendar.seasons, calendar.default_horizon) == (seasons, horizon)


@pytest.mark.parametrize(
    ("name", "span", "steps"),
    [
        ("h", "7d", 168),
        ("B", "2w", 10),
        ("B", "3d", 3),
        ("office", "1d", 8),
        ("ME", "1y", 12),
        ("D", 5, 5),
    ],
)
def test_a_duration_in_steps(read, timed, name, span, steps):
    assert read(timed(CALENDARS[name])).panel.calendar.steps(span) == steps


def test_a_horizon_past_all_dates_is_refused(read, timed):
    with pytest.raises(InputError, match="9000"):
        read(timed(CALENDARS["YS"])).following(9000)


def test_trading_holidays_are_gaps(read, timed):
    result = read(timed(pd.bdate_range("2024-01-01", periods=60).delete([10, 35, 36])))
    assert result.values.count(None) == 3 and result.panel.calendar.name == "weekdays"


def test_a_lone_weekend_row_is_left_out_with_a_warning(read, timed):
    days = pd.bdate_range("2023-01-02", periods=260).union(pd.DatetimeIndex(["2023-06-03"]))
    assert "2023-06-03" in read(timed(days)).notices["off-calendar"]
    assert read(timed(days), freq="daily").dataset.rows == 261


@pytest.mark.parametrize("seed", range(10))
def test_random_gaps_do_not_close_days_or_hours(read, timed, seed):
    rng = np.random.default_rng(seed)
    for freq, name, count in (("D", "daily", 40), ("h", "hourly", 600)):
        times = pd.date_range("2024-01-01", periods=count, freq=freq)
        assert read(timed(times[rng.random(count) > 0.3])).panel.calendar.name == name


@pytest.mark.parametrize(("freq", "seconds"), [("min", 3), ("h", 40), ("D", 3000)])
def test_jitter_snaps_to_the_grid(read, timed, freq, seconds):
    times = pd.date_range("2024-01-01 09:00", periods=200, freq=freq)
    jitter = pd.to_timedelta(np.random.default_rng(1).integers(-seconds, seconds + 1, 200), "s")
    result = read(timed(times + jitter))
    assert result.values == list(range(10, 210)) and "snapped" in result.notices
    error = abs(pd.Timestamp(result.times[0]) - times[0]).total_seconds()
    assert error <= (300 if freq == "D" else 0)


def test_a_week_moved_by_a_holiday_stays_in_its_week(read, timed):
    fridays = list(pd.date_range("2024-01-05", periods=30, freq="7D"))
    fridays[12] -= pd.Timedelta(days=1)
    assert read(timed(fridays)).values == list(range(10, 40))


def test_irregular_times_point_to_resampling(refusal, timed):
    seconds = np.random.default_rng(0).exponential(5000, 300).cumsum().round()
    message = refusal(timed(pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, "s")))
    assert "--freq" in message and "--aggregate" in message


@pytest.mark.parametrize("day", ["2024-03-31", "2024-10-27"])
@pytest.mark.parametrize("freq", ["h", "30min"])
def test_a_clock_change_ahead_is_followed(read, timed, day, freq):
    times = pd.date_range(end=f"{day} 12:00", periods=100, freq=freq, tz="Europe/Berlin")
    result = read(timed(times[:60].tz_convert("UTC")), timezone="Europe/Berlin")
    assert result.following(40) == [time.isoformat() for time in times[60:]]
    steps, ahead = result.panel.calendar.following(result.panel.ends, 40)
    on_the_clock = ahead.tz_localize(None) - times[59].tz_localize(None)
    assert list(steps[0]) == list(on_the_clock / (times[1] - times[0]))


def test_seasons_follow_local_time_across_a_clock_change(read):
    times = pd.date_range("2024-03-28", "2024-04-03", freq="h", tz="Europe/Berlin")
    result = read(pd.DataFrame({"when": times, "y": times.hour}).to_csv(index=False))
    assert set(result.values[9::24]) == {9} and result.values.count(None) == 1
    assert result.panel.calendar.exists(result.panel.starts + np.arange(100)).sum() == 99


@pytest.mark.parametrize("spell", [lambda times: times, lambda times: times.tz_localize(None)])
def test_the_repeated_hour_is_merged_by_its_mean(read, timed, spell):
    result = read(
        timed(spell(pd.date_range("2024-11-03", periods=8, freq="h", tz="America/Chicago")))
    )
    assert result.values == [10, 11.5, 13, 14, 15, 16, 17] and "clock-change" in result.notices


def test_local_times_with_no_offset_skip_the_missing_hour(read, timed):
    hours = pd.date_range(end="2024-03-31 01:00", periods=30, freq="h")
    assert read(timed(hours), timezone="Europe/Berlin").following(1) == ["2024-03-31T03:00:00"]


def test_a_mistyped_zone_gets_the_nearest(refusal, timed):
    assert (
        "Europe/Berlin" in refusal(timed(CALENDARS["h"]), timezone="europe/berln").split("mean")[1]
    )


@pytest.mark.parametrize("name", ["B", "ME", "office", "W-WED", "7min"])
def test_one_new_row_lands_on_the_models_grid(read, timed, name):
    times = CALENDARS[name]
    first = read(timed(times[:-1]))
    assert read(timed(times[-1:]), first.schema).panel.starts[0] == first.panel.ends[0] + 1


@pytest.mark.parametrize("other", ["h", "W-WED", "MS"])
def test_a_changed_frequency_is_refused(read, refusal, timed, other):
    schema = read(timed(CALENDARS["D"])).schema
    assert "the model's is daily" in refusal(timed(CALENDARS[other]), schema)


def test_new_data_keeps_its_own_weekday(read, timed):
    schema = read(timed(CALENDARS["W-WED"])).schema
    result = read(timed(pd.date_range("2024-01-05", periods=9, freq="7D")), schema)
    assert result.following(1) == ["2024-03-08"]


def test_series_may_each_keep_their_own_minute_of_the_hour(read):
    hours = pd.date_range("2024-01-01", periods=30, freq="h")
    parts = (
        pd.DataFrame({"time": hours + pd.Timedelta(minutes=late), "host": host, "y": range(30)})
        for host, late in zip("abc", (3, 17, 41), strict=True)
    )
    result = read(pd.concat(parts))
    assert result.series == {host: [*range(30)] for host in "abc"}
    assert result.following(1) == ["2024-01-02T06:00:00"]


def test_a_daily_column_in_an_hourly_table_is_refused(refusal):
    frame = pd.DataFrame({"time": pd.date_range("2024", periods=240, freq="h"), "load": range(240)})
    assert "every 24 hours" in refusal(frame.assign(total=frame.load[::24] * 24))


def test_an_hourly_column_among_quarter_hours_is_refused(read, refusal):
    frame = pd.DataFrame(
        {"time": pd.date_range("2024", periods=96, freq="15min"), "a": range(5, 101)}
    )
    frame["b"] = frame.a[::4] * 4
    assert "every 60 minutes" in refusal(frame)
    assert read(frame, absent="missing").series["b"][:5] == [20, None, None, None, 36]


def test_a_column_for_the_month_ends_that_are_weekdays_is_refused(refusal):
    days = pd.DatetimeIndex(pd.bdate_range("2022", periods=260), freq=None)
    frame = pd.DataFrame({"date": days, "a": range(5, 265)})
    assert "calendar apart" in refusal(frame.assign(b=frame.a.where(days.is_month_end)))
