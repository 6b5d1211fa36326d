"""Periods that the rows cover only in part, rows from the future, and series that have stopped."""

import numpy as np
import pandas as pd
import pytest

import rnnforecast
from rnnforecast.forecasting.freshness import check_freshness

TODAY = pd.Timestamp.now().normalize()
DAY = pd.Timedelta(days=1)


def ones(start, end, freq="D", **more):
    return pd.DataFrame({"date": pd.date_range(start, end, freq=freq), "y": 1.0, **more})


@pytest.mark.parametrize("freq", ["D", "W-MON", "MS", "QS", "YS"])
def test_a_running_period_is_left_out_unless_it_is_final(read, freq):
    frame = pd.DataFrame({"date": pd.date_range(end=TODAY, periods=20, freq=freq), "y": 1.5})
    assert read(frame).following(1) == [f"{frame.date.iloc[-1]:%F}"]
    assert len(read(frame, until="today").values) == 20


@pytest.mark.parametrize("freq", ["W-SAT", "ME"])
def test_a_running_period_may_be_dated_at_its_end(read, freq):
    dates = pd.date_range(end=pd.date_range(TODAY, periods=1, freq=freq)[0], periods=20, freq=freq)
    assert len(read(pd.DataFrame({"date": dates, "y": 1.5})).values) == 19


def test_a_week_that_may_have_ended_is_left_out_only_if_it_is_low(read):
    last = TODAY - (2 if (TODAY - DAY).day_of_week == 0 else 1) * DAY
    dates = pd.date_range(end=last, periods=20, freq="7D")
    assert len(read(pd.DataFrame({"date": dates, "y": [70] * 19 + [69]})).values) == 20
    assert len(read(pd.DataFrame({"date": dates, "y": [70] * 19 + [20]})).values) == 19


def test_a_running_period_shows_that_the_feed_is_alive(read):
    result = read(ones(TODAY - 30 * DAY, TODAY))
    assert len(result.values) == 30
    check_freshness(result.panel, "1d", source="data.csv")


@pytest.mark.parametrize("silent", [1, 20])
@pytest.mark.parametrize("ahead", [1, 30])
def test_a_stray_row_from_the_future_is_left_out(read, silent, ahead):
    frame = ones(TODAY - 60 * DAY, TODAY - silent * DAY)
    result = read(pd.concat([frame, ones(TODAY + ahead * DAY, TODAY + ahead * DAY)]))
    assert result.values == [1] * len(frame) and "future-rows" in result.notices


def test_dates_that_simply_run_into_the_future_are_kept(read):
    assert read(ones(TODAY - 30 * DAY, TODAY + 30 * DAY)).values == [1] * 61


def test_an_outage_masks_the_sums_it_touches_and_keeps_the_origin(read):
    frame = ones("2024-01-01", "2024-01-10 23:55", "5min")
    frame = frame[~frame.date.between("2024-01-09 03:00", "2024-01-10 12:00")]
    assert read(frame, freq="daily", aggregate="sum").values == [288] * 8 + [None] * 2
    assert read(frame, freq="daily", aggregate="sum", absent="zero").values[-2:] == [36, 143]


def test_a_sum_that_lacks_a_few_rows_is_scaled_up(read):
    frame = ones("2024-01-01", "2024-01-10 23:55", "5min")
    frame.loc[300:304, "y"] = np.nan
    result = read(frame.drop(index=[700, 900]), freq="daily", aggregate="sum")
    assert result.values == pytest.approx([288] * 10)


def test_one_lost_source_shortens_a_sum_but_a_retired_one_does_not(read):
    hosts = [ones("2024-01-01", end, host=i) for i, end in enumerate(["2024-03-31", "2024-03-24"])]
    frame = pd.concat([hosts[0], hosts[1].drop(index=2)])
    values = read(frame, id="none", target="y", freq="daily", aggregate="sum").values
    assert values == [2, 2, None] + [2] * 81 + [1] * 7


def test_an_outage_in_a_busy_log_is_masked_and_its_nights_are_not(read):
    seconds = np.random.default_rng(0).uniform(0, 20 * 86_400, 20_000).round(3)
    log = pd.DataFrame({"when": pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds, "s")})
    options = {"freq": "daily", "aggregate": "sum", "target": "count"}
    result = read(log[~log.when.between("2024-01-10 03:00", "2024-01-10 12:00")], **options)
    assert [t for t, v in zip(result.times, result.values, strict=True) if not v] == ["2024-01-10"]
    assert None not in read(log[log.when.dt.hour.between(9, 17)], **options).values


def test_closing_days_and_clock_changes_shorten_no_sum(read):
    shop = ones("2021-01-04", "2023-12-31")
    shop = shop[shop.date.dt.strftime("%m-%d") != "12-25"]
    assert read(shop, freq="weekly", aggregate="sum").values[-1] == 6
    market = ones("2024-01-01", "2024-02-02", "B").drop(index=10)
    assert read(market, freq="weekly", aggregate="sum").values == [5, 5, 4, 5, 5]
    meter = ones("2024-03-28", "2024-04-02 23:00", "h")
    meter = meter[meter.date != "2024-03-31 02:00"]
    assert read(meter, freq="daily", aggregate="sum").values == [24, 24, 24, 23, 24, 24]


@pytest.mark.parametrize(("freq", "late", "gone"), [("h", 30, 100), ("D", 10, 30), ("MS", 2, 6)])
def test_a_series_that_has_stopped_is_not_forecast_from_a_common_origin(freq, late, gone):
    dates = pd.date_range(end="2024-01-01", periods=200, freq=freq)
    ends = {"a": dates[-1], "late": dates[-1 - late], "gone": dates[-1 - gone]}
    frame = pd.concat(ones(dates[0], end, freq, id=name) for name, end in ends.items())

    def forecast(**options):
        table = rnnforecast.forecast(frame, horizon=1, origin="common", **options)
        return dict(zip(table.id, table.forecast, strict=True))

    assert forecast() == {"a": 1, "late": 1}
    assert forecast(totals=True) == {"(all)": 2, "a": 1, "gone": 0, "late": 1}
    assert forecast(inactive_after="5y") == {"a": 1, "gone": 1, "late": 1}


def test_a_years_total_keeps_what_a_delisted_item_sold():
    frame = pd.concat(
        [ones("2022-01-01", "2023-06-30", id="a"), ones("2022-01-01", "2023-01-31", id="b")]
    )
    table = rnnforecast.forecast(frame, origin="common", totals=True, total_per="year")
    assert table.forecast.tolist() == pytest.approx([365 + 31, 365, 31])


def test_a_masked_stock_out_is_no_end_of_a_series():
    frame = pd.concat(ones("2023-01-01", "2023-06-30", id=name) for name in "ab")
    frame["out"] = (frame.id == "b") & (frame.date > "2023-05-01")
    table = rnnforecast.forecast(frame, horizon=1, origin="common", exclude_when="out")
    assert table.forecast.tolist() == [1, 1]


@pytest.mark.parametrize(("freq", "day"), [("ME", "2024-07-12"), ("W", "2024-07-04")])
def test_a_low_last_period_that_is_dated_early_needs_until(read, refusal, freq, day):
    dates = [*pd.date_range(end="2024-06-30", periods=30, freq=freq), pd.Timestamp(day)]
    values = [*range(990, 1020), 400]
    frame = pd.DataFrame({"date": dates, "y": values})
    assert "--until 2024-06-30" in refusal(frame)
    assert read(frame, until="2024-06-30").values == values[:-1]
    assert read(frame, until="today").values == values
    assert read(frame.replace({"y": {400: 1000}})).values == [*values[:-1], 1000]
