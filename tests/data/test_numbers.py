import numpy as np
import pandas as pd
import pytest

USUAL = [str(40 + i % 7) for i in range(30)]


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        ("1,234.5", 1234.5),
        ("1.234,5", 1234.5),
        ("1 234,5", 1234.5),
        ("1\N{NARROW NO-BREAK SPACE}234,5", 1234.5),
        ("1'234.5", 1234.5),
        ("12,34,567.5", 1234567.5),
        ("1.234.567", 1234567),
        ("0,125", 0.125),
        ("$1,200.00", 1200),
        ("-$5.25", -5.25),
        ("$-5.25", -5.25),
        ("12,50 €", 12.5),
        ("USD 7", 7),
        ("4.96%", 4.96),
        ("65.59K", 65590),
        ("1.5M", 1.5e6),
        ("2B", 2e9),
        ("(300)", -300),
        ("($1,300.50)", -1300.5),
        ("300-", -300),
        ("\N{MINUS SIGN}4", -4),
        ("+4", 4),
        ("5.03E+11", 5.03e11),
        ("1,5E-3", 0.0015),
        ("'42", 42),
        (" 42 ", 42),
        ("\N{FULLWIDTH DIGIT FOUR}\N{FULLWIDTH DIGIT TWO}", 42),
        ("12 kWh", 12),
        ("2.5 million", 2.5e6),
        ("$ -", 0),
        ("12.-", 12),
        ("4.1(P)", 4.1),
    ],
)
def test_spellings_of_a_number(read, daily, cell, value):
    result = read(daily(["7", cell, "8"]))
    assert result.values == [7, value, 8]
    assert "stray-text" not in result.notices


def test_a_bound_counts_as_half_with_a_notice(read, daily):
    result = read(daily(["<1", "3", "<0.5"]))
    assert result.values == [0.5, 3, 0.25]
    assert "<1" in result.notices["bounds"]


@pytest.mark.parametrize("cell", ["", "NA", "n/a", "NaN", "null", "-", ".", "?", "#N/A", "#DIV/0!"])
def test_missing_markers_are_gaps(read, daily, cell):
    result = read(daily(["7", cell, "8"]))
    assert result.values == [7, None, 8]
    assert "stray-text" not in result.notices


@pytest.mark.parametrize("cell", ["closed", "inf", "-Infinity", "1e999", "1.2.3", "12abc"])
def test_rare_stray_cells_are_masked_and_reported_by_line(read, daily, cell):
    result = read(daily([*USUAL[:5], cell, *USUAL]))
    assert result.values[4:7] == [44, None, 40]
    assert f'line 7 is "{cell}"' in result.notices["stray-text"]


def test_a_mostly_unreadable_column_is_refused_and_never_taken_as_states(refusal, daily):
    message = refusal(daily(["12x", "13x", "14", "15x", "16x", "17x"]), target="sales")
    assert 'line 2 is "12x"' in message and "5 of 6" in message


def test_a_marker_of_ones_own(read, daily):
    assert read(daily(["1", "tbd", "tbd", "tbd", "5"]), na_value="tbd").values == [
        1,
        *[None] * 3,
        5,
    ]


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["12 kg", "500 g", "0.5 t"], [12, 0.5, 500]),
        (["900 B", "2 kB", "1.5MB"], [900, 2000, 1.5e6]),
        (["1 TiB", "512 GiB", "0"], [1, 0.5, 0]),
        (["512Mi", "2Gi", "1Gi"], [512, 2048, 1024]),
        (["900M", "1.2G", "7K"], [9e8, 1.2e9, 7000]),
        (["900B", "1.2K", "2K"], [900, 1200, 2000]),
        (["900\xb5s", "1.2ms", "2ms"], [900, 1200, 2000]),
        (["900 bytes", "1.2 KB", "2 KB"], [900, 1200, 2000]),
        (["£950k", "£1.2m", "£2m"], [950e3, 1.2e6, 2e6]),
        (["950ms", "1.5s", "2 min"], [950, 1500, 120_000]),
        (["800 kWh", "1.5 MWh", "900"], [800, 1500, 900]),
    ],
)
def test_prefixes_are_brought_to_the_unit_of_the_first_row(read, daily, cells, values):
    assert read(daily(cells)).values == pytest.approx(values)


@pytest.mark.parametrize("mark", ".,")
def test_a_mark_that_could_mean_either_is_refused_until_named(read, refusal, daily, mark):
    text = daily([f"1{mark}234", f"2{mark}500", f"1{mark}750"], ";")
    assert "--decimal" in refusal(text)
    assert read(text, decimal=mark).values[0] == 1.234
    assert read(text, decimal=".,".replace(mark, "")).values[0] == 1234


def test_another_column_settles_the_mark(read):
    text = "date;y;price\n2024-01-01;1.234;2,5\n2024-01-02;2.500;3,25\n"
    assert read(text).values == [1234, 2500]


def test_one_telling_cell_far_down_settles_the_mark(read, daily):
    cells = ["1,234"] * 3000
    cells[1777] = "1,5"
    assert read(daily(cells, ";")).values[0] == 1.234


def test_quoted_commas_in_a_comma_separated_file_mark_thousands(read, daily):
    result = read(daily(["1,234", "987", "2,500"]))
    assert result.values == [1234, 987, 2500]
    assert "--decimal" in result.notices["thousands"]


def test_a_model_remembers_the_decimal_mark(read, daily):
    schema = read(daily(["1.234,5", "2.500,5", "3,5"], ";")).schema
    assert read(daily(["1.234", "2.500"], ";"), schema).values == [1234, 2500]


@pytest.mark.parametrize("sentinel", ["-200", "-999", "-9999", "-99.99", "9999", "-1"])
def test_a_sentinel_must_be_settled(read, refusal, daily, sentinel):
    text = daily([*USUAL, sentinel, sentinel, *USUAL])
    assert f"--na-value={sentinel}" in refusal(text)
    assert read(text, na_value=sentinel).values[30] is None
    assert read(text, keep_value=sentinel).values[30] == float(sentinel)


def test_two_sentinels_are_both_found(refusal, daily):
    text = daily([*USUAL, "-999", "-999", "9999", "9999", *USUAL])
    assert "--na-value=9999" in refusal(text, keep_value="-999")


@pytest.mark.parametrize(
    "values",
    [
        [0, 0, 500, 520, 510] * 6,
        [*range(-200, 200, 10), -200],
        [*range(60, 100), 99],
        [-1, 0, 1, 2] * 8,
    ],
)
def test_real_extremes_are_not_sentinels(read, daily, values):
    assert read(daily(values)).values == values


def test_digits_survive(read, daily):
    values = (1e12 + np.random.default_rng(0).normal(size=50)).tolist()
    assert read(daily([repr(value) for value in values])).values == values


@pytest.mark.parametrize(
    "cells", [["$5", "€6"], ["9 kg", "2 kB"], ["5 CR", "6 DR"], ["45%", "0.45"], ["12 kg", "500"]]
)
def test_units_that_cannot_be_converted_are_refused(refusal, daily, cells):
    assert f'line 3 is "{cells[1]}"' in refusal(daily(cells * 3))


def test_a_unit_in_a_column_of_its_own(read):
    frame = pd.DataFrame({"host": [*"aabb"], "t": [1, 2, 1, 2], "used": [900, 1.5, 2, 3]})
    result = read(frame.assign(unit=["MB", "GB", "GB", "GB"]))
    assert result.series == {"a": [900, 1500], "b": [2, 3]}


def test_percentages_are_known_by_their_cells_or_name(read):
    text = "date,used,free pct,size\n2024-01-01,5%,95,7\n2024-01-02,6%,94,9\n"
    assert read(text).panel.percentages == {"used", "free pct"}


@pytest.mark.parametrize(("name", "low"), [("wind_dir", 0), ("y", 0), ("bearing", -180)])
def test_angles_that_wrap_around_are_refused(read, refusal, weekly, name, low):
    degrees = np.random.default_rng(0).normal(0, 15, 200).round()
    frame = weekly(200).assign(**{name: degrees % 360 + low})
    assert "compass" in refusal(frame, target=name)
    assert read(frame.assign(**{name: degrees + 360}), target=name).values == [*degrees + 360]


def test_angles_are_not_among_the_guessed_targets(read, weekly):
    frame = weekly(200).assign(direction=np.resize([350, 355, 5, 0], 200))
    assert list(read(frame).series) == ["sales"]


def test_nines_are_a_sentinel_where_nothing_else_is_negative(refusal, daily):
    assert "--na-value=-999" in refusal(daily([*range(0, 90_000, 900), -999, -999]))


def test_dotted_dates_cast_doubt_on_a_point(refusal):
    assert "--decimal" in refusal("date\ty\n13.01.2024\t1.250\n14.01.2024\t2.500\n")


def test_a_column_of_units_converts_though_some_of_its_cells_are_blank(read):
    rows = ["900,MB", ",", "1.5,GB", "2,"]
    text = "".join(f"2024-01-0{day},{row}\n" for day, row in enumerate(rows, 1))
    assert read(f"date,used,unit\n{text}").values == [900, None, 1500, 2000]


@pytest.mark.parametrize(
    ("later", "values"),
    [
        (["1.5 GB", "900 MB"], [1500, 900]),
        (["2 GB", "3 GB"], [2000, 3000]),
        (["5 B", "7 B"], [5e-6, 7e-6]),
    ],
)
def test_a_model_keeps_its_unit_as_an_export_rolls_on(read, daily, later, values):
    schema = read(daily(["800 MB", "900 MB"])).schema
    assert read(daily(later), schema).values == pytest.approx(values)


@pytest.mark.parametrize(("first", "b"), [("MB", [2000, 3000]), ("GB", [2, 3])])
def test_a_model_keeps_each_series_unit_from_a_column_of_units(read, first, b):
    frame = pd.DataFrame({"host": [*"aabb"], "t": [1, 2, 1, 2], "used": [1, 1.5, 2, 3]})
    schema = read(frame.assign(unit=["MB", "MB", first, first])).schema
    assert read(frame.assign(unit="GB"), schema).series == {"a": [1000, 1500], "b": b}


def test_a_threshold_is_read_in_the_unit_of_the_target(read):
    text = "date,used,size\n2024-01-01,900 GB,2 TB\n2024-01-02,1.1 TB,2 TB\n"
    assert read(text, attribute="size").panel.attributes["size"].tolist() == ["2000"]


def test_radians_that_wrap_around_are_refused(read, refusal, weekly):
    radians = np.random.default_rng(0).normal(0, 0.3, 200)
    assert "compass" in refusal(weekly(200).assign(heading=radians % (2 * np.pi)), target="heading")
    assert read(weekly(200).assign(heading=radians), target="heading").values == [*radians]


def test_each_series_converts_its_own_kind_of_unit(read):
    frame = pd.DataFrame({"metric": [*"aabb"], "t": [1, 2, 1, 2], "y": [900, 1.5, 40, 45]})
    result = read(frame.assign(unit=["MB", "GB", "%", "%"]))
    assert result.series == {"a": [900, 1500], "b": [40, 45]}


def test_a_column_of_units_belongs_to_the_column_before_it(read):
    text = "date,used,size_unit,cost\n2024-01-01,900,MB,7\n2024-01-02,1.5,GB,9\n"
    assert read(text).series == {"used": [900, 1500], "cost": [7, 9]}
    assert read(text, target="cost").values == [7, 9]


@pytest.mark.parametrize(
    ("name", "units"), [("unit", ["thousands", "millions"]), ("currency", ["HRK", "EUR"])]
)
def test_values_that_follow_a_unit_which_does_not_convert_are_refused(read, refusal, name, units):
    frame = pd.DataFrame({"t": [1, 2, 3, 4], name: np.repeat(units, 2)})
    assert f'line 3 is "{units[1]}"' in refusal(frame.assign(y=[750, 760, 101, 102]))
    assert read(frame.assign(y=[750, 760, 755, 770])).values == [750, 760, 755, 770]


def test_sales_near_360_with_a_closing_day_are_no_angles(read, daily):
    sales = [(300 + day % 59) * (day % 7 < 6) for day in range(200)]
    assert read(daily(sales)).values == sales


@pytest.mark.parametrize("name", ["mem_unit", "unit", "scale"])
def test_a_column_of_units_converts_only_the_values_that_jump_with_it(read, name):
    text = f"date,cpu,{name},mem\n2024-01-01,7,MB,900\n2024-01-02,9,GB,1.5\n"
    first = read(text)
    assert first.series == {"cpu": [7, 9], "mem": [900, 1500]}
    later = read(text.replace("MB,900", "GB,2"), first.schema)
    assert later.series == {"cpu": [7, 9], "mem": [2000, 1500]}


@pytest.mark.parametrize(
    ("name", "units", "values"),
    [("source_unit", ["kWh", "MWh"], [90, 95]), ("business_unit", ["Ops", "Sales"], [10, 95])],
)
def test_the_unit_of_something_else_is_ignored(read, name, units, values):
    assert read(pd.DataFrame({"t": [1, 2], "y": values, name: units})).values == values


def test_milliwatts_do_not_pass_for_megawatts(refusal, daily):
    assert 'line 3 is "6 MW"' in refusal(daily(["5 mW", "6 MW"]))


def test_angles_are_refused_as_one_series_among_others(read, refusal):
    frame = pd.DataFrame({"t": [1, 2, 3] * 2, "y": [350, 5, 355, 990, 1000, 1010]})
    assert '"wind_dir"' in refusal(frame.assign(metric=np.repeat(["wind_dir", "hpa"], 3)))
    assert read(frame.assign(metric=np.repeat(["rain", "hpa"], 3))).series["rain"] == [350, 5, 355]
