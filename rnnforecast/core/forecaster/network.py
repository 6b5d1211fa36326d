"""The network in torch, for training. `numpy_network` mirrors it for forecasting."""

from functools import partial

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, scaled_dot_product_attention, silu

from rnnforecast.core.arrays import constant
from rnnforecast.core.forecaster import combiner, hybrids
from rnnforecast.core.forecaster.features import Features, patch, unpatch, whole_patches
from rnnforecast.core.forecaster.readout import Distribution, read_out
from rnnforecast.core.forecaster.sizes import (
    CHANNELS,
    CURVES,
    DETAILS,
    OUTPUTS,
    PATCH,
    STEP_WIDTH,
    SUMMARY,
)
from rnnforecast.core.nn.architecture import Architecture
from rnnforecast.core.nn.layers import Carried, Layer, normalise, zeroed

Recalled = tuple[Tensor, Tensor, Tensor]  # attention's keys, values and bias

_UNTRACED_PATCHES = 32  # stepped through at once before the point of truncation


class Convolution(nn.Module):
    """Dilated causal filters over single steps, which see a shape wherever the patches cut it."""

    def __init__(self, hidden: int) -> None:
        super().__init__()
        self.filters = nn.ModuleList(
            nn.Conv1d(
                hybrids.FILTERS if index else CHANNELS, hybrids.FILTERS, hybrids.KERNEL, dilation=d
            )
            for index, d in enumerate(hybrids.DILATIONS)
        )
        self.embed = zeroed(nn.Linear(hybrids.FILTERS * PATCH, hidden, bias=False))

    def forward(self, patches: Tensor) -> Tensor:
        steps = unpatch(patches).mT  # [window, channel, step]
        for index, dilation in enumerate(hybrids.DILATIONS):
            found = silu(self.filters[index](pad(steps, ((hybrids.KERNEL - 1) * dilation, 0))))
            steps = steps + found if index else found
        return self.embed(patch(steps))


class Attention(nn.Module):
    """A Transformer block: each decoder state queries the encoder's, then feeds forward."""

    def __init__(self, hidden: int, *, dropout: float) -> None:
        super().__init__()
        width = hybrids.HEADS * hybrids.HEAD_WIDTH
        self.query = nn.Linear(hidden, width)
        self.key = nn.Linear(hidden, width, bias=False)
        self.value = nn.Linear(hidden, width, bias=False)
        self.merge = zeroed(nn.Linear(width, hidden, bias=False))
        self.widen = nn.Linear(hidden, 2 * hidden)
        self.narrow = zeroed(nn.Linear(2 * hidden, hidden))
        self.dropout = nn.Dropout(dropout)

    def recall(self, encoded: Tensor, features: Features) -> Recalled:
        encoded = normalise(encoded)
        keys, values = _heads(self.key(encoded)), _heads(self.value(encoded))
        return keys, values, hybrids.attention_bias(features)

    def forward(self, states: Tensor, recalled: Recalled) -> Tensor:
        found = scaled_dot_product_attention(_heads(self.query(normalise(states))), *recalled)
        states = states + self.dropout(self.merge(found.swapaxes(1, 2).flatten(2)))
        return states + self.dropout(self.narrow(silu(self.widen(normalise(states)))))


def _heads(states: Tensor) -> Tensor:
    """[window, patch, width] to [window, head, patch, HEAD_WIDTH]."""
    return states.unflatten(-1, (hybrids.HEADS, -1)).swapaxes(1, 2)


def _combiner_layers(hidden: int) -> nn.ModuleDict:
    """They start near the first stage's forecast, with a different habit for each head."""
    sizes = combiner.layer_sizes(hidden)
    layers = {name: nn.Linear(*size) for name, size in sizes.items()}
    for name in ("embed", "context", "query", "output"):
        zeroed(layers[name])
    with torch.no_grad():
        layers["query"].bias.copy_(torch.from_numpy(combiner.first_queries()))
        layers["output"].bias[0] = 3
        layers["output"].bias[-combiner.BLENDS :] = -2
    return nn.ModuleDict(layers)


class Network(nn.Module):
    """`truncate` is how many steps of history gradients reach. It never changes a forecast."""

    def __init__(
        self, architecture: Architecture, *, dropout: float = 0.0, truncate: int | None = None
    ) -> None:
        super().__init__()
        hidden = architecture.hidden
        self.architecture, self.truncate = architecture, truncate
        self.embed = nn.Linear(CHANNELS * PATCH, hidden)
        self.embed_summary = nn.Linear(SUMMARY, hidden, bias=False)
        self.layers = nn.ModuleList(
            Layer(architecture, first=index == 0, dropout=dropout)
            for index in range(architecture.layers)
        )
        self.read_state = nn.Linear(hidden, 2 * hidden)
        self.read_origin = nn.Linear(hidden, 2 * hidden, bias=False)
        self.read_summary = nn.Linear(SUMMARY, 2 * hidden, bias=False)
        self.refine = nn.Linear(2 * hidden, 2 * hidden)
        self.read_curves = nn.Linear(2 * hidden, CURVES.shape[1] * STEP_WIDTH)
        self.read_details = nn.Linear(2 * hidden, PATCH * DETAILS, bias=False)
        self.read_step = nn.Linear(CHANNELS, STEP_WIDTH, bias=False)
        self.output = nn.Linear(STEP_WIDTH, OUTPUTS)
        # Training then starts from the reference forecast.
        zeroed(self.output)
        if combiner.is_part_of(architecture):
            self.combiner = _combiner_layers(hidden)
        if architecture.drivers:
            self.embed_drivers = zeroed(nn.Linear(architecture.drivers * PATCH, hidden, bias=False))
            self.read_drivers = zeroed(nn.Linear(architecture.drivers, STEP_WIDTH, bias=False))
        if architecture.convolution:
            self.convolution = Convolution(hidden)
        if architecture.attention:
            self.attention = Attention(hidden, dropout=dropout)
        if architecture.decoder == "recursive":
            self.feed_back = zeroed(nn.Linear(hybrids.FEEDBACK, hidden, bias=False))

    def forward(self, features: Features) -> Distribution:
        features = features.at_full_width()
        past, total = hybrids.history_patches(features), features.patches.shape[1]
        recursive = self.architecture.decoder == "recursive"
        carried: Carried = {}
        # The direct decoder needs no predictions, so it shares the encoder's one pass.
        states = self._encode(features, past if recursive else total, carried)
        cut = states.shape[1] - (0 if recursive else total - past)
        origin = self.read_origin(normalise(states[:, cut - 1]))
        origin = origin + self.read_summary(features.summary)
        if combiner.is_part_of(self.architecture):
            origin = origin + self.combiner["context"](features.candidates.context)
        recalled = None
        if self.architecture.attention:
            recalled = self.attention.recall(states[:, :cut], features)
        if not recursive:
            return self._read(states[:, cut:], origin, recalled, features, 0)

        parts: list[Distribution] = []
        for index, state in enumerate(self._embed(features, past, total).split(1, dim=1)):
            if parts:
                predicted = hybrids.feedback(parts[-1], features, (index - 1) * PATCH)
                state = state + self.feed_back(predicted)[:, None]
            parts.append(self._read(self._recur(state, carried), origin, recalled, features, index))
        return hybrids.join_forecasts(parts)

    def _encode(self, features: Features, stop: int, carried: Carried) -> Tensor:
        """States [window, patch, hidden] up to `stop`. Only attention needs the untraced ones."""
        past = hybrids.history_patches(features)
        traced = max(0, past - whole_patches(self.truncate) // PATCH) if self.truncate else 0
        kept = []
        for first in range(0, traced, _UNTRACED_PATCHES):
            with torch.no_grad():
                inputs = self._embed(features, first, min(first + _UNTRACED_PATCHES, traced))
                states = self._recur(inputs, carried)
            if self.architecture.attention:
                kept.append(states)
            # Autocast would go on using the weights it has just cast, which carry no gradient.
            torch.clear_autocast_cache()
        states = self._recur(self._embed(features, traced, stop), carried)
        return torch.cat([*kept, states], dim=1) if kept else states

    def _embed(self, features: Features, first: int, stop: int) -> Tensor:
        states = self.embed(features.patches[:, first:stop])
        states = states + self.embed_summary(features.summary)[:, None]
        if combiner.is_part_of(self.architecture):
            paths = features.candidates.channels[..., first * PATCH : stop * PATCH]
            states = states + self.combiner["embed"](patch(paths))
        if self.architecture.drivers:
            states = states + self.embed_drivers(features.drivers[:, first:stop])
        if self.architecture.convolution:
            start = max(0, first - hybrids.CONVOLUTION_REACH)
            states = states + self.convolution(features.patches[:, start:stop])[:, first - start :]
        return states

    def _recur(self, states: Tensor, carried: Carried) -> Tensor:
        for layer in self.layers:
            states = layer(states, carried)
        return states

    def _read(
        self,
        states: Tensor,
        origin: Tensor,
        recalled: Recalled | None,
        features: Features,
        first: int,
    ) -> Distribution:
        """The forecast for the decoder's `states`, which start at patch `first` of the horizon."""
        if recalled is not None:
            states = self.attention(states, recalled)
        start = hybrids.history_patches(features) + first
        span = slice(start, start + states.shape[1])
        patches = silu(self.read_state(normalise(states)) + origin[:, None])
        patches = patches + silu(self.refine(patches))
        curves = self.read_curves(patches)
        steps = (constant(CURVES, curves) @ curves.unflatten(-1, (-1, STEP_WIDTH))).flatten(1, 2)
        steps = steps + self.read_step(unpatch(features.patches[:, span]))
        steps[..., :DETAILS] += self.read_details(patches).reshape(len(steps), -1, DETAILS)
        if self.architecture.drivers:
            steps = steps + self.read_drivers(unpatch(features.drivers[:, span]))
        steps = silu(steps)
        # Nearly noiseless series need more digits than reduced precision has.
        with torch.autocast(steps.device.type, enabled=False):
            precision = self.output.weight.dtype
            patches, steps, combine = patches.to(precision), steps.to(precision), None
            if combiner.is_part_of(self.architecture):
                layers = combiner.Layers(lambda name, inputs: self.combiner[name](inputs), silu)
                stage = combiner.FirstStage(patches, steps, first * PATCH)
                combine = partial(combiner.combine, layers, stage, features.candidates)
            return read_out(self.output(steps), features, first * PATCH, combine)
