import pytest

import rnnforecast


@pytest.fixture(scope="package")
def trained(stores):
    return rnnforecast.train(stores(), horizon=7, steps=2)
