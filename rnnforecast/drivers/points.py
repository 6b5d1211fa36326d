"""The points of a panel that effects are fitted on, in batches of a bounded size."""

from dataclasses import dataclass

import numpy as np

from rnnforecast.drivers.dates import source_of
from rnnforecast.drivers.rows import values_at
from rnnforecast.panel import Driver, Floats, Ints, Panel, spans

_LEAST_POINTS = 5
_SERIES_AT_ONCE = 500


@dataclass(frozen=True)
class Points:
    """Observed points of a panel, series by series and in time order."""

    series: Ints
    index: Ints
    values: Floats

    @classmethod
    def latest(cls, panel: Panel, chosen: Ints) -> "Points":
        counts = np.minimum(panel.lengths[chosen], _points_at_once(panel) // 2)
        series, index = np.repeat(chosen, counts), spans(panel.lengths[chosen] - counts, counts)[0]
        values = panel.values[panel.offsets[series] + index]
        return cls(series, index, values).where(~np.isnan(values))

    def where(self, kept: np.ndarray) -> "Points":
        return Points(self.series[kept], self.index[kept], self.values[kept])

    def of(self, panel: Panel, driver: Driver) -> Floats:
        return values_at(panel, driver, self.series, self.index)


def sample_points(panel: Panel) -> Points:
    """Enough to tell what kind of column each driver is."""
    batches = in_batches(panel)
    return Points.latest(panel, batches[0] if batches else np.arange(len(panel)))


def in_batches(panel: Panel) -> list[Ints]:
    """The series that vary, in random groups of a size that one fit can hold."""
    points = Points.latest(panel, np.arange(len(panel)))
    changes = (np.diff(points.values) != 0) & (np.diff(points.series) == 0)
    varies = np.bincount(points.series[1:], changes, len(panel)) > 0
    counts = np.bincount(points.series, minlength=len(panel))
    chosen = np.random.default_rng(0).permutation(
        np.flatnonzero(varies & (counts >= _LEAST_POINTS))
    )
    if not len(chosen):
        return []
    count = max(
        -(-counts[chosen].sum() // _points_at_once(panel)), -(-len(chosen) // _SERIES_AT_ONCE)
    )
    return [np.sort(batch) for batch in np.array_split(chosen, count)]


def _points_at_once(panel: Panel) -> int:
    """Each driver brings dozens of columns, and the regression holds several copies of them."""
    sources = {source_of(driver.name) for driver in panel.drivers if driver.role != "static"}
    return int(np.clip(180_000 // max(len(sources), 1), 10_000, 60_000))
