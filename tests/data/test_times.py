import numpy as np
import pandas as pd
import pytest

from rnnforecast.output.tables import history_table

DAYS = pd.date_range("2020-01-05", periods=40)
HOURS = pd.date_range("2020-01-12 21:00", periods=40, freq="h")
MONTHS = pd.date_range("2019-11-01", periods=30, freq="MS")


@pytest.mark.parametrize(
    "form",
    [
        *("%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y", "%m/%d/%y", "%y-%m-%d"),
        *("%d %B %Y", "%b %d, %Y", "%d-%b-%y", "%d%b%Y", "%A, %B %d, %Y", "%a %d/%m/%Y", "%Y%m%d"),
        *("%Y年%m月%d日", "%Y. %m. %d.", "%Y-%m-%d 00:00:00.000", "%G-W%V-%u", "'%Y-%m-%d"),
    ],
)
def test_spellings_of_a_day(read, timed, form):
    assert read(timed(DAYS.strftime(form))).times == list(DAYS.strftime("%Y-%m-%d"))


@pytest.mark.parametrize(
    "form",
    [
        *(
            "%Y-%m-%dT%H:%M",
            "%d/%m/%Y %H:%M",
            "%m/%d/%Y %I:%M:%S %p",
            "%m/%d/%Y, %I %p",
            "%Y%m%d%H",
        ),
        *("%Y%m%dT%H%M%S", "%d.%m.%Y %H.%M", "%a %b %d %H:%M:%S %Y", "%Y-%m-%d %H", "%Y%m%d%H%M"),
        "%d.%m.%Y %H:%M - %d.%m.%Y %H:59",
    ],
)
def test_spellings_of_an_hour(read, timed, form):
    assert read(timed(HOURS.strftime(form))).times == [hour.isoformat() for hour in HOURS]


@pytest.mark.parametrize(
    "form",
    ["%Y-%m", "%m/%Y", "%b %Y", "%b-%y", "%y-%b", "%Y %B", "%YM%m", "%Y%m", "%d/%m/%Y", "%m/%d/%y"],
)
def test_spellings_of_a_month(read, timed, form):
    assert read(timed(MONTHS.strftime(form))).times == list(MONTHS.strftime("%Y-%m-%d"))


@pytest.mark.parametrize(
    ("cells", "following"),
    [
        (["2020Q2", "2020Q3", "2020Q4"], "2021-01-01"),
        (["Q2 2020", "Q3 2020", "Q4 2020"], "2021-01-01"),
        (["2020 Q2", "2020 Q3", "2020 Q4"], "2021-01-01"),
        (["2020-W52", "2020-W53", "2021-W01"], "2021-01-11"),
        (["2019H2", "2020H1", "2020H2"], "2021-01-01"),
        ([1659, 1660, 1661], "1662-01-01"),
        ([1949.75, 1949.833, 1949.917], "1950-01-01"),
        ([2020.01, 2020.02, 2020.03, 2020.04], "2020-05-01"),
        (["1. März 2020", "1. April 2020", "1. Mai 2020"], "2020-06-01"),
        (["janv. 2020", "févr. 2020", "mars 2020"], "2020-04-01"),
        (["March 1st, 2020", "March 2nd, 2020", "March 3rd, 2020"], "2020-03-04"),
        (["2020-01-05", "01/06/2020", "Jan 7, 2020", "2020-01-08", "01/13/2020"], "2020-01-14"),
        ([1577836800, 1577840400, 1577844000], "2020-01-01T03:00:00+00:00"),
        ([1577836800000, 1577836800500], "2020-01-01T00:00:01.000+00:00"),
        ([43831, 43832, 43833], "2020-01-04"),
        ([43831.0, 43831.041666667, 43831.083333333], "2020-01-01T03:00:00"),
        (["2020-01-01 23:00", "2020-01-01 24:00"], "2020-01-02T01:00:00"),
        (["Dec-68", "Jan-69", "Feb-69"], "1969-03-01"),
        (["2019/20", "2020/21", "2021/22"], "2022-01-01"),
        (["2009-10", "2010-11", "2011-12", "2012-13"], "2013-01-01"),
    ],
)
def test_other_kinds_of_time(read, timed, cells, following):
    assert read(timed(cells, "date")).following(1) == [following]


@pytest.mark.parametrize(
    "columns",
    [
        {"Date": "%d/%m/%Y", "Time": "%H:%M:%S"},
        {"Time": "%H.%M.%S", "Day": "%Y%m%d"},
        {"date": "%Y-%m-%d", "hour": "%H"},
        {"date": "%Y-%m-%d", "time": "%H%M"},
        {"year": "%Y", "month": "%b", "day": "%d", "hour": "%H"},
        {"YEAR": "%Y", "DOY": "%j", "HR": "%H"},
    ],
)
def test_a_time_in_several_columns(read, columns):
    frame = pd.DataFrame({name: HOURS.strftime(form) for name, form in columns.items()})
    result = read(frame.assign(load=np.arange(40) % 7 + 0.5).to_csv(index=False))
    assert result.times == [hour.isoformat() for hour in HOURS]
    assert (result.panel.time_name, list(result.series)) == ("time", ["load"])


def test_parts_can_be_named_in_order(read):
    assert read("a,b,y\n2020,12,1\n2021,1,2\n", time=["a", "b"]).following(1) == ["2021-02-01"]


@pytest.mark.parametrize(
    ("rows", "following"),
    [
        ("quarter,y\n2020,Q4,1\n2021,Q1,2\n", "2021-04-01"),
        ("week,y\n2020,53,1\n2021,1,2\n", "2021-01-11"),
    ],
)
def test_a_year_with_a_quarter_or_week(read, rows, following):
    assert read("year," + rows).following(1) == [following]


def test_dates_that_fit_both_orders_are_refused_until_named(read, refusal, timed):
    text = timed([f"{day:02}/01/2024" for day in range(1, 13)])
    assert "--date-format" in refusal(text) and "line 3" in refusal(text)
    assert read(text, date_format="%d/%m/%Y").following(1) == ["2024-01-13"]
    assert read(text, date_format="%m/%d/%Y").following(1) == ["2025-01-01"]


def test_a_model_remembers_the_order(read, timed):
    schema = read(timed(DAYS.strftime("%d/%m/%Y"))).schema
    assert read(timed(["03/04/2020"]), schema).times == ["2020-04-03"]


def test_mixed_orders_are_refused(refusal, timed):
    assert "mix" in refusal(timed(["12/01/2024", "13/01/2024", "01/14/2024", "15/01/2024"]))


def test_days_with_no_year_are_not_taken_for_months(refusal, timed):
    assert "no year" in refusal(timed(DAYS.strftime("%d-%b")))


def test_a_format_of_ones_own(read, timed):
    result = read(timed(DAYS.strftime("day %j of %Y")), date_format="day %j of %Y")
    assert result.times[0] == "2020-01-05"


def test_unreadable_dates_are_not_ignored(refusal, timed):
    assert "--date-format" in refusal(timed(["first", "second", "third"], "date"))


def test_a_rare_bad_date_is_reported_and_many_are_refused(read, refusal, timed):
    cells = list(DAYS.strftime("%Y-%m-%d"))
    result = read(timed([*cells[:5], "2020-02-30", *cells[6:]]))
    assert result.values[5] is None and "line 7" in result.notices["unreadable-time"]
    assert "line 32" in refusal(timed([*cells[:30], *["soon"] * 10]))


def test_any_row_order(read, daily):
    header, *lines = daily(range(30)).splitlines(keepends=True)
    assert read(header + "".join(np.random.default_rng(0).permutation(lines))).values == [
        *range(30)
    ]


@pytest.mark.parametrize(
    ("steps", "following"), [([0, 1, 2], "3"), ([10, 20, 40, 50], "60"), ([0, 0.1, 0.2], "0.3")]
)
def test_step_numbers_are_continued(read, timed, steps, following):
    assert read(timed(steps, "t")).following(1) == [following]


def test_a_count_of_steps_does_not_become_years(read, timed):
    assert read(timed(range(1990, 2000), "step")).following(1) == ["2000"]


def test_rows_with_no_time_are_steps_and_an_empty_line_is_a_gap(read):
    result = read("sales\n5\n\n7\n8\n")
    assert (result.values, result.following(1)) == ([5, None, 7, 8], ["5"])


def test_a_duration_is_not_taken_for_the_time(read):
    assert list(read("response time,load\n12,5\n19,7\n11,6\n").series) == ["response time", "load"]


def test_a_mistyped_year_is_pointed_out(refusal, timed):
    minutes = list(pd.date_range("2024-01-01", periods=100, freq="min").astype(str))
    for year in ("4024", "2025", "2004"):
        cells = [*minutes[:50], minutes[50].replace("2024", year), *minutes[51:]]
        assert f'line 52 is "{year}' in refusal(timed(cells))


def test_the_grid_is_limited(refusal, timed):
    seconds = pd.date_range("2004-01-01", periods=20, freq="s")
    assert "limit" in refusal(timed(seconds.append(seconds + pd.DateOffset(years=20))))


def test_hours_show_which_reading_of_their_dates_is_regular(read, timed):
    hours = pd.date_range("2024-01-01", periods=100, freq="h")
    for form in ("%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"):
        assert read(timed(hours.strftime(form))).times[-1] == "2024-01-05T03:00:00"


def test_dates_of_an_unknown_form_do_not_pass_for_steps(read, refusal, timed):
    text = timed(DAYS.strftime("day %j of %Y"), "label")
    assert "--time none" in refusal(text)
    assert read(text, time="none").following(1) == ["41"]


@pytest.mark.parametrize(
    ("trained", "later", "time"),
    [
        (["2019/20", "2020/21"], "2009/10", "2009-01-01"),
        ([f"2020-{week:02}" for week in range(1, 30)], "2021-02", "2021-01-11"),
    ],
)
def test_a_model_remembers_what_the_number_after_a_year_counts(read, timed, trained, later, time):
    assert read(timed([later]), read(timed(trained)).schema).times == [time]


def test_a_53rd_week_that_iso_lacks_shows_weeks_from_sunday(read):
    result = read("year,week,y\n2014,52,1\n2014,53,2\n2015,1,3\n")
    assert result.times == ["2014-12-21", "2014-12-28", "2015-01-04"]


def test_elapsed_seconds_with_jitter_snap_to_their_step(read, timed):
    seconds = np.arange(200) / 100 + np.random.default_rng(0).normal(0, 1e-4, 200)
    assert read(timed(seconds.round(5), "time")).following(1) == ["2.0"]


@pytest.mark.parametrize("options", [{}, {"date_format": "%F %T %Z"}])
@pytest.mark.parametrize(
    ("zone", "offset"),
    [
        ("Europe/Berlin", "+01:00"),
        ("America/Sao_Paulo", "-03:00"),
        ("Asia/Kolkata", ""),
        ("PRC", ""),
    ],
)
def test_a_zone_name_gives_an_offset_unless_it_is_ambiguous(read, timed, options, zone, offset):
    result = read(timed(HOURS.tz_localize(zone).strftime("%Y-%m-%d %H:%M:%S %Z")), **options)
    assert result.times == [hour.isoformat() + offset for hour in HOURS]


def test_a_format_may_use_shorthands(read, timed):
    text = timed(HOURS.strftime("at %H:%M:%S on %Y-%m-%d"))
    assert read(text, date_format="at %T on %F").times[0] == "2020-01-12T21:00:00"


def test_the_time_is_the_column_that_every_row_has(read):
    frame = pd.DataFrame({"paid": DAYS.where(DAYS.day % 2 == 0), "created": DAYS, "y": 1.5})
    assert read(frame.to_csv(index=False)).schema.time == ("created",)


def test_the_latest_rows_are_not_lost_to_a_change_of_form(refusal, timed):
    cells = [*pd.date_range("2020", periods=99).strftime("%Y-%m-%d"), "100|2020", "101|2020"]
    assert "line 101" in refusal(timed(cells))


@pytest.mark.parametrize("ids", [[], ["a", "b"]])
def test_offsets_keep_the_two_hours_of_a_clock_change_apart(read, ids):
    times = pd.date_range("2024-10-26 22:00", periods=18, freq="30min", tz="Europe/Berlin")
    frame = pd.DataFrame({"time": times, "y": np.arange(18.0)})
    frame = pd.concat([frame.assign(site=name) for name in ids] or [frame])
    dataset = read(frame.to_csv(index=False)).dataset
    table = dataset.repeated_hour.apart(history_table(dataset.panel))
    assert (list(table.time), list(table.value)) == (list(frame.time), list(frame.y))
