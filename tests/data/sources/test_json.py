import gzip
import json
from pathlib import Path

import pandas as pd
import pytest

DAYS = [f"2024-01-{day:02}" for day in range(1, 9)]
STAMPS = [1704067200 + 86400 * day for day in range(8)]
LOAD = [1.125, 2.5, 3.0, 2.75, 4.0, 3.5, 5.25, 4.125]
RECORDS = [{"date": day, "load": load} for day, load in zip(DAYS, LOAD, strict=True)]
PAIRS = [[*record.values()] for record in RECORDS]
FRAME = pd.DataFrame({"date": pd.to_datetime(DAYS), "load": LOAD})


def lines(records):
    return "\n".join(map(json.dumps, records))


def saved(document, name="data.json"):
    text = document if isinstance(document, str) else json.dumps(document)
    Path(name).write_text(text, encoding="utf-8")
    return name


def range_query(*series, kind="matrix"):
    result = [
        {"metric": labels, "values": [[t, str(v)] for t, v in zip(STAMPS, values, strict=True)]}
        for labels, values in series
    ]
    return {"status": "success", "data": {"resultType": kind, "result": result}}


ONE_SERIES = {
    "records": RECORDS,
    "lines": lines(RECORDS) + "\n\n",
    "indented values in a row": "".join(json.dumps(record, indent=2) for record in RECORDS),
    "pages": lines([{"page": "a", "rows": RECORDS[:4]}, {"page": "a", "rows": RECORDS[4:]}]),
    "wrapped": {"unit": "kW", "tags": ["a", "b"], "result": {"values": RECORDS}},
    "after its details": [{"page": 1, "total": 8}, RECORDS],
    "columns": {"latitude": 52.5, "daily": {"time": STAMPS, "load": LOAD}},
    "rows": PAIRS,
    "rows with a header": [["date", "load"], *PAIRS],
    "rows that stop early": [["date", "load", "note"], [*PAIRS[0], "first"], *PAIRS[1:]],
    "records with short lists": [
        r | {"sky": [{"id": 5, "is": "a"}, {"id": 7, "is": "b"}]} for r in RECORDS
    ],
    "a list for each column": [STAMPS, LOAD],
    "keyed by time": dict(PAIRS),
    "records keyed by time": {"meta": {"a": "b"}, "days": {d: {"load": str(v)} for d, v in PAIRS}},
    "nested cells": [{"date": d, "main": {"load": v}, "sky": [{"id": 8}]} for d, v in PAIRS],
    **{
        f"pandas {orient}": FRAME.to_json(orient=orient, date_format="iso")
        for orient in ("columns", "index", "split", "table", "values")
    },
    "pandas with a time index": FRAME.set_index("date").to_json(date_format="iso"),
    "a range query": range_query(({"__name__": "load", "host": "a"}, LOAD)),
}


@pytest.mark.parametrize("layout", ONE_SERIES)
def test_each_layout_gives_the_same_series(read, layout):
    result = read(saved(ONE_SERIES[layout]))
    assert (result.values, result.times[0][:10]) == (LOAD, "2024-01-01")


@pytest.mark.parametrize(
    "document",
    [
        [record | {"tags": {"host": host}} for host in "ab" for record in RECORDS],
        {"a": RECORDS, "b": RECORDS},
        [{"host": host, "points": RECORDS} for host in "ab"],
        [{"key": host, "days": [r | {"key": "x"} for r in RECORDS]} for host in "ab"],
        [{"date": d, "hosts": [{"host": host, "load": v} for host in "ab"]} for d, v in PAIRS],
        [{"host": host, "date": DAYS, "load": LOAD} for host in "ab"],
        [{"name": host, "datapoints": [*zip(LOAD, STAMPS, strict=True)]} for host in "ab"],
        [{"target": host, "datapoints": [*zip(LOAD, STAMPS, strict=True)]} for host in "ab"],
        range_query(({"host": "a", "job": "node"}, LOAD), ({"host": "b", "job": "node"}, LOAD)),
    ],
)
def test_several_series_keep_their_labels(read, document):
    assert read(saved(document)).series == {"a": LOAD, "b": LOAD}


def test_a_range_query_has_gaps_and_labels_that_look_like_numbers(read):
    gappy = [1.5, "NaN", "+Inf", *LOAD[3:]]
    result = read(saved(range_query(({"code": "200"}, LOAD), ({"code": "404"}, gappy))))
    assert result.series == {"200": LOAD, "404": [1.5, None, None, *LOAD[3:]]}


@pytest.mark.parametrize(
    "pack",
    [
        lambda t: t.encode("utf-16"),
        lambda t: t.encode("utf-8-sig"),
        lambda t: gzip.compress(t.encode()),
    ],
)
def test_json_is_known_by_its_content(read, pack):
    assert read(pack(lines(RECORDS))).values == LOAD


def test_text_with_brackets_in_its_header_is_not_json(read):
    assert read(FRAME.to_csv(index=False, header=["[date]", "[load]"])).values == LOAD


def test_a_number_among_text_is_not_read_by_another_columns_decimal_mark(read):
    records = [record | {"size": "1,5 l"} for record in RECORDS]
    records[1]["load"] = "n/a"
    assert read(saved(records), target="load").values == [1.125, None, *LOAD[2:]]


def test_the_largest_table_is_read_unless_one_is_named(read, refusal):
    name = saved({"daily": RECORDS, "weekly": {"date": DAYS[:3], "rain": [1.5, 2.5, 4.5]}})
    assert read(name).values == LOAD and "weekly" in read(name).notices["sheet"]
    assert read(name, sheet="weekly").values == [1.5, 2.5, 4.5]
    assert '"daily", "weekly"' in refusal(name, sheet="hourly")


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        (lines(RECORDS)[:-5], "line 8"),
        ("", "no list of records"),
        ({"error": "quota"}, "no list of records"),
        ("[" * 100_000, "JSON"),
        ([[1, 2], [3]], "differ in length"),
        ({"time": STAMPS[:-1], "load": LOAD}, '"time" and "load" differ'),
        ('[{"a": "\\ud800"}]', "JSON"),
        ([{f"k{i}": i} for i in range(4000)], "different keys"),
        ({"status": "error", "errorType": "bad_data", "error": "bad step"}, "bad step"),
        (range_query(kind="vector"), "query_range"),
        (range_query(), "no series"),
    ],
    ids=range(11),
)
def test_what_holds_no_table_is_refused_with_its_cause(refusal, document, cause):
    message = refusal(saved(document))
    assert "data.json" in message and cause in message


def test_a_folder_of_json_is_read_but_json_beside_a_table_is_not(read):
    Path("feed").mkdir()
    saved(lines(RECORDS[:4]), "feed/a.jsonl")
    saved(RECORDS[4:], "feed/b.json")
    assert read("feed").values == LOAD
    FRAME.assign(load=FRAME.load * 2).to_csv("feed/load.csv", index=False)
    assert read("feed").values == [2 * load for load in LOAD]
