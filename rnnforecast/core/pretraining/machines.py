"""A machine's metrics: an idle level, scheduled jobs, bursts of work, and sudden changes."""

import torch
from torch import Tensor

from rnnforecast.core.pretraining import seasons
from rnnforecast.core.pretraining.draws import Draws
from rnnforecast.core.pretraining.measuring import gaps
from rnnforecast.core.pretraining.series import Seasonality


def generate_metrics(draw: Draws, seasonality: Seasonality, lengths: Tensor) -> Tensor:
    """Like `series.generate`."""
    day = seasonality.periods[0] if seasonality.periods else 96.0
    used = draw.time >= draw.length - lengths
    daily = draw.size(0.4, 0.01, 0.6) * seasons.fixed_season(draw, day)
    slow = draw.size(0.5, 0.003, 0.3) * draw.wander(draw.log_uniform(3, 10 * day))
    # A deployment moves the level, often by far more than the noise, and changes the noise too.
    deployed = draw.events(draw.size(0.55, 0.7, 6) / lengths)
    level = draw.held(deployed, draw.white()) * draw.log_uniform(0.05, 1.5)
    noise = draw.log_uniform(0.004, 0.7) * (0.6 * draw.held(deployed, draw.white())).exp()
    jitter = torch.where(draw.chance(0.3), draw.shocks().abs(), draw.shocks())
    values = (daily + slow + level + noise.clamp(max=1) * jitter).clamp(-9, 9).exp()
    values = values * ~draw.chance(0.12)  # idle at zero

    for chance in (0.45, 0.2):
        values = values + draw.size(chance, 0.03, 20) * _scheduled(draw, day)
    values = values + draw.size(0.5, 0.1, 300) * _bursts(draw, daily)
    top = values.amax(1, keepdim=True) * draw.uniform(0.2, 1)
    values = torch.where(draw.chance(0.15), values.minimum(top), values)
    tick = draw.log_uniform(0.005, 0.6)
    values = torch.where(draw.chance(0.3), (values / tick).round() * tick, values)
    values = values * draw.log_uniform(0.1, 1e4)
    values = torch.where(draw.chance(0.2), draw.poisson(values.clamp(max=1e4)), values)
    return torch.where(used & ~gaps(draw), values, torch.nan).double()


def _scheduled(draw: Draws, day: float) -> Tensor:
    """A job that runs once a day, once an hour, or on a timer of its own."""
    kind = draw.uniform()
    timer = draw.log_uniform(2, 40)
    timer = torch.where(draw.chance(0.7), timer.round(), timer)
    period = torch.where(kind < 0.35, day, torch.where((kind < 0.7) & (day > 24), day / 24, timer))
    duration = (period * draw.log_uniform(0.01, 0.5)).clamp(min=1)
    is_running = (draw.time + draw.uniform(0, day).floor()) % period < duration
    return is_running * (draw.log_uniform(0.02, 0.6) * draw.white()).exp()


def _bursts(draw: Draws, daily: Tensor) -> Tensor:
    """Work that arrives at random, in busy spells, and ends at once or dies away."""
    busy = (daily + draw.size(0.6, 0.5, 2) * draw.wander(draw.log_uniform(10, 500))).exp()
    starts = draw.events(draw.log_uniform(0.001, 0.08) * busy)
    sizes = (draw.log_uniform(0.05, 1.5) * draw.white()).exp()
    age = draw.time - torch.where(starts > 0, draw.time, -1e4).cummax(1).values
    duration = draw.log_uniform(0.7, 25) * draw.held(starts, (0.5 * draw.white()).exp())
    shape = torch.where(draw.chance(0.6), age < duration, (-age / duration).clamp(min=-30).exp())
    return shape * draw.held(starts, sizes) * (draw.size(0.6, 0.02, 0.5) * draw.white()).exp()
