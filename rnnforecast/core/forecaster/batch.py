"""Windows with their targets, ready for a training step."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from rnnforecast.core.arrays import Array, pad
from rnnforecast.core.forecaster.features import Features


@dataclass(frozen=True)
class Batch:
    features: Features
    target: Array  # [window, step] in scaled units, NaN where unknown
    naive_error: Array = None  # [window, 1]: the unit in which tuning measures errors

    def select(self, rows: Array) -> "Batch":
        return map_arrays(lambda array: array[rows], self)


def join_batches(batches: Sequence[Batch]) -> Batch:
    def join(*arrays: Array) -> Array:
        """Windows with fewer seasons lack the last inputs and analogs, which count as zero."""
        width = max(array.shape[-1] for array in arrays)
        padded = [pad(a, 0, width - a.shape[-1]) if a.shape[-1] < width else a for a in arrays]
        return np.ascontiguousarray(np.concatenate(padded))  # training picks rows at random

    return map_arrays(join, *batches)


def map_arrays(function: Callable[..., Array], *trees: Any) -> Any:
    """Apply `function` to the matching arrays of like dataclasses, at any depth."""
    first = trees[0]
    if first is None:
        return None
    if not dataclasses.is_dataclass(first):
        return function(*trees)
    mapped = {
        field.name: map_arrays(function, *(getattr(tree, field.name) for tree in trees))
        for field in dataclasses.fields(first)
    }
    return dataclasses.replace(first, **mapped)  # type: ignore[type-var]
