import numpy as np
import pandas as pd
import pytest
import torch

from rnnforecast.core.arrays import interpolated


@pytest.mark.parametrize("convert", [np.asarray, torch.from_numpy], ids=["numpy", "torch"])
def test_gaps_are_interpolated_as_pandas_does(convert):
    random = np.random.default_rng(0)
    values = np.where(random.random((30, 20)) < 0.5, np.nan, random.normal(size=(30, 20)))
    found = interpolated(convert(np.nan_to_num(values)), convert(1.0 * np.isfinite(values)))
    np.testing.assert_allclose(found, pd.DataFrame(values).interpolate(axis=1).fillna(0))
