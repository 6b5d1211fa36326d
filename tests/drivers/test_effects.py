"""Each kind of planted effect is found and taken out, and noise is not mistaken for one."""

import re

import hypothesis
import numpy as np
import pandas as pd
import pytest
from hypothesis import strategies as st

from rnnforecast.drivers import adjustment, sample
from rnnforecast.drivers.summaries import summarise
from rnnforecast.errors import InputError


def left_over(adjusted, plain):
    """The spread of what remains of an effect, apart from a constant factor."""
    return np.nanstd(np.log(adjusted / np.asarray(plain)))


def chance(seed, size, share):
    return np.random.default_rng(seed).random(size) < share


@pytest.mark.parametrize("seed", range(3))
def test_a_promotion_is_found_on_top_of_a_trend_and_a_season(learn, weekly, seed):
    data, promo = weekly(200, seed), chance(seed, 200, 0.2)
    plain = data.sales * np.linspace(1, 3, 200)
    panel, drivers, adjusted = learn(
        data.assign(sales=plain * (1 + 0.5 * promo), promo=promo * 1), future="promo"
    )
    assert left_over(adjusted, plain) < 0.005
    assert summarise(drivers, panel, "promo").startswith(
        tuple(
            f'With "promo" at 1 rather than 0, the forecast is {n}% higher.' for n in (49, 50, 51)
        )
    )


def test_each_series_gets_its_own_lift(learn, stores):
    data = stores(days=200).sort_values(["store", "date"])
    promo, lift = chance(0, 600, 0.2), np.repeat([0.1, 0.5, 1.0], 200)
    _, _, adjusted = learn(
        data.assign(sales=data.sales * (1 + lift * promo), promo=promo * 1), future="promo"
    )
    for own, plain in zip(np.split(adjusted, 3), data.sales.to_numpy().reshape(3, -1), strict=True):
        assert left_over(own, plain) < 0.01


def test_a_price_cut_counts_by_its_share_of_the_products_own_price(learn, stores):
    data = stores([f"s{i}" for i in range(6)], days=120)
    cut = 1 - 0.3 * chance(0, len(data), 0.2) * np.random.default_rng(1).random(len(data))
    data = data.assign(sales=data.sales * cut**-2, price=cut * np.repeat(3.0 ** np.arange(6), 120))
    panel, drivers, _ = learn(data, future="price")
    assert summarise(drivers, panel, "price").startswith(
        tuple(f'With "price" 10% lower, the forecast is {n}% higher.' for n in (23, 24))
    )  # 0.9 ** -2 is 1.235


def test_heat_and_cold_both_raise_demand_and_a_missing_reading_does_no_harm(learn, weekly):
    data, random = weekly(400), np.random.default_rng(0)
    heat = 18 + 12 * np.sin(np.arange(400) / 30) + random.normal(0, 3, 400)
    heat[236] = heat[235]
    given = data.assign(sales=data.sales + 0.2 * (heat - 18) ** 2, heat=heat)
    given.loc[236, "heat"] = np.nan
    panel, drivers, adjusted = learn(given, future="heat")
    remainder = adjusted - data.sales.to_numpy()
    assert np.nanstd(remainder) < 0.15 * (given.sales - data.sales).std()
    assert np.flatnonzero(np.isnan(remainder)).tolist() == [236]
    assert 'lowest with "heat" near 1' in summarise(drivers, panel, "heat")


def test_a_dip_after_a_promotion_is_found(learn, weekly):
    data, promo = weekly(300), pd.Series(chance(0, 300, 0.1) * 1)
    sales = data.sales * 1.5**promo * 0.8 ** promo.shift(fill_value=0)
    assert left_over(learn(data.assign(sales=sales, p=promo), future="p")[2], data.sales) < 0.005


def test_a_working_day_changes_the_shape_of_the_day(learn):
    hours = pd.date_range("2024-01-01", periods=24 * 60, freq="h")
    work = np.repeat(chance(0, 60, 0.6), 24)
    plain = 100 + np.random.default_rng(0).normal(0, 1, len(hours))
    sales = plain * np.exp(0.5 * work * np.sin(4 * np.pi * hours.hour.to_numpy() / 24))
    data = pd.DataFrame({"time": hours, "sales": sales, "work": work * 1})
    by_hour = np.log(learn(data, future="work")[2] / plain).reshape(60, 24)
    assert by_hour.std(axis=0).max() < 0.01  # what all days share is left to the network


@pytest.mark.parametrize("quiet", ["none", None])
def test_each_kind_of_event_has_its_effect_and_a_blank_means_none(learn, weekly, quiet):
    data = weekly(300)
    kind = np.random.default_rng(0).choice(3, 300, p=[0.8, 0.1, 0.1])
    events, lift = np.array([quiet, "match", "fair"], object), np.array([1, 2, 1.2])
    panel, drivers, adjusted = learn(
        data.assign(sales=data.sales * lift[kind], event=events[kind]), future="event"
    )
    assert left_over(adjusted, data.sales) < 0.005
    assert 'is "match" rather than' in summarise(drivers, panel, "event")


def test_blanks_beside_zero_sales_are_not_an_effect(learn, weekly):
    """An export of transactions has a price only on days with a sale."""
    data, sold = weekly(300), chance(0, 300, 0.3)
    data = data.assign(sales=sold * 2.0, price=np.where(sold, 5 + chance(1, 300, 0.5), np.nan))
    assert (learn(data, future="price")[2][~sold] == 0).all()


def test_days_when_the_shop_is_shut_are_hidden_from_the_network(learn, weekly):
    data, shut = weekly(200), chance(0, 200, 0.1)
    panel, drivers, adjusted = learn(
        data.assign(sales=data.sales * ~shut, open=~shut * 1), future="open"
    )
    assert (np.isnan(adjusted) == shut).all()
    assert summarise(drivers, panel, "open") == 'The forecast is zero when "open" is 0.'


def test_a_lift_is_found_in_sparse_counts(learn, stores):
    data, random = stores([f"s{i}" for i in range(20)], days=300), np.random.default_rng(0)
    promo = random.random(len(data)) < 0.2
    data = data.assign(sales=random.poisson(0.3 * (1 + promo)), promo=promo * 1)
    data = data.sort_values(["store", "date"])
    adjusted, promo = learn(data, future="promo")[2], data.promo.to_numpy() > 0
    assert adjusted[promo].mean() == pytest.approx(adjusted[~promo].mean(), rel=0.1)


def test_a_past_driver_is_found_at_its_lead(learn, weekly):
    data, visits = weekly(300), np.random.default_rng(0).normal(size=305)
    data = data.assign(sales=data.sales + 10 * visits[:300], visits=visits[5:])
    panel, drivers, _ = learn(data, past="visits")
    assert "the forecast 5 steps later is higher" in summarise(drivers, panel, "visits")


def test_holidays_and_paydays_follow_from_the_dates(learn, weekly):
    data = weekly(731)
    is_off = data.date.dt.strftime("%m-%d").isin(["01-01", "05-01", "10-03", "12-25", "12-26"])
    sales = data.sales * np.where(is_off, 0.5, 1) * np.where(data.date.dt.day == 15, 1.3, 1)
    adjusted = learn(data.assign(sales=sales), holidays="DE", calendar=True)[2]
    assert left_over(adjusted, data.sales) < 0.2 * left_over(sales, data.sales)


@pytest.mark.parametrize(("place", "named"), [("Germany", "ISO code"), ("AU-XX", "VIC")])
def test_an_unknown_place_is_refused_with_the_choices(learn, weekly, place, named):
    with pytest.raises(InputError, match=named):
        learn(weekly(), holidays=place)


def test_holidays_need_dates(learn, weekly):
    with pytest.raises(InputError, match="needs dates"):
        learn(weekly().assign(date=range(120)), time="date", holidays="US")


def test_noise_and_drifting_walks_are_seldom_taken_for_drivers(learn, weekly):
    fooled = 0
    for seed in range(20):
        random = np.random.default_rng(100 + seed)
        walks = np.cumsum(random.normal(0.5, 1, (2, 200)), axis=1)
        data = weekly(200).assign(sales=100 + walks[0], walk=walks[1], a=random.normal(size=200))
        fooled += learn(data, future=("walk", "a"))[1].effects is not None
    assert fooled <= 4


def test_series_beyond_the_first_batch_get_their_own_effects_too(learn, stores, monkeypatch):
    monkeypatch.setattr(sample, "_MOST_SERIES", 4)
    monkeypatch.setattr(adjustment, "_CELLS_AT_ONCE", 10_000)
    data = stores([f"s{i}" for i in range(8)])
    promo, lift = chance(0, len(data), 0.2), np.repeat(np.linspace(0.1, 1, 8), 120)
    given = data.assign(sales=data.sales * (1 + lift * promo), promo=promo * 1)
    ratios = np.log(learn(given, future="promo")[2] / data.sales.to_numpy()).reshape(8, -1)
    assert ratios.std(axis=1).max() < 0.01


def test_two_drivers_may_matter_only_together(learn, weekly):
    data, sunny, off = weekly(300), chance(0, 300, 0.5), chance(1, 300, 0.3)
    given = data.assign(sales=data.sales * (1 + sunny * off), sunny=sunny * 1, off=off * 1)
    panel, drivers, adjusted = learn(given, future=("sunny", "off"))
    assert left_over(adjusted, data.sales) < 0.01
    assert 'also depends on "off"' in summarise(drivers, panel, "sunny")


def test_each_target_has_its_own_effect(learn, weekly):
    data, promo = weekly(200), chance(0, 200, 0.2)
    given = data.assign(sales=data.sales * 1.5**promo, stock=data.sales * 0.7**promo, p=promo * 1)
    for own in np.split(learn(given, target=("sales", "stock"), future="p")[2], 2):
        assert left_over(own, data.sales) < 0.005


def test_the_sentence_tells_the_first_day_from_a_lasting_offer(learn, weekly):
    data, promo = weekly(300), pd.Series(chance(0, 300, 0.2) * 1)
    sales = data.sales * 2**promo * 0.75 ** promo.shift(fill_value=0)
    panel, drivers, _ = learn(data.assign(sales=sales, p=promo), future="p")
    found = re.findall(r"(\d+)% higher", summarise(drivers, panel, "p"))
    assert [*map(int, found)] == pytest.approx([100, 50], abs=2)


@pytest.mark.parametrize(("level", "hidden"), [(1, 30), (0.2, 0)])
def test_a_gap_in_a_driver_hides_its_steps_unless_the_level_has_moved(learn, weekly, level, hidden):
    data, heat = weekly(300), np.random.default_rng(0).normal(15, 8, 300)
    is_late = data.index >= 270
    sales = data.sales * np.exp(0.02 * heat) * np.where(is_late, level, 1)
    adjusted = learn(data.assign(sales=sales, h=np.where(is_late, np.nan, heat)), future="h")[2]
    assert np.isnan(adjusted).sum() == pytest.approx(hidden, abs=2)


@hypothesis.settings(max_examples=8, deadline=None, derandomize=True)
@hypothesis.given(st.sampled_from([-1e6, -1, 1e-6, 40]), st.floats(0.01, 100), st.floats(-50, 50))
def test_the_units_of_the_target_and_of_a_driver_change_nothing(learn, weekly, unit, scale, shift):
    data, heat = weekly(150), np.random.default_rng(0).normal(0, 1, 150)
    data = data.assign(sales=data.sales * np.exp(0.2 * heat), heat=heat)
    other = data.assign(sales=data.sales * unit, heat=heat * scale + shift)
    usual, converted = (learn(one, future="heat")[2] for one in (data, other))
    np.testing.assert_allclose(converted / unit, usual, rtol=1e-3)


def test_a_return_among_growing_sales_leaves_the_lift_a_factor(learn, weekly):
    data, promo = weekly(200), chance(0, 200, 0.2)
    plain = data.sales * np.linspace(1, 5, 200)
    sales = (plain * 1.5**promo).mask(data.index == 50, -3)
    adjusted = learn(data.assign(sales=sales, promo=promo * 1), future="promo")[2]
    assert left_over(adjusted[51:], plain[51:]) < 0.01
