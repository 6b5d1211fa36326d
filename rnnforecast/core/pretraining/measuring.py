"""From a latent path to what a file records: growth, counts, running totals, floors and gaps."""

import torch
from torch import Tensor

from rnnforecast.core.pretraining.draws import Draws


def measure(
    draw: Draws, path: Tensor, used: Tensor, *, step_size: Tensor, counts: float, staples: float
) -> Tensor:
    """`used` marks the steps that will be kept; `step_size` is one unit as a share of the level.

    `counts` is the share of series that count events, and `staples` the share of those that last.
    """
    count = used.sum(1, keepdim=True)
    path = path - (path * used).sum(1, keepdim=True) / count
    spread = ((path.square() * used).sum(1, keepdim=True) / count).sqrt() + 1e-6
    relative = path * torch.minimum(step_size, draw.uniform(0.4, 1.2) / spread)
    relative = relative.clamp(-9, 9)

    time = draw.time - (draw.time * used).sum(1, keepdim=True) / count
    slope = (time * relative * used).sum(1, keepdim=True) / (time**2 * used).sum(1, keepdim=True)
    line = (slope * time).clamp(-9, 9)
    swings = (relative - line).clamp(-9, 9)

    # Swings are usually a share of the level, even where growth is by an amount.
    power = torch.where(draw.chance(0.3), 0.02, draw.uniform(0.2, 1.8).clamp(max=1))
    proportional = _grown(draw, line, used, draw.uniform(0.5, 1.5)) * swings.exp()
    values = torch.where(draw.chance(0.45), proportional, _grown(draw, relative, used, power))

    kind = draw.uniform()
    signed = path / spread + draw.normal() * draw.log_uniform(0.1, 5)
    floor = ((swings**2 * used).sum(1, keepdim=True) / count).sqrt() + 1e-9
    floored = (swings / floor + draw.uniform(-0.8, 1.5)).clamp(min=0) * (0.5 * line).exp()
    capped = torch.minimum(values, 1 + draw.uniform(0, 1.5) * (values - 1).std(1, keepdim=True))
    values = torch.where(kind < 0.1, signed, torch.where(kind < 0.13, floored, values))
    values = torch.where(kind > 0.98, capped, values) * draw.log_uniform(3, 1e5)
    tick = values.std(1, keepdim=True) * draw.log_uniform(0.003, 0.1) + 1e-9
    values = torch.where(draw.chance(0.15), (values / tick).round() * tick, values)
    values = torch.where(draw.chance(0.3), values.round(), values)
    counted = _counts(draw, line, swings, time / count, passing=~draw.chance(staples))
    values = torch.where(draw.chance(counts), counted, values)
    values = torch.where(draw.chance(0.015), (values.clamp(min=0) * used).cumsum(1), values)

    held = draw.held(draw.events(draw.log_uniform(0.01, 0.3)), values)
    values = torch.where(draw.chance(0.01), held, values)
    outage = draw.spells(draw.log_uniform(0.001, 0.02), draw.log_uniform(1, 10))
    return torch.where(outage & draw.chance(0.025), 0, values)


def gaps(draw: Draws) -> Tensor:
    """Where nothing was recorded: scattered steps, and outages."""
    scattered = draw.events(draw.size(0.12, 0.005, 0.4)) > 0
    outages = draw.spells(draw.size(0.06, 0.002, 0.02), draw.log_uniform(2, 60))
    return scattered | outages


def _grown(draw: Draws, relative: Tensor, used: Tensor, power: Tensor) -> Tensor:
    """A positive level, by a Box-Cox power: growth by a share at 0, and by an amount at 1."""
    lowest = torch.where(used, relative, 0).amin(1, keepdim=True)
    base = (-lowest * power * draw.uniform(1.05, 1.6)).clamp(min=1)
    return (1 + power * relative / base).clamp(min=1e-3) ** (1 / power)


def _counts(draw: Draws, line: Tensor, swings: Tensor, age: Tensor, passing: Tensor) -> Tensor:
    """Poisson arrivals, often rare, sometimes in lumps, from an item that may be `passing`.

    A single item does not share in the economy's growth, and is likelier to fade than to boom.
    """
    slow = draw.size(0.6, 0.15, 0.8) * draw.wander(draw.log_uniform(5, 200))
    decline = passing * draw.size(0.5, 0.4, 2.5) * age.clamp(min=-0.5)
    trend = line * draw.uniform(-0.6, 0.6) - decline
    swings = swings * draw.chance(0.7) * draw.uniform(0.3, 1.3).clamp(max=1)
    rate = draw.log_uniform(0.04, 12) * (trend + swings + slow).exp()
    excess = draw.size(0.6, 0.2, 1.1)
    rate = rate * (excess * draw.white() - excess**2 / 2).exp()
    since_launch = age - draw.uniform(-0.5, 0.2)
    fading = (-since_launch.clamp(min=0) * draw.uniform(0, 2)).exp() * (since_launch > 0)
    rate = rate * torch.where(passing & draw.chance(0.17), fading, 1)
    withdrawn = passing & draw.chance(0.09) & (age > draw.uniform(-0.3, 0.5))
    rate = rate * torch.where(withdrawn, 0.05, 1)
    arrivals = draw.poisson(rate.clamp(max=1e4))
    lumps = 1 + draw.poisson(draw.size(0.5, 0.15, 8) * (0.6 * draw.white()).exp())
    return arrivals * lumps
