"""The second stage: attend to the analogs, and weigh candidates against the first forecast.

Written once for NumPy and torch, each of which passes in its own layers.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from rnnforecast.core.arrays import Array, dot, namespace, squash, total
from rnnforecast.core.forecaster import inputs
from rnnforecast.core.forecaster.analogs import Analogs
from rnnforecast.core.forecaster.candidates import Candidates
from rnnforecast.core.forecaster.sizes import PATCH, SHAPE_OUTPUTS, STEP_WIDTH
from rnnforecast.core.nn.architecture import Architecture

HEADS = 4
WIDTH = 96
_OFFSETS, _RATIOS = len(inputs.ANALOG_OFFSETS), 2
CHOICES = 1 + len(inputs.CANDIDATES) + HEADS  # the first stage's forecast comes first
_GATES = len(inputs.EFFECTS) + HEADS * _OFFSETS
_INPUTS = 2 * len(inputs.CANDIDATES) + len(inputs.EFFECTS) + len(inputs.EVIDENCE) + 4 * HEADS + 2
_INPUTS += 2 * len(inputs.SAMPLES)
BLENDS = len(inputs.SAMPLES) + len(inputs.MEANS)  # the last outputs, for `readout`


def layer_sizes(hidden: int) -> dict[str, tuple[int, int]]:
    """The inputs and outputs of each linear layer."""
    return {
        "embed": (len(inputs.PATHS) * PATCH, hidden),
        "context": (len(inputs.CONTEXT), 2 * hidden),
        "query": (2 * hidden, HEADS * len(inputs.ANALOG_TRAITS)),
        "state": (2 * hidden, WIDTH),
        "read": (STEP_WIDTH + _INPUTS, WIDTH),
        "refine": (WIDTH, WIDTH),
        "output": (WIDTH, CHOICES + _GATES + SHAPE_OUTPUTS + BLENDS),
    }


class Layers(NamedTuple):
    linear: Callable[[str, Array], Array]
    silu: Callable[[Array], Array]


class FirstStage(NamedTuple):
    patches: Array  # [window, patch, 2 * hidden]: its hidden values
    steps: Array  # [window, step, STEP_WIDTH]: likewise
    start: int  # the step of the horizon at which they start


def is_part_of(architecture: Architecture) -> bool:
    """Models from before the candidates end at the first stage."""
    return "candidates" in architecture.inputs


def first_queries() -> np.ndarray:
    """Untrained heads favour recent, long, similar and typical analogs in turn."""
    habits = (
        {"age": -1.5, "long_age": -1.5, "is_long": -1.0, "short_distance": -1.0},
        {"is_long": 3.0, "long_age": -0.5, "long_distance": -1.0},
        {"shape_distance": -4.0, "near_distance": -3.0},
        {"short_distance": -2.0, "long_distance": -3.0},
    )
    return np.array([habit.get(trait, 0.0) for habit in habits for trait in inputs.ANALOG_TRAITS])


def combine(
    layers: Layers, stage: FirstStage, candidates: Candidates, median: Array, spread: Array
) -> tuple[Array, Array]:
    """From the first stage's `median` and `spread` [window, step], as `readout.Combine`."""
    xp, (windows, count) = namespace(median), median.shape
    span = slice(stage.start, stage.start + count)
    paths, exists = candidates.paths[..., span].mT, candidates.exists[..., span].mT
    effects, evidence = candidates.effects[..., span].mT, candidates.evidence[..., span].mT
    own, unit = median[..., None], 1 / spread[..., None]
    queries = layers.linear("query", stage.patches)
    heads, scatter, offsets, has_heads = _attend(
        queries, candidates.analogs, candidates.origin, span
    )
    paths, heads = (paths - own) * exists, (heads - own) * has_heads

    described = [
        stage.steps,
        squash(paths * unit) / 2,
        exists,
        squash(effects * unit) / 2,
        evidence,
        squash(heads * unit) / 2,
        xp.log(scatter * unit + 0.05) / 2,
        squash(offsets[..., 0] * unit) / 2,
        squash(offsets[..., 1] * unit) / 2,
        xp.log(unit) / 3,
        xp.asinh((own - candidates.origin[..., None]) * unit) / 3,
        squash((candidates.empirical.medians[:, None] - own) * unit) / 2,
        xp.log(candidates.empirical.ranges[:, None] * unit + 0.05) / 2,
    ]
    hidden = layers.linear("read", xp.concatenate(described, axis=-1))
    by_patch = hidden.reshape(windows, -1, PATCH, WIDTH)
    by_patch = by_patch + layers.linear("state", stage.patches)[:, :, None]
    hidden = layers.silu(by_patch.reshape(windows, count, WIDTH))
    outputs = layers.linear("output", hidden + layers.silu(layers.linear("refine", hidden)))

    scores, gates = outputs[..., :CHOICES], outputs[..., CHOICES : CHOICES + _GATES]
    shares = xp.exp(12 * xp.tanh(scores / 12))
    of_paths, of_heads = shares[..., 1:-HEADS] * exists, shares[..., -HEADS:] * has_heads
    of_offsets = gates[..., effects.shape[-1] :].reshape(offsets.shape)
    moved = dot(of_paths, paths) + dot(of_heads, heads + dot(of_offsets, offsets))
    moved = moved / (shares[..., :1] + total(of_paths) + total(of_heads))[..., 0]
    median = median + moved + dot(gates[..., : effects.shape[-1]], effects)
    return median, outputs[..., CHOICES + _GATES :]


def _attend(
    queries: Array, analogs: Analogs, origin: Array, span: slice
) -> tuple[Array, Array, Array, Array]:
    """For each head [window, step, head]: its mean of the analogs, their scatter and offsets."""
    xp, (windows, patches, _) = namespace(queries), queries.shape
    traits = analogs.traits[:, :, span.start // PATCH : span.stop // PATCH].swapaxes(1, 2)
    scores = queries.reshape(windows, patches, HEADS, -1) @ traits
    weights = xp.exp(10 * xp.tanh(scores / 10))  # [window, patch, head, analog]
    values, trust = (
        array[:, span].reshape(windows, patches, PATCH, -1)
        for array in (analogs.values, analogs.trust)
    )
    sums = xp.concatenate([trust, trust * values, trust * values**2], axis=2) @ weights.mT
    support, first, second = (sums[:, :, i * PATCH : (i + 1) * PATCH] for i in range(3))
    mean = first / (support + 1e-12)
    scatter = xp.sqrt(xp.clip(second / (support + 1e-12) - mean**2, 1e-8, None))
    mean = mean + analogs.expected[:, span].reshape(windows, patches, PATCH, 1)

    weights = weights * trust.sum(axis=2)[:, :, None]
    offsets = weights.reshape(windows, patches * HEADS, -1) @ analogs.offsets.mT
    offsets = offsets.reshape(windows, patches, HEADS, -1) / (total(weights) + 1e-12)
    amounts, ratios = offsets[:, :, None, :, :-_RATIOS], offsets[:, :, None, :, -_RATIOS:]
    # A ratio scales the analogs as they were, so it takes the place of their levelling.
    unlevel = amounts[..., -1:]
    scaled = ratios * (mean[..., None] + unlevel - origin[:, :, None, None, None]) + unlevel
    amounts = xp.broadcast_to(amounts, (*mean.shape, _OFFSETS - _RATIOS))
    offsets = xp.concatenate([amounts, scaled * (ratios != 0)], axis=-1)
    shape = (windows, patches * PATCH, HEADS)
    return (
        mean.reshape(shape),
        scatter.reshape(shape),
        offsets.reshape(*shape, _OFFSETS),
        (support > 0).reshape(shape),
    )
