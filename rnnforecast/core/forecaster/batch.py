"""Windows with their targets, ready for a training step."""

import dataclasses
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from rnnforecast.core.arrays import Array, namespace
from rnnforecast.core.forecaster.features import Features


@dataclass(frozen=True)
class Batch:
    features: Features
    target: Array  # [window, step] in scaled units, NaN where unknown
    naive_error: Array = None  # [window, 1]: the unit in which tuning measures errors

    def select(self, rows: Array) -> "Batch":
        return map_arrays(lambda array: array[rows], self)


def join_batches(batches: Sequence[Batch]) -> Batch:
    alike = (dataclasses.replace(each, features=each.features.at_full_width()) for each in batches)
    return map_arrays(lambda *arrays: namespace(arrays[0]).concatenate(arrays), *alike)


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
