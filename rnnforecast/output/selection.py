"""Which of many series to draw."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rnnforecast.errors import InputError, suggestion
from rnnforecast.panel import Floats, Ints, Panel

_DRAWN = 6
_RECENT = 64  # steps over which a series' size is taken


def series_to_draw(
    panel: Panel, names: Sequence[str] = (), *, among: Ints | None = None
) -> list[int]:
    """Those named; or else all of a few, and the largest of many, each target in turn."""
    if names:
        return _named(panel, names)
    series = np.arange(len(panel)) if among is None else np.unique(among)
    if len(series) <= _DRAWN:
        return series.tolist()
    recent = panel.take(series, panel.lengths[series], np.arange(-_RECENT, 0))
    sizes = np.nansum(np.abs(recent), axis=1)
    return series[largest_first(panel.select(series), sizes)[:_DRAWN]].tolist()


def largest_first(panel: Panel, sizes: Floats) -> Ints:
    """Each target takes its turn, and series that ended before most of the others go last."""
    is_closed = panel.ends < np.quantile(panel.ends, 0.75, method="lower")
    order = np.lexsort((-sizes, is_closed))
    targets = pd.factorize(panel.targets)[0][order]
    turns = pd.Series(targets).groupby(targets).cumcount().to_numpy()
    return order[np.argsort(turns, kind="stable")]


def _named(panel: Panel, names: Sequence[str]) -> list[int]:
    known = {panel.name(index): index for index in range(len(panel))}
    for name in names:
        if name not in known:
            hint = suggestion(name, known) or f' Names look like "{panel.name(0)}".'
            raise InputError(f'--plot-series: there is no series "{name}".{hint}')
    return [known[name] for name in dict.fromkeys(names)]
