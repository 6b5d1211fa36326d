import numpy as np
import pandas as pd
import pytest


def test_ids_come_back_as_typed(read, stores):
    names = {"007", "7", "NA", "Zürich, Süd", "", "1.50"}
    assert set(read(stores(names, 9).to_csv(index=False)).series) == names


def test_series_are_in_natural_order(read, stores):
    assert list(read(stores(["s10", "s2", "a"], 9)).series) == ["a", "s2", "s10"]


@pytest.mark.parametrize("names", [("store", "item"), ("a", "b")])
def test_numeric_ids_over_two_columns(read, names):
    index = pd.MultiIndex.from_product([[1, 2], [10, 20], pd.date_range("2024-01-01", periods=9)])
    frame = index.to_frame(index=False, name=[*names, "date"]).assign(sales=np.arange(36) ** 2)
    result = read(frame.sample(frac=1, random_state=0).to_csv(index=False))
    assert list(result.series) == ["1 / 10", "1 / 20", "2 / 10", "2 / 20"]
    assert result.values == [i**2 for i in range(36)]


@pytest.mark.parametrize("name", ["target", "Value"])
@pytest.mark.parametrize("hosts", [["a"], ["web1.cpu", "web2.cpu"]])
def test_text_named_like_a_target_yields_to_numbers(read, stores, name, hosts):
    result = read(stores(hosts, 9).rename(columns={"store": name}).to_csv(index=False))
    assert result.schema.targets == ("sales",) and len(result.series) == len(hosts)


def test_text_named_target_is_blamed_where_no_numbers_are_measured(refusal, stores):
    frame = stores([1, 2], 9).drop(columns="sales").assign(target=["up", "up", "down"] * 6)
    assert 'column "target": 18 of 18 cells' in refusal(frame.to_csv(index=False))


def test_a_column_that_only_groups_the_series_is_not_an_id(read, stores):
    frame = stores(days=9)
    frame.insert(0, "region", np.where(frame.store == "east", "x", "y"))
    result = read(frame)
    assert (result.schema.ids, result.schema.unused) == (("store",), ("region",))


def test_a_word_that_differs_between_repeated_rows_is_not_an_id(refusal, weekly):
    frame = weekly(60).assign(sky=np.resize(["sun", "rain", "fog"], 60))
    repeated = pd.concat([frame, frame[5:8].assign(sky="snow", sales=1.0)])
    assert 'perhaps "sky"' in refusal(repeated)


def test_an_empty_id_column_is_named_as_the_cause_of_repeated_times(refusal, stores):
    assert 'every cell of "store" is empty' in refusal(stores(days=9).assign(store=""))


def test_series_may_start_and_end_apart(read, stores):
    frame = stores(["a", "b"], 10).drop(index=[0, 1, 18, 19])
    result = read(frame)
    assert (result.panel.starts - result.panel.starts[1]).tolist() == [2, 0]
    assert result.panel.lengths.tolist() == [8, 8] and '"b"' in result.notices["ends-early"]


def test_names_match_whatever_their_case_and_spaces(read):
    text = " Day , Net Sales ,cost\n2024-01-01,1,5\n2024-01-02,2,7\n"
    assert read(text, time="day", target="net sales").series == {"Net Sales": [1, 2]}


def test_a_mistyped_column_gets_the_real_names(refusal, weekly):
    assert 'Did you mean "sales"' in refusal(weekly(), target="sails")


def test_one_column_cannot_have_two_roles(refusal, weekly):
    assert "both" in refusal(weekly(), target="sales", future="sales")


def test_a_column_named_y_is_the_target(read, weekly):
    result = read(weekly().assign(y=2.5))
    assert list(result.series) == ["y"] and "--future" in result.notices["unused-columns"]


def test_counters_flags_constants_and_time_parts_are_not_targets(read, weekly):
    frame = weekly(40)
    frame = frame.assign(line=range(1, 41), promo=[0, 1] * 20, size=3, cost=frame.sales / 2)
    frame = frame.assign(month=frame.date.dt.month, empty=np.nan, order_id=np.arange(40) * 3)
    result = read(frame.to_csv())
    assert list(result.series) == ["sales", "cost"] and "empty" in result.notices["empty-target"]


@pytest.mark.parametrize("values", [[0, 1, 1, 0, 1], [4] * 5, [1, 2, 3, 4, 5]])
def test_the_only_numeric_column_is_the_target_whatever_it_holds(read, daily, values):
    assert read(daily(values)).values == values


def test_a_column_for_each_series(read):
    text = "date,north,south\n2024-01-01,,5\n2024-01-02,2,6\n2024-01-03,3,8\n"
    assert read(text).series == {"north": [2, 3], "south": [5, 6, 8]}


@pytest.mark.parametrize(
    ("headers", "following"),
    [
        ("1/30/20,1/31/20,2/1/20", "2020-02-02"),
        ("2018,2019,2020", "2021-01-01"),
        ("Jan 2020,Feb 2020,Mar 2020", "2020-04-01"),
        ("2018 [YR2018],2019 [YR2019],2020 [YR2020]", "2021-01-01"),
    ],
)
def test_dates_as_headers(read, headers, following):
    text = f"land,lat,{headers},Total\nPeru,-9.1,1,2,4,7\nChad,15.4,5,,7,12\nTotal,,6,2,11,19\n"
    result = read(text)
    assert result.series == {"Chad": [5, None, 7], "Peru": [1, 2, 4]}
    assert result.following(1) == [following]


def test_a_row_for_each_year_and_a_column_for_each_month(read):
    months = "Jan,Feb,Mar,Apr,May,Jun,Jul,Aug,Sep,Oct,Nov,Dec"
    first = ",".join(map(str, range(12)))
    result = read(f"Year,{months},Annual\n2020,{first},66\n2021,12,13{',' * 11}\n")
    assert (result.values, result.following(1)) == (list(range(14)), ["2021-03-01"])


def test_a_row_for_each_day_and_a_column_for_each_time(read):
    result = read("date,00:00,08:00,16:00\n2024-01-01,1,2,3\n2024-01-02,4,5,6\n")
    assert (result.values, result.following(1)) == ([1, 2, 3, 4, 5, 6], ["2024-01-03T00:00:00"])


def test_numbered_steps_as_headers(read):
    frame = pd.DataFrame(
        np.arange(60).reshape(2, 30) ** 2, ["a", "b"], [f"d_{i}" for i in range(30)]
    )
    assert read(frame.to_csv(index_label="item")).series["b"] == [i**2 for i in range(30, 60)]


def test_identical_rows_are_merged(read):
    result = read("date,y\n2024-01-01,1\n2024-01-02,2\n2024-01-02,2\n2024-01-03,3\n")
    assert result.values == [1, 2, 3] and "line 4" in result.notices["identical-rows"]


def test_rows_that_disagree_are_refused_until_aggregated(read, refusal):
    text = "date,y\n2024-01-01,1\n2024-01-02,2\n2024-01-02,5\n2024-01-03,3\n"
    message = refusal(text)
    assert all(part in message for part in ("line 3", "line 4", "--id", "--aggregate"))
    assert read(text, aggregate="sum").values == [1, 7, 3]


def test_a_repeated_hour_on_an_ordinary_night_is_refused(refusal, timed):
    hours = pd.date_range("2024-11-05", periods=9, freq="h")
    assert "--aggregate" in refusal(timed(hours.insert(2, hours[2])))


def test_a_model_reads_its_own_columns_and_names_one_that_has_gone(read, refusal, stores):
    schema = read(stores()).schema
    later = stores(["west"]).assign(y=1.5).rename(columns=str.upper)
    result = read(later, schema)
    assert (list(result.panel.ids), result.panel.targets.tolist()) == (["store"], ["sales"])
    assert 'no column "sales"' in refusal(later.drop(columns="SALES"), schema)


def test_text_is_a_target_only_on_request(read, refusal):
    text = "step,value\n0,idle\n1,run\n2,\n3,none\n"
    assert "not numbers" in refusal(text)
    result = read(text, target="value")
    assert (result.panel.states, result.values) == (("idle", "none", "run"), [0, 2, None, 1])


def test_labelled_sequences(read):
    frame = pd.DataFrame({"id": list("aaabb"), "step": [0, 1, 2, 0, 1], "kind": list("uuuvv")})
    frame = frame.assign(x=[0.5, 1.5, 2, 3, 4], y=[9, 8, 7, 6, 4])
    result = read(frame, label="kind")
    assert (result.series, result.panel.states) == ({"a": [0, 0, 0], "b": [1, 1]}, ("u", "v"))
    channels = [(d.name, d.role, d.values.tolist()) for d in result.panel.drivers]
    assert channels == [("x", "past", list(frame.x)), ("y", "past", list(frame.y))]
    assert read(frame.drop(columns="kind"), result.schema, label="kind").values == [None] * 5
    assert read(frame.assign(kind=[2.5] * 3 + [7] * 2), label="kind").panel.states is None
    assert read(frame.assign(kind=[0] * 3 + [1] * 2), label="kind").panel.states == ("0", "1")


@pytest.mark.parametrize("slip", ["ZÜRICH", "Zu\N{COMBINING DIAERESIS}rich", "Zürich.", "Zürich\0"])
def test_a_slip_in_an_id_does_not_split_its_series(read, stores, slip):
    frame = stores(["Zürich", "Bern"], 9)
    expected = read(frame).series
    frame.loc[4, "store"] = slip
    result = read(frame)
    assert result.series == expected and "line 5" in result.notices["similar-ids"]


def test_similar_ids_with_rows_at_the_same_time_stay_apart(read, stores):
    assert list(read(stores(["a", "A"], 9)).series) == ["A", "a"]


@pytest.mark.parametrize(
    ("name", "gap", "count"), [("host", 0, 2), ("owner", 30, 2), ("owner", 0, 1), ("status", 30, 1)]
)
def test_series_that_never_overlap_are_told_apart(read, weekly, name, gap, count):
    frame = weekly(60 + gap).drop(range(30, 30 + gap))
    assert len(read(frame.assign(**{name: ["old"] * 30 + ["new"] * 30})).series) == count


@pytest.mark.parametrize(("labels", "count"), [(["Oslo", "Bern"], 2), (["Sun", "Wed"], 1)])
def test_weekly_series_on_their_own_weekdays_are_told_apart(read, labels, count):
    days = pd.date_range("2023-01-01", periods=140)
    frame = pd.DataFrame({"date": days[days.day_of_week.isin([2, 6])], "y": np.arange(40) + 0.5})
    assert len(read(frame.assign(which=labels * 20)).series) == count


def test_a_slip_in_a_state_gets_a_warning(read, daily):
    result = read(daily(["idle", "run", "Idle", "run", "idle"]), target="sales")
    assert result.panel.states == ("Idle", "idle", "run")
    assert 'line 4 is "Idle"' in result.notices["similar-ids"]


def test_a_row_for_each_month_and_a_column_for_each_year(read):
    months = pd.date_range("2020", periods=12, freq="MS")
    rows = [f"{t:%b},{t.month},{12 + t.month if t.month < 4 else ''}\n" for t in months]
    result = read("Month,2019,2020\n" + "".join(rows))
    assert (result.values, result.following(1)) == (list(range(1, 16)), ["2020-04-01"])


def test_a_row_for_each_month_and_a_column_for_each_day(read):
    days = pd.date_range("2024-01-01", "2024-04-30")
    frame = pd.DataFrame(
        {"year": 2024, "month": days.month, "day": days.day, "v": days.day_of_year}
    )
    result = read(frame.pivot(index=["year", "month"], columns="day", values="v").to_csv())
    assert result.values == list(range(1, 122)) and "unreadable-time" not in result.notices


def test_labelled_rows_of_numbered_steps_are_sequences(read):
    result = read("t1,t2,t3,kind\n1,2,4,up\n9,7,3,down\n", label="kind")
    assert result.series == {"1": [1, 1, 1], "2": [0, 0, 0]}
    assert result.panel.drivers[0].values.tolist() == [1, 2, 4, 9, 7, 3]


def test_hosts_that_follow_one_another_in_a_fleet_stay_apart(read):
    days = pd.date_range("2024-01-01", periods=40).repeat(2)
    frame = pd.DataFrame({"date": days, "host": np.repeat(["old", "new"], 40), "y": range(80)})
    series = read(frame.assign(mount=["a", "b"] * 40)).series
    assert (len(series), series["b / new"]) == (4, [*range(41, 80, 2)])


def test_a_fraction_may_tell_series_apart(read):
    frame = pd.DataFrame({"t": np.repeat(range(9), 2), "quantile": [0.5, 0.99] * 9, "y": range(18)})
    assert read(frame).series == {"0.5": [*range(0, 18, 2)], "0.99": [*range(1, 18, 2)]}


def test_unix_times_are_the_time_wherever_they_stand_and_never_a_target(read):
    frame = pd.DataFrame({"hits": [5, 9, 4, 7, 8], "key": 1704067200 + 86400 * np.arange(5)})
    for result in map(read, (frame, frame.assign(date=pd.date_range("2024-01-01", periods=5)))):
        assert (result.series, result.times[-1][:10]) == ({"hits": [5, 9, 4, 7, 8]}, "2024-01-05")


def test_a_date_that_is_often_a_placeholder_is_not_the_time(read):
    days = pd.date_range("2024-01-01", periods=8).strftime("%F")
    frame = pd.DataFrame({"shipped": [*days[2:6], *["1900-01-01"] * 4], "ordered": days, "y": 1})
    assert read(frame).times == [*days]


@pytest.mark.parametrize(
    ("name", "labels"),
    [
        ("host", [*["a1", "b1"] * 20, *["a2", "b2"] * 20]),
        ("server", ["Ann", "Ann", "Bo", "Bo"] * 20),
        ("instance_type", np.repeat(["small", "large"], 40)),
    ],
)
def test_a_machine_that_only_describes_a_series_does_not_split_it(read, name, labels):
    days = pd.date_range("2024-01-01", periods=40).repeat(2)
    frame = pd.DataFrame({"date": days, "shop": ["a", "b"] * 40, name: labels, "y": range(80)})
    assert read(frame).series == {"a": [*range(0, 80, 2)], "b": [*range(1, 80, 2)]}


def test_billions_that_grow_evenly_are_no_unix_times(read):
    lines = {"hits": [5, 9, 4, 7, 8], "debt": [*range(1_500_000_000, 1_530_000_000, 6_000_000)]}
    frame = pd.DataFrame(lines)
    assert read(frame).series == read(frame.assign(year=range(2001, 2006))).series == lines


def test_dates_that_begin_in_1970_are_no_placeholders(read):
    dates = {"date": pd.date_range("1970", periods=8, freq="MS").strftime("%F")}
    dates["revised"] = pd.date_range("2020", periods=8).strftime("%F")
    assert read(pd.DataFrame(dates).assign(y=1)).times == [*dates["date"]]
