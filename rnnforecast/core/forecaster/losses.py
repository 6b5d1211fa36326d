"""What training minimises. Each loss gives one figure per window, over its observed steps."""

import torch
from torch import Tensor

from rnnforecast.core.arrays import constant, weighted_mean
from rnnforecast.core.forecaster.readout import Distribution
from rnnforecast.core.forecaster.scaling import Scaling
from rnnforecast.core.forecaster.sizes import LEVELS, MEDIAN


def pinball_loss(
    quantiles: Tensor, target: Tensor, *, levels: tuple[float, ...] = LEVELS
) -> Tensor:
    """Shapes: quantiles [window, step, level], target [window, step] with NaN gaps."""
    level = constant(levels, quantiles)
    # Zero the gaps first: NaN times a zero mask is still NaN.
    error = target.nan_to_num()[..., None] - quantiles
    loss = torch.maximum(level * error, (level - 1) * error).mean(-1)
    return weighted_mean(2 * loss, ~target.isnan())[:, 0]


def squared_loss(mean: Tensor, target: Tensor, scaling: Scaling) -> Tensor:
    error = _unlogged(target.nan_to_num(), scaling) - _unlogged(mean, scaling)
    return weighted_mean(error**2, ~target.isnan())[:, 0]


def mean_loss(forecast: Distribution, target: Tensor, scaling: Scaling) -> Tensor:
    """Squared error of the mean in the data's own units, over the forecast's own width.

    The width depends on the history alone, so the loss is still least at the true mean.
    """

    def unlogged(values: Tensor) -> Tensor:
        return _unlogged(values - forecast.mean.detach(), scaling)

    grid = unlogged(forecast.quantiles.detach().movedim(-1, 0))
    # Mostly the 90% interval: the far tail of a rare count is so wide that it would hide the mean.
    width = grid[-3] - grid[2] + 0.15 * (grid[-1] - grid[0]) + 1e-3
    error = (unlogged(forecast.mean) - unlogged(target.nan_to_num())) / width
    seen = ~target.isnan()
    # Step by step, even a large bias in rare sales is lost in noise, so their total counts too.
    is_rare = (grid[MEDIAN] - grid[2]).sum(1) < 0.2 * (grid[-3] - grid[2]).sum(1)
    of_total = (error * seen).sum(1) / seen.sum(1).clamp(min=1).sqrt()
    return weighted_mean(_huber(error), seen)[:, 0] + is_rare * _huber(of_total)


def _huber(error: Tensor) -> Tensor:
    """Quadratic out to a rare count's largest sale, or its mean would be pulled toward zero."""
    return torch.nn.functional.huber_loss(error, torch.zeros_like(error), reduction="none", delta=7)


def _unlogged(scaled: Tensor, scaling: Scaling) -> Tensor:
    """In proportion to the data's own units, and equal to `scaled` near zero."""
    rate = (scaling.scale * scaling.logged).float().clamp(min=1e-3)
    return torch.where(scaling.logged, (scaled * rate).clamp(-8, 8).expm1() / rate, scaled)
