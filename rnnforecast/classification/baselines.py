"""Simple rules to measure the network against. Each answers as it does: [point, output]."""

import numpy as np

from rnnforecast.classification.labels import Truth
from rnnforecast.classification.trials import Points
from rnnforecast.panel import Floats


def baselines(truth: Truth, taught: np.ndarray, points: Points) -> dict[str, Floats]:
    """The rules for this shape, fitted to the answers marked as `taught`."""
    values = np.where(taught, truth.values, np.nan)
    known, count = values[~np.isnan(values)], len(points.actual)
    if truth.classes is None:
        return {"median": np.full((count, 1), np.median(known))}
    overall = _shares(np.bincount(known.astype(int), minlength=len(truth.classes)) + 0.5)
    if truth.shape != "categorical":
        return {"majority": np.tile(overall, (count, 1))}
    return {
        "most_frequent": _own_frequencies(truth, values, overall, points),
        "markov": _markov(truth, values, overall, points),
    }


def _own_frequencies(truth: Truth, values: Floats, overall: Floats, points: Points) -> Floats:
    """Each series' own frequencies. The overall ones count as one more observation."""
    series, places = np.unique(points.windows.series, return_inverse=True)
    owners = truth.owners
    used = ~np.isnan(values) & np.isin(owners, series)
    counts = np.tile(overall, (len(series), 1))
    np.add.at(counts, (np.searchsorted(series, owners[used]), values[used].astype(int)), 1)
    return _shares(counts)[places[points.rows]]


def _markov(truth: Truth, values: Floats, overall: Floats, points: Points) -> Floats:
    """One first-order chain for all series, run on from the last state before each cut."""
    pairs = np.flatnonzero(~np.isnan(values[:-1] + values[1:]) & (np.diff(truth.owners) == 0))
    counts = np.tile(overall, (len(overall), 1))
    np.add.at(counts, (values[pairs].astype(int), values[pairs + 1].astype(int)), 1)
    transitions = _shares(counts)

    first = truth.offsets[points.windows.series]
    known = np.append(-1, np.flatnonzero(~np.isnan(truth.values)))
    last = known[np.searchsorted(known, first + points.windows.cuts) - 1]
    state = truth.values[last, None] == np.arange(len(overall))
    belief = np.where((last >= first)[:, None], state, overall)
    beliefs = [belief := belief @ transitions for _ in range(points.ahead.max() + 1)]
    return np.array(beliefs)[points.ahead, points.rows]


def _shares(counts: np.ndarray) -> Floats:
    return counts / counts.sum(axis=-1, keepdims=True)
