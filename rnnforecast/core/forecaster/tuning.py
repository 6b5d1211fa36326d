"""Teach a network one panel: which windows it sees, and what it minimises on them."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from rnnforecast.core.forecaster.batch import Batch, map_arrays
from rnnforecast.core.forecaster.losses import mean_loss, pinball_loss, squared_loss
from rnnforecast.core.forecaster.network import Network
from rnnforecast.core.forecaster.sizes import MEDIAN
from rnnforecast.core.forecaster.windows import WindowBuilder, Windows
from rnnforecast.core.nn.architecture import Weights
from rnnforecast.core.nn.devices import reduced_precision
from rnnforecast.core.nn.layers import load_weights
from rnnforecast.core.nn.training import Run, Schedule, train
from rnnforecast.panel import Floats

_MOST_SERIES = 20_000  # more than one run can draw
_MOST_HORIZONS = 1000  # back from the end
_RECENCY = 1.3  # more would have the network learn the last few weeks by heart


class Sampler:
    """Draws series evenly, and cuts that favour the recent past without forgetting the rest."""

    def __init__(self, builder: WindowBuilder, random: np.random.Generator) -> None:
        self.builder, self.random = builder, random
        usable = np.flatnonzero(builder.panel.lengths >= 3)
        self.ends = Windows.at_ends(builder.panel)[random.permutation(usable)[:_MOST_SERIES]]

    @cached_property
    def periods(self) -> Floats:
        blocks = range(0, len(self.ends), 512)
        return np.concatenate([self.builder.periods(self.ends[i : i + 512]) for i in blocks])

    def batch(self, size: int) -> Batch:
        random, horizon = self.random, self.builder.horizon
        rows = random.integers(len(self.ends), size=size)
        lengths = self.ends.cuts[rows]
        # A very short history is unlike the one that the forecast will start from.
        room = lengths - np.clip(lengths // 3, 2, self.builder.lookback)
        reach = np.minimum(room, _MOST_HORIZONS * horizon)
        ages = (reach * random.random(size) ** _RECENCY).astype(np.int64)
        windows = Windows(self.ends.series[rows], lengths - 1 - ages)
        return self.builder.batch(windows, self.periods[rows])


class Tuner:
    def __init__(self, network: Network, *, loss: str, device: torch.device) -> None:
        self.network, self.loss, self.device = network.to(device), loss, device

    def tune(
        self,
        start: Weights,
        sampler: Sampler,
        schedule: Schedule,
        *,
        batch_size: int,
        validation: list[Batch],
        advance: Callable[[float], None],
    ) -> Run:
        load_weights(self.network, start)

        def batch_loss() -> Tensor:
            error, extra = self._losses(on_device(sampler.batch(batch_size), self.device))
            return (_capped(error) + extra).mean()

        def validation_loss() -> float:
            return float(self.errors(None, validation).mean())

        held_out = validation_loss if validation else None
        return train(self.network, batch_loss, schedule, validation_loss=held_out, advance=advance)

    def batches(self, builder: WindowBuilder, windows: Windows) -> list[Batch]:
        """Fixed windows, grouped by length so that few are padded."""
        windows = windows[np.argsort(windows.cuts, kind="stable")]
        parts = [windows[first : first + 128] for first in range(0, len(windows), 128)]
        return [
            on_device(builder.batch(part, builder.periods(part)), self.device) for part in parts
        ]

    @torch.no_grad()
    def errors(self, weights: Weights | None, batches: list[Batch]) -> Floats:
        """The loss on each window, with these weights or else the network's own."""
        if weights is not None:
            load_weights(self.network, weights)
        self.network.eval()
        errors = torch.cat([_capped(self._losses(batch)[0]) for batch in batches])
        return errors.cpu().double().numpy()

    def _losses(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """For each window: the error that is judged, and a term that trains the other outputs."""
        features = batch.features
        with reduced_precision(self.device):
            forecast = self.network(features)
        unit = batch.naive_error[:, 0]
        pinball = pinball_loss(forecast.quantiles, batch.target) / unit
        if self.loss == "mse":
            squared = squared_loss(forecast.mean, batch.target, features.scaling)
            return squared / unit**2, _capped(pinball) / 4
        middle = pinball_loss(forecast.quantiles[..., [MEDIAN]], batch.target, levels=(0.5,))
        return (pinball + middle / unit) / 2, 4 * mean_loss(
            forecast, batch.target, features.scaling
        )


def on_device(batch: Batch, device: torch.device) -> Batch:
    def move(array: np.ndarray) -> torch.Tensor:
        # The losses need no double precision, which Apple's GPU lacks.
        tensor = torch.from_numpy(array)
        return (tensor.float() if tensor.is_floating_point() else tensor).to(device)

    return map_arrays(move, batch)


def _capped(errors: Tensor) -> Tensor:
    """Grows only as the logarithm past ten naive errors, so one broken series cannot rule."""
    return torch.where(errors < 10, errors, 10 * (1 + (errors.clamp(min=10) / 10).log()))


def blend(start: Weights, tuned: Weights, share: float) -> Weights:
    return {name: start[name] + share * (value - start[name]) for name, value in tuned.items()}
