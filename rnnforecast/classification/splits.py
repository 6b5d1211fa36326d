"""Which labels are held out: whole sequences by turns where there are enough, else the latest."""

from dataclasses import dataclass

import numpy as np

from rnnforecast.classification.labels import Labels
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.panel import Ints, Panel

_FOLDS = 5
_FEWEST_SEQUENCES = 10
_FEWEST_POINTS = 20
_KEPT = -1
_VALIDATION, _TEST = 0, 1


@dataclass(frozen=True, kw_only=True)
class Split:
    """Each round trains a network without some groups. A group never chooses for its own score."""

    groups: Ints  # of each label
    rounds: tuple[tuple[int, ...], ...] = ((),)
    scored: tuple[int, ...] = ()
    cutoff: int | None = None  # where the split is in time: the last grid position trained on
    method: str = ""  # in words


def split_labels(labels: Labels, panel: Panel, random: np.random.Generator) -> Split:
    known = ~np.isnan(labels.values)
    counts = np.bincount(labels.series[known], minlength=len(panel))
    if labels.shape != "categorical" and np.count_nonzero(counts) >= _FEWEST_SEQUENCES:
        return _by_sequence(labels, counts, random)
    if labels.shape != "label" and known.sum() >= _FEWEST_POINTS:
        return _in_time(labels, panel)
    return Split(groups=np.full(len(known), _KEPT))


def _by_sequence(labels: Labels, counts: Ints, random: np.random.Generator) -> Split:
    """Stratified: sequences are sorted by their label, then dealt out to the folds in turn."""
    totals = np.bincount(labels.series, np.nan_to_num(labels.values), len(counts))
    dealt = random.permutation(np.flatnonzero(counts))
    means = totals[dealt] / counts[dealt]
    if labels.shape == "label" and labels.classes:
        # Holding out the only example of a class would test what was never learned.
        has_peers = np.bincount(means.astype(int))[means.astype(int)] > 1
        dealt, means = dealt[has_peers], means[has_peers]
    folds = np.full(len(counts), _KEPT)
    if len(dealt) < _FEWEST_SEQUENCES:
        return Split(groups=folds[labels.series])
    folds[dealt[np.argsort(means, kind="stable")]] = np.arange(len(dealt)) % _FOLDS
    return Split(
        groups=folds[labels.series],
        rounds=tuple((fold,) for fold in range(_FOLDS)),
        scored=tuple(range(_FOLDS)),
        method=f"{_FOLDS}-fold cross-validation over whole sequences",
    )


def _in_time(labels: Labels, panel: Panel) -> Split:
    """All series share the two cutoffs, so none can reveal another's future."""
    positions = np.arange(len(labels.values)) + (panel.starts - panel.offsets[:-1])[labels.series]
    times = positions[~np.isnan(labels.values)]
    cutoffs: list[int] = []
    for share in (0.85, 0.7 / 0.85):
        earlier = times[times < times.max()]
        if not len(earlier):
            return Split(groups=np.full(len(positions), _KEPT))
        cutoffs.append(min(int(np.quantile(times, share, method="lower")), int(earlier.max())))
        times = times[times <= cutoffs[-1]]
    return Split(
        groups=np.select([positions > cut for cut in cutoffs], [_TEST, _VALIDATION], _KEPT),
        rounds=((_VALIDATION, _TEST),),
        scored=(_TEST,),
        cutoff=cutoffs[-1],
        method="the latest part of the data",
    )


def covering(offsets: Ints, points: Ints, span: int) -> Windows:
    """Windows that hold each of these sorted points once, from the first one of each series."""
    series = np.searchsorted(offsets, points, "right") - 1
    first = points[np.searchsorted(series, series)]
    starts, rows = np.unique(first + (points - first) // span * span, return_index=True)
    return Windows(series[rows], starts - offsets[series[rows]])
