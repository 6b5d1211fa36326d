"""The network's forward pass in NumPy, so that forecasting needn't import torch."""

from functools import partial

import numpy as np

from rnnforecast.core.arrays import constant
from rnnforecast.core.forecaster import combiner, hybrids
from rnnforecast.core.forecaster.features import Features, patch, unpatch
from rnnforecast.core.forecaster.readout import Distribution, read_out
from rnnforecast.core.forecaster.sizes import CURVES, DETAILS, PATCH, STEP_WIDTH
from rnnforecast.core.nn.architecture import Architecture, Weights
from rnnforecast.core.nn.cells import Carried
from rnnforecast.core.nn.numpy_layers import feed_forward, linear, normalise, run_layers, silu


def forward(architecture: Architecture, weights: Weights, features: Features) -> Distribution:
    return _run(architecture, weights, features)[0]


def attention_weights(
    architecture: Architecture, weights: Weights, features: Features
) -> np.ndarray:
    """Where the decoder looks [window, horizon patch, history patch], as a mean over the heads."""
    attention = _run(architecture, weights, features)[1]
    if attention is None:
        raise ValueError("this architecture has no attention")
    return np.concatenate(attention.looks, axis=1)


class _Attention:
    """Over one batch of encoder states [patch, window, hidden]."""

    def __init__(self, weights: Weights, encoded: np.ndarray, features: Features) -> None:
        self.weights, self.bias = weights, hybrids.attention_bias(features)
        encoded = normalise(encoded)
        self.keys, self.values = self._heads("key", encoded), self._heads("value", encoded)
        self.looks: list[np.ndarray] = []

    def __call__(self, states: np.ndarray) -> np.ndarray:
        scores = self._heads("query", normalise(states)) @ self.keys.mT
        scores = scores / hybrids.HEAD_WIDTH**0.5 + self.bias
        shares = np.exp(scores - scores.max(axis=-1, keepdims=True))
        shares /= shares.sum(axis=-1, keepdims=True)
        self.looks.append(shares.mean(axis=1))
        found = (shares @ self.values).transpose(2, 0, 1, 3).reshape(*states.shape[:2], -1)
        states = states + linear(self.weights, "attention.merge", found)
        return states + feed_forward(self.weights, "attention", states)

    def _heads(self, name: str, states: np.ndarray) -> np.ndarray:
        """[window, head, patch, HEAD_WIDTH]."""
        projected = linear(self.weights, f"attention.{name}", states)
        return projected.reshape(*states.shape[:2], hybrids.HEADS, -1).transpose(1, 2, 0, 3)


def _run(
    architecture: Architecture, weights: Weights, features: Features
) -> tuple[Distribution, _Attention | None]:
    past = hybrids.history_patches(features)
    states = _embed(architecture, weights, features)
    carried: Carried = {}
    encoded = states[:past]
    for state in encoded:  # one patch at a time stays in the CPU's cache
        run_layers(architecture, weights, state[None], carried)
    origin = linear(weights, "read_origin", normalise(encoded[-1]))
    origin += linear(weights, "read_summary", features.summary)
    if has_combiner := combiner.is_part_of(architecture):
        origin += linear(weights, "combiner.context", features.candidates.context)
    layers = combiner.Layers(lambda name, inputs: linear(weights, f"combiner.{name}", inputs), silu)
    attention = _Attention(weights, encoded, features) if architecture.attention else None

    def decode(inputs: np.ndarray, first: int) -> Distribution:
        decoded = run_layers(architecture, weights, inputs, carried)
        if attention is not None:
            decoded = attention(decoded)
        span = slice(past + first, past + first + len(decoded))
        patches = silu(linear(weights, "read_state", normalise(decoded)) + origin)
        patches += silu(linear(weights, "refine", patches))
        steps = _decoded_steps(weights, patches)
        steps += linear(weights, "read_step", _by_step(features.patches[:, span]), leading=True)
        if architecture.drivers:
            steps += linear(weights, "read_drivers", _by_step(features.drivers[:, span]))
        steps = silu(steps)
        outputs = linear(weights, "output", steps).swapaxes(0, 1)
        stage = combiner.FirstStage(patches.swapaxes(0, 1), steps.swapaxes(0, 1), first * PATCH)
        combine = partial(combiner.combine, layers, stage, features.candidates)
        return read_out(outputs, features, first * PATCH, combine if has_combiner else None)

    if architecture.decoder == "direct":
        return decode(states[past:], 0), attention
    parts: list[Distribution] = []
    for index, state in enumerate(states[past:]):
        if parts:
            predicted = hybrids.feedback(parts[-1], features, (index - 1) * PATCH)
            state += linear(weights, "feed_back", predicted)
        parts.append(decode(state[None], index))
    return hybrids.join_forecasts(parts), attention


def _embed(architecture: Architecture, weights: Weights, features: Features) -> np.ndarray:
    """[patch, window, hidden]."""
    states = linear(weights, "embed", features.patches.swapaxes(0, 1), leading=True)
    states += linear(weights, "embed_summary", features.summary)
    if combiner.is_part_of(architecture):
        paths = patch(features.candidates.channels)
        states += linear(weights, "combiner.embed", paths.swapaxes(0, 1))
    if architecture.drivers:
        states += linear(weights, "embed_drivers", features.drivers).swapaxes(0, 1)
    if architecture.convolution:
        steps = np.ascontiguousarray(unpatch(features.at_full_width().patches))
        filtered = patch(_convolve(weights, steps).mT)
        states += linear(weights, "convolution.embed", filtered).swapaxes(0, 1)
    return states


def _decoded_steps(weights: Weights, patches: np.ndarray) -> np.ndarray:
    """[patch, window, 2 * hidden] to [step, window, STEP_WIDTH], side by side."""
    count, windows, _ = patches.shape
    curves = linear(weights, "read_curves", patches).mT.reshape(count, CURVES.shape[1], -1)
    steps = (constant(CURVES, curves) @ curves).reshape(-1, STEP_WIDTH, windows)
    steps[:, :DETAILS] += linear(weights, "read_details", patches).mT.reshape(-1, DETAILS, windows)
    return steps.mT


def _by_step(patches: np.ndarray) -> np.ndarray:
    """[window, patch, channel * PATCH] to [step, window, channel], side by side."""
    windows, count, _ = patches.shape
    steps = patches.transpose(1, 2, 0).reshape(count, -1, PATCH, windows).swapaxes(1, 2)
    return steps.reshape(count * PATCH, -1, windows).mT


def _convolve(weights: Weights, steps: np.ndarray) -> np.ndarray:
    """[window, step, channel] to [window, step, FILTERS]. No step sees a later one."""
    for index, dilation in enumerate(hybrids.DILATIONS):
        kernel, bias = (weights[f"convolution.filters.{index}.{n}"] for n in ("weight", "bias"))
        found = steps @ kernel[..., -1].T + bias
        for back in range(1, hybrids.KERNEL):
            lag = back * dilation
            found[:, lag:] += steps[:, :-lag] @ kernel[..., -1 - back].T
        steps = steps + silu(found) if index else silu(found)
    return steps
