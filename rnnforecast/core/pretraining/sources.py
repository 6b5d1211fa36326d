"""Real series to pretrain on, and the windows drawn from them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rnnforecast.core.forecaster.dates import GridDays
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.panel import Floats, RaggedSeries

_MOST_POINTS = 20_000  # that one series counts for


@dataclass(frozen=True)
class Source:
    name: str
    data: RaggedSeries
    seasons: tuple[float, ...]
    dates: GridDays | None

    @cached_property
    def frequency(self) -> str:
        short = self.seasons[0] if self.seasons else 1
        if len(self.seasons) < 2:
            return {1: "yearly", 4: "quarterly", 52: "weekly"}.get(round(short), "monthly")
        return "daily" if short <= 7 else "hourly" if short <= 24 else "minutes"

    def room(self, history: int, horizon: int) -> np.ndarray:
        """For each series, the cuts with so much history and half the horizon after them."""
        return (self.data.lengths - history - horizon // 2).clip(0, _MOST_POINTS)

    def windows(
        self, random: np.random.Generator, count: int, history: int, horizon: int
    ) -> Windows:
        weights = self.room(history, horizon) ** 0.7
        series = random.choice(len(weights), 2 * count, p=weights / weights.sum())
        cuts = random.integers(history, self.data.lengths[series] - horizon // 2)
        # Fewer of those that lie in a long gap.
        nearby = self.data.take(series, cuts, np.array([-3, -1, 0, horizon // 4]))
        order = np.argsort(np.isnan(nearby).sum(axis=1) > 2, kind="stable")[:count]
        return Windows(series[order], cuts[order])


def choose_source(
    random: np.random.Generator,
    sources: Sequence[Source],
    frequency: str,
    history: int,
    horizon: int,
) -> Source | None:
    """By the cube root of its size, so that large sources do not drown the others."""
    fitting = [source for source in sources if source.frequency == frequency]
    weights = np.cbrt([source.room(history, horizon).sum() for source in fitting])
    return (
        fitting[random.choice(len(fitting), p=weights / weights.sum())] if weights.any() else None
    )


def upsampled(random: np.random.Generator, values: Floats, factor: int) -> Floats:
    """[row, step] with `factor` steps for each: straight lines between them, and noise on top.

    Few real series are finer than hourly, so hourly ones stand in for more.
    """
    rows, count = values.shape
    padded = np.pad(values, ((0, 0), (1, 1)), mode="edge")
    place = (np.arange(count * factor) + 0.5) / factor + 0.5
    before, share = place.astype(np.int64), place % 1
    lines = padded[:, before] * (1 - share) + padded[:, before + 1] * share
    # The noise follows the series' own roughness, and hides that a line points to the next value.
    bends = np.abs(np.diff(padded, 2))
    sizes = (
        np.nansum(bends, axis=1, keepdims=True) / np.isfinite(bends).sum(axis=1).clip(1)[:, None]
    )
    sizes = sizes / 2 + np.repeat(np.nan_to_num(bends), factor, axis=1) / 2
    noise = random.standard_t(5, lines.shape) * np.exp(random.uniform(-2.3, 0, (rows, 1)))
    noisy = lines + noise * sizes * (lines != 0)
    return np.where((values < 0).any(axis=1, keepdims=True), noisy, np.abs(noisy))
