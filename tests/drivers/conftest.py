"""Planted effects, and the regression's view of them. No test here depends on the weights."""

import numpy as np
import pandas as pd
import pytest

from rnnforecast.data import read
from rnnforecast.drivers.adjustment import adjust
from rnnforecast.drivers.estimation import fit_drivers
from rnnforecast.forecasting.planning import make_plan
from rnnforecast.settings.model import ForecastSettings
from rnnforecast.settings.reading import ReadSettings


@pytest.fixture(scope="session")
def promotions(stores):
    """Sales rise by half under a promotion. The last seven days are the truth to be forecast."""
    data = stores(days=127)
    data["promo"] = (np.random.default_rng(5).random(len(data)) < 0.25).astype(int)
    data["sales"] *= 1 + 0.5 * data.promo
    return data, data.date > data.date.max() - pd.Timedelta(days=7)


@pytest.fixture(scope="session")
def learn():
    """Fit effects on `sales`: gives the panel, the drivers, and the sales without their effect."""

    def fit(data, *, target="sales", holidays=None, calendar=False, **roles):
        panel = read(data, ReadSettings(target=target, **roles).carrying(holidays)).panel
        settings = ForecastSettings(holidays=holidays, calendar=calendar)
        drivers = fit_drivers(panel, make_plan(panel, settings), settings)
        return panel, drivers, adjust(drivers, panel).panel.values

    return fit
