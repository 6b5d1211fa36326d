"""Sheets as accountants keep them: totals, budgets and months not yet booked beside the history."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rnnforecast import data
from rnnforecast.data.subtotals import without_subtotals
from rnnforecast.settings.reading import ReadSettings

MONTHS = pd.date_range("2021-01-01", periods=24, freq="MS")
NAMES = list(MONTHS.strftime("%b %Y"))
LINES = {
    name: np.random.default_rng(seed).integers(100, 999, 24).tolist()
    for seed, name in enumerate(["Bread", "Coats", "Milk", "Shoes"])
}
BOOKED = {name: values[:20] for name, values in LINES.items()}


def book(*sheets, formats=None):
    workbook = openpyxl.Workbook()
    for number, rows in enumerate(sheets):
        sheet = workbook.create_sheet("abc"[number])
        for row in rows:
            sheet.append(row)
        for cell in sheet["B"][1:] if formats else ():
            cell.number_format = formats
    workbook.save("book.xlsx")
    return "book.xlsx"


@pytest.mark.parametrize(
    ("quarter", "year"),
    [("Q{q} {y}", "{y}"), ("Q{q} FY{s}", "FY{s}"), ("{q}Q{s}", "FY {y}"), ("Q{q}", "Total {y}")],
)
def test_columns_for_quarters_and_years_are_totals(read, quarter, year):
    frame = pd.DataFrame({"Line": list(LINES)})
    for at, month in enumerate(MONTHS):
        parts = {"q": month.quarter, "y": month.year, "s": month.year % 100}
        totals = [quarter] * (month.month % 3 == 0) + [year] * (month.month == 12)
        cells = [(NAMES[at], [values[at] for values in LINES.values()])]
        for name, column in cells + [(form.format(**parts), 9000 + at) for form in totals]:
            frame.insert(frame.shape[1], name, column, allow_duplicates=True)
    assert read(frame.to_csv(index=False)).series == LINES


BUDGETS = {
    "above": [[None, *["Actual"] * 20, *["Budget"] * 4], ["Line", *MONTHS.to_pydatetime()]],
    "below": [["Plan 2022"], [None, *NAMES], ["Line", *["Act"] * 20, *["Fcst"] * 4]],
    "codes": [["Line", *NAMES], [None, *["AC"] * 20, "FC", "FC", "BU", "PL"]],
    "one row": [["Line", *(f"{n} {'BU' if i > 19 else 'AC'}" for i, n in enumerate(NAMES))]],
    "merged": [[None, "Actuals", *[None] * 19, "Forecast"], ["Line", *NAMES]],
    "only the budget": [[None, *[None] * 20, "Budget"], ["Line", *NAMES]],
    "words": [["Line", *(f"{n} Actual" for n in NAMES[:20]), *(f"{n} Plan" for n in NAMES[20:])]],
    "brackets": [["Line", *NAMES[:20], *(f"{name} (budget)" for name in NAMES[20:])]],
    "letters": [["Line", *(f"{year}{'AF'[year > 2019]}" for year in range(2000, 2024))]],
    "months with letters": [["Line", *(f"{n} {'AF'[i >= 20]}" for i, n in enumerate(NAMES))]],
    "letters in brackets": [["Line", *(f"{n} ({'AB'[i >= 20]})" for i, n in enumerate(NAMES))]],
    "years": [[None, *["Actual"] * 20, *["Budget"] * 4], ["Line", *range(2000, 2024)]],
}


@pytest.mark.parametrize("header", BUDGETS)
def test_budget_columns_are_not_history(read, header):
    rows = [[name, *values] for name, values in LINES.items()]
    assert read(book(BUDGETS[header] + rows)).series == BOOKED


@pytest.mark.parametrize("other", ["Budget", "BU", "PL", "PY", "FC", "Act vs Bud"])
def test_scenarios_side_by_side_under_each_month(read, other):
    labels = [other, "AC" if len(other) == 2 else "Actual"] * 24
    head = [[None, *(c for n in NAMES for c in (n, None))], ["Line", *labels]]
    rows = [[name, *(c for v in values for c in (7, v))] for name, values in LINES.items()]
    assert read(book(head + rows)).series == LINES


@pytest.mark.parametrize(
    "head",
    [
        [["Line", *MONTHS[:12].strftime("%b")], [None, *["Actual"] * 8, *["Budget"] * 4]],
        [["Line", *(f"{name} V{index // 8}" for index, name in enumerate(NAMES[:12]))]],
    ],
    ids=["no year", "unknown codes"],
)
def test_labelled_times_that_are_not_understood_are_refused(read, refusal, head):
    sheet = book(head + [[name, *values[:12]] for name, values in LINES.items()])
    assert "which of the columns" in refusal(sheet)
    assert len(read(sheet, time="none").series) == 12


def test_rows_of_a_budget_are_not_history(read):
    kinds = ["Actual"] * 20 + ["Budget"] * 4
    frame = pd.DataFrame({"month": MONTHS, "version": kinds, "y": LINES["Milk"]})
    assert read(frame).values == BOOKED["Milk"]
    assert len(read(frame, id="version").series) == 2


def test_zeros_in_every_line_are_months_not_yet_booked(read):
    frame = pd.DataFrame({name: [*values, 0, 0, 0, 0] for name, values in BOOKED.items()}, MONTHS)
    assert read(frame).series == read(frame.T.to_csv()).series == BOOKED
    assert read(frame, keep_value=0).series["Milk"][-1] == 0


def test_one_line_that_stops_short_is_a_question(read, refusal):
    frame = pd.DataFrame({"y": [*range(500, 520), 0, 0, 0, 0]}, MONTHS)
    message = refusal(frame)
    assert "--until 2022-08-01" in message
    assert "--keep-value 0" in message
    assert read(frame, until="2022-08-01").values == [*range(500, 520)]
    assert read(frame, keep_value=0).values == frame.y.tolist()


@pytest.mark.parametrize(
    "values",
    [[500] * 17 + [300, 100, 20], [3, 1, 4, 2] * 5, [500, 600, 0, 400] * 5],
    ids=["fading", "small counts", "often zero"],
)
def test_zeros_that_one_line_leads_up_to_are_real(read, values):
    assert read(pd.DataFrame({"y": values + [0] * 4}, MONTHS)).values == values + [0] * 4


@pytest.mark.parametrize("zeros", [1, 12])
def test_one_zero_or_a_whole_year_of_them_is_real(read, zeros):
    values = [*range(500, 524 - zeros), *[0] * zeros]
    assert read(pd.DataFrame({"y": values}, MONTHS)).values == values


def test_zeros_in_months_to_come_are_not_history(read):
    months = pd.period_range(end=pd.Period.now("M") + 3, periods=24)
    assert read(pd.DataFrame({"y": [*BOOKED["Milk"], 0, 0, 0, 0]}, months)).values == BOOKED["Milk"]


def test_months_under_a_fiscal_year_are_not_put_out_of_order(refusal):
    names = [f"{month:%b} FY2022" for month in MONTHS[6:18]]
    assert "fiscal year" in refusal(book([["Line", *names], ["Milk", *LINES["Milk"][:12]]]))


@settings(max_examples=10, derandomize=True, deadline=None)
@given(st.lists(st.integers(2, 4), min_size=2, max_size=4), st.booleans(), st.integers(0, 99))
def test_subtotals_are_known_by_their_sums(sizes, above, seed):
    rng, rows = np.random.default_rng(seed), {}
    for group, size in enumerate(sizes):
        lines = {f"line {group}{k}": rng.normal(100, 1, 24) * 10**k for k in range(size)}
        rows |= lines | {f"group {group}": sum(lines.values())}
    rows["net"] = sum(values for name, values in rows.items() if name.startswith("line"))
    frame = pd.DataFrame(rows, MONTHS).round(1)
    frame = frame.iloc[:, ::-1] if above else frame
    panel = without_subtotals(data.read(frame.T, ReadSettings()).panel)
    assert list(panel.ids["index"]) == [name for name in rows if name.startswith("line")]


def test_a_column_of_totals_is_forecast_but_not_added(read):
    frame = pd.DataFrame(LINES, MONTHS)
    frame.insert(2, "Net", frame.sum(axis=1))
    panel = read(frame).panel
    assert (len(panel), panel.subtotals) == (5, {"Net"})


def test_subtotals_need_not_stand_beside_their_parts(read):
    frame = pd.DataFrame(LINES, MONTHS) / 7
    frame = frame.assign(Clothes=frame.Coats + frame.Shoes, Food=frame.Bread + frame.Milk)
    frame = frame.assign(Goods=frame.Clothes + frame.Food).sort_index(axis=1).round(1)
    assert read(frame).panel.subtotals == {"Clothes", "Food", "Goods"}


def test_totals_along_either_id(read):
    bread, coats, milk, shoes = map(np.array, LINES.values())
    cells = {("n", "x"): bread, ("n", "y"): coats, ("s", "x"): milk, ("s", "y"): shoes}
    cells |= {("Total", "x"): bread + milk, ("Total", "y"): coats + shoes}
    frame = pd.DataFrame(cells, MONTHS).T.reset_index(names=["region", "item"])
    assert read(frame.to_csv(index=False)).panel.subtotals == {"Total / x", "Total / y"}


def test_multiples_of_one_series_are_no_subtotals(read):
    frame = pd.DataFrame({name: k * np.array(LINES["Milk"]) for k, name in enumerate("abc", 1)})
    assert not read(frame.set_index(MONTHS)).panel.subtotals


def test_rows_that_are_all_called_total_are_left_out(read):
    rows = [[name, *values] for name, values in LINES.items()]
    total = ["Total", *range(24)]
    assert read(book([["Line", *NAMES], *rows[:2], total, *rows[2:], total])).series == LINES


def test_sheets_with_the_same_columns_are_one_data_set(read):
    milk, bread = ([*zip(NAMES, LINES[name], strict=True)] for name in ("Milk", "Bread"))
    head, notes = [("month", "y")], [["Read me first"]]
    assert read(book(head + milk[:20], notes, head + milk[20:])).series == {"y": LINES["Milk"]}
    assert read(book(head + milk, head + bread)).series == {"a": LINES["Milk"], "b": LINES["Bread"]}


@pytest.mark.parametrize("code", ["hh:mm", "[h]:mm"])
def test_hour_24_is_the_next_midnight(read, code):
    rows = [[f"2024-01-0{i // 24 + 1}", (i % 24 + 1) / 24, i] for i in range(48)]
    result = read(book([["date", "time", "load"], *rows], formats=code))
    assert (result.values, result.times[-1]) == (list(range(48)), "2024-01-03T00:00:00")


@pytest.mark.parametrize("days", [1e12, -1e300])
def test_a_huge_duration_is_refused(refusal, days):
    assert "duration" in refusal(book([["n", "wait"], [1, days]], formats="[h]:mm"))


def test_a_line_that_is_booked_ahead_does_not_make_history_of_the_others_zeros(read):
    frame = (
        pd.DataFrame(BOOKED, MONTHS[:20]).reindex(MONTHS, fill_value=0).assign(Rent=range(7, 31))
    )
    assert read(frame).series == BOOKED | {"Rent": [*range(7, 27)]}
    still_open = frame.assign(Bread=LINES["Bread"], Coats=LINES["Coats"])
    assert read(still_open).series["Milk"] == [*BOOKED["Milk"], 0, 0, 0, 0]


def test_rows_of_percentages_among_amounts_are_left_out(read):
    margin = ["Margin", *(f"{value / 10}%" for value in LINES["Milk"])]
    rows = [["Line", *NAMES], *([name, *values] for name, values in LINES.items()), margin]
    assert read(book(rows)).series == LINES
    assert read(book([rows[0], margin])).values == [value / 10 for value in LINES["Milk"]]


def two_columns_a_month(labels):
    rows = [["", *(cell for name in NAMES for cell in (name, ""))], ["Line", *labels * 24]]
    for line, values in LINES.items():
        pairs = ([value if label == "Actual" else 5000 for label in labels] for value in values)
        rows.append([line, *(cell for pair in pairs for cell in pair)])
    return pd.DataFrame(rows).to_csv(index=False, header=False)


@pytest.mark.parametrize(
    "labels", [["Actual", "Actual YTD"], ["YTD Actual", "Actual"], ["Actual", "Prior year actual"]]
)
def test_the_plain_actual_is_a_months_value(read, labels):
    assert read(two_columns_a_month(labels)).series == LINES


def test_two_actuals_for_one_month_are_refused(refusal):
    message = refusal(two_columns_a_month(["AC", "AC"]))
    assert 'more than one column holds the values of "Jan 2021"' in message


def test_an_accounts_number_and_name_are_its_id(read):
    lines = {f"{4000 + k} {name}": values for k, (name, values) in enumerate(LINES.items())}
    assert read(pd.DataFrame(lines, NAMES).T.to_csv(index_label="Line")).series == lines


def test_the_total_of_a_years_row_is_no_driver(read):
    values = np.random.default_rng(0).integers(100, 999, (6, 12)).astype(float)
    values[-1, 4:] = np.nan
    frame = pd.DataFrame(values, range(2018, 2024), MONTHS[:12].strftime("%b"))
    result = read(frame.assign(Total=frame.sum(axis=1)).to_csv(index_label="Year"))
    assert result.values == values.ravel()[:64].tolist()
    assert not result.panel.drivers


def test_a_rollup_of_one_member_is_a_subtotal(read):
    bread, coats, milk, _ = map(np.array, LINES.values())
    cells = {("n", "x"): bread, ("n", "y"): coats, ("n", ""): bread + coats}
    cells |= {("s", "z"): milk, ("s", ""): milk, ("", ""): bread + coats + milk}
    frame = pd.DataFrame(cells, MONTHS).T.reset_index(names=["region", "item"])
    assert read(frame.to_csv(index=False)).panel.subtotals == {"n / ", "s / ", " / "}


@pytest.mark.parametrize(
    ("month", "quarter", "year"),
    [
        ("%m/%Y", "T{q} {y}", "Total {y}"),
        ("%B %Y", "Quarter {q} {y}", "Full year {y}"),
        ("%b %Y", "{first}-{last} {y}", "Jan - Dec {y}"),
        ("%m.%Y", "{q}. Quartal {y}", "Jahr {y}"),
        ("%Y年%m月", "{y}年第{q}季度", "{y} YTD"),
    ],
)
def test_longer_periods_among_months_are_totals_in_any_spelling(read, month, quarter, year):
    rows = [["Period", *LINES]]
    for at, time in enumerate(MONTHS):
        label = month.replace("%Y", str(time.year)).replace("%m", f"{time:%m}")
        rows.append([time.strftime(label) if "%" in label else label])
        rows[-1] += [values[at] for values in LINES.values()]
        parts = {"q": time.quarter, "y": time.year, "first": NAMES[at - 2][:3]}
        for form in [quarter] * (time.month % 3 == 0) + [year] * (time.month == 12):
            rows.append([form.format(**parts, last=NAMES[at][:3]), *[9000] * 4])
    assert read(book(rows)).series == read(book([*zip(*rows, strict=True)])).series == LINES


@pytest.mark.parametrize("mark", ["(MTD)", "(partial)", "(to date)"])
def test_a_month_marked_as_unfinished_is_left_out(read, mark):
    frame = pd.DataFrame(LINES, [*NAMES[:-1], f"{NAMES[-1]} {mark}"])
    whole = {name: values[:-1] for name, values in LINES.items()}
    assert read(frame.to_csv()).series == read(frame.T.to_csv()).series == whole


def test_a_row_of_letters_marks_the_forecast_columns(read):
    head = [[None, *"A" * 20, *"FFFF"], ["Line", *NAMES]]
    assert read(book(head + [[name, *values] for name, values in LINES.items()])).series == BOOKED


@pytest.mark.parametrize(
    ("column", "actual", "other"),
    [("scenario", "Actual", "RF1"), ("scenario", "A", "F"), ("type", "Réalisé", "Budget")],
)
def test_only_the_actual_scenario_is_history(read, column, actual, other):
    labels = [actual] * 20 + [other] * 4
    assert read(pd.DataFrame({column: labels, "y": LINES["Milk"]}, MONTHS)).values == BOOKED["Milk"]


def test_variances_go_with_the_budget(read):
    rows = zip(["Actual", "Budget", "Variance"], LINES.values(), strict=False)
    sheet = book([["Type", *NAMES], *([kind, *values] for kind, values in rows)])
    assert read(sheet).values == LINES["Bread"]


@pytest.mark.parametrize(
    "labels",
    [["A", "F"], ["Real", "Nominal"], ["AC", "DC"], ["Historical", "Budget travel"]],
)
def test_versions_that_are_no_plans_stay_series(read, labels):
    rows = zip(labels, LINES.values(), strict=False)
    sheet = book([["Version", *NAMES], *([kind, *values] for kind, values in rows)])
    assert read(sheet).series == {labels[0]: LINES["Bread"], labels[1]: LINES["Coats"]}


def test_a_budget_does_not_make_history_of_the_zeros_beside_it(refusal):
    frame = pd.DataFrame(
        {"Actual": [*range(500, 520), 0, 0, 0, 0], "Budget": LINES["Milk"]}, MONTHS
    )
    assert "--until 2022-08-01" in refusal(frame)


def test_lines_that_are_often_zero_do_not_hide_the_unbooked_months(read):
    frame = pd.DataFrame(BOOKED, MONTHS[:20]).reindex(MONTHS, fill_value=0)
    frame = frame.assign(Rent=range(7, 31), Legal=[0, 0, 70] * 6 + [0] * 6, Bonus=[9] + [0] * 23)
    assert read(frame).series["Milk"] == BOOKED["Milk"]


@pytest.mark.parametrize(("freq", "zeros"), [("MS", 12), ("MS", 20), ("QS", 4)])
def test_a_year_of_zeros_in_every_line_is_real(read, freq, zeros):
    lines = {name: [*values, *[0] * zeros] for name, values in LINES.items()}
    frame = pd.DataFrame(lines, pd.date_range("2015", periods=24 + zeros, freq=freq))
    assert read(frame).series == lines


def test_sheets_named_for_years_give_their_months_that_year(read):
    workbook = openpyxl.Workbook()
    for year, months in (("2021", slice(12)), ("2022", slice(12, 24))):
        sheet = workbook.create_sheet(year)
        sheet.append(["Line", *MONTHS[:12].strftime("%b")])
        for name, values in LINES.items():
            sheet.append([name, *values[months]])
    workbook.save("years.xlsx")
    result = read("years.xlsx")
    assert (result.series, result.following(1)) == (LINES, ["2023-01-01"])


def test_a_time_word_in_the_corner_names_the_years_beside_it(read):
    result = read(pd.DataFrame(LINES, range(2000, 2024)).T.to_csv(index_label="Year"))
    assert (result.series, result.following(1)) == (LINES, ["2024-01-01"])


def test_a_pivot_table_with_two_items_to_a_subtotal(read):
    bread, coats, milk, shoes = LINES.values()
    rows = [["Region", "Item", *NAMES], ["n", "x", *bread], [None, "y", *coats]]
    rows += [["n Total", None, *np.add(bread, coats)], ["s", "x", *milk], [None, "y", *shoes]]
    rows += [["s Total", None, *np.add(milk, shoes)]]
    assert read(book(rows)).series["s / y"] == shoes


@pytest.mark.parametrize(("last", "times"), [(2, 2), (1, 3)], ids=["their sum", "only its name"])
def test_rows_of_totals_are_not_summed_with_their_parts(read, last, times):
    milk = np.array(LINES["Milk"])
    frame = pd.DataFrame({"n": milk, "s": milk, "Total": last * milk}, MONTHS).stack()
    result = read(frame.reset_index(name="y"), id="none", freq="monthly", aggregate="sum")
    assert result.values == (times * milk).tolist()


@pytest.mark.parametrize("is_wide", [False, True])
def test_a_midnight_that_ends_the_hours_of_a_date_is_the_next_one(read, is_wide):
    clocks = [f"{hour % 24:02}:00" for hour in range(1, 25)]
    frame = pd.DataFrame(np.arange(72).reshape(3, 24), pd.date_range("2024", periods=3), clocks)
    frame = frame.rename_axis(index="date", columns="time")
    result = read((frame if is_wide else frame.stack().rename("y")).to_csv())
    assert (result.values, result.times[-1]) == (list(range(72)), "2024-01-04T00:00:00")


@pytest.mark.parametrize("label", ["Preliminary", "Actual restated"])
def test_other_versions_of_what_happened_are_history(read, label):
    frame = pd.DataFrame({"version": ["Actual"] * 20 + [label] * 4, "y": LINES["Milk"]}, MONTHS)
    assert read(frame).values == LINES["Milk"]


def test_a_category_called_all_stays_in_a_sum_that_it_is_half_of(read):
    parts = {"All": LINES["Milk"], "Members": LINES["Milk"][::-1]}
    frame = pd.DataFrame(parts, MONTHS).stack().reset_index(name="y")
    result = read(frame, id="none", freq="monthly", aggregate="sum")
    assert result.values == np.add(*parts.values()).tolist()
    assert (
        read(frame, id="none", target="count", freq="monthly", aggregate="sum").values == [2] * 24
    )


def test_a_summed_series_that_another_column_calls_a_total_stays(read):
    kinds = {("a", "shop"): LINES["Milk"], ("b", "Total"): LINES["Milk"]}
    parts = (
        pd.DataFrame({"date": MONTHS, "shop": s, "kind": k, "y": y}) for (s, k), y in kinds.items()
    )
    result = read(pd.concat(parts), freq="monthly", aggregate="sum")
    assert result.series == dict.fromkeys("ab", LINES["Milk"])


@pytest.mark.parametrize("name", ["Total", "Europe"])
def test_a_subtotal_may_be_rounded_to_thousands(read, name):
    parts = np.random.default_rng(0).normal([21_000, 14_000, 9_000], 3000, (24, 3)).round()
    frame = pd.DataFrame(parts, MONTHS, [*"abc"]).assign(**{name: parts.sum(1).round(-3)})
    assert read(frame).panel.subtotals == {name}
    assert not read(frame.assign(**{name: frame[name] + 2000})).panel.subtotals


@pytest.mark.parametrize(
    ("head", "following"),
    [
        ([["Year", *MONTHS.year], ["Month", *MONTHS.month]], "2023-01-01"),
        ([["Line", *MONTHS.month], [None, 2021, *[None] * 11, 2022]], "2023-01-01"),
        ([[None, *np.repeat(range(2018, 2024), 4)], [None, *[1, 2, 3, 4] * 6]], "2024-01-01"),
        ([["Year", *[2024] * 24], ["Week", *range(1, 25)]], "2024-06-17"),
    ],
)
def test_a_row_of_years_and_one_of_numbered_periods_are_the_times(read, head, following):
    result = read(book(head + [[name, *values] for name, values in LINES.items()]))
    assert (result.series, result.following(1)) == (LINES, [following])


def test_a_midnight_out_of_order_on_one_date_stays_on_its_date(read):
    hours = pd.date_range("2024", periods=72, freq="h")
    frame = pd.DataFrame(
        {"date": hours.strftime("%F"), "time": hours.strftime("%R"), "y": range(72)}
    )
    assert read(frame.iloc[[*range(1, 24), 0, *range(24, 72)]]).values == [*range(72)]
