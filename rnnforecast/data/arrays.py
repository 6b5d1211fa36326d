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


def run_starts(values: Codes) -> Ints:
    """Where each run of equal values begins."""
    return np.append(0, np.flatnonzero(values[1:] != values[:-1]) + 1)


def extremes(series: Codes, values: Codes, count: int) -> tuple[Ints, Ints]:
    """The least and greatest value of each series. The least is the larger if it has no rows."""
    starts = run_starts(series)
    if len(starts) == count and is_rising(series[starts]):  # a run for each, as in a sorted file
        return np.minimum.reduceat(values, starts), np.maximum.reduceat(values, starts)
    least, greatest = np.full(count, values.max() + 1), np.full(count, values.min() - 1)
    np.minimum.at(least, series, values)
    np.maximum.at(greatest, series, values)
    return least, greatest
