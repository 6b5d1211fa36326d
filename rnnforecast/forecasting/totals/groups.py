"""Which series each total runs over, and the totals as series of their own."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rnnforecast.data.cells.names import mentions
from rnnforecast.data.date_ranges import series_attributes
from rnnforecast.data.table import folded
from rnnforecast.errors import InputError, suggestion
from rnnforecast.panel import Floats, Ints, Panel
from rnnforecast.settings.totals import ALL, TotalSettings

Names = NDArray[np.object_]

_LEVEL_WORDS = (
    *("temp", "temperature", "humidity", "pressure", "speed", "latency", "level", "index"),
    *("price", "close", "rate", "ratio", "share", "percent", "pct", "average", "avg", "mean"),
    *("balance", "inventory", "headcount", "occupancy", "utilisation", "utilization", "cpu"),
    *("memory", "disk"),
)
_HISTORY = 1000  # steps of a total's past, which is kept only to be drawn


@dataclass(frozen=True)
class Grouping:
    """One way to split all the series into groups."""

    codes: Ints  # [series]: its group, numbered from zero
    kept: tuple[str, ...] = ()  # the id columns whose value names a group

    @cached_property
    def sizes(self) -> Ints:
        return np.bincount(self.codes)

    @cached_property
    def leaders(self) -> Ints:
        """One series of each group."""
        return self._order[self._firsts]

    def sum(self, values: np.ndarray) -> Floats:
        """From [series, ...] to [group, ...]."""
        return np.add.reduceat(values[self._order], self._firsts, dtype=float)

    @cached_property
    def _order(self) -> Ints:
        return np.argsort(self.codes, kind="stable")

    @cached_property
    def _firsts(self) -> Ints:
        return np.cumsum(self.sizes) - self.sizes


def holds_levels(panel: Panel) -> bool:
    """Whether the targets are named as readings, such as a price, whose sum would mean nothing."""
    names = set(panel.targets.tolist())
    return all(name in panel.percentages or mentions(name, *_LEVEL_WORDS) for name in names)


def groupings(panel: Panel, settings: TotalSettings) -> tuple[Panel, list[Grouping]]:
    """The grand total, then each --total-by. In the panel, an attribute they use becomes an id.

    Different targets are added up only where there are no ids: each column is then a series.
    """
    if not settings.totals and not settings.total_by:
        return panel, []
    columns = dict(_column(panel, name) for name in settings.total_by)
    attributes = {name: values for name, values in columns.items() if name not in panel.ids}
    panel = replace(panel, ids=attributes | panel.ids)
    _check_addable(panel)
    targets = pd.factorize(panel.targets)[0] if panel.ids else np.zeros(len(panel), np.int64)
    found = [Grouping(targets)]
    for name, values in columns.items():
        codes = pd.factorize(pd.factorize(values)[0] * (targets.max() + 1) + targets)[0]
        if len(panel.ids) > 1:  # or else each group is one of the series
            found.append(Grouping(codes, (name,)))
    return panel, found


def with_totals(panel: Panel, found: list[Grouping], history: int = _HISTORY) -> Panel:
    """A series for each total, and then the panel's own."""
    if not found:
        return panel
    steps = np.arange(-min(history, int(panel.lengths.max())), 0)
    recent = panel.take(np.arange(len(panel)), panel.lengths, steps)
    recent[steps < -panel.lengths[:, None]] = 0  # a series adds nothing before it starts
    past = np.concatenate([grouping.sum(recent) for grouping in found])

    def after_totals(values: np.ndarray | None) -> np.ndarray | None:
        return None if values is None else np.pad(values, (len(past), 0))

    def names(values: Names, kept: list[bool]) -> Names:
        parts = [
            np.where(keep, values[g.leaders], ALL) for g, keep in zip(found, kept, strict=True)
        ]
        return np.concatenate([*parts, values])

    return replace(
        panel,
        values=np.append(past, panel.values),
        offsets=np.append(np.arange(len(past)) * len(steps), past.size + panel.offsets),
        starts=np.append(np.full(len(past), panel.ends[0] + 1 - len(steps)), panel.starts),
        ids={name: names(ids, [name in g.kept for g in found]) for name, ids in panel.ids.items()},
        targets=names(panel.targets, [bool(panel.ids)] * len(found)),
        drivers=(),
        day_shifts=after_totals(panel.day_shifts),
        discontinued=after_totals(panel.discontinued),
        so_far=None,
        driver_offsets=np.zeros(0, np.int64),
    )


def _column(panel: Panel, typed: str) -> tuple[str, Names]:
    known = series_attributes(panel) | panel.ids
    for name, values in known.items():
        if folded(name) == folded(typed):
            return name, values
    raise InputError(
        f'--total-by "{typed}" is neither an id nor a --static column.{suggestion(typed, known)} '
        f"The ids are {', '.join(panel.ids) or 'none'}: name each one with --id."
    )


def _check_addable(panel: Panel) -> None:
    if len(panel) == 1:
        raise InputError(
            "There is one series, and so nothing to add it to. "
            "For its sum over time, use --horizon-total."
        )
    if len(early := np.flatnonzero(panel.ends < panel.ends.max())):
        raise InputError(
            f"Totals need every forecast to cover the same times, but the history of "
            f"{panel.names(early)} ends early. Forecast all from the data's last time "
            "with --origin common, under which a series that has stopped adds nothing."
        )
    for name, ids in panel.ids.items():
        if (ids == ALL).any():
            raise InputError(
                f'Column "{name}" has a series named "{ALL}", which is what totals are called. '
                "If it is a total, leave it out of the data; if not, rename it."
            )
