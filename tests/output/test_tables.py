import numpy as np
import pandas as pd
import pytest

from rnnforecast.data import read
from rnnforecast.output.tables import history_table
from rnnforecast.settings.reading import ReadSettings

INTERVALS = ["lo_80", "hi_80", "lo_95", "hi_95"]


def test_columns_come_in_the_documented_order(predicted, stores):
    table = predicted(stores(["a", "b"], days=10)).table
    assert list(table) == ["store", "date", "forecast", *INTERVALS]
    assert table.iloc[4].tolist() == ["b", pd.Timestamp("2024-01-12"), 2, -2, 6, -2.75, 6.75]


def test_details_and_quantiles_come_last(predicted, weekly):
    table = predicted(weekly(10), details=True, quantile=0.9, level=50).table
    assert " ".join(table) == "target date forecast lo_50 hi_50 q_90 cutoff step note"
    assert table.step.tolist() == [1, 2, 3]
    assert set(table.cutoff) == {pd.Timestamp("2024-01-10")}


def test_several_targets_are_told_apart(predicted, weekly):
    table = predicted(weekly(10).assign(cost=lambda frame: frame.sales / 3)).table
    assert list(table)[:3] == ["target", "date", "forecast"]
    assert table.groupby("target").size().to_dict() == {"cost": 3, "sales": 3}


def test_a_users_column_with_one_of_our_names_is_prefixed(predicted, stores):
    frame = stores(days=10).rename(columns={"store": "forecast", "date": "step"})
    frame["input_forecast"] = "x"
    reading = {"id": ["forecast", "input_forecast"], "time": "step"}
    assert list(predicted(frame, reading=reading).table)[2] == "step"
    detailed = predicted(frame, reading=reading, details=True).table
    assert " ".join(detailed.columns[:5]) == (
        "input_input_forecast input_forecast target input_step forecast"
    )


@pytest.mark.parametrize(
    ("offset", "unit"), [(0, 1), (1e12, 1), (0, 1e-11), (0, 1e30), (0, 1e-300)]
)
def test_rounding_keeps_the_pattern_at_any_magnitude(predicted, weekly, offset, unit):
    pattern = np.array([np.pi, 1 / 3, np.e])
    table = predicted(weekly(10), offset + unit * pattern, unit).table
    assert ((table.forecast - offset) / unit).tolist() == pytest.approx(pattern, abs=2e-4)


def test_ordinary_numbers_lose_their_noise_digits(predicted, weekly):
    assert predicted(weekly(10), [100 / 3, 500 / 3]).table.forecast.tolist() == [33.333, 166.667]


def test_a_constant_keeps_all_its_digits(predicted, weekly):
    assert set(predicted(weekly(10), [123456789.125] * 2, unit=0).table.hi_95) == {123456789.125}


def test_rounding_never_crosses_a_bound(predicted, weekly):
    table = predicted(weekly(10), [100, 999.9999], unit=0, max=999.9999).table
    assert table.forecast.max() == 999.9999


def test_the_hour_that_the_clock_skips_is_not_forecast(predicted):
    hours = pd.date_range(end="2024-03-31 00:00", periods=72, freq="h", tz="Europe/Berlin")
    frame = pd.DataFrame({"when": hours, "y": np.arange(72) % 5 + 0.5})
    table = predicted(frame, [1.0, 2.0, 3.0], reading={"timezone": "Europe/Berlin"}).table
    assert [time.hour for time in table.when] == [1, 3, 4]
    assert table.forecast.tolist()[:2] == [1, 3]


def test_history_has_a_row_for_each_gap(stores):
    frame = stores(["a", "b"], days=10).drop(index=[3, 10])
    table = history_table(read(frame, ReadSettings()).panel)
    assert list(table) == ["store", "date", "value"]
    assert table[table.value.isna()].date.tolist() == [pd.Timestamp("2024-01-04")]
    assert table.dropna().to_numpy().tolist() == frame.to_numpy().tolist()
