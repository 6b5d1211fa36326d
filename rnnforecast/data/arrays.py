"""Kinds of array, and shortcuts for those that are already in order."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rnnforecast.panel import Ints

Bools = NDArray[np.bool_]
Codes = NDArray[np.signedinteger[Any]]


def is_rising(values: Codes) -> bool:
    return bool(np.all(values[1:] > values[:-1]))


def sorted_distinct(values: Ints) -> Ints:
    """As `np.unique`, which hashes, and so is slow for the millions of times in a long series."""
    if is_rising(values):
        return values
    ordered = np.sort(values, kind="stable")  # quick on what is nearly in order
    return ordered[np.concatenate([[True], ordered[1:] != ordered[:-1]])]
