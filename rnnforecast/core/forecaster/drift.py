"""Find a steady drift, as of a disk that fills. The network would damp it, as it does any trend."""

import numpy as np

from rnnforecast.core.arrays import weighted_mean
from rnnforecast.core.forecaster.windows import WindowBuilder, Windows
from rnnforecast.panel import Floats

_SIZES = (4, 2, 1, 1 / 2, 1 / 4, 1 / 8)  # of a block, in short seasons
_LEAST_SPAN = 8  # steps
# For so many of the latest blocks: the least move between two of them, over the mean move.
# The fewer they are, the more even they must be to tell a drift from a random walk.
_LEAST_MOVES = {16: 0.05, 13: 0.15, 10: 0.35, 8: 0.55, 6: 0.75}
_SAMPLES = 28  # of a block's points
_MOST_BEFORE = 0.45  # the range of earlier values, over the run's: a swing like theirs may turn
_CHANGE = 0.15  # by how much of itself a slope may change, over as long again as it has lasted
_LEAST_PACE = 0.7  # of the latest moves, over the mean one


def steady_drifts(builder: WindowBuilder, windows: Windows, history: Floats) -> Floats:
    """[window, 3]: the fields of a `Drift`, if the latest blocks' means all move one way.

    Zero for the others, and for weeks or longer steps, over which even the steadiest trends fade.
    """
    found, seasons = np.zeros((len(windows), 3)), builder.seasons
    if not seasons or (len(seasons) == 1 and seasons[0] < 60):
        return found
    for share in _SIZES:
        size = round(share * seasons[0])
        rows = np.flatnonzero((windows.cuts >= min(_LEAST_MOVES) * size) & (found[:, 0] == 0))
        if size and len(rows):
            moves = np.diff(_block_means(builder, windows[rows], size))
            latest = round(7 / min(share, 1))  # whole weeks, for data finer than daily
            found[rows] = _pace(moves, history[rows], size, latest)
    slopes, errors, spans = found.T
    errors[:] = np.hypot(errors, _CHANGE * slopes * np.minimum(builder.horizon / spans.clip(1), 2))
    return found


def _pace(moves: Floats, history: Floats, size: int, latest: int) -> Floats:
    """As `steady_drifts`, from the `latest` moves of the longest steady run of blocks."""
    found = np.zeros((len(moves), 3))
    for blocks, least in sorted(_LEAST_MOVES.items()):
        if blocks > moves.shape[1] + 1 or blocks * size < _LEAST_SPAN:
            continue
        run = moves[:, 1 - blocks :] * np.sign(moves[:, -1:])
        mean, pace = run.mean(axis=1), run[:, -latest:].mean(axis=1)
        rows = np.flatnonzero((run.min(axis=1) > least * mean) & (pace > _LEAST_PACE * mean))
        before = history[rows, : -blocks * size]
        low, high = (end.reduce(before, axis=1, initial=np.nan) for end in (np.fmin, np.fmax))
        rows = rows[~(high - low > _MOST_BEFORE * mean[rows] * blocks)]
        last = moves[rows, -min(latest, blocks - 1) :]
        errors = last.std(axis=1) / np.sqrt(last.shape[1] - 1)
        found[rows, :2], found[rows, 2] = np.c_[last.mean(axis=1), errors] / size, blocks * size
    return found


def _block_means(builder: WindowBuilder, windows: Windows, size: int) -> Floats:
    """[window, block], and NaN for a block that is mostly gaps or starts before its series."""
    starts = np.arange(-min(max(_LEAST_MOVES), int(windows.cuts.max()) // size), 0) * size
    within = np.unique(np.arange(_SAMPLES) * size // _SAMPLES)
    values = builder.panel.take(windows.series, windows.cuts, (starts[:, None] + within).ravel())
    values = values.reshape(len(windows), len(starts), -1)
    seen = np.isfinite(values)
    is_whole = (seen.mean(axis=2) > 0.5) & (starts + windows.cuts[:, None] >= 0)
    return np.where(is_whole, weighted_mean(np.nan_to_num(values), 1.0 * seen)[..., 0], np.nan)
