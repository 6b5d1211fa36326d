"""The pretrained weights that come with the package."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy

from rnnforecast.core.forecaster.inputs import GROUPS
from rnnforecast.core.nn.architecture import Architecture, Weights

FOLDER = Path(__file__).parent / "weights"
SHIPPED = Architecture(inputs=tuple(GROUPS))  # with any cell


@cache
def shipped_weights(cell: str) -> Weights:
    """Shared between callers, so not to be changed."""
    return read_weights(FOLDER / f"{cell}.safetensors")


def read_weights(path: Path) -> Weights:
    stored = safetensors.numpy.load_file(path)
    return {name: value.astype(np.float32) for name, value in stored.items()}


def pack_weights(weights: Weights, recipe: Mapping[str, Any]) -> bytes:
    """A file like the shipped ones: half precision, with the recipe that made it."""
    halved = {name: value.astype(np.float16) for name, value in weights.items()}
    return safetensors.numpy.save(halved, metadata={"recipe": json.dumps(recipe)})
