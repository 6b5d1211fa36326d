"""`--freq events`: rows at any times are the steps of their series."""

import numpy as np
import pandas as pd
import pytest

PURCHASES = """buyer,when,item
ann,2024-03-09 17:41:05,milk
ann,2024-01-02 08:15:33,tea
ann,2024-03-09 17:41:05,bun
bob,2024-06-30 12:00:19,tea
bob,2024-02-11 09:27:48,bun
"""


def test_uneven_times_are_refused_with_the_way_out(refusal):
    assert "--freq events" in refusal(PURCHASES, target="item", id="buyer")


def test_steps_follow_the_times_and_then_the_rows(read):
    result = read(PURCHASES, target="item", freq="events")
    assert result.panel.states == ("bun", "milk", "tea")
    assert result.series == {"ann": [2, 1, 0], "bob": [0, 2]}
    assert (result.times, result.following(1)) == (["1", "2", "3"], ["4"])
    assert (result.schema.time, result.schema.unused) == (("when",), ())


def test_a_model_orders_new_events_by_its_time_column(read):
    schema = read(PURCHASES, target="item", freq="events").schema
    later = "item,when,buyer\ntea,2025-05-07 10:00:00,cy\nbun,2025-05-01 23:59:01,cy\n"
    assert read(later, schema, target="item", freq="events").series == {"cy": [0, 1]}


def test_until_is_still_a_date(read):
    result = read(PURCHASES, target="item", id="buyer", freq="events", until="2024-02")
    assert result.series == {"ann": [1], "bob": [0]}


def test_a_repeated_clock_hour_keeps_its_true_order(read):
    text = "when,y\n2024-10-27T02:10+01:00,8\n2024-10-27T02:50+02:00,5\n2024-10-27T03:07+01:00,9\n"
    assert read(text, freq="events").values == [5, 8, 9]


@pytest.mark.parametrize("seed", range(3))
def test_any_row_order_gives_the_same_sequences(read, seed):
    random = np.random.default_rng(seed)
    times = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.choice(10**9, 60, False), "ms")
    frame = pd.DataFrame({"id": random.choice(list("abc"), 60), "when": times})
    frame["y"] = random.normal(size=60)
    expected = frame.sort_values("when").groupby("id").y.agg(list).to_dict()
    assert read(frame, freq="events").series == expected


def test_states_with_mostly_empty_days_point_to_events(read):
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta([0, 1, 2, 9, 10, 24, 25, 41], "D")
    result = read(pd.DataFrame({"day": days, "item": ["tea", "bun"] * 4}), target="item")
    assert "--freq events" in result.notices["many-gaps"]
