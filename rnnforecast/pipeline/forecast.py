"""A forecast as arrays, on the grid that follows each series' last point."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from rnnforecast.panel import Floats


@dataclass(frozen=True, kw_only=True)
class Forecast:
    point: Floats  # [series, step]: the median or the mean, as asked
    mean: Floats  # [series, step]
    levels: tuple[float, ...]  # probabilities, ascending
    quantiles: Floats  # [series, step, level]
    notes: NDArray[np.object_]  # [series]: why a rule replaced the network, or ""
    # [series]: counts that are often zero. Empty for a forecast that no network made.
    is_intermittent: NDArray[np.bool_] = field(default_factory=lambda: np.zeros(0, bool))

    def quantile(self, level: float) -> Floats:
        return self.quantiles[..., int(np.abs(np.array(self.levels) - level).argmin())]
