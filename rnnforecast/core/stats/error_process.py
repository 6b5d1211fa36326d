"""How long a surprise lasts: a small family of error processes, weighed against past errors.

Each step brings a normal shock. Part of it stays in the level, part bends the slope and part
fades, which spans white noise, autoregression, random walks and drifting trends.
"""

from dataclasses import dataclass
from itertools import product

import numpy as np

from rnnforecast.panel import Floats

_LASTING = [(0.0, 0.0), (0.05, 0), (0.1, 0), (0.2, 0), (0.35, 0), (0.6, 0), (1, 0)]
_LASTING += [(0.2, 0.02), (0.5, 0.1), (1, 0.05), (1, 0.3)]
_FADING = [(0, 0), (0.25, 0.5), (0.6, 0.6), (0.3, 0.9), (0.85, 0.85)]
# [process, 4]: a shock's share in the level, the slope and the fading part, and that part's decay
PROCESSES = np.array([(*lasting, *fading) for lasting, fading in product(_LASTING, _FADING)])


@dataclass
class _Memory:
    """What earlier shocks add to the next error. `shares` is [..., 4], rows of `PROCESSES`."""

    shares: Floats
    level: Floats | float = 0.0
    slope: Floats | float = 0.0
    fading: Floats | float = 0.0

    @property
    def expected(self) -> Floats | float:
        return self.level + self.fading

    def absorb(self, shock: Floats | float) -> None:
        self.slope = self.slope + self.shares[..., 1] * shock
        self.level = self.level + self.slope + self.shares[..., 0] * shock
        self.fading = self.shares[..., 3] * self.fading + self.shares[..., 2] * shock


def _deviations(steps: int) -> Floats:
    """[step, process]: the standard deviation of the error, for shocks of size one."""
    memory, echoes = _Memory(PROCESSES), np.ones((steps, len(PROCESSES)))
    for step in range(1, steps):
        memory.absorb(float(step == 1))
        echoes[step] = memory.expected
    return np.sqrt(np.cumsum(echoes**2, axis=0))


def log_likelihoods(errors: Floats) -> Floats:
    """[series, process], for standardised `errors` [origin, series, step] with NaN gaps.

    The shocks' size is fitted for each series, so intervals of the wrong width mislead nothing.
    """
    seen, deviations = ~np.isnan(errors), _deviations(errors.shape[-1])
    memory, squares = _Memory(PROCESSES), np.full((errors.shape[1], len(PROCESSES)), 1e-9)
    for step, deviation in enumerate(deviations):
        shock = np.nan_to_num(errors[..., step, None] * deviation - memory.expected)
        squares += (shock**2).sum(axis=0)
        memory.absorb(shock)
    counts = seen.sum(axis=0)
    return counts @ np.log(deviations) - counts.sum(axis=1)[:, None] * np.log(squares) / 2


def correlate(shocks: Floats, processes: np.ndarray) -> Floats:
    """Standard normal errors from independent `shocks` [series, step, path].

    `processes` [series, path] picks the row of `PROCESSES` that each path follows.
    """
    memory, errors = _Memory(PROCESSES[processes]), np.empty_like(shocks)
    for step, deviation in enumerate(_deviations(shocks.shape[1])):
        errors[:, step] = (shocks[:, step] + memory.expected) / deviation[processes]
        memory.absorb(shocks[:, step])
    return errors
