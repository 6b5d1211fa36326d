from datetime import UTC, datetime

import pandas as pd
import pytest

from rnnforecast.data import read
from rnnforecast.data.gridding.activity import stopped
from rnnforecast.errors import GuardError
from rnnforecast.forecasting.freshness import check_freshness, is_forecast_past, last_value_time
from rnnforecast.settings.reading import ReadSettings


def panel_of(**dates):
    frames = [pd.DataFrame({"host": name, "date": days, "y": 1.5}) for name, days in dates.items()]
    return read(pd.concat(frames), ReadSettings(id="host")).panel


def at(time):
    return {"timezone": "UTC", "now": datetime.fromisoformat(time).replace(tzinfo=UTC)}


JANUARY = pd.date_range("2024-01-01", "2024-01-31")


def test_a_row_from_the_future_does_not_make_a_dead_feed_fresh():
    panel = panel_of(a=JANUARY.append(pd.DatetimeIndex(["2024-03-20"])))
    with pytest.raises(GuardError, match="2024-01-31, 20 days ago"):
        check_freshness(panel, "2d", source="a.csv", **at("2024-02-20"))
    assert is_forecast_past(panel, 14, **at("2024-02-20"))
    assert last_value_time(panel, **at("2024-02-20")) == "2024-01-31"


def test_data_that_lies_wholly_in_the_future_has_no_age():
    with pytest.raises(GuardError, match="starts in the future"):
        check_freshness(panel_of(a=JANUARY), "2d", source="a.csv", **at("2023-06-01"))


@pytest.mark.parametrize(
    ("dates", "over"),
    [
        (JANUARY, "2024-02-03"),
        (pd.date_range(end="2024-01-01", periods=24, freq="MS"), "2024-04-01"),
        (pd.date_range(end="2024-01-31", periods=24, freq="ME"), "2024-04-01"),
    ],
)
def test_a_forecast_is_past_once_its_last_period_is_over(dates, over):
    just_before = (pd.Timestamp(over) - pd.Timedelta(minutes=1)).isoformat()
    assert not is_forecast_past(panel_of(a=dates), 2, **at(just_before))
    assert is_forecast_past(panel_of(a=dates), 2, **at(over))


def test_a_series_has_stopped_when_its_own_gaps_do_not_explain_its_silence():
    days = pd.date_range("2024-01-01", periods=300)
    panel = panel_of(a=days, b_late=days[:-10], c_gone=days[:-40], d=days[:50].union(days[90:-40]))
    assert stopped(panel).tolist() == [False, False, True, False]
