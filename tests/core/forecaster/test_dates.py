import numpy as np
import pandas as pd
import pytest
from dateutil.easter import easter as published_easter

from rnnforecast.core.forecaster.dates import GridDays, easter


def like_days(index, key, day, week):
    """The dates of the occurrences that the first step ahead, at `day`, rests on."""
    dates = GridDays(0, index.to_numpy("M8[D]").astype(np.int64), week)
    position = index.get_loc(day)
    lags = dates.lags(key, np.array([[position]]))[0, 0]
    return [str(index[position - lag]).removesuffix(" 00:00:00") for lag in lags if lag]


def test_easter_agrees_with_dateutil():
    years = np.arange(1600, 2400)
    ours = easter(years - 1970).astype("M8[D]").tolist()
    assert ours == [published_easter(year) for year in years]


@pytest.mark.parametrize(
    ("key", "day", "expected"),
    [
        ("date", "2024-12-25", ["2023-12-25", "2022-12-25"]),
        ("weekday_of_month", "2024-11-28", ["2023-11-23", "2022-11-24"]),
        ("easter", "2024-03-29", ["2023-04-07", "2022-04-15"]),
        ("easter", "2024-09-01", []),
        ("day_of_month", "2022-05-31", ["2022-03-31", "2022-01-31"]),
        ("day_from_month_end", "2022-03-31", ["2022-02-28", "2022-01-31"]),
    ],
)
def test_like_days_of_daily_data(key, day, expected):
    assert like_days(pd.date_range("2022-01-01", "2025-03-01"), key, day, 7) == expected


def test_weekdays_have_a_last_working_day():
    index = pd.bdate_range("2024-02-01", "2024-08-01")
    found = like_days(index, "day_from_month_end", "2024-06-28", 5)
    assert found == ["2024-05-31", "2024-04-30", "2024-03-29", "2024-02-29"]


def test_weeks_take_the_nearest_date_and_hours_keep_their_time_of_day():
    weeks = pd.date_range("2023-01-01", periods=120, freq="W")
    assert like_days(weeks, "date", "2024-12-22", 1) == ["2023-12-24"]
    hours = pd.date_range("2023-01-01", "2024-09-01", freq="h")
    assert like_days(hours, "date", "2024-07-04 15:00", 168) == ["2023-07-04 15:00:00"]
