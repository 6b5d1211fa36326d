import numpy as np
import pandas as pd
import pytest


def ones(start, end, freq="D", **more):
    return pd.DataFrame({"date": pd.date_range(start, end, freq=freq), "y": 1, **more})


@pytest.mark.parametrize(
    ("freq", "alias", "label"),
    [
        ("W-SUN", "W-SUN", "right"),
        ("weekly", "W-MON", "left"),
        ("monthly", "MS", "left"),
        ("ME", "ME", "right"),
        ("QE", "QE", "right"),
        ("daily", "D", "left"),
    ],
)
@pytest.mark.parametrize("how", ["sum", "mean", "max", "last"])
def test_resampling_agrees_with_pandas_on_the_whole_periods(read, freq, alias, label, how):
    times = pd.date_range("2023-01-11 06:00", "2023-11-15 06:00", freq="6h")
    series = pd.Series(np.random.default_rng(0).normal(50, 5, len(times)), times, name="y")
    expected = series.resample(alias, label=label, closed=label).agg(how)[1:-1]
    result = read(series.sample(frac=1, random_state=0).to_frame(), freq=freq, aggregate=how)
    assert result.values == pytest.approx(expected.tolist())
    assert result.times == list(expected.index.strftime("%Y-%m-%d"))
    assert "incomplete-period" in result.notices


def test_a_week_of_working_days_is_whole_on_friday(read):
    assert (
        read(ones("2024-01-01", "2024-02-02", "B"), freq="weekly", aggregate="sum").values
        == [5] * 5
    )


def test_a_series_that_starts_midweek_loses_that_week(read):
    frame = pd.concat(
        [ones("2024-01-01", "2024-01-21", id="a"), ones("2024-01-04", "2024-01-21", id="b")]
    )
    assert read(frame, freq="weekly", aggregate="sum").series == {"a": [7] * 3, "b": [7] * 2}


def test_an_event_log_is_counted_by_whole_days(read):
    rng = np.random.default_rng(0)
    seconds = (rng.integers(0, 20, 2000) * 24 + rng.uniform(9, 17, 2000)) * 3600
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(seconds.round(), "s")
    log = pd.DataFrame({"when": times[times < "2024-01-20 12:00"]})
    result = read(log, freq="daily", aggregate="sum", target="count")
    assert result.values == log.groupby(log.when.dt.date).size().tolist()[:-1]


def test_a_coarser_frequency_needs_aggregate(refusal, weekly):
    assert "--aggregate" in refusal(weekly(), freq="weekly")


def test_a_frequency_that_the_data_has_keeps_its_anchor(read):
    assert read(ones("2024-01-03", "2024-03-06", "7D"), freq="weekly").following(1) == [
        "2024-03-13"
    ]


@pytest.mark.parametrize("freq", ["sometimes", "0d", "5m", "W-XYZ", "9999 years"])
def test_an_unknown_frequency_is_refused(refusal, weekly, freq):
    assert "--freq" in refusal(weekly(), freq=freq)


def test_absent_rows_are_zero_except_where_every_series_lacks_them(read):
    busy = ones("2024-01-01", "2024-01-08", sku="busy").drop(index=4)
    rare = ones("2024-01-02", "2024-01-04", "2D", sku="rare")
    assert read(pd.concat([busy, rare]), absent="zero").series == {
        "busy": [1, 1, 1, 1, None, 1, 1, 1],
        "rare": [1, 0, 1, None, 0, 0, 0],
    }


def test_a_lone_series_is_filled_throughout_but_a_blank_cell_stays_a_gap(read):
    text = "date,y\n2024-01-01,2\n2024-01-02,\n2024-01-05,1\n"
    assert read(text, absent="zero").values == [2, None, 0, 0, 1]


def test_until_includes_its_whole_day(read):
    assert (
        read(ones("2024-01-01", "2024-01-05", "h"), until="2024-01-02").times[-1]
        == "2024-01-02T23:00:00"
    )


@pytest.mark.parametrize("until", ["03/04/2024", "soon", "2020-01-01"])
def test_an_unusable_until_is_refused(refusal, weekly, until):
    assert "--until" in refusal(weekly(), until=until)


def test_exclusions_mask_without_shortening(read, daily):
    result = read(daily(range(1, 8)), exclude=["2024-01-02..2024-01-03", "2024-01-07"])
    assert result.values == [1, None, None, 4, 5, 6, None]


def test_an_exclusion_masks_each_period_it_touches(read):
    options = {"freq": "weekly", "aggregate": "sum", "exclude": "2024-01-10..2024-01-11"}
    assert read(ones("2024-01-01", "2024-01-21"), **options).values == [7, None, 7]


@pytest.mark.parametrize(
    "flags", [[0, 1, 0], ["no", "yes", ""], [False, True, False], ["", "x", ""]]
)
def test_flagged_rows_are_masked(read, flags):
    assert read(ones("2024-01-01", "2024-01-03", out=flags), exclude_when="out").values == [
        1,
        None,
        1,
    ]


def test_series_that_end_early(read):
    ends = {"a": "2024-01-10", "b": "2024-01-08", "c": "2024-01-03"}
    frame = pd.concat([ones("2024-01-01", end, id=name) for name, end in ends.items()])
    assert read(frame, origin="common").series["b"] == [1] * 8 + [None] * 2
    for absent in ("missing", "zero"):
        result = read(frame, inactive_after="5d", absent=absent)
        assert list(result.series) == ["a", "b"] and '"c"' in result.notices["inactive"]


def test_a_log_is_not_split_by_its_customers(read):
    log = ones("2024-01-01", "2024-01-10 23:00", "h")
    log["customer_id"] = np.random.default_rng(0).integers(0, 40, len(log))
    assert read(log, freq="daily", aggregate="sum").values == [24] * 10


def test_each_of_several_flag_columns_masks_its_rows(read):
    frame = ones("2024-01-01", "2024-01-04", out=[0, 1, 0, 0], shut=[0, 0, 1, 0])
    assert read(frame, exclude_when="out,shut").values == [1, None, None, 1]
