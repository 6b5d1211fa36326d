"""Seeded random parameters, one per series, and random processes along time."""

import math

import torch
from torch import Tensor

Number = float | Tensor


class Draws:
    """Parameters are [series, 1] and processes [series, length], so the two broadcast."""

    def __init__(self, seed: int, series: int, length: int) -> None:
        self.series, self.length = series, length
        self.generator = torch.Generator().manual_seed(seed)
        self.time = torch.arange(length, dtype=torch.float32)[None]

    def uniform(self, low: Number = 0.0, high: Number = 1.0, width: int = 1) -> Tensor:
        unit = torch.rand(self.series, width, generator=self.generator)
        return low + (high - low) * unit

    def normal(self, width: int = 1) -> Tensor:
        return torch.randn(self.series, width, generator=self.generator)

    def log_uniform(self, low: float, high: float, width: int = 1) -> Tensor:
        return self.uniform(math.log(low), math.log(high), width).exp()

    def chance(self, probability: Number, width: int = 1) -> Tensor:
        return self.uniform(width=width) < probability

    def size(self, probability: Number, low: float, high: float) -> Tensor:
        """Of a part that is present at random: log-uniform, or zero."""
        return self.chance(probability) * self.log_uniform(low, high)

    def white(self) -> Tensor:
        return self.normal(self.length)

    def shocks(self) -> Tensor:
        """White noise whose tails are heavy for some series."""
        weight = self.chance(0.6) * self.uniform(0, 0.65)
        return self.white() * (weight * self.white() - weight**2).exp()

    def events(self, rate: Number) -> Tensor:
        return self.chance(rate, self.length).float()

    def convolve(self, values: Tensor, kernel: Tensor) -> Tensor:
        size = 1 << (2 * self.length - 1).bit_length()
        spectrum = torch.fft.rfft(values, size) * torch.fft.rfft(kernel, size)
        return torch.fft.irfft(spectrum, size)[:, : self.length]

    def fading(self, memory: Tensor) -> Tensor:
        return (-self.time / memory).clamp(min=-30).exp()

    def wander(self, memory: Tensor, shocks: Tensor | None = None) -> Tensor:
        """A stationary AR(1) process of unit variance that forgets over `memory` steps."""
        innovations = (self.white() if shocks is None else shocks) * (-(-2 / memory).expm1()).sqrt()
        innovations[:, :1] = self.normal()
        return self.convolve(innovations, self.fading(memory))

    def glide(self, memory: Tensor, smoothing: Tensor) -> Tensor:
        """Like `wander`, but with no corners at time scales below `smoothing`."""
        kernel = (self.time + 1) * self.fading(smoothing)
        rough = self.wander(memory)
        start = rough[:, :1]
        return start + self.convolve(rough - start, kernel / kernel.sum(1, keepdim=True))

    def spells(self, rate: Number, duration: Tensor) -> Tensor:
        """True during stretches of `duration` steps that begin at random."""
        latest = torch.where(self.events(rate) > 0, self.time, -math.inf).cummax(1).values
        return self.time - latest < duration

    def held(self, changes: Tensor, values: Tensor) -> Tensor:
        """Each of `values` at a change, until the next."""
        return values.gather(1, torch.where(changes > 0, self.time, 0).cummax(1).values.long())

    def poisson(self, rate: Tensor) -> Tensor:
        return torch.poisson(rate, generator=self.generator)


def standardise(values: Tensor) -> Tensor:
    centred = values - values.mean(1, keepdim=True)
    return centred / (centred.square().mean(1, keepdim=True).sqrt() + 1e-6)
