"""The comparison of a night's data with the last that was accepted."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rnnforecast.data import read
from rnnforecast.jobs import blobs
from rnnforecast.jobs.snapshot import FeedComparison, Snapshot
from rnnforecast.notices import collected
from rnnforecast.settings.reading import ReadSettings

END = pd.Timestamp("2024-06-04")  # a Tuesday
DAY = pd.Timedelta(days=1)


def fleet(hosts=10, freq="D", periods=120, seed=0):
    """Weekends are half as busy."""
    random, times = np.random.default_rng(seed), pd.date_range(end=END, periods=periods, freq=freq)
    mean = np.where((times.day_of_week > 4) & (freq in "Dh"), 500, 1000)
    return pd.concat(
        pd.DataFrame({"host": f"h{k}", "time": times, "load": random.normal(mean, 20)})
        for k in range(hosts)
    ).reset_index(drop=True)


def scaled(data, factor, where):
    return data.assign(load=data.load.mask(where, data.load * factor))


def faults(before, after, **options):
    reading = ReadSettings(id="host", time="time", **options)
    with collected(forward=False):
        old, new = (read(data, reading).panel for data in (before, after))
    snapshot = Snapshot(**blobs.unpack(blobs.pack(vars(Snapshot.of(old)))))
    return "; ".join(FeedComparison(snapshot, new).faults(1.6))


def night(change, **shape):
    data = fleet(**shape)
    return faults(data[data.time < END], change(data))


BROKEN = {
    "its latest values, up to 2024-06-04": lambda d: scaled(d, 1000, d.time == END),
    "all zero": lambda d: scaled(d, 0, d.time == END),
    "0.25": lambda d: scaled(d, 0.25, d.time == END),
    "times the usual": lambda d: scaled(d, 2, d.time == END),
    "are -0.9": lambda d: scaled(d, -0.95, d.time == END),
    "now -1 times what it was": lambda d: d.assign(load=-d.load),
    "now 0.001 times what it was": lambda d: d.assign(load=d.load / 1000),
    "history of h3 is now": lambda d: scaled(d, 1024, d.host == "h3"),
    "h3 has new values": lambda d: scaled(d, 1000, (d.host == "h3") & (d.time == END)),
    "30% of its series": lambda d: scaled(d, 0, (d.host < "h3") & (d.time == END)),
    "2 of 10 series are no longer in it": lambda d: d[d.host < "h8"],
    "8 of 10 series got no new value": lambda d: d[(d.host < "h2") | (d.time < END)],
    "10 are new": lambda d: d.assign(host=d.host.str.upper()),
    "1 are new": lambda d: d.assign(host=d.host.mask((d.host == "h0") & (d.time == END), "x")),
    "went back": lambda d: d[d.time < END - 2 * DAY],
}
SOUND = {
    "ordinary": lambda d: d,
    "nothing new": lambda d: d[d.time < END],
    "busy": lambda d: scaled(d, 1.4, d.time == END),
    "one host soars": lambda d: scaled(d, 20, (d.host == "h3") & (d.time == END)),
    "late corrections": lambda d: scaled(d, 1.3, d.time.between(END - 3 * DAY, END - DAY)),
    "rolling window": lambda d: d[d.time > d.time.min()],
    "new host": lambda d: pd.concat([d, d.tail(1).assign(host="new")]),
}


@pytest.mark.parametrize("words", BROKEN)
def test_a_broken_feed_is_named(words):
    assert words in night(BROKEN[words])


@pytest.mark.parametrize("change", SOUND)
def test_a_sound_feed_passes(change):
    assert not night(SOUND[change])


@settings(derandomize=True, max_examples=10, deadline=None)
@given(
    freq=st.sampled_from(["h", "D", "W-TUE"]),
    hosts=st.integers(1, 4),
    new=st.integers(1, 30),
    unit=st.sampled_from([1e-6, -1, 1e9]),
)
def test_a_quarter_of_the_new_values_trips_on_any_calendar_and_scale(freq, hosts, new, unit):
    data = fleet(hosts, freq, periods=700).assign(load=lambda d: d.load * unit)
    is_new = data.groupby("host").cumcount(ascending=False) < new
    assert not faults(data[~is_new], data)
    assert "times the usual" in faults(data[~is_new], scaled(data, 0.25, is_new))


@pytest.mark.parametrize(("freq", "day"), [("h", 24), ("D", 1), ("MS", 1)])
@pytest.mark.parametrize("usual", [1, -1])
def test_new_values_of_the_other_sign_trip_until_they_are_accepted(freq, day, usual):
    data = fleet(1, freq, periods=500).assign(load=lambda d: d.load * usual)
    flipped = scaled(data, -1, data.index >= 500 - 2 * day)
    assert " are -" in faults(data[: -2 * day], flipped[:-day])
    assert not faults(flipped[:-day], flipped)


def test_a_series_that_takes_either_sign_may_change_it():
    data = fleet()
    data = scaled(data, -1, data.time.dt.day % 3 == 0)
    assert not faults(data[data.time < END], scaled(data, -1, data.time == END))


def test_a_day_that_is_loaded_again_after_it_was_accepted_trips():
    data = fleet()
    assert "times the usual" in faults(data, scaled(data, 2, data.time == END))


def test_closures_are_usual_where_they_are_common_and_one_outage_is_not():
    data = fleet(periods=400)
    age = (END - data.time).dt.days
    for every, trips in ((20, False), (300, True)):
        closed = scaled(data, 0, age % every == 0)
        assert bool(faults(closed[age > 0], closed)) == trips


def test_an_odd_day_clears_when_the_next_is_usual_and_a_new_level_once_it_is_accepted():
    data = fleet()
    before = data[data.time < END - DAY]
    assert not faults(before, scaled(data, 0.3, data.time == END - DAY))
    assert faults(before, scaled(data, 1000, data.time == END - DAY))
    shifted = scaled(data, 0.3, data.time >= END - DAY)
    assert faults(before, shifted)
    assert not faults(shifted[shifted.time < END], shifted)


def test_one_silent_host_is_a_warning():
    data = fleet()
    old, new = (read(d, ReadSettings()).panel for d in (data[data.time < END], data[:-1]))
    with collected(forward=False) as notices:
        assert not list(FeedComparison(Snapshot.of(old), new).faults(1.6))
    assert [(notice.code, "h9" in notice.message) for notice in notices] == [("missing-series", 1)]


@pytest.mark.parametrize(("freq", "day"), [("D", 1), ("h", 24)])
@pytest.mark.parametrize(("empty", "rate"), [(20, 0.5), (0, 1000), (100, -0.6)])
def test_a_reset_like_earlier_ones_passes_and_other_units_do_not(freq, day, empty, rate):
    load = empty + rate / day * np.concatenate([np.arange(n * day) for n in (110, 150, 130, 1)])
    data = fleet(1, freq, periods=len(load)).assign(load=load)
    assert not faults(data[:-day], data)
    assert faults(data[:-day], data.assign(load=np.r_[load[:-day], [1e9] * day]))


@pytest.mark.parametrize("factor", [0, 0.001])
def test_a_fault_in_the_last_hours_trips_unless_they_are_always_so(factor):
    data = fleet(freq="h", periods=700)
    old = data[data.time <= END - DAY]
    assert "its latest values" in faults(old, scaled(data, factor, data.time > END - DAY / 6))
    nights = scaled(data, factor, data.time.dt.hour.isin([21, 22, 23, 0]))
    assert not faults(nights[nights.time <= END - DAY], nights)


@pytest.mark.parametrize(
    ("factor", "start", "trips"),
    [(100, END, True), (0, END, True), (0.01, "2000", True), (0.5, END, False), (3, END, False)],
)
def test_a_driver_in_other_units_trips(factor, start, trips):
    data = fleet().assign(price=lambda d: 8.0 + d.index % 3)
    changed = data.assign(price=data.price.mask(data.time >= start, data.price * factor))
    found = faults(data[data.time < END], changed, future="price")
    assert ('"price" are on another scale' in found) == bool(found) == trips
