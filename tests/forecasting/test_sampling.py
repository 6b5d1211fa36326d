"""Sample paths, as `forecast` and `predict` give them."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import rnnforecast
from rnnforecast.errors import InputError


def long_form(**series):
    parts = [
        pd.DataFrame({"id": name, "step": np.arange(len(values)), "y": values})
        for name, values in series.items()
    ]
    return pd.concat(parts)


def paths_of(table):
    return table.filter(regex=r"^sample_\d+$").to_numpy()


def shares_below(table, columns):
    return [(paths_of(table) < table[[column]].to_numpy()).mean() for column in columns]


@pytest.fixture(scope="module")
def mixed():
    random = np.random.default_rng(0)
    return long_form(noise=random.normal(size=400), walk=random.normal(size=400).cumsum())


def test_paths_follow_the_other_columns_and_leave_them_alone(weekly):
    plain = rnnforecast.forecast(weekly(), details=True)
    table = rnnforecast.forecast(weekly(), details=True, samples=2)
    assert list(table) == [*plain, "sample_1", "sample_2"]
    pd.testing.assert_frame_equal(table[list(plain)], plain)


def test_paths_have_the_calibrated_quantiles(mixed):
    trained = rnnforecast.train(mixed, horizon=12, steps=0, decoder="recursive")
    widened = replace(trained.model, calibration=trained.model.calibration * 3)
    table = rnnforecast.predict(replace(trained, model=widened), mixed, samples=4000)
    shares = shares_below(table, ["lo_95", "lo_80", "forecast", "hi_80", "hi_95"])
    assert shares == pytest.approx([0.025, 0.1, 0.5, 0.9, 0.975], abs=0.015)


def test_a_random_walks_steps_move_together_and_those_of_noise_do_not(mixed):
    table = rnnforecast.forecast(mixed, horizon=12, samples=2000)
    noise, walk = (np.corrcoef(paths_of(rows)) for _, rows in table.groupby("id"))
    assert abs(noise[10, 11]) < 0.25
    assert walk[10, 11] == pytest.approx(np.sqrt(11 / 12), abs=0.06)
    assert walk[2, 11] == pytest.approx(np.sqrt(3 / 12), abs=0.25)


def test_the_seed_and_the_series_alone_decide_its_paths(mixed):
    def walk(data, **options):
        return paths_of(
            rnnforecast.forecast(data, id="id", samples=5, **options).query("id == 'walk'")
        )

    np.testing.assert_array_equal(walk(mixed), walk(mixed))
    np.testing.assert_allclose(walk(mixed.query("id == 'walk'")), walk(mixed), atol=0.01)
    assert (walk(mixed, seed=1) != walk(mixed)).all()


def test_equal_series_get_unrelated_paths():
    values = np.random.default_rng(0).normal(size=50)
    first, second = paths_of(
        rnnforecast.forecast(long_form(a=values, b=values), horizon=1, samples=2000)
    )
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.1


def test_paths_keep_within_the_bounds(mixed):
    paths = paths_of(rnnforecast.forecast(mixed, samples=200, min=-0.5, max=0.75))
    assert (paths.min(), paths.max()) == (-0.5, 0.75)


def test_paths_of_sparse_counts_are_counts():
    counts = long_form(part=np.random.default_rng(0).poisson(0.6, 200))
    table = rnnforecast.forecast(counts, samples=1000)
    paths = paths_of(table)
    assert (paths.min(), (paths % 1).max()) == (0, 0)
    assert paths.mean() == pytest.approx(table.forecast.mean(), rel=0.25)


@pytest.mark.filterwarnings("error")
def test_short_constant_and_gappy_series_get_paths():
    gappy = np.r_[np.full(30, np.nan), 1, 2, np.full(20, np.nan), 3]
    data = long_form(single=[4.0], constant=np.full(40, 7.0), gappy=gappy)
    assert np.isfinite(paths_of(rnnforecast.forecast(data, time="step", samples=20))).all()


def test_too_many_values_are_refused(mixed):
    with pytest.raises(InputError, match="the limit is 50,000,000"):
        rnnforecast.forecast(mixed, horizon=3000, samples=10_000)


def test_the_command_line_writes_paths(cli, weekly):
    weekly().to_csv("sales.csv", index=False)
    table = cli("forecast", "sales.csv", "--samples", 3, "--seed", 7).table
    expected = rnnforecast.forecast("sales.csv", samples=3, seed=7)
    np.testing.assert_allclose(paths_of(table), paths_of(expected))
