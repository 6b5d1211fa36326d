"""The rows that a panel holds of its drivers."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from rnnforecast.panel import Driver, Floats, Ints, Panel, gather, spans

_CARRIED = 8  # steps


def driver_named(panel: Panel, name: str) -> Driver | None:
    return next((driver for driver in panel.drivers if driver.name == name), None)


def points(sizes: Ints) -> tuple[Ints, Ints]:
    """The series and the index of each of the first `sizes` points of every series."""
    return np.repeat(np.arange(len(sizes)), sizes), spans(np.zeros_like(sizes), sizes)[0]


def values_at(panel: Panel, driver: Driver, series: Ints, index: Ints) -> Floats:
    if driver.role == "static":
        return driver.values[series]
    return gather(driver.values, panel.driver_offsets, series, index, np.zeros(1, np.int64))[:, 0]


def carried_forward(panel: Panel, driver: Driver) -> Driver:
    """With the latest value in the first few steps of each gap."""
    is_known, rows = ~np.isnan(driver.values), np.arange(len(driver.values))
    if is_known.all():
        return driver
    is_known[panel.driver_offsets[:-1][np.diff(panel.driver_offsets) > 0]] = True
    latest = np.maximum.accumulate(np.where(is_known, rows, 0))
    return replace(driver, values=np.where(rows - latest > _CARRIED, np.nan, driver.values[latest]))


def with_driver_rows(panel: Panel, counts: Ints, more: Iterable[Driver] = ()) -> Panel:
    """Each series gets `counts` rows of its drivers, unknown where it had none, and `more`."""
    series, index = points(counts)
    drivers = (
        driver
        if driver.role == "static"
        else replace(driver, values=values_at(panel, driver, series, index))
        for driver in panel.drivers
    )
    return replace(panel, drivers=(*drivers, *more), driver_offsets=np.append(0, counts.cumsum()))


def means(values: Floats, series: Ints, count: int) -> Floats:
    """Of each of `count` series; NaN for one with no values."""
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.bincount(series[known], values[known], count) / np.bincount(series, known, count)


def units_of(panel: Panel, lengths: Ints) -> Floats:
    """The mean size of each series' first `lengths` points: what an additive effect scales with.

    It is negative for a series with no positive value, so that costs may be written either way.
    """
    head = replace(panel, drivers=()).head(lengths)
    series = np.repeat(np.arange(len(head)), head.lengths)
    signs = np.where(np.bincount(series, head.values > 0, len(head)), 1, -1)
    return signs * np.nan_to_num(means(np.abs(head.values), series, len(head)))
