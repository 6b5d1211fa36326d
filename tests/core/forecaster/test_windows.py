import numpy as np
import pytest
from threadpoolctl import ThreadpoolController

from rnnforecast.core.forecaster.batch import map_arrays
from rnnforecast.core.forecaster.windows import WindowBuilder, Windows


def test_a_batch_made_in_blocks_is_the_batch_made_at_once(make_panel, monkeypatch):
    panel = make_panel(*np.random.default_rng(0).normal(50, 5, size=(2, 200)))
    builder = WindowBuilder(panel=panel, lookback=32, horizon=5, seasons=(7.0,), find_cycles=False)
    windows = Windows(np.arange(7) % 2, np.arange(100, 170, 10))
    periods = builder.periods(windows)
    whole = builder.batch(windows, periods)
    monkeypatch.setattr("rnnforecast.core.forecaster.windows._POINTS_AT_ONCE", 600)  # 3 windows

    def same(blocked, at_once):
        np.testing.assert_allclose(blocked, at_once, rtol=1e-4, atol=1e-4)
        return blocked

    map_arrays(same, builder.batch(windows, periods), whole)


def test_making_a_batch_leaves_the_other_cores_to_torch(make_panel, monkeypatch):
    libraries = ThreadpoolController().select(user_api="blas").lib_controllers
    numpys = [library for library in libraries if "numpy" in library.filepath]
    if not numpys:
        pytest.skip("NumPy brings no BLAS of its own here")
    seen, features = [], WindowBuilder.features

    def watched(*arguments):
        seen.append(numpys[0].num_threads)
        return features(*arguments)

    monkeypatch.setattr(WindowBuilder, "features", watched)
    panel = make_panel(np.arange(50.0))
    builder = WindowBuilder(panel=panel, lookback=16, horizon=4, seasons=(), find_cycles=False)
    windows = Windows(np.array([0]), np.array([40]))
    with ThreadpoolController().limit(limits=2, user_api="blas"):
        builder.batch(windows, builder.periods(windows))
        assert (seen, numpys[0].num_threads) == ([1], 2)
