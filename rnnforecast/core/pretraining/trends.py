"""The part of a series that isn't seasonal. Sizes are in units of a typical one-step shock."""

import math

import torch
from torch import Tensor

from rnnforecast.core.pretraining.draws import Draws


def economic_path(draw: Draws, steps_per_year: float) -> Tensor:
    """Output, prices and demand: growth that comes and goes, cycles, and lasting shocks."""
    year = steps_per_year
    shocks = draw.shocks() * _volatility(draw, 0.5)
    # Totals over a period, and smoothed figures, carry part of a shock into the next step.
    shocks = shocks + draw.size(0.5, 0.15, 0.8) * shocks.roll(1, 1)
    lasting = torch.where(draw.chance(0.6), 1e4, year * draw.log_uniform(0.5, 10))
    momentum = draw.fading(draw.size(0.3, 0.3, 0.6 + year**0.5) + 0.01)
    shocks = draw.convolve(shocks, momentum / momentum.sum(1, keepdim=True) ** 0.7)
    walk = draw.convolve(shocks, draw.fading(lasting))

    growth = draw.chance(0.85) * (1 + 0.7 * draw.normal()) * draw.log_uniform(0.4, 2.2)
    growth = growth * draw.fading(
        torch.where(draw.chance(0.3), year * draw.log_uniform(8, 80), 1e6)
    )
    swings = draw.size(0.5, 0.2, 1.2) * draw.wander(year * draw.log_uniform(0.3, 5), draw.shocks())
    breaks = draw.events(1 / (year * draw.log_uniform(6, 40))) * draw.white()
    bends = draw.size(0.3, 0.3, 1.5) * draw.convolve(breaks, draw.fading(year * 15 + 0 * lasting))
    slope = (growth + swings + bends) / year**0.5 * (1 + draw.size(0.2, 0.3, 3))

    business = _cycle(draw, year * draw.log_uniform(2.5, 10), draw.log_uniform(0.2, 1))
    path = walk * draw.uniform(0.3, 1.2) + slope.cumsum(1)
    path = path + draw.size(0.3, 0.3, 1.5) * year**0.5 * business
    path = path + _shifts(draw, 0.25, 1 / (year * draw.log_uniform(3, 30))) * year**0.25
    return path + draw.size(0.1, 3, 30) * year**0.5 * _life_cycle(draw)


def sampling_noise(draw: Draws, steps_per_year: float) -> Tensor:
    """What sets one period's sales apart from the next: mostly luck, and some of it lingers."""
    passing = draw.wander(draw.log_uniform(0.5, 1 + 1.5 * steps_per_year**0.5), draw.shocks())
    share = draw.chance(0.6) * draw.uniform(0.1, 0.9)
    return ((1 - share**2).sqrt() * draw.shocks() + share * passing) * _volatility(draw, 0.3)


def operational_path(draw: Draws, cycle: float) -> Tensor:
    """Load, traffic and sensors: noise at several time scales around a level that moves slowly."""
    settled = draw.chance(0.4)
    quick = torch.where(settled, 1, draw.size(0.8, 0.07, 1.5))
    passing = draw.size(0.75, 0.3, 4) ** torch.where(settled, 0.6, 1) / (1 + settled)
    memory = draw.log_uniform(0.7, 2 * cycle)
    smooth = draw.chance(0.3)
    rough = draw.wander(memory, draw.shocks())
    rounded = draw.glide(memory, draw.log_uniform(0.4, cycle / 8 + 1))
    slow = draw.size(0.7, 0.2, 4) * draw.wander(cycle * draw.log_uniform(1, 30))
    noise = (quick + 0.03) * draw.shocks() + passing * torch.where(smooth, 1.5 * rounded, rough)
    walk = draw.size(0.3, 0.03, 1) * draw.shocks()
    slope = draw.size(0.35, 0.01, 0.6) * (draw.wander(cycle * draw.log_uniform(2, 100)) + 0.3)
    restless = torch.where(settled, draw.uniform(0.1, 0.6), 1)
    path = noise * _volatility(draw, 0.4) + restless * (slow + (walk + slope / cycle).cumsum(1))
    path = path + _shifts(draw, 0.2, 1 / (cycle * draw.log_uniform(5, 100)))
    ringing = _cycle(draw, draw.log_uniform(3, 200), draw.log_uniform(0.5, 20))
    path = path + draw.size(0.12, 0.3, 4) * ringing + draw.size(0.05, 2, 20) * _life_cycle(draw)
    return path / (0.1 + quick**2 + passing**2 / memory.sqrt()).sqrt()


def market_path(draw: Draws) -> Tensor:
    """A random walk with changing volatility, and next to no drift."""
    steps = draw.shocks() * _volatility(draw, 0.6) + draw.size(0.4, 0.01, 0.1) * draw.normal()
    return steps.cumsum(1)


def exact_path(draw: Draws) -> Tensor:
    """Nearly noiseless: a line, a slow bend, or nothing."""
    bend = draw.wander(draw.log_uniform(50, 2000)).cumsum(1) * draw.size(0.4, 0.1, 3)
    wave = torch.sin(draw.time / draw.log_uniform(30, 2000) + draw.uniform(0, 7))
    line = draw.time * draw.normal() * draw.chance(0.7)
    noise = draw.size(0.8, 0.003, 0.5) * draw.white()
    return (line + bend + draw.size(0.3, 10, 1000) * wave) * draw.log_uniform(0.03, 3) + noise


def gentle_path(draw: Draws, cycle: float) -> Tensor:
    """Climate, tides and slow machinery: a level that moves a little in each cycle, smoothly."""
    pace = draw.glide(cycle * draw.log_uniform(3, 60), cycle * draw.log_uniform(0.2, 4))
    drift = (pace + draw.normal()).cumsum(1) / cycle
    return drift + draw.size(0.8, 0.02, 0.7) * draw.wander(draw.log_uniform(0.1, cycle / 4 + 0.2))


def disturbances(draw: Draws) -> Tensor:
    """Outliers, bursts that die away, and promotions."""
    direction = torch.where(draw.chance(0.5), draw.white(), draw.white().abs() + 0.3)
    direction = direction * torch.where(draw.chance(0.7), 1, -1)
    spikes = draw.events(draw.log_uniform(0.002, 0.06)) * direction * draw.size(0.3, 2, 12)
    spikes = draw.convolve(spikes, draw.fading(draw.log_uniform(0.05, 4)))
    offers = draw.spells(draw.log_uniform(0.003, 0.06), draw.log_uniform(1, 12))
    return spikes + offers * draw.size(0.08, 1.5, 8) * torch.where(draw.chance(0.7), 1, -1)


def _volatility(draw: Draws, probability: float) -> Tensor:
    return (draw.size(probability, 0.15, 0.7) * draw.wander(draw.log_uniform(5, 300))).exp()


def _shifts(draw: Draws, probability: float, rate: Tensor) -> Tensor:
    return (draw.events(rate) * draw.white()).cumsum(1) * draw.size(probability, 1.5, 8)


def _cycle(draw: Draws, period: Tensor, cycles_kept: Tensor) -> Tensor:
    """An AR(2) oscillation of about unit variance."""
    kernel = draw.fading(period * cycles_kept) * torch.sin(2 * math.pi * (draw.time + 1) / period)
    return draw.convolve(draw.white(), kernel / (kernel.norm(dim=1, keepdim=True) + 1e-6))


def _life_cycle(draw: Draws) -> Tensor:
    """Growth or decline that saturates."""
    middle, width = draw.uniform(0, draw.length), draw.length * draw.log_uniform(0.02, 0.3)
    return torch.sigmoid((draw.time - middle) / width) * torch.where(draw.chance(0.7), 1, -1)
