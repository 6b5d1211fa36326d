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
