import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rnnforecast
from rnnforecast.errors import InputError

RELEASE = Path(__file__).parents[1] / "release/0.1.0"


def series(values, freq="D"):
    times = pd.date_range("2021-01-04", periods=len(values), freq=freq)
    return pd.DataFrame({"date": times, "sales": values})


def noise(count, size=1.0):
    return np.random.default_rng(0).normal(0, size, count)


def explained(data, **options):
    """Checks that it is the table of `forecast`, with parts that add up."""
    table, plain = rnnforecast.explain(data, **options), rnnforecast.forecast(data, **options)
    pd.testing.assert_frame_equal(table[plain.columns], plain)
    parts = table.drop(columns=plain.columns)
    assert list(parts)[:2] == ["part_level", "part_season"] and parts.notna().all(axis=None)
    np.testing.assert_allclose(parts.sum(axis=1), table.forecast, rtol=1e-10, atol=1e-9)
    return table


@pytest.fixture(scope="module")
def promoted(weekly):
    data = weekly(214).assign(promo=1 * (np.random.default_rng(1).random(214) < 0.25))
    return data.assign(sales=(data.sales * (1 + 0.5 * data.promo)).mask(data.index >= 200))


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("horizon", [1, 14])
def test_a_weekly_pattern_is_season_on_a_flat_level(weekly, sign, horizon):
    data = weekly(140, level=100 * sign)
    table, mean = explained(data, horizon=horizon), data.sales.mean()
    np.testing.assert_allclose(table.part_level, mean, atol=2)
    np.testing.assert_allclose(table.part_season, data.sales[:horizon] - mean, atol=4)


@pytest.mark.parametrize(
    ("freq", "period", "count", "horizon"),
    [("MS", 12, 62, 2), ("W", 52.18, 218, 6), ("D", 365.25, 1170, 28), ("h", 168, 1040, 24)],
)
def test_a_long_wave_is_season_though_the_horizon_holds_only_its_crest(
    freq, period, count, horizon
):
    wave = 30 * np.sin(2 * np.pi * np.arange(count + horizon) / period)
    table = explained(series(100 + wave[:count] + noise(count), freq), horizon=horizon)
    np.testing.assert_allclose(table.part_level, 100, atol=6)
    np.testing.assert_allclose(table.part_season, wave[count:], atol=6)


def test_a_trend_is_level():
    steps = np.arange(72)
    values = 100 + 2 * steps + 30 * np.sin(2 * np.pi * steps / 12) + noise(72)
    table = explained(series(values[:60], "MS"), horizon=12)
    np.testing.assert_allclose(table.part_level, 100 + 2 * steps[60:], rtol=0.04)


def test_growth_between_resets_is_level():
    used = np.concatenate([20.0 + np.arange(length) for length in (61, 45, 70, 30)])
    table = explained(series(used + noise(len(used), 0.1)), horizon=5)
    np.testing.assert_allclose(table.part_level, 50 + np.arange(5), atol=1)


def test_the_level_of_rare_counts_is_their_rate():
    counts = np.random.default_rng(0).poisson(0.3, 300)
    table = explained(series(counts))
    assert table.part_level.mean() == pytest.approx(table.forecast.mean(), rel=0.1)
    assert table.part_level.min() > 0.1


def test_a_constant_is_all_level():
    table = explained(series(np.full(40, 7.3)))
    assert (table.part_level == 7.3).all() and not table.part_season.any()


def test_a_driver_gets_its_effect_and_a_useless_one_gets_none(promoted):
    wind = np.random.default_rng(5).normal(size=214)
    table = explained(promoted.assign(wind=wind), future=["promo", "wind"])
    usual = table.part_level + table.part_season
    np.testing.assert_allclose(table.part_promo / usual, 0.5 * promoted.promo[200:], atol=0.03)
    assert table.part_wind.abs().max() < 0.5 and np.ptp(table.part_level) < 3


def test_a_closure_takes_away_the_rest(promoted):
    data = promoted.assign(sales=promoted.sales * (1 - promoted.promo))
    table = explained(data.rename(columns={"promo": "closed"}), future="closed")
    shut = table[promoted.promo[200:].to_numpy() == 1]
    assert len(shut) and not shut.forecast.any() and (shut.part_closed < -50).all()
    assert np.ptp(table.part_level) < 3 and "part_limit" not in table


def test_holidays_and_events_go_by_their_names():
    data = series(100 + noise(1094))
    days = data.date.dt.strftime("%m-%d")
    fairs = data.date[[50, 210, 333, 480, 700, 905, 1075]]
    data["sales"] *= np.where(days == "12-25", 0.4, 1) * np.where(data.date.isin(fairs), 1.5, 1)
    events = pd.DataFrame({"event": "fair", "start": fairs, "end": fairs})
    table = explained(data[:1070], holidays="US", events=events, horizon=24).set_index("date")
    assert table["part_Christmas Day"]["2023-12-25"] == pytest.approx(-60, abs=12)
    assert table.part_fair[fairs.iloc[-1]] == pytest.approx(50, abs=8)
    assert (table.part_fair.abs() > 5).sum() == 1


def test_names_of_the_users_never_replace_ours(promoted):
    data = promoted.rename(columns={"promo": "level"}).assign(part_season="a")
    table = rnnforecast.explain(data, id="part_season", future="level")
    assert table.part_input_level.max() > 30 and set(table.input_part_season) == {"a"}


def test_bounds_and_adjustments_are_parts_of_their_own(weekly):
    data, change = weekly(140), pd.DataFrame({"start": ["2024-05-25"], "end": ["2024-05-25"]})
    free = explained(data, horizon=7)
    table = explained(data, horizon=7, max=108, adjust=change.assign(add=9, reason="Fair"))
    np.testing.assert_allclose(table.part_limit, (108 - free.forecast).clip(upper=0), atol=0.01)
    np.testing.assert_allclose(table.part_adjustment, [0, 0, 0, 0, 0, 9, 0], atol=0.01)
    np.testing.assert_allclose(table.part_level, free.part_level, atol=0.01)


def test_totals_add_up_each_part(stores):
    data, options = stores(days=105), {"horizon": "2024-05-31", "totals": True}
    days = explained(data, **options)
    months = explained(data, total_per="month", **options).set_index(["store", "date"])
    expected = days.groupby(["store", days.date.dt.to_period("M").dt.start_time])
    for name in ("part_level", "part_season"):
        np.testing.assert_allclose(months[name], expected[name].sum()[months.index], atol=0.1)
    assert months.part_actual.tolist() == months.actual.tolist()
    level = days.pivot_table("part_level", "date", "store")
    np.testing.assert_allclose(level.pop("(all)"), level.sum(axis=1), rtol=1e-4)


def test_series_that_end_early_or_stop_have_rows_as_in_the_forecast(stores):
    data = stores(days=120)
    data = data[(data.store != "south") | (data.date < "2024-04-26")]
    data = data[(data.store != "east") | (data.date < "2024-03-01")]
    explained(data, horizon="2024-05-05")
    table = explained(data, horizon=3, totals=True, origin="common")
    assert not table[table.store == "east"].filter(like="part_").any(axis=None)


def test_an_hour_that_the_clock_repeats_has_its_parts_twice():
    times = pd.date_range(end="2024-10-26 20:00", periods=200, freq="h", tz="Europe/Berlin")
    data = pd.DataFrame({"time": times, "load": 50 + times.hour + noise(200, 0.1)})
    hours = explained(data, horizon=12, point="mean")
    whole = explained(data, horizon=12, horizon_total=True)
    assert whole.part_season[0] == pytest.approx(hours.part_season.sum(), abs=0.01)


@pytest.mark.parametrize(("name", "file"), [("drivers", "stores"), ("tuned-drivers", "shops")])
def test_it_explains_what_a_stored_model_predicts(name, file):
    model, data = RELEASE / f"{name}.rnnf", RELEASE / f"{file}.csv"
    table = rnnforecast.explain(data, model=model)
    assert table.forecast.tolist() == rnnforecast.predict(model, data).forecast.tolist()
    np.testing.assert_allclose(table.filter(like="part_").sum(axis=1), table.forecast)
    with pytest.raises(InputError, match="--season does not apply"):
        rnnforecast.explain(data, model=model, season=5)


def test_the_command_prints_writes_and_draws(cli, promoted, monkeypatch):
    promoted.rename(columns={"promo": "[b]$a$"}).to_csv("data.csv", index=False)
    command = ("explain", "data.csv", "--future", "[b]$a$")
    rows = json.loads(cli(*command, "--json", "--output", "p.csv", "--plot", "p.svg").out)
    assert list(rows[0]) == list(pd.read_csv("p.csv")) and "part_[b]$a$" in rows[0]
    assert all(name in Path("p.svg").read_text() for name in ("Level", "Season", "[b]$a$"))
    assert "data.csv" in cli(*command, "--output", "data.csv", expect=2).err
    assert "model.rnnf" in cli("explain", expect=2).err
    monkeypatch.setattr("sys.stdout.isatty", lambda: True)
    shown = cli(*command).out
    assert all(word in shown for word in ("level", "season", "[b]$a$", "█"))
    assert "season" in cli(*command, "--horizon-total", "--plot", "sum.svg").out
