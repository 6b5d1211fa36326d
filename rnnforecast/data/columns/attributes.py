"""Columns that describe each series, such as its country or its threshold, and reach no model."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rnnforecast.data.arrays import Codes
from rnnforecast.data.columns.identity import Ids
from rnnforecast.data.columns.numbers import NumberReader
from rnnforecast.data.table import Column
from rnnforecast.panel import Ints


def latest_cells(
    numbers: NumberReader, column: Column, series: Codes, positions: Ints
) -> NDArray[np.object_]:
    """The last filled cell of each series. Numbers are spelled so that `float` reads them."""
    codes, labels = column.distinct
    cells = np.array([*labels.to_pylist(), ""], object)
    if numbers.filled(column) and numbers.is_numeric(column):  # NA alone is Namibia
        values = np.full(len(cells), np.nan)
        values[codes] = numbers.read(column, is_measured=False)
        cells[:] = ["" if np.isnan(value) else f"{value:.15g}" for value in values]
    rows = np.flatnonzero((cells != "")[codes])
    last = pd.Series(positions[rows], rows).groupby(series[rows]).idxmax()
    chosen = np.full(series.max() + 1, -1)
    chosen[last.index] = codes[last.to_numpy()]
    return cells[chosen]


def matching_series(ids: Ids, among: Ids, count: int) -> Ints:
    """For each of `count` series with these ids, its number among the others."""
    if not ids:
        return np.zeros(count, np.int64)
    if all(map(np.array_equal, ids.values(), among.values())):
        return np.arange(count)
    wanted, known = (pd.MultiIndex.from_arrays([*each.values()]) for each in (ids, among))
    return np.asarray(known.get_indexer(wanted), np.int64)
