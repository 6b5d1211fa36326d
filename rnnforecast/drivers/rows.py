"""The rows that a panel holds of its drivers."""

from dataclasses import replace

import numpy as np

from rnnforecast.panel import Driver, Floats, Ints, Panel, gather, spans


def driver_named(panel: Panel, name: str) -> Driver | None:
    return next((driver for driver in panel.drivers if driver.name == name), None)


def values_at(panel: Panel, driver: Driver, series: Ints, index: Ints) -> Floats:
    if driver.role == "static":
        return driver.values[series]
    return gather(driver.values, panel.driver_offsets, series, index, np.zeros(1, np.int64))[:, 0]


def with_driver_rows(panel: Panel, counts: Ints) -> Panel:
    """Each series gets `counts` rows of its drivers, unknown where it had none."""
    index, offsets = spans(np.zeros_like(counts), counts)
    series = np.repeat(np.arange(len(panel)), counts)
    drivers = (
        driver
        if driver.role == "static"
        else replace(driver, values=values_at(panel, driver, series, index))
        for driver in panel.drivers
    )
    return replace(panel, drivers=tuple(drivers), driver_offsets=offsets)
