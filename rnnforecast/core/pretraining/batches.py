"""Batches of generated windows, in the mix of rhythms and lengths that pretraining sees."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import torch

from rnnforecast.core.forecaster.batch import Batch, join_batches
from rnnforecast.core.forecaster.features import LOG_BIAS, context_length, make_features
from rnnforecast.core.pretraining.draws import Draws
from rnnforecast.core.pretraining.series import Seasonality, generate


@dataclass(frozen=True)
class _Shape:
    lookback: int
    horizon: int
    batches: int  # in each pass
    rhythms: str  # one group of windows for each word


_SHAPES = (
    _Shape(24, 8, 24, "yearly yearly quarterly any"),
    _Shape(48, 16, 36, "yearly quarterly quarterly monthly any"),
    _Shape(72, 24, 28, "quarterly monthly monthly daily any"),
    _Shape(112, 24, 40, "quarterly monthly monthly weekly daily any"),
    _Shape(112, 64, 5, "yearly quarterly monthly monthly weekly"),
    _Shape(192, 32, 38, "monthly weekly daily daily hourly any"),
    _Shape(224, 64, 27, "weekly daily daily hourly any"),
    _Shape(336, 48, 35, "weekly daily hourly hourly any"),
    _Shape(512, 144, 13, "hourly minutes minutes any"),
    _Shape(512, 368, 4, "daily hourly any"),
    _Shape(512, 720, 3, "hourly minutes any"),
    _Shape(512, 1440, 3, "minute minutes any"),
)
_PASSES = 3  # making a window costs twice as much as learning from it
ROUND = _PASSES * sum(shape.batches for shape in _SHAPES)
_NAMES = (
    "monthly",
    "weekly",
    "daily",
    "daily",
    "hourly",
    "minutes",
    "free",
    "free",
    "free",
    "none",
)


def lessons(seed: int, round_number: int, batch_size: int, device: torch.device) -> Iterator[Batch]:
    """`ROUND` shuffled batches, which depend on the seed and the round's number alone."""
    random = np.random.default_rng([seed, round_number])
    pools = []
    for shape in _SHAPES:
        names = shape.rhythms.split()
        # The longest windows come in smaller batches, to keep the cost of a step even.
        size = max(1, batch_size * 400 // max(400, shape.lookback + shape.horizon))
        count = -(-size * shape.batches // len(names))
        groups = [_windows(random, shape, _rhythm(random, n), count, device) for n in names]
        pools.append((join_batches(groups), size, shape.batches))
    for _ in range(_PASSES):
        batches = []
        for pool, size, count in pools:
            order = torch.from_numpy(random.permutation(len(pool.target))).to(device)
            batches += [(pool, rows) for rows in order.split(size)[:count]]
        for index in random.permutation(len(batches)):
            pool, rows = batches[index]
            yield pool.select(rows)


def _rhythm(random: np.random.Generator, name: str) -> Seasonality:
    name = random.choice(_NAMES) if name == "any" else name
    coarse = {"yearly": (), "quarterly": (4.0,), "monthly": (12.0,), "weekly": (365.25 / 7,)}
    if name == "weekly" and random.random() < 0.5:
        return Seasonality("coarse", (365.25 / 28, 365.25 / 7))
    if name in coarse:
        return Seasonality("coarse", coarse[name])
    kept = 1 if random.random() < 0.25 else 2  # a short history has no use for the long period
    if name == "daily":
        week = float(random.choice([7, 7, 7, 7, 7, 5, 5, 6]))
        return Seasonality("daily", (week, 365.25 * week / 7)[:kept])
    if name in ("hourly", "minutes"):
        days = [24] * 8 + [8, 12] if name == "hourly" else [48, 48, 96, 96, 96, 144, 288]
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


def _windows(
    random: np.random.Generator,
    shape: _Shape,
    rhythm: Seasonality,
    count: int,
    device: torch.device,
) -> Batch:
    lookback, horizon = shape.lookback, shape.horizon
    # Short lookbacks stand for short histories; long ones have more history behind them.
    context = context_length(lookback, rhythm.periods) if lookback > 112 else lookback
    draw = Draws(int(random.integers(2**62)), count, context + horizon, device)
    usual = draw.uniform(0.4 * lookback, 1.3 * lookback)
    longer = draw.uniform(lookback, 1.6 * context)
    lengths = torch.where(draw.chance(0.7 * (context > lookback)), longer, usual)
    lengths = torch.where(draw.chance(0.08), draw.log_uniform(1, lookback), lengths)
    values = generate(draw, rhythm, lengths.floor().clamp(max=context) + horizon)
    history, future = values[:, :context], values[:, context:]
    # Now and then the other transform, so that the network can work with either.
    bias = LOG_BIAS + draw.normal() * draw.log_uniform(0.01, 0.5)
    features = make_features(
        history, rhythm.periods, lookback=lookback, horizon=horizon, log_bias=bias
    )
    empty = history.isnan().all(1, keepdim=True)
    return Batch(features, torch.where(empty, torch.nan, features.scaling.apply(future).float()))
