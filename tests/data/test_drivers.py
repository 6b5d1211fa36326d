from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rnnforecast.data import read_new_series
from rnnforecast.data.adjustments import read_adjustments
from rnnforecast.settings.reading import ReadSettings

DATA = """store,date,y,promo,sky,visits,size
a,2024-01-01,10,0,sun,5,big
a,2024-01-02,11,1,rain,6,big
a,2024-01-03,,1,sun,7,big
b,2024-01-01,,0,sun,1,small
b,2024-01-02,21,yes,,2,
"""
ROLES = {"future": ["promo", "sky"], "past": "visits", "static": "size"}


def drivers(panel):
    """Each driver's values by name, with categories spelled out."""
    return {
        d.name: [
            None if np.isnan(v) else d.categories[int(v)] if d.categories else v for v in d.values
        ]
        for d in panel.drivers
    }


def test_trailing_rows_give_future_drivers_and_do_not_extend_the_series(read):
    result = read(DATA, **ROLES)
    assert result.series == {"a": [10, 11], "b": [21]}
    assert result.panel.driver_offsets.tolist() == [0, 3, 4]
    assert drivers(result.panel) == {
        "promo": [0, 1, 1, 1],
        "sky": ["sun", "rain", "sun", None],
        "visits": [5, 6, None, 2],
        "size": ["big", "small"],
    }


def test_rows_after_until_still_give_future_drivers(read):
    result = read(DATA, until="2024-01-01", id="store", freq="daily", **ROLES)
    assert result.series == {"a": [10]}
    assert drivers(result.panel)["promo"] == [0, 1, 1]
    assert drivers(result.panel)["visits"] == [5, None, None]


def test_future_data_is_joined_by_id_and_time_and_overrides_trailing_rows(read):
    rows = "b;03.01.2024;1;fog\na;03.01.2024;0;\na;01.01.2024;9;sun\nz;13.01.2024;1;sun\n"
    Path("plan.csv").write_text("Store;Day;Promo;Sky\n" + rows)
    found = drivers(read(DATA, future_data="plan.csv", **ROLES).panel)
    assert found["promo"] == [0, 1, 0, 1, 1]
    assert found["sky"] == ["sun", "rain", "sun", None, "fog"]


def test_future_data_without_ids_holds_for_every_series(read):
    Path("plan.csv").write_text("date,promo\n2024-01-03,0.5\n2024-01-04,0.25\n")
    found = drivers(read(DATA, future_data="plan.csv", **ROLES).panel)
    assert found["promo"] == [0, 1, 0.5, 0.25, 1, 0.5, 0.25]


@pytest.mark.parametrize(
    ("plan", "named"),
    [
        ("date,promo\n2024-01-03,0\n2024-01-03,1\n", '"store"'),
        ("date,other\n2024-01-03,1\n", '"promo"'),
    ],
)
def test_unusable_future_data_is_refused(refusal, plan, named):
    Path("plan.csv").write_text(plan)
    assert named in refusal(DATA, future_data="plan.csv", **ROLES)


def test_each_target_gets_the_drivers_of_its_id(read):
    panel = read(DATA, target=["y", "visits"], future="promo").panel
    assert [panel.name(i) for i in range(4)] == ["a / y", "a / visits", "b / y", "b / visits"]
    assert drivers(panel)["promo"] == [0, 1, 1, 0, 1, 1, 1, 0, 1]


def test_a_model_keeps_the_order_and_kind_of_its_drivers(read):
    schema = read(DATA, **ROLES).schema
    later = "size,sky,visits,promo,y,date,store\nbig,7,1,0,3,2024-02-01,c\n"
    found = drivers(read(later, schema, **ROLES).panel)
    assert list(found.items()) == [
        ("promo", [0]),
        ("sky", ["7"]),
        ("visits", [1]),
        ("size", ["big"]),
    ]


def test_an_attribute_that_changes_gets_a_warning(read):
    assert '"a"' in read(DATA, static="sky").notices["static-changes"]


def test_new_series_have_attributes_a_start_and_no_history(read):
    result = read(DATA, **ROLES)
    Path("new.csv").write_text("store,size,launch\nd,small,2024-02-01\nc,huge,2024-01-03\n")
    panel = read_new_series("new.csv", ReadSettings(**ROLES), result.schema)
    assert (panel.ids["store"].tolist(), panel.lengths.tolist()) == (["c", "d"], [0, 0])
    assert list(panel.calendar.iso(panel.calendar.following(panel.ends, 1)[1])) == [
        "2024-01-03",
        "2024-02-01",
    ]
    assert drivers(panel)["size"] == ["huge", "small"]


def test_future_data_may_keep_the_marks_that_guard_a_spreadsheet(read):
    pd.DataFrame({"id": "'-A", "date": ["2024-01-03"], "offer": "'=x"}).to_csv("next.csv")
    text = "id,date,y,offer\n-A,2024-01-01,1,=x\n-A,2024-01-02,2,no\n"
    [offer] = read(text, future="offer", future_data="next.csv").panel.drivers
    assert (offer.categories, offer.values.tolist()) == (("=x", "no"), [0, 1, 0])


def test_the_columns_that_future_data_fills_in_are_drivers(read):
    history = "date,sales,price\n2024-01-01,10,2.5\n2024-01-02,14,2\n2024-01-03,11,3\n"
    plan = pd.DataFrame({"date": ["2024-01-04"], "sales": [None], "price": [1.5]})
    result = read(history, future_data=plan)
    assert result.series == {"sales": [10, 14, 11]}
    assert drivers(result.panel) == {"price": [2.5, 2, 3, 1.5]}


@pytest.mark.parametrize(("mark", "factor"), [(",", "1.125"), (".", "1,125")])
def test_a_factor_is_never_read_in_thousands(read, daily, mark, factor):
    dataset = read(daily([f"1{mark}5", f"2{mark}5"], ";")).dataset
    Path("adjust.csv").write_text(f"start;end;factor\n2024-01-03;2024-01-04;{factor}\n")
    [row] = read_adjustments("adjust.csv", ReadSettings(), dataset)
    assert row.amount == 1.125


def test_future_fractions_do_not_pass_for_the_historys_percentages(read, refusal):
    history = "date,y,off\n2024-01-01,10,0%\n2024-01-02,14,20%\n"
    plan = pd.DataFrame({"date": ["2024-01-03"], "off": [0.2]})
    assert "fractions" in refusal(history, future_data=plan)
    assert drivers(read(history, future_data=plan.assign(off=20)).panel) == {"off": [0, 20, 20]}


def test_an_empty_frame_of_adjustments_gives_none(read, daily):
    dates = pd.to_datetime(["2024-01-03"])
    plan = pd.DataFrame({"start": dates, "end": dates, "factor": 1.1})
    assert read_adjustments(plan[:0], ReadSettings(), read(daily([1, 2])).dataset) == ()
