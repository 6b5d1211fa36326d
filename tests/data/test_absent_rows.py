"""What a time with no row means: a zero, no change, a closing day, another calendar, or a gap."""

import holidays
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rnnforecast
from rnnforecast import data
from rnnforecast.settings.reading import ReadSettings

DAYS = pd.date_range("2023-01-02", periods=364)


def rng(seed=0):
    return np.random.default_rng(seed)


def rows(dates, level=100.0, name="y", **more):
    return pd.DataFrame({"date": dates, name: rng().normal(level, level / 50, len(dates)), **more})


# Zeros


@pytest.mark.parametrize(("name", "price"), [("y", 1), ("units", 1), ("revenue", 19.99)])
def test_counts_with_no_zeros_are_zero_where_they_have_no_row(read, name, price):
    sold = pd.Series(price * rng().poisson(0.5, len(DAYS)), DAYS, name=name).round(2)
    result = read(sold[sold > 0].to_frame())
    assert result.values == sold[result.times[0] : result.times[-1]].tolist()
    assert read(sold[sold > 0].to_frame(), absent="missing").values.count(0) == 0


def test_a_model_reads_a_few_new_rows_as_it_read_its_own(read):
    sold = pd.Series(rng().poisson(0.5, len(DAYS)), DAYS, name="units")
    schema = read(sold[sold > 0].to_frame()).schema
    assert read("time,units\n2024-01-01,2\n2024-01-04,1\n", schema).values == [2, 0, 0, 1]


def test_a_few_slow_items_are_zero_even_on_days_when_none_sells(read):
    sold = pd.DataFrame(rng().poisson(0.3, (len(DAYS), 3)), DAYS).stack().rename("units")
    result = read(sold[sold > 0].rename_axis(["date", "sku"]).reset_index())
    assert None not in result.values and sum(result.values) == sold.sum()


def test_sundays_that_every_series_lacks_are_zeros_and_one_lost_day_is_not(read):
    days = DAYS[(DAYS.day_of_week < 6) & (DAYS != "2023-01-04")]
    frame = pd.concat([rows(days, store="a"), rows(days, store="b")])
    values = read(frame, freq="daily", absent="zero").series["a"]
    assert set(values[6::7]) == {0} and values[2] is None


def test_the_sum_of_no_events_is_zero(read):
    seconds = rng().uniform(0, 200 * 86_400, 150).round()
    log = rows(DAYS[0] + pd.to_timedelta(seconds, "s"))
    result = read(log, freq="daily", aggregate="sum")
    expected = log.set_index("date").y.resample("D").sum()
    assert result.values == pytest.approx(expected[result.times[0] : result.times[-1]].tolist())


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("units", rng().poisson(40, 364)),
        ("y", rng().poisson(40, 364)),
        ("y", rng().lognormal(4, 1, 364)),
        ("revenue", rng().normal(500, 10, 364)),
    ],
)
def test_amounts_that_are_mostly_absent_are_a_question(refusal, name, values):
    frame = pd.DataFrame({"date": DAYS, name: values}).sample(frac=0.3, random_state=0)
    assert "--absent zero" in refusal(frame)


@settings(max_examples=15, derandomize=True, deadline=None, database=None)
@given(st.integers(0, 999), st.floats(0.2, 0.95), st.integers(1, 30), st.sampled_from("Dh"))
def test_random_gaps_in_a_level_stay_gaps(seed, share, count, freq):
    times = pd.date_range("2020-01-01", periods=900, freq=freq)
    index = pd.MultiIndex.from_product([range(count), times], names=["id", "time"])
    frame = pd.DataFrame({"weight": rng(seed).normal(180, 2, len(index)).round()}, index)
    kept = frame[rng(seed).random(len(frame)) < share].reset_index()
    panel = data.read(kept, ReadSettings(id="id")).panel
    assert np.count_nonzero(~np.isnan(panel.values)) == len(kept)
    assert not panel.calendar.closures


def test_a_level_in_whole_numbers_is_no_question(read):
    degrees = (15 + 8 * np.sin(np.arange(364) / 50) + rng().normal(0, 2, 364)).round()
    frame = pd.DataFrame({"date": DAYS, "y": degrees}).sample(frac=0.3, random_state=0)
    assert sorted(filter(None, read(frame).values)) == sorted(frame.y)


def test_identical_rows_that_may_each_be_a_sale_are_a_question(read, refusal):
    log = pd.DataFrame({"date": DAYS.repeat(rng().integers(1, 5, len(DAYS))), "qty": 1})
    assert "--aggregate sum" in refusal(log, target="qty")
    assert len(read(pd.concat([rows(DAYS)] * 2)).values) == len(DAYS)


# No change


def heater():
    """On for an hour each morning."""
    on = pd.date_range("2024-03-01 07:10", periods=30) + pd.to_timedelta(
        rng().integers(9, size=30), "min"
    )
    times = on.append(on + pd.Timedelta(hours=1))
    return pd.DataFrame({"time": times, "watts": [2400] * 30 + [0] * 30}).sort_values("time")


@pytest.mark.parametrize("freq", ["hourly", "daily"])
def test_a_log_of_changes_is_a_question(refusal, freq):
    assert "--absent last" in refusal(heater(), freq=freq, aggregate="mean")


@pytest.mark.parametrize("how", ["mean", "max", "last"])
def test_a_value_holds_until_the_next_row(read, how):
    by_minute = heater().set_index("time").watts.resample("min").last().ffill()
    result = read(heater(), freq="hourly", aggregate=how, absent="last")
    expected = by_minute.resample("h").agg(how)[result.times[1] : result.times[-2]]
    assert result.values[1:-1] == pytest.approx(expected.tolist())


def test_a_held_value_runs_to_the_datas_end_unless_a_blank_ends_it(read):
    text = "id,date,y\na,2024-01-01,5\na,2024-01-03,\na,2024-01-05,6\nb,2024-01-02,7\n"
    assert read(text, freq="daily", absent="last").series == {
        "a": [5, 5, None, None, 6],
        "b": [7, 7, 7, 7],
    }


def test_held_values_have_no_sum(refusal):
    assert "--aggregate mean" in refusal(heater(), freq="daily", aggregate="sum", absent="last")


def test_an_order_log_has_a_plain_mean(read):
    hours = rng().integers(0, 60, 900) * 24 + rng(1).uniform(9, 17, 900)
    log = rows(DAYS[0] + pd.to_timedelta((hours * 3600).round(), "s"))
    result = read(log, freq="daily", aggregate="mean")
    expected = log.set_index("date").y.resample("D").mean()
    assert result.values == pytest.approx(expected[result.times[0] : result.times[-1]].tolist())


# Closing days


@pytest.mark.parametrize("years", [1.2, 5])
@pytest.mark.parametrize("blank", [False, True])
def test_a_market_is_not_forecast_on_its_holidays(read, years, blank):
    weekdays = pd.bdate_range(end="2024-12-31", periods=int(261 * (years + 1)))
    closed = holidays.financial_holidays("NYSE", years=range(2018, 2025))
    is_open = np.array([day not in closed for day in weekdays])
    frame = rows(weekdays).assign(y=lambda frame: frame.y.where(is_open))[:-261]
    result = read(frame if blank else frame.dropna())
    expected = weekdays[-261:][is_open[-261:]].strftime("%F").tolist()
    assert result.following(len(expected)) == expected
    assert [value for value in result.values if value] == pytest.approx(frame.y.dropna().tolist())


def test_a_shop_is_not_forecast_on_its_own_closing_days(read):
    days = pd.date_range("2020-01-02", "2024-12-31")
    is_easter = days.isin(pd.date_range(days[0], days[-1], freq=pd.offsets.Easter()))
    first_of_june = (days.month == 6) & (days.day_of_week == 0) & (days.day <= 7)
    days = days[~(days.strftime("%m-%d").isin(["12-25", "08-15"]) | is_easter | first_of_june)]
    past, ahead = days[days.year < 2024], days[days.year == 2024].strftime("%F").tolist()
    result = read(rows(past))
    assert result.following(len(ahead)) == ahead
    assert read(rows(past[-5:]), result.schema).following(len(ahead)) == ahead
    assert "2024-12-25" in read(rows(past), absent="missing").following(366)


# Other calendars

MONTHS = pd.date_range("2023-01-01", periods=12, freq="MS")
OWN_CALENDARS = {
    "monthly": (DAYS, MONTHS[1:], "30 to 31 days"),
    "three quarters": (DAYS, MONTHS[3::3], "91 to 92 days"),
    "weekly": (DAYS, DAYS[::7], "every 7 days"),
    "quarterly": (MONTHS, MONTHS[::3], "every 3 months"),
    "monthly, then quarterly": (MONTHS, MONTHS[:3].union(MONTHS[5::3]), "every 3 months"),
    "weekdays": (DAYS, DAYS[DAYS.day_of_week < 5], "from 2023-12-23 to 2023-12-24"),
    "three days a week": (DAYS, DAYS[DAYS.day_of_week.isin([0, 1, 4])], "keep lacking"),
    "daily, then monthly": (DAYS, DAYS[:90].union(MONTHS[3:]), "30 to 31 days"),
}


@pytest.mark.parametrize("case", OWN_CALENDARS)
def test_a_series_on_a_calendar_of_its_own_is_refused_by_name(read, refusal, case):
    common, own, cause = OWN_CALENDARS[case]
    frame = pd.concat([rows(common, line="sales"), rows(own, 3000, line="rent")])
    message = refusal(frame, id="line")
    assert '"rent"' in message and cause in message
    rent = read(frame, id="line", absent="zero").series["rent"]
    assert sum(rent) == pytest.approx(frame.y[frame.line == "rent"].sum())


def test_a_monthly_column_in_a_daily_table_is_refused(refusal):
    frame = rows(DAYS, name="sales", rent=np.where(DAYS.day == 1, 3000 + DAYS.month, np.nan))
    assert "of rent come every" in refusal(frame)


@pytest.mark.parametrize("pattern", [[4, 4, 5], [5, 4, 4]])
@pytest.mark.parametrize("count", [14, 48])
def test_periods_of_four_and_five_weeks_are_refused(refusal, pattern, count):
    starts = DAYS[13] + pd.to_timedelta(7 * np.resize(pattern, count).cumsum(), "D")
    assert "28 to 35 days" in refusal(rows(starts))


@pytest.mark.parametrize("freq", ["D", "W", "MS"])
def test_a_season_with_no_rows_is_a_question(refusal, freq):
    times = pd.date_range("2020-05-01", "2023-09-30", freq=freq)
    assert "--absent zero" in refusal(rows(times[times.month.isin(range(5, 10))]))


@pytest.mark.parametrize("freq", ["MS", "ME", "W"])
def test_totals_before_daily_rows_are_left_out(read, freq):
    totals = rows(
        pd.date_range("2022-01-01", "2022-12-31", freq=freq), 700 if freq == "W" else 3000
    )
    daily = rows(pd.date_range("2023-01-01", periods=20))
    assert read(pd.concat([totals, daily])).values == pytest.approx(daily.y.tolist())


def test_a_level_that_was_once_read_less_often_keeps_its_past(read):
    frame = rows(MONTHS.append(pd.date_range("2024-01-01", periods=90)))
    assert [value for value in read(frame).values if value] == pytest.approx(frame.y.tolist())


def test_a_calendar_that_changed_lately_is_refused(refusal):
    hours = pd.date_range("2024-01-01", periods=500, freq="h")
    times = hours[:-6].append(hours[-6:] + pd.Timedelta(minutes=30))
    assert "off the calendar" in refusal(rows(times))


@pytest.mark.parametrize(
    ("offset", "firsts"),
    [
        (pd.DateOffset(weeks=1), ["2023-01-01", "2023-01-04"]),
        (pd.DateOffset(weeks=1), [f"2023-01-0{day}" for day in range(1, 8)]),
        (pd.DateOffset(weeks=1), ["2023-01-02"] * 5 + ["2023-01-06"]),
        (pd.DateOffset(months=1), ["2020-01-05", "2020-01-20"]),
    ],
)
def test_each_series_keeps_its_own_day(read, offset, firsts):
    dates = [pd.date_range(first, periods=31, freq=offset) for first in firsts]
    frame = pd.concat(rows(d[:-1], shop=i) for i, d in enumerate(dates))
    assert read(frame, id="shop").panel.lengths.tolist() == [30] * len(firsts)
    table = rnnforecast.forecast(frame, id="shop", horizon=1, details=True)
    assert table.date.tolist() == [d[-1] for d in dates]
    assert table.cutoff.tolist() == [d[-2] for d in dates]


def test_demand_in_packs_is_zero_on_days_with_no_row(read):
    demand = [12, *12 * np.random.default_rng(0).poisson(0.5, len(DAYS) - 2), 12]
    frame = pd.DataFrame({"date": DAYS, "demand": demand})
    assert read(frame[frame.demand > 0]).values == demand
