"""What holds for any data and any network."""

import numpy as np
import pandas as pd
from hypothesis import given, settings
from hypothesis import strategies as st

import rnnforecast

NUMBERS = ["forecast", "lo_80", "hi_80", "lo_95", "hi_95"]
PLAIN = st.sampled_from("abcd")
seeded = settings(derandomize=True, database=None, deadline=None, max_examples=12)


@st.composite
def panels(draw, names=PLAIN, counts=False):
    """Daily series with a level, a trend, a week, noise and gaps. With `counts`, maybe sparse."""
    random = np.random.default_rng(draw(st.integers(0, 2**16)))
    parts = []
    for name in draw(st.lists(names, min_size=1, max_size=3, unique=True)):
        days = np.arange(draw(st.integers(10, 90)))
        level, trend, week = draw(st.tuples(st.integers(-50, 200), *[st.floats(-1, 1)] * 2))
        sales = level + trend * days + 20 * week * (days % 7 > 4) + random.normal(0, 2, len(days))
        if counts and draw(st.booleans()):
            sales = random.poisson(draw(st.floats(0.1, 3)), len(days)).astype(float)
        sales[1:-1][random.random(len(days) - 2) < 0.05] = np.nan
        dates = pd.date_range(end="2024-03-31", periods=len(days))
        parts.append(pd.DataFrame({"store": name, "date": dates, "sales": sales}))
    return pd.concat(parts, ignore_index=True)


def forecast(data, **options):
    return rnnforecast.forecast(data, id="store", target="sales", horizon=5, **options)


@seeded
@given(panels(), st.floats(-6, 9))
def test_rescaling_the_data_rescales_the_forecast(data, exponent):
    scaled = forecast(data.assign(sales=data.sales * 10**exponent))[NUMBERS] / 10**exponent
    np.testing.assert_allclose(scaled, forecast(data)[NUMBERS], rtol=1e-3, atol=0.02)


@seeded
@given(panels(counts=True), st.integers(0, 2**16))
def test_the_order_of_the_rows_changes_nothing(data, seed):
    shuffled = data.sample(frac=1, random_state=seed)
    pd.testing.assert_frame_equal(forecast(shuffled), forecast(data))


@seeded
@given(panels(counts=True), st.sets(st.integers(1, 999), min_size=2, max_size=8), st.booleans())
def test_quantiles_never_cross(data, thousandths, totals):
    asked = [count / 1000 for count in thousandths]
    table = forecast(data, quantile=asked, totals=totals and data.store.nunique() > 1)
    levels = {"lo_95": 0.025, "lo_80": 0.1, "hi_80": 0.9, "hi_95": 0.975}
    levels |= {f"q_{100 * level:g}": level for level in asked}
    assert (np.diff(table[sorted(levels, key=levels.get)]) >= 0).all()


READERS = {
    "csv": lambda name: pd.read_csv(name, dtype={"store": str}, keep_default_na=False),
    "parquet": pd.read_parquet,
    "json": lambda name: pd.read_json(name, dtype={"store": str}, precise_float=True),
    "xlsx": lambda name: pd.read_excel(
        name, engine="openpyxl", dtype={"store": str}, keep_default_na=False
    ),
}
AWKWARD = st.from_regex(r"[a-z0é東][a-z0-9,;\"' é東]{0,6}[a-z7]", fullmatch=True)


@settings(seeded, max_examples=5)
@given(panels(AWKWARD))
def test_what_is_written_reads_back(data):
    for kind, read in READERS.items():
        table = forecast(data, output=f"out.{kind}")
        found = read(f"out.{kind}").astype({"date": table.date.dtype})
        pd.testing.assert_frame_equal(found, table, check_dtype=False, rtol=1e-12)
