"""Adam for vectors and Muon for weight matrices.

`torch.optim` imports the compiler on first use, which takes longer than tuning a small model.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

_MOMENTUM, _SQUARES = 0.9, 0.98


class Optimiser:
    """Muon makes a matrix's update orthogonal, then sizes it like Adam's so one rate fits both."""

    def __init__(self, parameters: Iterable[nn.Parameter], *, decay: float = 0) -> None:
        self.parameters: list[Tensor] = list(parameters)
        self.orthogonal = [p.ndim == 2 and min(p.shape) > 64 for p in self.parameters]
        self.decay = decay
        self.means = [torch.zeros_like(p) for p in self.parameters]
        self.squares = [torch.zeros_like(p) for p in self.parameters]
        self.count = 0

    @torch.no_grad()
    def step(self, loss: Tensor, rate: float) -> Tensor:
        """Descend with the gradient's norm clipped at 1; returns the norm before clipping.

        A gradient that isn't finite counts as zero, so it cannot damage the weights.
        """
        gradients = list(torch.autograd.grad(loss, self.parameters, materialize_grads=True))
        norm = torch.stack(torch._foreach_norm(gradients)).norm()
        torch._foreach_mul_(gradients, 1 / norm.clamp(min=1))
        for gradient in gradients:
            gradient.nan_to_num_(0, 0, 0)
        self.count += 1
        torch._foreach_lerp_(self.means, gradients, 1 - _MOMENTUM)
        torch._foreach_lerp_(self.squares, torch._foreach_mul(gradients, gradients), 1 - _SQUARES)
        sizes = torch._foreach_sqrt(self.squares)
        torch._foreach_add_(sizes, 1e-9)
        updates = list(torch._foreach_div(self.means, sizes))
        torch._foreach_mul_(
            updates, (1 - _SQUARES**self.count) ** 0.5 / (1 - _MOMENTUM**self.count)
        )

        by_shape: dict[torch.Size, list[int]] = {}
        for index, parameter in enumerate(self.parameters):
            if self.orthogonal[index]:
                by_shape.setdefault(parameter.shape, []).append(index)
        for indices in by_shape.values():
            ahead = torch.stack([gradients[i].lerp(self.means[i], _MOMENTUM) for i in indices])
            for index, update in zip(indices, _orthogonalise(ahead), strict=True):
                updates[index] = update
        torch._foreach_mul_(self.parameters, 1 - rate * self.decay)
        torch._foreach_add_(self.parameters, updates, alpha=-rate)
        return norm


def _orthogonalise(matrices: Tensor) -> Tensor:
    """Five Newton-Schulz steps bring each matrix's singular values near one (Jordan et al.)."""
    tall = matrices.shape[1] > matrices.shape[2]
    result = matrices.mT if tall else matrices
    result = result / (result.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = result @ result.mT
        factor = torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315)
        result = torch.baddbmm(result, factor, result, beta=3.4445)
    return (result.mT if tall else result) * (0.2 * max(matrices.shape[1:]) ** 0.5)


def rate_schedule(done: float, *, warm_up: float) -> float:
    """The share of the peak rate: a linear rise, then a linear fall to nothing."""
    return max(0.0, min(done / warm_up, (1 - done) / (1 - warm_up)))
