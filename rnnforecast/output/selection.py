"""Which of many series to draw."""

from collections.abc import Sequence

import numpy as np

from rnnforecast.errors import InputError, suggestion
from rnnforecast.panel import Ints, Panel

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
    order = series[np.argsort(-np.nansum(np.abs(recent), axis=1), kind="stable")]
    order = open_first(panel, order)
    by_target = [
        order[panel.targets[order] == target] for target in dict.fromkeys(panel.targets.tolist())
    ]
    turns = [int(rows[turn]) for turn in range(_DRAWN) for rows in by_target if turn < len(rows)]
    return turns[:_DRAWN]


def open_first(panel: Panel, series: Ints) -> Ints:
    """In the same order, except that those which ended before most of the others go last."""
    is_closed = panel.ends[series] < np.quantile(panel.ends, 0.75, method="lower")
    return series[np.argsort(is_closed, kind="stable")]


def _named(panel: Panel, names: Sequence[str]) -> list[int]:
    known = {panel.name(index): index for index in range(len(panel))}
    for name in names:
        if name not in known:
            hint = suggestion(name, known) or f' Names look like "{panel.name(0)}".'
            raise InputError(f'--plot-series: there is no series "{name}".{hint}')
    return [known[name] for name in dict.fromkeys(names)]
