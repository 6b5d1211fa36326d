"""Which series each row belongs to."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rnnforecast.data.arrays import Codes, is_rising
from rnnforecast.data.table import Column, Table
from rnnforecast.notices import warn

Ids = dict[str, NDArray[np.object_]]


def number_series(columns: Sequence[Column], rows: int) -> tuple[Codes, Ids]:
    """The series of each row, numbered in the order of their ids, and the ids of each series."""
    series: Codes = np.zeros(rows, np.int32)
    ids: Ids = {}
    for column in columns:
        codes, labels = column.distinct
        order = _natural_order(labels)
        rank = (
            codes
            if is_rising(order.astype(np.int64))
            else np.argsort(order).astype(np.int32)[codes]
        )
        text = np.asarray(labels.take(order).to_numpy(zero_copy_only=False), object)
        if ids:
            series, pairs = pd.factorize(series * np.int64(len(labels)) + rank, sort=True)
            ids = {name: values[pairs // len(labels)] for name, values in ids.items()}
            ids[column.name] = text[pairs % len(labels)]
        else:
            series, ids = rank, {column.name: text}
    return series, ids


def _natural_order(labels: pa.Array) -> NDArray[np.uint64]:
    """Alphabetical, but s2 comes before s10."""
    stems = pc.utf8_rtrim(labels, "0123456789")
    keys = pa.table({"stem": stems, "size": pc.binary_length(labels), "label": labels})
    order = pc.sort_indices(keys, [(key, "ascending") for key in keys.column_names])
    return np.asarray(order.to_numpy())


def report_lookalikes(table: Table, column: Column) -> None:
    """Names stay as typed, so a slip in one splits a series, a state or a class in two."""
    codes, labels = column.distinct
    plain = pc.utf8_lower(pc.utf8_normalize(labels, "NFKD"))
    keys = pc.dictionary_encode(pc.replace_substring_regex(plain, r"[\pC\s]|\.$", ""))
    if len(keys.dictionary) == len(labels):
        return
    groups = keys.indices.to_numpy()
    pair = np.flatnonzero(groups == np.bincount(groups).argmax())[:2]
    examples = "; ".join(table.cite(column, int(np.argmax(codes == code))) for code in pair)
    warn(
        "similar-ids",
        f"{table.where(column)}: names that differ only in case, spacing or unseen marks are kept "
        f"apart ({examples}). If they are one, spell them alike.",
    )
