"""The intervals of one forecast, as a chart shades them."""

from collections.abc import Iterable

import numpy as np

from rnnforecast.core.forecaster.forecast import Forecast
from rnnforecast.panel import Floats
from rnnforecast.settings.output import interval_bounds

Bands = dict[float, tuple[Floats, Floats]]  # coverage in percent -> the low and high bounds


def bands_of(forecast: Forecast, row: int, levels: Iterable[float]) -> Bands:
    """Narrowest first."""
    bands = {}
    for level in sorted(levels):
        low, high = interval_bounds(level)
        bands[level] = forecast.quantile(low)[row], forecast.quantile(high)[row]
    return {level: ends for level, ends in bands.items() if not np.isnan(ends).all()}
