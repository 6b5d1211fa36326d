from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rnnforecast import data
from rnnforecast.data.sources import load
from rnnforecast.notices import collected
from rnnforecast.settings.reading import ListSettings, ReadSettings

BODY = "".join(f"2024-01-0{day},{day + 10},{day + 20}.5\n" for day in range(1, 8))
HEADER = "date,sales,cost\n"
CLEAN = {"sales": list(range(11, 18)), "cost": [day + 20.5 for day in range(1, 8)]}


@pytest.mark.parametrize(
    "above",
    [
        "Sales report\n",
        "Sales report,,\n,,\n",
        '# made by "export, v2\n# second line\n',
        "Exported,2024-02-01\nUser,Ann\nRows,7\n\n",
        "Date:,2024-02-01,\n",
        "2024-02-01\n",
        "sep=,\n",
        "latitude,longitude,elevation\n52.5,13.4,38\n\n",
        "From,To\n2024-01-01,2024-01-07\n\n",
        '"A title, over\ntwo lines"\n',
        "Sales, costs, and more\n",
    ],
)
def test_what_stands_above_the_header_is_skipped_and_reported(read, above):
    result = read(above + HEADER + BODY)
    assert result.series == CLEAN
    assert "line 1" in result.notices["skipped-lines"]


@pytest.mark.parametrize(
    "between", [",units,EUR\n", "yyyy-mm-dd,[pcs],[€]\n", "---,---,---\n", "\n", "Total,98,171.5\n"]
)
def test_rows_between_header_and_data(read, between):
    assert read(HEADER + between + BODY).series == CLEAN


@pytest.mark.parametrize(
    "below",
    [
        "Total,98,171.5\n",
        "\nGrand Total,98,171.5\n\nSource: accounts\n",
        "Generated on 2024-02-01, by Ann, for internal use, do not share\n",
        "(7 rows)",
        ",,\n,,\n",
        "# end\n",
    ],
)
def test_totals_and_footers_are_not_data(read, below):
    result = read(HEADER + BODY + below)
    assert result.series == CLEAN
    assert "cut-off" not in result.notices


def test_an_unlabelled_total_is_left_out_with_a_warning(read):
    result = read(HEADER + BODY + ",98,171.5\n")
    assert result.series == CLEAN
    assert "line 9" in result.notices["unreadable-time"]


def test_a_total_below_rows_with_no_time(read):
    assert read("note,y\na,5\nb,7\nc,6\nTotal,18\n").values == [5, 7, 6]


def test_a_series_called_total_is_kept(read, stores):
    assert len(read(stores(["A", "Total"], 9).to_csv(index=False)).series["Total"]) == 9


def test_empty_rows_repeated_headers_and_subtotals_within_the_data(read):
    lines = BODY.splitlines(keepends=True)
    text = "".join(
        [HEADER, *lines[:2], "\n,,\n", HEADER, *lines[2:5], "Subtotal,9,9\n", *lines[5:]]
    )
    assert read(text).series == CLEAN


@pytest.mark.parametrize("empty", ["", "  ", ","])
@pytest.mark.parametrize("options", [{}, {"id": "run"}])
def test_an_empty_row_among_undated_series_is_not_a_series(read, empty, options):
    text = f"run,y\na,5\n{empty}\na,7\na,6\nb,2\nb,4\nb,3\n"
    assert read(text, **options).series == {"a": [5, 7, 6], "b": [2, 4, 3]}


def test_empty_columns(read):
    text = "".join(f",{line},,\n" for line in (HEADER + BODY).splitlines())
    result = read(text)
    assert (result.series, result.schema.unused) == (CLEAN, ())


def test_no_header(read):
    assert read(BODY).series == {"column_2": CLEAN["sales"], "column_3": CLEAN["cost"]}


def test_a_commented_header_still_names_the_columns(read):
    assert read("# about\n# " + HEADER + BODY).series == CLEAN


def test_the_header_row_can_be_named(read):
    assert read("a,b,c\n" + HEADER + "x,y,z\n" + BODY, header_row=2).series == CLEAN
    assert read("7\n8\n9\n", header_row=1).series == {"7": [8, 9]}
    assert read("7\n8\n9\n", header_row=0).values == [7, 8, 9]


def test_group_names_join_the_names_below_them(read):
    text = ",North,,South,\ndate,in,out,in,out\n2024-01-01,1,2,3,4\n2024-01-02,5,6,7,8\n"
    assert list(read(text).series) == ["North in", "North out", "South in", "South out"]


def test_a_header_of_three_levels_as_pandas_writes_it(read):
    assert read("Price,sales,cost\nTicker,ABC,ABC\nDate,,\n" + BODY).series == CLEAN


def test_numbers_as_column_names(read):
    assert list(read("date,101,102\n" + BODY).series) == ["101", "102"]


def test_row_labels_with_no_name_above_them(read):
    rows = "".join(f'"{i}",{line}\n' for i, line in enumerate(BODY.splitlines(), 1))
    assert read(HEADER + rows).series == CLEAN


def test_spaces_after_the_separator(read):
    text = 'store, date, y\n"a, b", "2024-01-01", "1,200.5"\n"a, b", "2024-01-02", "3"\n'
    assert read(text).series == {"a, b": [1200.5, 3]}


@pytest.mark.parametrize(
    ("last", "sales", "cost"),
    [("2024-01-08,1", 7, 7), ("2024-01-0", 7, 7), ('2024-01-08,18,"2', 8, 7)],
)
def test_a_cut_off_line_keeps_its_whole_fields_only(read, last, sales, cost):
    result = read(HEADER + BODY + last)
    assert [len(values) for values in result.series.values()] == [sales, cost]
    assert "line 9" in result.notices["cut-off"]


def test_a_whole_last_line_needs_no_line_end(read):
    assert read(HEADER + BODY.rstrip()).series == CLEAN


def test_a_zero_byte_in_a_cell_does_not_stop_the_reading(read):
    assert read("Report\0\n" + HEADER + BODY).series == CLEAN


def test_short_rows_are_padded(read):
    assert read(HEADER + BODY.replace("13,23.5", "13")).series["cost"][2] is None


def test_an_unquoted_thousands_mark_is_refused_by_line(refusal):
    assert "line 4" in refusal(HEADER + BODY.replace(",13,", ",1,300,"))


@pytest.mark.parametrize("text", ["y\n1,5\n2,25\n3,5\n4,5\n", "date,y\n" + BODY.replace(".5", "")])
def test_decimal_commas_do_not_pass_for_columns(refusal, text):
    assert "--delimiter" in refusal(text)


def test_an_unclosed_quote_cannot_swallow_rows(refusal):
    assert "line 4" in refusal(HEADER + BODY.replace(",23.5", ',"23.5'))


def test_lines_are_counted_past_a_cell_with_a_line_break(read):
    rows = [f'2024-01-{day:02},{"bad" if day == 9 else day},"two\nlines"\n' for day in range(1, 13)]
    assert "line 18" in read("date,y,note\n" + "".join(rows)).notices["stray-text"]


def test_a_damaged_first_row_is_reported_and_not_taken_for_the_header(read):
    result = read(HEADER + "2023-12-32,10,20.5\n" + BODY)
    assert result.series == CLEAN
    assert "line 2" in result.notices["unreadable-time"]


@pytest.mark.parametrize(("usual", "last"), [(17.25, 17.2), (4810, 7)])
def test_a_low_last_value_needs_no_line_end(read, daily, usual, last):
    assert read(daily([usual] * 40 + [last]).rstrip()).values[-2:] == [usual, last]


def test_a_last_row_as_short_as_others_is_whole(read):
    assert read("date,y,note\n2024-01-01,5,a\n2024-01-02,6\n2024-01-03,7").values == [5, 6, 7]


@pytest.mark.parametrize("label", ["Service total", "Totals", "Overall"])
def test_a_row_of_totals_is_not_the_header(read, label):
    assert read(f"Service,sales,cost\n{label},98,171.5\n" + BODY).series == CLEAN


@pytest.mark.parametrize(
    ("headers", "blank"), [("{}", 14), ("{}", 25), ("{}-06", 25), ("d_{}", 25)]
)
def test_a_first_or_last_series_may_start_late(read, headers, blank):
    names = ",".join(map(headers.format, range(1990, 2020)))
    cells = [[str(7 * k + j * j) * (k % 3 > 0 or j >= blank) for j in range(30)] for k in range(4)]
    rows = "".join(f"Land {'ABCD'[k]},GDP,{','.join(row)}\n" for k, row in enumerate(cells))
    lengths = read(f"name,measure,{names}\n{rows}").panel.lengths
    assert lengths.tolist() == [30 - blank, 30, 30, 30 - blank]


@pytest.mark.parametrize(
    ("table", "count"),
    [
        ("item,2019,2020,2021\na,1,2,4\nb,3,5,9\n", 2),
        ("year,y\n2019,1\n2020,2\n2021,4\n", 1),
        (HEADER + BODY, 2),
    ],
)
def test_numbered_footnotes_are_no_data(read, table, count):
    result = read(table + "\nFootnotes:\n1,Figures for part 1 are revised.\n2,As of the last day.")
    assert len(result.series) == count
    assert not {"stray-text", "unreadable-time", "cut-off", "empty-series"} & set(result.notices)


def test_skipped_text_is_shown_but_not_stored(daily):
    rows = daily([*range(5), "a SECRET", *range(40)]).replace("2024-01-20", "SECRET")
    Path("data.csv").write_text(f"# SECRET\n{rows}For SECRET\n\nSECRET,b\nx,1\n")
    with collected(forward=False) as notices:
        data.read("data.csv", ReadSettings())
    told = {notice.code for notice in notices if "SECRET" in notice.shown}
    assert told == {"skipped-lines", "stray-text", "unreadable-time", "second-table"}
    assert "SECRET" not in str([asdict(notice) for notice in notices])


def test_a_second_table_that_goes_on_from_the_first_is_refused(read, refusal):
    text = HEADER + BODY + "\nDatum,Umsatz,Kosten\n" + BODY.replace("-01-", "-02-")
    assert "line 10" in refusal(text)
    assert read(text, header_row=1).series == CLEAN


def test_a_second_table_is_reported_and_can_be_chosen(read):
    text = HEADER + BODY + "\ndate,in,out\n" + BODY
    assert "--header-row 10" in read(text).notices["second-table"]
    assert list(read(text, header_row=10).series) == ["in", "out"]


def test_tables_side_by_side_with_their_own_dates_are_refused(read, refusal):
    rows = [f"2024-01-0{day},{day},,2024-02-0{day},{day * day}\n" for day in range(1, 6)]
    text = "date,a,,date,b\n" + "".join(rows)
    assert '"date_2"' in refusal(text)
    assert read(text, time="date_2", target="b").times[0] == "2024-02-01"


def test_a_blank_that_is_part_of_an_id_is_not_filled_from_above(read):
    rows = ["Ontario,Canada", ",Chad", ",Peru", ",Togo"]
    result = read("province,land,2019,2020,2021\n" + "".join(f"{r},1,2,4\n" for r in rows))
    assert "filled-down" not in result.notices and len(result.series) == 4


@pytest.mark.parametrize(
    "rows", [[], ["a,2024-01-01,1", ",2024-01-01,2", ",2024-01-01,3", "b c,soon"]]
)
def test_a_list_is_read_as_typed(rows):
    Path("list.csv").write_text("\n".join(["Changes", "store,start,add", *rows]))
    table = load("list.csv", ListSettings())
    cells = [",".join(c.cell(row) for c in table.columns).rstrip(",") for row in range(len(table))]
    assert (table.names, [*filter(None, cells)]) == (["store", "start", "add"], rows)


@pytest.mark.parametrize("index", [[0, 3, 4, 9, 11, 12, 20, 22], [0, 1, 2, 0, 1, 0, 1, 2]])
@pytest.mark.parametrize("header", ["", "Unnamed: 0"])
def test_an_unnamed_index_is_no_target(read, index, header):
    rows = [f"{label},2024-01-0{day + 1},{day * day + 5}\n" for day, label in enumerate(index)]
    assert read(f"{header},date,sales\n" + "".join(rows)).schema.targets == ("sales",)
    ahead = "".join(f"{30 + 2 * day},2024-01-{day:02},\n" for day in (9, 10, 11))
    schema = read(f"{header},date,sales\n" + "".join(rows) + ahead).schema
    assert (schema.targets, schema.future) == (("sales",), ())


def test_an_unnamed_measure_is_a_target(read):
    rows = [f"{day * day}.5,2024-01-0{day},{day * day + 5}\n" for day in range(1, 9)]
    assert read(",date,sales\n" + "".join(rows)).schema.targets == ("column_1", "sales")


@pytest.mark.parametrize(
    ("labels", "first", "last"),
    [
        ("2021 Oct,Nov,Dec,2022 Jan,Feb,Mar,Apr,May", "2021-10", "2022-05"),
        ("Oct 2021,Nov,Dec,Jan 2022,Feb,Mar,Apr,May", "2021-10", "2022-05"),
        ("2021 Q1,Q2,Q3,Q4,2022 Q1,Q2,Q3,Q4", "2021-01", "2022-10"),
        ("2022 Q4,Q3,Q2,Q1,2021 Q4,Q3,Q2,Q1", "2021-01", "2022-10"),
    ],
)
def test_a_year_holds_for_the_periods_below_it(read, timed, labels, first, last):
    found = read(timed(labels.split(","), "Period"))
    assert (found.times[0][:7], found.times[-1][:7]) == (first, last)
    assert found.values == sorted(range(10, 18), reverse=labels.startswith("2022"))


def test_a_year_is_not_carried_past_its_end(read, timed):
    labels = ["2022 Q1", "Q4", "Q3", "Q2", "2021 Q1", "Q4", "Q3", "Q2"]
    assert not read(timed(labels, "Label")).panel.calendar.has_dates


@pytest.mark.parametrize("above", ["Period,GDP\n", "Title,GDP\nCDID,ABMI\nUnit,m\nNotes,\n"])
def test_years_above_the_quarters_are_no_header(read, above):
    years = range(2010, 2020)
    rows = [f"{year},{year * 3}\n" for year in years]
    rows += [f"{year} Q{q},{year - 2000 + q}\n" for year in years for q in range(1, 5)]
    found = read(above + "".join(rows))
    assert found.schema.targets in (("GDP",), ("ABMI",))
    assert found.values == [year - 2000 + q for year in years for q in range(1, 5)]


@pytest.mark.parametrize(
    "line", ["Account: 12,Owner: Ann", "Owner:,Ann", "# for Ann only,do not share"]
)
def test_details_above_a_table_with_no_header_are_no_names(read, line):
    assert read(f"{line}\n2024-01-01,5\n2024-01-02,7\n2024-01-03,6\n").series == {
        "column_2": [5, 7, 6]
    }


def test_a_header_may_have_colons_or_lie_above_values_that_count_up(read):
    assert read("Time: UTC,Load: MW\n2024-01-01,5\n2024-01-02,7\n").series == {"Load: MW": [5, 7]}
    years = read("id,2021,2022,2023,2024\na,1,2,3,4\nb,5,9,4,7\n")
    assert years.series == {"a": [1, 2, 3, 4], "b": [5, 9, 4, 7]}


def test_bare_numbers_head_hours_only_if_their_values_go_round_a_day(read):
    cycle = (100 + 30 * np.sin(np.arange(24) / 12 * np.pi)).round()
    days = pd.date_range("2024", periods=3, name="date")
    result = read(pd.DataFrame([cycle] * 3, days, range(1, 25)).to_csv())
    assert (result.values, result.times[-1]) == ([*cycle] * 3, "2024-01-04T00:00:00")
    for stores in (np.sort(cycle), np.random.default_rng(0).permutation(cycle)):
        frame = pd.DataFrame([stores, stores + 3, stores], days, range(1, 25))
        assert len(read(frame.to_csv()).series) == 24


@pytest.mark.parametrize(
    ("first", "names"),
    [
        ({"period": [f"P{n}" for n in range(1, 5)]}, ["2001", "2002", "2003"]),
        ({"date": pd.date_range("2024", periods=4)}, ["CL2024M03", "CL2024M04", "CL2024M05"]),
    ],
)
def test_series_may_have_names_like_times(read, first, names):
    lines = {name: [5, 9, 4, 7 + at] for at, name in enumerate(names)}
    assert read(pd.DataFrame(first | lines)).series == lines
