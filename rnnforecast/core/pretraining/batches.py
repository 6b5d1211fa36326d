"""Batches of real and generated windows, in the mix of frequencies and lengths to pretrain on."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from rnnforecast.core.forecaster.batch import Batch, join_batches
from rnnforecast.core.forecaster.dates import GridDays
from rnnforecast.core.forecaster.features import LOG_BIAS, history_length
from rnnforecast.core.forecaster.sizes import ENCODED
from rnnforecast.core.forecaster.windows import WindowBuilder, Windows
from rnnforecast.core.pretraining.augmentation import augment
from rnnforecast.core.pretraining.draws import Draws
from rnnforecast.core.pretraining.machines import generate_metrics
from rnnforecast.core.pretraining.series import Seasonality, generate, generate_steady
from rnnforecast.core.pretraining.sources import Source, choose_source, upsampled
from rnnforecast.panel import Floats, Ints, RaggedSeries


@dataclass(frozen=True)
class _Shape:
    lookback: int
    horizon: int
    batches: int  # in each pass
    frequencies: str  # drawn from evenly
    encoded: int = ENCODED


_SHAPES = (
    _Shape(8, 16, 6, "yearly monthly weekly weekly daily any"),
    _Shape(24, 8, 19, "yearly yearly quarterly any"),
    _Shape(48, 16, 24, "yearly yearly quarterly quarterly quarterly monthly daily any"),
    _Shape(72, 24, 18, "quarterly monthly monthly monthly weekly daily any"),
    _Shape(112, 24, 36, "quarterly monthly monthly monthly weekly weekly weekly daily any"),
    _Shape(112, 64, 4, "yearly quarterly monthly monthly weekly"),
    _Shape(112, 24, 2, "monthly weekly daily any", encoded=0),
    _Shape(192, 32, 44, "weekly daily daily daily daily daily daily hourly any"),
    _Shape(256, 32, 3, "daily daily hourly any", encoded=0),
    _Shape(224, 64, 15, "weekly daily daily daily hourly any"),
    _Shape(336, 24, 26, "hourly hourly hourly hourly hourly hourly minutes minutes any"),
    _Shape(336, 48, 42, "hourly hourly hourly hourly hourly minutes minutes minutes minutes any"),
    _Shape(512, 48, 2, "hourly minutes any", encoded=0),
    _Shape(512, 144, 8, "hourly hourly minutes minutes daily any"),
    _Shape(512, 368, 4, "daily daily hourly any"),
    _Shape(512, 720, 2, "hourly minutes any"),
    _Shape(512, 1440, 1, "minute minutes hourly"),
)
LONGEST_HORIZON = max(shape.horizon for shape in _SHAPES)
_PASSES = 3  # over each window, since making one costs as much as learning from it
ROUND = _PASSES * sum(shape.batches for shape in _SHAPES)
_GROUP = 64  # windows that share a source
# For each frequency: the share of real windows, and the least lookback that stands for a long
# history. A shorter one stands for a history that short.
_REAL = {
    "yearly": (0.03, 48),
    "quarterly": (0.13, 48),
    "monthly": (0.25, 112),
    "weekly": (0.55, 112),
    "daily": (0.62, 192),
    "hourly": (0.75, 336),
    "minutes": (0.35, 336),
}
_UPSAMPLED = 0.45  # the share of the other windows of minutes that come from real hours
_STEADY = 0.3  # the share of generated windows that are plain but for their events
# The share of generated windows that are a machine's metrics.
_MACHINES = {"daily": 0.04, "hourly": 0.2, "minutes": 0.55, "minute": 0.45, "none": 0.3}
_ANY = ("monthly", "weekly", "daily", "daily", "hourly", "minutes", "free", "free", "free", "none")


@dataclass(frozen=True)
class Round:
    """Windows for `ROUND` steps, which depend on the seed, the number and the sources alone."""

    pools: list[Batch]  # one for each shape
    random: np.random.Generator

    @classmethod
    def make(cls, seed: int, number: int, batch_size: int, sources: Sequence[Source]) -> "Round":
        random, pools = np.random.default_rng([seed, number]), []
        for shape in _SHAPES:
            # The longest windows come in smaller batches, to keep the cost of a step even.
            size = max(1, batch_size * 80 // max(80, shape.horizon + shape.lookback // 16))
            groups = max(min(4, size), size * shape.batches // _GROUP)
            count = -(-size * shape.batches // groups)
            pools.append(
                join_batches([_group(random, shape, count, sources) for _ in range(groups)])
            )
        return cls(pools, random)

    def batches(self) -> Iterator[Batch]:
        for _ in range(_PASSES):
            picks = [
                (pool, rows)
                for pool, shape in zip(self.pools, _SHAPES, strict=True)
                for rows in np.array_split(self.random.permutation(len(pool.target)), shape.batches)
            ]
            for index in self.random.permutation(len(picks)):
                yield picks[index][0].select(picks[index][1])


def validation_batches(sources: Sequence[Source], count: int) -> list[Batch]:
    """One for each source, with the usual lookback and no augmentation."""
    random, batches = np.random.default_rng(0), []
    for source in sources:
        shape = next(one for one in _SHAPES if one.lookback >= _REAL[source.frequency][1])
        history = min(shape.lookback, int(source.data.lengths.max()) // 2)
        if source.room(history, shape.horizon).any():
            windows = source.windows(random, count, history, shape.horizon)
            batches.append(_batch(shape, source, windows))
    return batches


def _group(
    random: np.random.Generator, shape: _Shape, count: int, sources: Sequence[Source]
) -> Batch:
    name = random.choice(shape.frequencies.split())
    name = random.choice(_ANY) if name == "any" else name
    real_share, usual_lookback = _REAL.get(name, (0, 192))
    is_short, least = shape.lookback < usual_lookback, shape.lookback // 2
    # Now and then the other transform, so that the network can work with either.
    bias = LOG_BIAS + random.normal(size=count) * np.exp(random.uniform(-4.6, -0.7, count))
    source = choose_source(random, sources, name, least, shape.horizon)
    if source is not None and random.random() < real_share:
        windows = source.windows(random, count, least, shape.horizon)
        if not is_short and random.random() < 0.5:
            return _batch(shape, source, windows, bias)
        seasons, dates, intensity = source.seasons, source.dates, 0.4 if is_short else 0.8
        context = shape.lookback if is_short else history_length(shape.lookback, seasons)
        steps = np.arange(-min(context, int(windows.cuts.max())), shape.horizon)
        values = source.data.take(windows.series, windows.cuts, steps)
        values[steps < -_lengths(random, shape, context, count)] = np.nan
        starts = source.data.starts[windows.series] + windows.cuts + steps[0]
    elif (
        name == "minutes" and not is_short and (found := _from_hours(random, shape, count, sources))
    ):
        (values, seasons), dates, starts, intensity = found, None, np.zeros(count, np.int64), 0.5
    else:
        seasonality = _seasonality(random, name)
        # Events are rare in quarters and years, where they would teach distrust of every trend.
        eventful = 0.15 if name in ("yearly", "quarterly") else 0.45 if is_short else 1
        is_steady = random.random() < _STEADY * eventful
        seasons, intensity = seasonality.periods, 2.0 if is_steady else 0.3 * eventful
        context = shape.lookback if is_short else history_length(shape.lookback, seasons)
        generator = generate_steady if is_steady else generate
        if random.random() < _MACHINES.get(name, 0):
            generator, intensity = generate_metrics, 1.0
        values = _generated(random, generator, seasonality, shape, context, count)
        dates = _generated_dates(random, seasonality, values.shape[1])
        starts = random.integers(1500, size=count) if dates else np.zeros(count, np.int64)

    positions = starts[:, None] + np.arange(values.shape[1])
    has_days = dates is not None and dates.week <= 7
    days = dates.days.take(positions - dates.first, mode="clip") if dates and has_days else None
    augment(random, values, shape.horizon, seasons, days, intensity)
    return _batch(shape, *_as_source(values, starts, shape.horizon, seasons, dates), bias)


def _from_hours(
    random: np.random.Generator, shape: _Shape, count: int, sources: Sequence[Source]
) -> tuple[Floats, tuple[float, ...]] | None:
    """Values [window, context + horizon] and their seasons, if the draw falls on them."""
    factor = int(random.choice([2, 2, 2, 4, 4, 6, 12]))
    least, ahead = -(-shape.lookback // factor), -(-shape.horizon // factor) + 1
    source = choose_source(random, sources, "hourly", least, ahead)
    if source is None or random.random() > _UPSAMPLED:
        return None
    seasons = tuple(factor * season for season in source.seasons)
    context = history_length(shape.lookback, seasons)
    windows, hours = source.windows(random, count, least, ahead), -(-context // factor)
    values = source.data.take(windows.series, windows.cuts, np.arange(-hours, ahead))
    first = hours * factor - context + int(random.integers(factor))
    return upsampled(random, values, factor)[:, first : first + context + shape.horizon], seasons


def _generated(
    random: np.random.Generator,
    generator: Callable[[Draws, Seasonality, torch.Tensor], torch.Tensor],
    seasonality: Seasonality,
    shape: _Shape,
    context: int,
    count: int,
) -> Floats:
    """[window, context + horizon]. A long series is costly, so it serves several origins."""
    origins, width = int(np.clip(context // 300, 1, 4)), context + shape.horizon
    series, stride = -(-count // origins), shape.horizon + 13
    extra = (origins - 1) * stride
    draw = Draws(int(random.integers(2**62)), series, width + extra)
    lengths = torch.from_numpy(_lengths(random, shape, context, series) + shape.horizon + extra)
    values = generator(draw, seasonality, lengths).numpy()
    return np.vstack([values[:, i * stride :][:, :width] for i in range(origins)])[:count]


def _lengths(random: np.random.Generator, shape: _Shape, context: int, count: int) -> Ints:
    """[window, 1], of the histories."""
    lookback, kind = shape.lookback, random.random(count)
    usual = (
        random.uniform(0.4 * lookback, 1.3 * lookback, count) if lookback > 8 else 1 + 8 * kind**2
    )
    longer = random.uniform(lookback, 1.5 * context, count)
    tiny = np.exp(random.uniform(0, math.log(lookback), count))
    lengths = np.where(
        kind > 0.96, tiny, np.where(kind < 0.8 * (context > lookback), longer, usual)
    )
    return lengths.clip(1, context).astype(np.int64)[:, None]


def _as_source(
    values: Floats, starts: Ints, horizon: int, seasons: tuple[float, ...], dates: GridDays | None
) -> tuple[Source, Windows]:
    """Rows [window, history + horizon] as series that begin at their first values."""
    length = values.shape[1] - horizon
    values[np.isnan(values[:, :length]).all(axis=1)] = np.nan
    firsts = np.isfinite(values).argmax(axis=1)
    kept = np.arange(values.shape[1]) >= firsts[:, None]
    data = RaggedSeries(values[kept], np.append(0, kept.sum(axis=1).cumsum()), starts + firsts)
    return Source("", data, seasons, dates), Windows(np.arange(len(values)), length - firsts)


def _batch(shape: _Shape, source: Source, windows: Windows, bias: Floats | None = None) -> Batch:
    builder = WindowBuilder(
        panel=source.data,
        lookback=shape.lookback,
        horizon=shape.horizon,
        seasons=source.seasons,
        find_cycles=False,
        dates=source.dates,
        encoded=shape.encoded,
    )
    return builder.batch(windows, builder.periods(windows), lookback=shape.lookback, log_bias=bias)


def _generated_dates(
    random: np.random.Generator, seasonality: Seasonality, steps: int
) -> GridDays | None:
    count, first = steps + 1700, int(random.integers(7000))
    if seasonality.kind == "daily":
        week, days = round(seasonality.periods[0]), first + np.arange(2 * count)
        return GridDays(0, days[(days + 3) % 7 < week][:count], week)
    if seasonality.kind == "free" and random.random() < 0.6:  # daily, with a cycle of its own
        return GridDays(0, first + np.arange(count), 7)
    is_weekly = seasonality.kind == "coarse" and max(seasonality.periods, default=0) > 50
    return GridDays(0, first + 7 * np.arange(count), 1) if is_weekly else None


def _seasonality(random: np.random.Generator, name: str) -> Seasonality:
    coarse = {"yearly": (), "quarterly": (4.0,), "monthly": (12.0,), "weekly": (365.25 / 7,)}
    if name == "weekly" and random.random() < 0.15:
        return Seasonality("coarse", (365.25 / 28, 365.25 / 7))
    if name in coarse:
        return Seasonality("coarse", coarse[name])
    kept = 1 if random.random() < 0.1 else 2  # as when --season names one
    if name == "daily":
        week = float(random.choice([7, 7, 7, 7, 7, 5, 5, 6]))
        return Seasonality("daily", (week, 365.25 * week / 7)[:kept])
    if name in ("hourly", "minutes"):
        days = [24] * 8 + [8, 12] if name == "hourly" else [48, 48, 96, 96, 144, 288, 288]
        day = float(random.choice(days))
        return Seasonality("fine", (day, day * (5 if day == 8 else 7))[:kept])
    if name == "minute":
        return Seasonality("fine", (1440.0,))
    if name == "none":
        return Seasonality("free", ())
    short = math.exp(random.uniform(math.log(2), math.log(120)))
    short = float(round(short)) if random.random() < 0.6 else short
    if random.random() < 0.6:
        return Seasonality("free", (short,))
    short = float(random.choice([7, 12, 24, round(short)]))
    return Seasonality("free", (short, short * math.exp(random.uniform(0.3, 2.3))))
