from pathlib import Path
from statistics import NormalDist

import numpy as np
import pandas as pd
import pytest

import rnnforecast
from rnnforecast.core.forecaster.forecast import Forecast
from rnnforecast.errors import GuardError, InputError
from rnnforecast.forecasting.alerts import check_thresholds
from rnnforecast.settings.guards import GuardSettings

DAYS = pd.date_range("2024-01-01", periods=150)


def alerts(panel, point, **thresholds):
    point = np.array(point, float)
    forecast = Forecast(point=point, mean=point, levels=(), quantiles=None, notes=None)
    try:
        check_thresholds(panel, forecast, GuardSettings(**thresholds))
    except GuardError as error:
        return str(error).splitlines()
    return []


def hosts(**values):
    parts = (pd.DataFrame({"host": h, "day": DAYS[: len(v)], "used": v}) for h, v in values.items())
    return pd.concat(parts)


def disk(rate, seed):
    """At 85 today, after clean-ups at uneven times."""
    random = np.random.default_rng(seed)
    runs = [np.arange(int(random.uniform(25, 50) / rate)) * rate for _ in range(10)]
    used = np.concatenate(runs)[-150:] + random.normal(0, 0.1, 150)
    return used - used[-1] + 85


def calm(seed, level=80):
    return np.random.default_rng(seed).normal(level, 1.5, 150)


def crossings(cli, data, *options, expect=4):
    data.to_csv("data.csv", index=False)
    cli("forecast", "data.csv", "--horizon", 30, "--crossings", "when.csv", *options, expect=expect)
    return pd.read_csv("when.csv", index_col=0, parse_dates=["expected", "earliest", "latest"])


def test_each_series_is_named_with_its_first_crossing_soonest_first(make_panel):
    panel = make_panel(*[[50] * 15] * 3)
    point = [[70, 80, 91, 95], [90, 90, 90, 90], [89, 92, 80, 3]]
    assert not alerts(panel, point, alert_above=95, alert_below=0)
    assert alerts(panel, point, alert_above=90, alert_below=5) == [
        "s2 is expected to be above 90 on Wednesday 2024-01-17 (forecast 92).",
        "s0 is expected to be above 90 on Thursday 2024-01-18 (forecast 91).",
        "s2 is expected to be below 5 on Friday 2024-01-19 (forecast 3).",
    ]


def test_a_last_value_past_the_threshold_alerts_whatever_the_forecast(make_panel):
    panel = make_panel([80, 80, 99, np.nan], [99, 80, 80, 80])
    assert alerts(panel, [[80], [80]], alert_above=95) == [
        "s0 is already above 95 on Wednesday 2024-01-03 (value 99)."
    ]


@pytest.mark.parametrize(("days", "horizon", "is_watched"), [(98, 5, 1), (90, 5, 0), (70, 60, 0)])
def test_a_late_series_is_watched_and_a_retired_one_is_not(make_panel, days, horizon, is_watched):
    panel = make_panel([50] * 100, [99] * days)
    assert len(alerts(panel, [[50] * horizon, [99] * horizon], alert_above=95)) == is_watched


def test_disks_fill_at_their_rate_if_nobody_cleans_up_and_calm_ones_never(cli):
    rates = {"slow": 0.6, "medium": 0.9, "fast": 1.4}
    disks = {name: disk(rate, seed) for seed, (name, rate) in enumerate(rates.items())}
    table = crossings(cli, hosts(**disks, calm=calm(0)), "--alert-above", 95)
    assert list(table) == ["threshold", "expected", "earliest", "latest", "probability"]
    for name, rate in rates.items():
        row = table.loc[name]
        assert (row.expected - DAYS[-1]).days == pytest.approx(10 / rate, abs=2)
        assert row.earliest <= row.expected <= row.latest and row.probability > 0.9
    assert table.loc["calm"].isna().tolist() == [False, True, True, True, False]
    assert table.probability["calm"] < 0.05


def test_the_probability_is_that_of_passing_at_any_step(cli):
    """Each day has a chance of 10%, which the point forecast never shows."""
    limit = NormalDist(80, 1.5).inv_cdf(0.9)
    data = hosts(**{f"h{seed}": np.r_[calm(seed)[:-1], 80] for seed in range(8)})
    table = crossings(cli, data, "--alert-above", limit, expect=0)
    assert table.probability.mean() == pytest.approx(1 - 0.9**30, abs=0.2)


def test_a_series_gets_its_own_threshold_from_a_column_and_the_one_it_passes_first(cli):
    data = hosts(a=calm(0), b=calm(1), c=calm(2), d=calm(3, level=10))
    data["limit"] = data.host.map({"a": 60, "b": 120, "d": 120})
    table = crossings(cli, data, "--alert-above", "limit", "--alert-below", 20)
    assert table.threshold.tolist() == [60, 120, 20, 20]
    assert table.probability.tolist() == [1, 0, 0, 1]
    assert set(table.loc["a", ["expected", "earliest", "latest"]]) == {DAYS[-1]}


def test_a_counter_that_restarts_goes_on_at_its_rate():
    added = pd.Series(np.random.default_rng(0).poisson(50, 150))
    count = added.groupby(np.searchsorted([30, 110], added.index)).cumsum()
    table = rnnforecast.forecast(hosts(a=count), horizon=30)
    assert table.forecast.iloc[-1] - count.iloc[-1] == pytest.approx(30 * 50, rel=0.06)


def test_numbered_steps_cross_at_a_step():
    data = pd.DataFrame({"step": np.arange(1, 61), "wear": calm(0)[:60]})
    with pytest.raises(GuardError, match="at step 60"):
        rnnforecast.forecast(data, alert_below=100, crossings="when.csv")
    assert pd.read_csv("when.csv", dtype=str).expected.tolist() == ["60"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"crossings": "when.csv"}, "needs a threshold"),
        ({"alert_above": "limt"}, 'no column "limt"'),
        ({"alert_above": "host"}, "not a number for a"),
        ({"alert_above": 1, "crossings": "f.csv", "output": "./f.csv"}, "a file each"),
    ],
)
def test_a_mistake_is_named(options, message):
    with pytest.raises(InputError, match=message):
        rnnforecast.forecast(hosts(a=calm(0), b=calm(1)), **options)


def test_crossings_follow_an_adjustment(cli):
    Path("plan.csv").write_text("start,end,value,reason\n2024-06-10,2024-06-12,95.1,migration\n")
    row = crossings(cli, hosts(a=calm(0)), "--alert-above", 95, "--adjust", "plan.csv").iloc[0]
    assert {row.expected, row.earliest, row.latest} == {pd.Timestamp("2024-06-10")}


def test_a_fixed_value_holds_on_every_path_of_a_sparse_count(cli):
    Path("plan.csv").write_text("start,end,value,reason\n2024-05-30,2024-06-30,0,closed\n")
    sparse = hosts(a=np.random.default_rng(0).poisson(0.15, 150))
    options = ("--alert-above", 0.9, "--level", 20)
    assert crossings(cli, sparse, *options, expect=0).probability.item() > 0
    assert (
        crossings(cli, sparse, *options, "--adjust", "plan.csv", expect=0).probability.item() == 0
    )


@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_crossings_need_no_interval_and_leave_zoned_times_blank_in_a_workbook():
    times = pd.date_range("2024-01-01", periods=150, freq="h", tz="Europe/Berlin")
    data = pd.DataFrame({"time": times, "used": calm(0)})
    rnnforecast.forecast(data, level=(), alert_above=200, crossings="when.xlsx")
    row = pd.read_excel("when.xlsx", engine="calamine").iloc[0]
    assert pd.isna(row.expected) and row.probability == 0


def test_free_space_that_runs_out_alerts_below_zero_and_a_closed_day_does_not(cli, make_panel):
    row = crossings(cli, hosts(a=95 - disk(0.9, 0)), "--alert-below", 0).iloc[0]
    assert (row.expected - DAYS[-1]).days == pytest.approx(10 / 0.9, abs=2)
    assert row.probability > 0.9
    assert alerts(make_panel([9, 6, 3], [9, 0, 3]), [[1, 0], [1, 0]], alert_below=0) == [
        "s0 is expected to be at 0 on Friday 2024-01-05 (forecast 0)."
    ]


@pytest.mark.parametrize(
    ("target", "today", "option", "fires"),
    [("y", 99, "above", 1), ("y", 80, "above", 0), ("y", 9, "below", 0), ("disk", 9, "below", 1)],
)
def test_todays_value_alerts_unless_it_may_be_a_sum_so_far(cli, target, today, option, fires):
    data = hosts(a=calm(0), b=np.r_[calm(1)[1:], today]).rename(columns={"used": target})
    data["day"] += (now := pd.Timestamp.now().normalize()) - DAYS[-1]
    threshold = {"above": 95, "below": 50}[option]
    table = crossings(cli, data, f"--alert-{option}", threshold, expect=4 * fires)
    assert table.expected.dropna().to_dict() == ({"b": now} if fires else {})
