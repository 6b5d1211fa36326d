import csv
import json
from datetime import datetime
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

from rnnforecast.errors import InputError
from rnnforecast.output import writers
from rnnforecast.output.destinations import check_destination, expand_name
from rnnforecast.output.writers import write_table

NAMES = ["007", 'Zürich, "Süd"', "two\nlines", "tab\there", "東京"]
NUMBERS = [1e12 + 0.125, 1.234567e-11, -3.0, np.nan, 0.1]
TEXT = {"converters": {"id": str, "forecast": lambda text: float(text or "nan")}}
READERS = {
    "out.csv": lambda path: pd.read_csv(path, **TEXT),
    "out.CSV.gz": lambda path: pd.read_csv(path, **TEXT),
    "out.tsv": lambda path: pd.read_csv(path, sep="\t", **TEXT),
    "out.parquet": pd.read_parquet,
    "out.json": lambda path: pd.DataFrame(json.loads(Path(path).read_bytes())),
    "out.xlsx": lambda path: pd.read_excel(path, dtype={"id": str}, engine="openpyxl"),
}


def rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.reader(file))


@pytest.mark.parametrize("name", READERS)
def test_another_reader_gets_the_same_table(name):
    days = pd.date_range("2024-02-27", periods=5)
    write_table(pd.DataFrame({"id": NAMES, "a, b": days, "forecast": NUMBERS}), name)
    back = READERS[name](name)
    assert back.id.tolist() == NAMES
    assert pd.to_datetime(back["a, b"]).tolist() == days.tolist()
    np.testing.assert_equal(back.forecast.to_numpy(), NUMBERS)


@pytest.mark.parametrize("name", READERS)
def test_an_empty_table_can_be_written(name):
    write_table(pd.DataFrame({"id": ["a"], "forecast": [1.0]})[:0], name)
    assert len(READERS[name](name)) == 0


def test_plain_csv_has_no_quotes_and_dates_as_short_as_the_calendar_allows(predicted, stores):
    result = predicted(stores(["a", "b"], days=10), [1.5], level=80)
    write_table(result.table, "out.csv", calendar=result.panel.calendar)
    assert Path("out.csv").read_bytes().splitlines(keepends=True)[:2] == [
        b"store,date,forecast,lo_80,hi_80\n",
        b"a,2024-01-11,1.5,-2.5,5.5\n",
    ]


def test_text_that_a_spreadsheet_would_run_is_escaped_unless_asked():
    risky, safe = ["=1+1", "+cmd", "-2+3", "@SUM(A1)", " =1"], ["-5", "+44.5", "a=b"]
    frame = pd.DataFrame({"=id": risky + safe, "forecast": -1.0})
    write_table(frame, "on.csv")
    write_table(frame, "off.csv", escape=False)
    assert [row[0] for row in rows("on.csv")] == [f"'{t}" for t in ["=id", *risky]] + safe
    assert [row[0] for row in rows("off.csv")] == ["=id", *risky, *safe]
    assert rows("on.csv")[1][1] == "-1"


def test_a_workbook_has_text_cells_and_date_cells():
    day = pd.Timestamp("2024-01-01")
    zoned, old = day.tz_localize("Europe/Berlin"), pd.Timestamp("1850-01-01")
    write_table(pd.DataFrame({"id": ["=1+1"], "a": day, "b": zoned, "c": old}), "out.xlsx")
    cells = openpyxl.load_workbook("out.xlsx").active[2]
    assert [cell.data_type for cell in cells] == ["s", "d", "s", "s"]
    assert [cell.value for cell in cells[:3]] == ["=1+1", day, "2024-01-01T00:00:00+01:00"]


def test_too_many_rows_for_a_workbook_keep_the_old_file(monkeypatch):
    monkeypatch.setattr("rnnforecast.output.workbook._MOST_ROWS", 2)
    Path("out.xlsx").write_bytes(b"old")
    with pytest.raises(InputError, match=r"\.parquet"):
        write_table(pd.DataFrame({"forecast": [1.0, 2, 3]}), "out.xlsx")
    assert Path("out.xlsx").read_bytes() == b"old"


def test_json_is_one_array_however_many_batches(monkeypatch):
    monkeypatch.setattr(writers, "_JSON_BATCH", 2)
    write_table(pd.DataFrame({"step": range(5)}), "out.json")
    assert json.loads(Path("out.json").read_text()) == [{"step": i} for i in range(5)]


def test_placeholders_are_filled_from_the_clock():
    name = expand_name("{date}/{time}-{datetime}.csv", datetime(2025, 3, 4, 5, 6, 7))
    assert name == "2025-03-04/050607-2025-03-04T050607.csv"


@pytest.mark.parametrize(
    ("name", "cause"),
    [("out.xls", "no format"), ("out.json.gz", "no format"), ("{day}.csv", "not a placeholder")],
)
def test_a_bad_name_is_refused_before_any_work(name, cause):
    with pytest.raises(InputError, match=cause):
        check_destination(name)


@pytest.mark.parametrize("name", ["out.csv", "out.CSV.gz"])
def test_rows_formatted_on_several_threads_keep_their_order(name, monkeypatch):
    monkeypatch.setattr(writers, "_CSV_BATCH", 7)
    monkeypatch.setattr(writers, "usable_cores", lambda: 3)
    frame = pd.DataFrame({"id": NAMES * 20, "forecast": np.arange(100) + 0.5})
    write_table(frame, name)
    assert READERS[name](name).to_dict("list") == frame.to_dict("list")
