"""Simple rules to measure the classifier against. Each predicts as it does: [point, output]."""

import numpy as np

from rnnforecast.classification.labels import Labels
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.panel import Floats, Ints


def baselines(labels: Labels, seen: Floats, origins: Windows, ahead: Ints) -> dict[str, Floats]:
    """Fitted to `seen`: the labels, with NaN where held out. Points lie `ahead` of `origins`."""
    known = seen[~np.isnan(seen)]
    if labels.classes is None:
        return {"median": np.full((len(ahead), 1), np.median(known))}
    prior = _shares(np.bincount(known.astype(int), minlength=len(labels.classes)) + 0.5)
    if labels.shape != "categorical":
        return {"majority": np.tile(prior, (len(ahead), 1))}
    return {
        "most_frequent": _own_frequencies(labels, seen, prior, origins.series),
        "markov": _markov(labels, seen, prior, origins, ahead),
    }


def _own_frequencies(labels: Labels, seen: Floats, prior: Floats, series: Ints) -> Floats:
    """Each series' own frequencies. The prior counts as one more observation."""
    series, places = np.unique(series, return_inverse=True)
    used = ~np.isnan(seen) & np.isin(labels.series, series)
    counts = np.tile(prior, (len(series), 1))
    np.add.at(counts, (np.searchsorted(series, labels.series[used]), seen[used].astype(int)), 1)
    return _shares(counts)[places]


def _markov(labels: Labels, seen: Floats, prior: Floats, origins: Windows, ahead: Ints) -> Floats:
    """One first-order chain for all series, run on from the last state before each cut."""
    pairs = np.flatnonzero(~np.isnan(seen[:-1] + seen[1:]) & (np.diff(labels.series) == 0))
    counts = np.tile(prior, (len(prior), 1))
    np.add.at(counts, (seen[pairs].astype(int), seen[pairs + 1].astype(int)), 1)
    transitions = _shares(counts)

    first = labels.offsets[origins.series]
    known = np.append(-1, np.flatnonzero(~np.isnan(labels.values)))
    last = known[np.searchsorted(known, first + origins.cuts) - 1]
    states, places = np.unique(
        np.where(last >= first, labels.values[last], -1), return_inverse=True
    )
    belief = np.where(states[:, None] >= 0, states[:, None] == np.arange(len(prior)), prior)
    beliefs = [belief := belief @ transitions for _ in range(ahead.max() + 1)]
    return np.array(beliefs)[ahead, places]


def _shares(counts: np.ndarray) -> Floats:
    return counts / counts.sum(axis=-1, keepdims=True)
