"""`--adjust`."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rnnforecast
from rnnforecast.errors import InputError

HEADER = "store,start,end,factor,add,value,reason"
# The data ends on 29 April 2024.
ROWS = [
    ",2024-05-01,2024-05-31,1.1,,,price rise",
    "north,2024-05-02,2024-05-03,0,,,closed",
    "south,2024-05-02,2024-05-02,2,,,promotion",
    "south,2024-05-02,2024-05-04,,30,,a large order",
    "east,2024-05-04,2024-05-04,,,1234567.89,contract",
]


@pytest.fixture(scope="module")
def data(stores):
    return stores()


def adjusted(data, *rows, **options):
    changes = pd.read_csv(io.StringIO("\n".join([HEADER, *rows])))
    return rnnforecast.forecast(data, adjust=changes, **{"horizon": 5} | options)


def grid(table, column="forecast"):
    return table.pivot(index="store", columns="date", values=column).loc[["north", "south", "east"]]


def test_factors_multiply_additions_follow_and_a_value_is_final(data):
    plain, table = rnnforecast.forecast(data, horizon=5), adjusted(data, *ROWS)
    for column in ("forecast", "lo_95", "hi_80"):
        expected = grid(plain, column).to_numpy() * [1, 1.1, 1.1, 1.1, 1.1]
        expected[0, 2:4], expected[2, 4] = 0, 1234567.89
        expected[1, 2:] = expected[1, 2:] * [2, 1, 1] + 30
        np.testing.assert_allclose(grid(table, column), expected, rtol=1e-4)
    assert grid(table).iloc[2, 4] == 1234567.89
    np.testing.assert_allclose(table.unadjusted, plain.forecast, rtol=1e-4)


@settings(max_examples=3, derandomize=True, deadline=None, database=None)
@given(st.permutations([*ROWS, ROWS[0]]))
def test_the_order_of_the_rows_and_a_repeated_row_change_nothing(data, rows):
    pd.testing.assert_frame_equal(adjusted(data, *rows), adjusted(data, *ROWS))


@pytest.mark.parametrize("over_time", [{}, {"horizon_total": True}, {"total_per": "month"}])
def test_totals_and_their_intervals_follow(data, over_time):
    closed = [f"{store},2024-04-30,2024-05-31,0,,," for store in ("south", "east")]
    options = {"totals": True, "horizon": "2024-05-31", **over_time}
    table = adjusted(data, *closed, **options).set_index("store")
    plain = rnnforecast.forecast(data, **options).set_index("store")
    np.testing.assert_allclose(table.unadjusted, plain.forecast, rtol=1e-4)
    ahead = table[["forecast", "lo_80", "hi_80"]].sub(table.get("actual", 0), axis=0)
    np.testing.assert_allclose(ahead.loc[["south", "east"]], 0, atol=1e-6)
    np.testing.assert_allclose(ahead.loc["(all)"], ahead.loc["north"], rtol=0.02)


def test_sample_paths_follow_and_sales_stay_above_zero(data):
    table = adjusted(data, "north,2024-05-01,2024-05-01,,-5000,,", samples=2)
    north = table[table.store == "north"].reset_index()
    assert not north.loc[1, ["forecast", "lo_95", "sample_1", "sample_2"]].any()


def test_a_payment_may_take_a_balance_below_zero(data):
    table = adjusted(data.rename(columns={"sales": "balance"}), ",2024-04-30,2024-05-04,,-5000,,")
    np.testing.assert_allclose(table.forecast, table.unadjusted - 5000, rtol=1e-5)


def test_rows_in_the_past_or_past_the_horizon_change_nothing(data):
    table = adjusted(data, "gone,2024-01-01,2024-01-31,0,,,", "north,2030-01-01,2030-01-31,0,,,")
    assert table.forecast.equals(table.unadjusted)
    Path("cleared.csv").write_text(HEADER)
    pd.testing.assert_frame_equal(
        rnnforecast.forecast(data, horizon=5, adjust="cleared.csv"), table
    )


def test_a_file_as_a_european_spreadsheet_saves_it_is_read(data, cli):
    data.to_csv("sales.csv", index=False)
    lines = ["Store;Start;End;Factor;Reason", "North;30.04.2024;01.05.2024;1,5;Fête", ";;;;"]
    Path("changes.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    table = cli("forecast", "sales.csv", "--adjust", "changes.csv").table
    np.testing.assert_allclose(
        (grid(table) / grid(table, "unadjusted")).iloc[0, :3], [1.5, 1.5, 1], rtol=1e-4
    )


@pytest.mark.parametrize(
    ("rows", "words"),
    [
        (["nroth,2024-05-01,2024-05-02,0,,,"], 'line 2 is "nroth".*Did you mean "north"'),
        (["north,2024-05-01,2024-05-03,,,5,", ",2024-05-03,2024-05-04,,,6,"], "line 2.*line 3"),
        (["north,2024-05-01,2024-05-03,0,,,", "north,2024-05-02,2024-05-02,,9,,"], "contradict"),
        (["north,2024-05-01,2024-05-03,2,,,", "north,2024-05-01,2024-05-03,3,,,"], "contradict"),
        (["north,2024-05-01,2024-05-03,2,5,,"], "line 2 gives more than one"),
        (["north,2024-05-01,2024-05-03,,,,why"], "line 2 gives none"),
        (["north,2024-05-01,2024-05-03,10%,,,"], "of 1.1"),
        (["north,2024-05-01,2024-05-03,-0.1,,,"], "write 0.9"),
        (["north,2024-05-01,2024-05-03,half,,,"], "not a number"),
        (["(all),2024-05-01,2024-05-03,,500,,"], "for a total"),
        (["north,2024-05-01 08:00,2024-05-01 12:00,0,,,"], "between two times"),
    ],
)
def test_a_bad_row_is_refused_with_its_line_and_nothing_is_written(data, rows, words):
    Path("changes.csv").write_text("\n".join([HEADER, *rows]) + "\n")
    with pytest.raises(InputError, match=words):
        rnnforecast.forecast(data, adjust="changes.csv", output="out.csv")
    assert not Path("out.csv").exists()


@pytest.mark.parametrize("store", ["late", ""])
def test_a_row_covers_the_weekday_that_a_series_keeps(store):
    firsts = {"north": "2023-01-02", "south": "2023-01-02", "late": "2023-01-05"}
    data = pd.concat(
        pd.DataFrame({"store": name, "date": pd.date_range(first, periods=40, freq="7D"), "y": 9.5})
        for name, first in firsts.items()
    )
    rows = pd.DataFrame([{"store": store, "start": "2023-10-11", "end": "2023-10-17", "value": 0}])
    table = rnnforecast.forecast(data, horizon=3, adjust=rows)
    changed = table[table.forecast == 0]
    mondays = {} if store else {"north": "10-16", "south": "10-16"}
    days = dict(zip(changed.store, changed.date.dt.strftime("%m-%d"), strict=True))
    assert days == {"late": "10-12"} | mondays
