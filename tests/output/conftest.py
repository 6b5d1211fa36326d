import numpy as np
import pytest

from rnnforecast.core.forecaster.forecast import Forecast
from rnnforecast.data import read
from rnnforecast.output.tables import Prediction
from rnnforecast.settings.output import OutputSettings
from rnnforecast.settings.reading import ReadSettings


@pytest.fixture
def predicted():
    """A made-up forecast of a frame: `point` for every series, and quantile p at + 10(p - 0.5)."""

    def make(frame, point=(1.0, 2.0, 3.0), unit=1.0, reading=None, **options):
        panel = read(frame, ReadSettings(**reading or {})).panel
        settings = OutputSettings(**options)
        steps, times = panel.calendar.following(panel.ends, len(point))
        grid = np.tile(np.resize(point, steps.max()), (len(panel), 1))
        forecast = Forecast(
            point=grid,
            mean=grid,
            levels=settings.probabilities,
            quantiles=grid[..., None] + 10 * unit * (np.array(settings.probabilities) - 0.5),
            notes=np.full(len(panel), "", object),
        )
        return Prediction(
            panel=panel, forecast=forecast, steps=steps, times=times, settings=settings
        )

    return make
