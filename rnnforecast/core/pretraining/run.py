"""Train a network on real and generated series, in rounds that can be resumed."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch
from torch import Tensor

from rnnforecast.core.forecaster.batch import Batch
from rnnforecast.core.forecaster.losses import mean_loss, pinball_loss
from rnnforecast.core.forecaster.network import Network
from rnnforecast.core.forecaster.tuning import on_device
from rnnforecast.core.nn.architecture import Architecture, Weights
from rnnforecast.core.nn.devices import reduced_precision, tensor_cores
from rnnforecast.core.nn.layers import load_weights, weights_of
from rnnforecast.core.nn.optimiser import Optimiser, rate_schedule
from rnnforecast.core.pretraining.batches import ROUND, Round
from rnnforecast.core.pretraining.sources import Source

_TRACED_STEPS = 128  # of the lookback, which gradients reach; the rest would double the time


@dataclass(frozen=True, kw_only=True)
class Recipe:
    architecture: Architecture
    steps: int
    batch_size: int
    learning_rate: float
    seed: int
    init: str | None = None  # the name of the weights file that the run starts from
    sources: tuple[str, ...] = ()  # the names of the real data


class Pretraining:
    def __init__(self, recipe: Recipe, device: torch.device) -> None:
        torch.manual_seed(recipe.seed)
        self.recipe, self.device = recipe, device
        self.network = Network(recipe.architecture, truncate=_TRACED_STEPS).to(device)
        self.optimiser = Optimiser(self.network.parameters(), decay=0.02)

    @property
    def steps_done(self) -> int:
        return self.optimiser.count

    def borrow(self, weights: Weights) -> Weights:
        """Start from those of `weights` that fit, and return them. Another cell's own do not."""
        own = self.weights()
        fitting = {k: v for k, v in weights.items() if k in own and v.shape == own[k].shape}
        load_weights(self.network, fitting)
        return fitting

    def run(self, sources: Sequence[Source]) -> Iterator[float]:
        """Yields each round's mean loss. The `state` taken then resumes exactly."""
        recipe = self.recipe
        with ThreadPoolExecutor(1) as pool:

            def prepare(steps: int) -> Future[Round]:
                return pool.submit(
                    Round.make, recipe.seed, steps // ROUND, recipe.batch_size, sources
                )

            coming = prepare(self.steps_done)
            while (left := recipe.steps - self.steps_done) > 0:
                batches = islice(coming.result().batches(), left)
                if left > ROUND:
                    coming = prepare(self.steps_done + ROUND)
                losses = [self.step(on_device(batch, self.device)) for batch in batches]
                yield float(torch.stack(losses).nanmean())

    @torch.no_grad()
    def validation_loss(self, batches: Sequence[Batch]) -> float:
        """The geometric mean over batches of the quantile loss, in seasonal naive errors."""
        losses = []
        for batch in (on_device(one, self.device) for one in batches):
            pinball = pinball_loss(self.network(batch.features).quantiles, batch.target)
            losses.append((pinball / batch.naive_error[:, 0]).clamp(max=10).nanmean().log())
        return float(torch.stack(losses).mean().exp())

    @tensor_cores()
    def step(self, batch: Batch) -> Tensor:
        done = (self.steps_done + 0.5) / self.recipe.steps
        with reduced_precision(self.device):
            forecast = self.network(batch.features)
        pinball = pinball_loss(forecast.quantiles, batch.target)
        # Dividing by the forecast's own width gives easy and hard series the same say. The width
        # depends on the history alone, so the loss is still least at the true quantiles.
        width = (forecast.quantiles[..., -2] - forecast.quantiles[..., 1]).detach().mean(1) / 4
        relative = pinball / (width + 0.05 * batch.features.noise[:, 0])
        relative = relative + 4 * mean_loss(forecast, batch.target, batch.features.scaling)
        # A series that breaks with its past altogether must not drown the others.
        loss = (relative / (relative.detach() / 6).clamp(min=1)).mean()
        self.optimiser.step(loss, self.recipe.learning_rate * rate_schedule(done, warm_up=0.02))
        return (pinball.detach() / batch.features.noise[:, 0] + 0.05).log().mean()

    def weights(self) -> Weights:
        return weights_of(self.network)

    def state(self) -> Weights:
        moments = enumerate(self.optimiser.means + self.optimiser.squares)
        state = {f"moment.{index}": moment.cpu().numpy() for index, moment in moments}
        return self.weights() | state | {"steps": np.array([self.optimiser.count])}

    def resume(self, state: Weights) -> None:
        load_weights(self.network, state)
        for index, moment in enumerate(self.optimiser.means + self.optimiser.squares):
            moment.copy_(torch.tensor(state[f"moment.{index}"]))
        self.optimiser.count = int(state["steps"][0])
