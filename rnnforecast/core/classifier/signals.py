"""A panel's drivers as numbers of about unit size, read at any step and at several scales."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rnnforecast.core.classifier.task import Channel
from rnnforecast.panel import Driver, Floats, Ints, Panel

Singles = NDArray[np.float32]

_MOST_CATEGORIES = 32
_CHANGES = 4  # between neighbouring blocks, at each width


def describe_channels(panel: Panel) -> tuple[Channel, ...]:
    return tuple(_describe(driver) for driver in panel.drivers)


def _describe(driver: Driver) -> Channel:
    known = driver.values[~np.isnan(driver.values)]
    if driver.categories is not None:
        counts = np.bincount(known.astype(np.int64))
        common = np.argsort(-counts, kind="stable")[:_MOST_CATEGORIES]
        return Channel(
            name=driver.name, categories=tuple(driver.categories[i] for i in common if counts[i])
        )
    centre, scale = centre_and_scale(known)
    return Channel(name=driver.name, centre=centre, scale=scale)


def centre_and_scale(values: Floats) -> tuple[float, float]:
    """The mean and standard deviation, winsorised."""
    if not len(values):
        return 0.0, 1.0
    tame = values.clip(*np.quantile(values, (0.005, 0.995), method="nearest"))
    spread = next((part.std() for part in (tame, values) if np.ptp(part) > 0), 1.0)
    return float(tame.mean()), float(spread)


def recode(codes: Floats, names: Sequence[str], known: Sequence[str]) -> Floats:
    """Codes into `names` as codes into `known`; NaN for a name that it lacks."""
    places = {name: place for place, name in enumerate(known)}
    table = np.array([*(places.get(name, np.nan) for name in names), np.nan], float)
    return table[np.nan_to_num(codes, nan=-1).astype(np.int64)]


def compress(values: np.ndarray) -> np.ndarray:
    """Leaves ordinary values as they are, and keeps an outlier from swamping the network."""
    return 3 * np.arcsinh(values / 3)


def standardise(values: Floats, channel: Channel) -> Floats:
    return compress((values - channel.centre) / channel.scale)


def encode(panel: Panel, channels: Sequence[Channel], *roles: str) -> Singles:
    """The drivers with these roles as [row, column], with NaN where a value is unknown."""
    drivers = {driver.name: driver for driver in panel.drivers if driver.role in roles}
    rows = len(panel) if roles == ("static",) else int(panel.driver_offsets.max(initial=0))
    columns = [np.zeros((rows, 0))]
    for channel in channels:
        if (driver := drivers.get(channel.name)) is None:
            continue
        if channel.categories is None:
            column = standardise(driver.values[:, None], channel)
        else:
            codes = recode(driver.values, driver.categories or (), channel.categories)
            column = codes[:, None] == np.arange(len(channel.categories))
        columns.append(np.where(np.isnan(driver.values)[:, None], np.nan, column))
    return np.concatenate(columns, axis=1, dtype=np.float32)


class Signals:
    """Running totals make the mean of any stretch as cheap as one value, and skip its gaps."""

    def __init__(self, panel: Panel, channels: Sequence[Channel], *roles: str) -> None:
        values = encode(panel, channels, *roles)
        self.offsets = panel.driver_offsets if len(values) else np.zeros_like(panel.offsets)
        self.totals = np.zeros((len(values) + 1, values.shape[1]))
        self.counts = np.zeros(self.totals.shape, np.int32)
        np.cumsum(np.nan_to_num(values), axis=0, dtype=np.float64, out=self.totals[1:])
        np.cumsum(~np.isnan(values), axis=0, out=self.counts[1:])

    def means(self, series: Ints, edges: Ints) -> Singles:
        """[window, step, stretch, column] between `edges` [window, step, edge]; NaN if empty."""
        first, stop = self.offsets[series, None, None], self.offsets[series + 1, None, None]
        rows = np.clip(first + edges, first, stop)
        totals, counts = (np.diff(a.take(rows, axis=0), axis=2) for a in (self.totals, self.counts))
        with np.errstate(invalid="ignore"):
            return np.divide(totals, counts, dtype=np.float32)

    def at(self, series: Ints, index: Ints) -> Singles:
        """[window, step, column] at `index` [window, step] of each series."""
        return self.means(series, index[..., None] + np.arange(2))[:, :, 0]

    def changes(self, series: Ints, index: Ints, width: int, *, causal: bool) -> Singles:
        """From each block of `width` steps to the next: around `index`, or up to it."""
        span = (_CHANGES + 1) * width
        edges = np.arange(0, span + 1, width) - (span - 1 if causal else span // 2)
        changes = np.diff(self.means(series, index[..., None] + edges), axis=2)
        return changes.reshape(*index.shape, -1)
