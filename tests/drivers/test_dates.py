"""Holidays, events and the calendar. No test here depends on the weights."""

from pathlib import Path

import holidays
import numpy as np
import pandas as pd
import pytest
from dateutil.easter import easter

import rnnforecast
from rnnforecast.drivers import public_holidays
from rnnforecast.drivers.adjustment import adjust
from rnnforecast.drivers.parts import parts_ahead
from rnnforecast.errors import InputError
from rnnforecast.store.migrations import _date_the_holidays


def sales(dates, factors=1.0, seed=0):
    noise = np.random.default_rng(seed).normal(1, 0.01, len(dates))
    return pd.DataFrame({"date": dates, "sales": 100 * noise * factors})


def factors_ahead(panel, drivers, horizon):
    return {k: np.exp(v) for k, v in parts_ahead(drivers, panel, horizon).effects.items()}


def whole_factor(panel, drivers, horizon):
    """Of the first series, and relative to its median step."""
    factors = np.prod([*factors_ahead(panel, drivers, horizon).values()], axis=0)[0]
    return factors / np.median(factors)


def is_holiday(dates, country):
    return dates.isin(pd.to_datetime([*holidays.country_holidays(country, years=set(dates.year))]))


@pytest.fixture
def rename(monkeypatch):
    """Changes words in the library's names, as a later release of it might."""

    def change(old, new):
        names = holidays.HolidayBase.get_list
        monkeypatch.setattr(
            holidays.HolidayBase,
            "get_list",
            lambda self, day: [name.replace(old, new) for name in names(self, day)],
        )
        public_holidays.year_in.cache_clear()

    yield change
    public_holidays.year_in.cache_clear()


def test_a_renamed_holiday_keeps_its_effect(learn, rename):
    dates = pd.date_range("2021-01-01", "2024-06-30")
    fourth = (dates.month == 7) & (dates.day == 4)
    panel, drivers, _ = learn(sales(dates, 1 + fourth), holidays="US")
    rename("Independence Day", "The Fourth")
    assert factors_ahead(panel, drivers, 7)["Independence Day"][0, 3] == pytest.approx(2, rel=0.05)


def test_a_format_1_model_finds_a_holiday_that_was_renamed_since(rename):
    names = sorted(set(holidays.country_holidays("DE", years=2024, language="en_US").values()))
    term = {"driver": "--holidays name", "categories": names}
    drivers = {"holidays": "de", "effects": {"terms": [term]}, "inputs": []}
    rename("Ascension Day", "Feast of the Ascension")
    _date_the_holidays({"model": {"drivers": drivers}, "last_time": "2024-12-31"})
    known = [public_holidays.Holiday(**one) for one in drivers["known_holidays"]]
    found = {one.name: one.days for one in public_holidays.recognised("DE", [2025], known)}
    assert sorted(found) == names
    assert np.array(found["Ascension Day"], "M8[D]") == np.datetime64("2025-05-29")


def test_years_that_the_library_lacks_are_named_until_they_are_masked(learn):
    first = holidays.country_holidays("ES").start_year
    data = sales(pd.date_range(f"{first - 2}-01-01", f"{first}-12-31"))
    with pytest.raises(InputError, match=f"ES are not known for {first - 2} to {first - 1}"):
        learn(data, holidays="ES")
    assert learn(data, holidays="ES", exclude=f"..{first - 1}")[1].known_holidays


def test_a_horizon_past_the_librarys_last_year_is_refused():
    last = holidays.country_holidays("US").end_year
    with pytest.raises(InputError, match=f"not known for {last + 1}"):
        rnnforecast.forecast(sales(pd.date_range(end=f"{last}-12-28", periods=60)), holidays="US")


def test_the_weekend_is_that_of_the_country(learn):
    dates = pd.date_range("2021-01-01", "2024-02-20")
    last = dates.to_series()[~dates.day_name().isin(["Friday", "Saturday"])].resample("ME").max()
    data = sales(dates, 1 + dates.isin(last[:-1]))
    panel, drivers, _ = learn(data, holidays="KW", calendar=True)
    ahead = pd.date_range("2024-02-21", periods=42)
    peaks = ahead[whole_factor(panel, drivers, 42) > 1.5]
    assert peaks.strftime("%a %d").tolist() == ["Thu 29", "Sun 31"]


@pytest.mark.parametrize("week", ["Mon Tue Wed Thu Fri", "Mon Tue Wed Thu Fri Sat"])
def test_the_last_working_day_is_found_wherever_the_month_ends(learn, week):
    dates = pd.bdate_range("2021-01-01", "2024-12-10", freq="C", weekmask=week)
    truth = 1 + 2 * np.append(np.diff(dates.month) != 0, False)
    panel, drivers, _ = learn(sales(dates, truth)[:-150], calendar=True)
    assert whole_factor(panel, drivers, 150) == pytest.approx(truth[-150:], rel=0.03)


def test_lent_moves_with_easter(learn):
    dates = pd.date_range("2018-01-01", "2024-05-30")
    until = np.array([(easter(day.year) - day.date()).days for day in dates])
    truth = 1 + 0.5 * ((until > 0) & (until <= 46))
    panel, drivers, _ = learn(sales(dates, truth)[:-120], holidays="PL")
    assert whole_factor(panel, drivers, 120) == pytest.approx(truth[-120:], rel=0.06)


def test_a_holiday_takes_the_daily_shape_of_a_weekend(learn):
    hours = pd.date_range("2024-03-01", "2024-05-28", freq="h", inclusive="left")
    is_off = (hours.day_of_week > 4) | (hours.strftime("%m-%d").isin(["03-29", "05-27"]))
    rush = np.exp(0.5 * ~is_off * np.cos(4 * np.pi * (hours.hour.to_numpy() - 7) / 24))
    data = sales(hours, rush).assign(closed=is_off & (hours.day_of_week < 5))
    panel, drivers, _ = learn(data.assign(sales=data.sales[:-24]), future="closed")
    found = factors_ahead(panel, drivers, 24)["closed"][0] * rush[-7 * 24 :][:24]
    assert found.std() < 0.05 * found.mean()


def test_each_series_follows_the_holidays_of_its_own_country(learn):
    dates = pd.date_range("2021-01-01", "2024-06-30")
    data = pd.concat(
        sales(dates, 1 - 0.5 * is_holiday(dates, land), n).assign(shop=f"s{n}", country=land)
        for n, land in enumerate(["US", "FR", "NA"])
    )
    panel, drivers, _ = learn(data, id="shop", holidays="country")
    factors = np.prod([*factors_ahead(panel, drivers, 20).values()], axis=0)
    assert [(np.flatnonzero(row < 0.7) + 1).tolist() for row in factors] == [[4], [14], []]
    with pytest.raises(InputError, match=r'country: "s1" has "France".*ISO code'):
        learn(data.replace("FR", "France"), id="shop", holidays="country")


@pytest.fixture
def fairs(stores):
    """They double the sales of one store for two days. The last is still to come."""
    data = stores(days=200)
    starts = data.date.min() + pd.to_timedelta([20, 75, 131, 203], "D")
    events = pd.DataFrame({"event": "fair", "start": starts, "end": starts + pd.Timedelta(days=1)})
    is_on = (data.store == "north") & data.date.isin([*events.start, *events.end])
    return data.assign(sales=data.sales * (1 + is_on)), events.assign(store="north")


def test_an_event_acts_on_its_own_series_and_dates(learn, fairs):
    data, events = fairs
    events.assign(event=["Fair", "fair", "FAIR", "fair"]).to_csv("events.csv", index=False)
    panel, drivers, _ = learn(data, events="events.csv")
    expected = np.ones((3, 7))
    expected[panel.ids["store"] == "north", 3:5] = 2
    assert factors_ahead(panel, drivers, 7)["Fair"] == pytest.approx(expected, rel=0.03)


def test_a_model_remembers_its_events_and_a_new_list_moves_the_next(fairs):
    data, events = fairs
    rnnforecast.save(rnnforecast.train(data, events=events, horizon=7, steps=0), "model.rnnf")
    moved = events[-1:].assign(start="2024-07-19", end="2024-07-19")
    north = data[data.store == "north"]
    planned, other = (rnnforecast.predict("model.rnnf", north, events=e) for e in (None, moved))
    ratios = (planned.forecast / other.forecast).tolist()
    assert ratios == pytest.approx([0.5, 1, 1, 2, 2, 1, 1], rel=0.03)


def test_an_event_counts_by_the_share_of_a_week_that_it_covers(learn):
    weeks, days = pd.date_range("2022-01-03", periods=100, freq="7D"), np.zeros(100)
    days[[10, 30, 55, 80]] = 7, 2, 5, 3
    starts = weeks[days > 0]
    ends = starts + pd.to_timedelta(days[days > 0] - 1, "D")
    events = pd.DataFrame({"event": "sale", "start": starts, "end": ends})
    panel, drivers, _ = learn(sales(weeks, 2 ** (days / 7)), events=events)
    assert np.log(adjust(drivers, panel).panel.values).std() < 0.015


def test_events_are_refused_for_a_target_of_states(fairs):
    data, events = fairs
    with pytest.raises(InputError, match="--events is for forecasts of numbers"):
        rnnforecast.train(data.assign(sales="busy"), target="sales", id="store", events=events)


@pytest.mark.parametrize(
    ("row", "named"),
    [
        (",2024-02-01,2024-02-02,", "line 2 has no name"),
        ("fair,2024-02-05,2024-02-02,", "line 2 ends"),
        ("fair,soon,2024-02-02,", "soon"),
        ("fair,2024-02-01,2024-02-02,nort", '"north"'),
    ],
)
def test_a_bad_row_of_events_is_refused_with_its_place(learn, stores, row, named):
    Path("events.csv").write_text(f"event,start,end,store\n{row}\n")
    with pytest.raises(InputError, match=rf"(?s)events\.csv.*{named}"):
        learn(stores(), events="events.csv")


def test_an_event_includes_the_hour_at_which_it_ends():
    hours = pd.date_range("2024-01-01", periods=24 * 40 + 6, freq="h")
    starts = np.array([24 * day + 18 for day in (5, 13, 22, 36)] + [24 * 40 + 2])
    truth = 100 + 80 * np.isin(np.arange(len(hours)), starts[:, None] + np.arange(3))
    noise = np.random.default_rng(0).normal(0, 2, len(hours))
    data = pd.DataFrame({"time": hours, "calls": truth + noise})[:-6]
    events = pd.DataFrame({"event": "match", "start": hours[starts], "end": hours[starts + 2]})
    table = rnnforecast.forecast(data, events=events, horizon=6)
    assert table.forecast.tolist() == pytest.approx(truth[-6:], rel=0.04)


def test_a_list_of_what_is_coming_keeps_a_planned_event_that_has_happened(fairs, caplog):
    data, events = fairs
    model = rnnforecast.train(data[data.date < events.start[2]], events=events, horizon=7, steps=0)
    day, so_far = events.end[2] + pd.Timedelta(days=3), data[data.date <= events.end[2]]
    coming = pd.DataFrame({"event": ["FAIR", "gala"], "start": day, "end": day, "store": "north"})
    whole = pd.concat([events, coming[:1].assign(event="fair")])
    pd.testing.assert_frame_equal(
        *(rnnforecast.predict(model, so_far, events=each) for each in (coming, whole))
    )
    assert 'no event named "gala"' in caplog.text
    rnnforecast.predict(rnnforecast.train(data, steps=0), data, events=events)
    assert 'no event named "fair"' in caplog.text


@pytest.mark.parametrize("end", ["2024-03-31", "2024-10-27"])
def test_the_default_horizon_ends_with_the_plan_across_a_clock_change(end):
    times = pd.date_range(end=f"{end} 12:00", periods=500, freq="h", tz="Europe/Berlin")
    temperature = np.random.default_rng(0).normal(10, 3, 500)
    data = pd.DataFrame({"time": times, "temperature": temperature, "load": 5 * temperature})
    data.loc[470:, "load"] = np.nan
    assert rnnforecast.forecast(data).time.tolist() == times[470:].tolist()
