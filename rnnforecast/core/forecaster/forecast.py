"""A forecast as arrays, on the grid that follows each series' last point."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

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


def stacked(parts: Sequence[Forecast]) -> Forecast:
    """Forecasts of the same steps and levels, one below the other."""
    names = [name for name, value in vars(parts[0]).items() if isinstance(value, np.ndarray)]
    joined: Any = {name: np.concatenate([getattr(p, name) for p in parts]) for name in names}
    return replace(parts[0], **joined)
