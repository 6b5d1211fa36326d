"""How strongly a network's answer depends on each earlier step, by backpropagation."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from rnnforecast.core.classifier.network import ClassifierNetwork
from rnnforecast.core.classifier.task import Task
from rnnforecast.core.forecaster.features import make_features, whole_patches
from rnnforecast.core.forecaster.network import Network
from rnnforecast.core.forecaster.sizes import MEDIAN, PATCH
from rnnforecast.core.forecaster.windows import WindowBuilder, Windows
from rnnforecast.core.nn.architecture import Architecture, Weights
from rnnforecast.core.nn.layers import load_weights
from rnnforecast.panel import Floats

_PROBES = 4


@dataclass(frozen=True)
class Sensitivity:
    """Sizes of the median forecast's gradient, from the cut backward."""

    recurrent: Floats  # [window, patch]: at the recurrence's input, so through its states alone
    total: Floats  # [window, step]: at the raw values, so through scaling and profiles as well


class _LevelRoots(TorchFunctionMode):
    """A square root's slope at zero is infinite, and one gap would make every gradient NaN."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is torch.sqrt:
            args = (args[0].clamp(min=1e-30),)
        return func(*args, **(kwargs or {}))


def forecast_sensitivity(
    architecture: Architecture,
    weights: Weights,
    builder: WindowBuilder,
    windows: Windows,
    periods: tuple[float, ...],
    lookback: int,
) -> Sensitivity:
    network = Network(architecture).eval()
    load_weights(network, weights)
    context = builder.context(windows, periods, lookback)
    history = torch.tensor(context.history, requires_grad=True)
    plain = builder.features(windows, periods, lookback)
    drivers = plain.drivers

    def forecast() -> Tensor:
        horizon = whole_patches(builder.horizon)
        features = make_features(
            history,
            periods,
            lookback=lookback,
            horizon=horizon,
            encoded=builder.encoded,
            outliers=torch.from_numpy(context.outliers),
            like_days=context.like_days,
        )
        if drivers is not None:
            features = replace(features, drivers=torch.from_numpy(drivers))
        median = network(features).quantiles[:, : builder.horizon, MEDIAN]
        # In units of each window's own scale, so that single precision holds at any magnitude.
        return features.scaling.undo(median) / features.scaling.slope().detach()

    with warnings.catch_warnings(), _LevelRoots():
        warnings.filterwarnings("ignore", "torch.asarray")  # it keeps the gradient, as is wanted
        embedded, answer = _traced(network.embed, forecast)
    recurrent, total = _sizes(answer, [embedded, history])
    return Sensitivity(recurrent[:, : plain.encoded // PATCH][:, ::-1], total[:, ::-1])


def classifier_sensitivity(
    architecture: Architecture, task: Task, weights: Weights, inputs: np.ndarray, *, hints: int
) -> Floats:
    """[window, step of the recurrence], latest first, for the last answer to `inputs`."""
    network = ClassifierNetwork(architecture, task, inputs=inputs.shape[-1], hints=hints, dropout=0)
    load_weights(network.eval(), weights)
    embedded, answer = _traced(network.embed, lambda: network(torch.from_numpy(inputs))[:, -1])
    return _sizes(answer, [embedded])[0][:, ::-1]


def _traced(embed: nn.Module, run: Callable[[], Tensor]) -> tuple[Tensor, Tensor]:
    """What `embed` first handed to the recurrence during `run`, and the result of `run`."""
    outputs: list[Tensor] = []
    with embed.register_forward_hook(lambda module, inputs, output: outputs.append(output)):
        answer = run()
    return outputs[0], answer


def _sizes(answer: Tensor, inputs: list[Tensor]) -> list[Floats]:
    """For each input [window, step, ...], the norm [window, step] of the answer's Jacobian.

    One backward pass with random signs on the answer's parts gives its square on average
    (Hutchinson), where the exact figure would take a pass for each part.
    """
    random = np.random.default_rng(0)
    squares = [np.zeros(tensor.shape[:2]) for tensor in inputs]
    for _ in range(_PROBES):
        signs = torch.tensor(random.choice([-1.0, 1.0], answer.shape), dtype=answer.dtype)
        gradients = torch.autograd.grad(answer, inputs, signs, retain_graph=True)
        for square, gradient in zip(squares, gradients, strict=True):
            square += gradient.double().square().reshape(*square.shape, -1).sum(-1).numpy()
    return [np.sqrt(square / _PROBES) for square in squares]
