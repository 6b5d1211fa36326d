"""Columns that are known ahead."""

import numpy as np
import pandas as pd
import pytest


def planned(target="sales", ahead=7, start="2024-01-01", **drivers):
    """Sixty days, of which the last have no target. A driver given as None is a random number."""
    rng = np.random.default_rng(0)
    columns = {
        n: rng.normal(9, 2, 60) if v is None else np.resize(v, 60) for n, v in drivers.items()
    }
    frame = pd.DataFrame({"date": pd.date_range(start, periods=60), **columns})
    return frame.assign(**{target: pd.Series(rng.normal(100, 5, 60 - ahead))})


@pytest.mark.parametrize(
    "frame",
    [
        planned(promo=[0, 0, 1]),
        planned(price=None, promo=["yes", "no"], sky=["sun", "rain", "fog"]),
        planned("y", x=None),
        planned("demand", x=None),
        planned("kiosk", temperature=None),
        planned("a", start=pd.Timestamp.now().normalize() - pd.Timedelta("53D"), b=None),
    ],
)
def test_a_column_filled_in_past_the_target_is_a_known_driver(read, frame):
    result = read(frame.to_csv(index=False))
    *drivers, target = frame.columns[1:]
    assert (result.schema.targets, list(result.schema.future)) == ((target,), drivers)
    assert (result.panel.lengths[0], len(result.panel.drivers[0].values)) == (53, 60)


def test_in_a_long_table_the_column_that_ends_first_is_the_target(read):
    frame = pd.concat(planned("a", b=None).assign(store=store) for store in "xy")
    assert read(frame).schema.future == ("b",)


@pytest.mark.parametrize(
    "frame",
    [planned("north", south=None), planned("returns", sales=None), planned(ahead=1, price=None)],
)
def test_a_series_that_ends_early_does_not_make_drivers_of_the_others(read, frame):
    result = read(frame)
    assert (len(result.series), result.schema.future) == (2, ())


def test_what_explains_nothing_is_no_driver(read):
    frame = planned(size=3, unit="kg", line=np.arange(60), status=["A", "P"], x=None)
    frame = frame.assign(weekday=frame.date.dt.day_name(), x=frame.x.where(frame.sales > 0, 0))
    result = read(frame)
    assert (result.schema.targets, result.schema.future) == (("sales",), ())


def test_future_none_forecasts_every_column(read):
    assert list(read(planned(price=None), future="none").series) == ["price", "sales"]


def test_known_drivers_outlast_until(read):
    result = read(planned(price=None), until="2024-01-20")
    assert (result.panel.lengths.tolist(), len(result.panel.drivers[0].values)) == ([20], 60)


def test_a_column_that_varies_only_after_until_is_no_driver(read):
    frame = planned(promo=np.arange(60) > 30)
    assert read(frame).schema.future == ("promo",)
    assert read(frame, until="2024-01-20").schema.future == ()


def test_rows_after_until_give_the_values_of_known_drivers_and_nothing_else(read):
    early = planned(promo=[0, 1], size="small", sky=["sun", "rain"])[:20]
    later = planned(promo=1, size="big", sky="fog")[20::3].assign(sales=-999.0)
    roles = {"target": "sales", "future": ["promo", "sky"], "static": "size"}
    whole = read(pd.concat([early, later]), until="2024-01-20", **roles)
    alone = read(early, **roles)
    assert (whole.schema, whole.values) == (alone.schema, alone.values)
    assert whole.notices == alone.notices
    promo, sky, size = whole.panel.drivers
    assert np.array_equal(promo.values[19:24], [1, 1, np.nan, np.nan, 1], equal_nan=True)
    assert (sky.categories, size.categories) == (("rain", "sun", "fog"), ("small",))


def test_a_week_that_until_cuts_keeps_all_its_days_of_a_driver(read):
    frame = planned(promo=[7, 0, 0, 0, 0, 0, 0])
    result = read(frame, until="2024-01-17", future="promo", freq="weekly", aggregate="sum")
    assert result.panel.drivers[0].values[:4].tolist() == [1, 1, 1, 1]


def test_until_counts_rows_where_there_is_no_time_column(read):
    result = read(planned(price=None).drop(columns="date"), until="20", time="none")
    assert (result.panel.lengths.tolist(), len(result.panel.drivers[0].values)) == ([20], 60)


@pytest.mark.parametrize("mark", ["x", 1, 0.25])
def test_a_column_that_is_blank_between_promotions_is_a_known_driver(read, mark):
    result = read(planned(promo=[None] * 8 + [mark]).to_csv(index=False))
    assert (result.schema.targets, result.schema.future) == (("sales",), ("promo",))


def test_zeros_in_days_to_come_do_not_hide_the_drivers(read):
    frame = planned(start=pd.Timestamp.now().normalize() - pd.Timedelta("52D"), promo=[0, 0, 1])
    result = read(frame.fillna(0))
    assert result.schema.future == ("promo",) and 0 not in result.values
