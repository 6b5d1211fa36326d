"""The forecaster's fixed sizes and its quantile levels."""

import numpy as np

from rnnforecast.core.forecaster import inputs

# Stored weights depend on these sizes and on the features behind them.
PATCH = 8  # time steps in one step of the recurrence
CHANNELS, SUMMARY, BASES = len(inputs.CHANNELS), len(inputs.SUMMARY), len(inputs.BASES)
ENCODED = 64  # steps of history that the shipped recurrence takes; other inputs sum up the rest
STEP_WIDTH = 64  # of the readout's last hidden layer, which works one time step at a time
# [step, curve]: a state reaches the steps of its patch as a level, a tilt and a bend. Weights of
# their own for every step would leave a jitter in forecasts that should be smooth.
CURVES = np.cos(np.pi * np.outer(np.arange(PATCH) + 0.5, range(3)) / PATCH) * [1, 0.6, 0.45]
DETAILS = 4  # of those units also get weights for each step, for patterns that no profile holds
_LOWER = (0.005, 0.025, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4)
LEVELS = (*_LOWER, 0.5, *(round(1 - level, 3) for level in reversed(_LOWER)))
MEDIAN = len(_LOWER)
SHAPE_OUTPUTS = 3 + len(LEVELS) - 1  # spread, shift and mean; gaps between quantiles
OUTPUTS = BASES + SHAPE_OUTPUTS
