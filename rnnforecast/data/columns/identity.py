"""Which series each row belongs to."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rnnforecast.data.arrays import Codes, is_rising
from rnnforecast.data.table import Column, Table
from rnnforecast.data.times import Times
from rnnforecast.notices import warn

Ids = dict[str, NDArray[np.object_]]


def count_series(columns: Sequence[Column]) -> int:
    return int(number_series(columns, len(columns[0].data))[0].max()) + 1


def number_series(columns: Sequence[Column], rows: int) -> tuple[Codes, Ids]:
    """The series of each row, numbered in the order of their ids, and the ids of each series."""
    series: Codes = np.zeros(rows, np.int32)
    ids: Ids = {}
    for column in columns:
        codes, labels = column.distinct
        order = _natural_order(labels)
        rank = codes if is_rising(order) else np.argsort(order).astype(np.int32)[codes]
        text = np.asarray(labels.take(order).to_numpy(zero_copy_only=False), object)
        if ids:
            series, pairs = pd.factorize(series * np.int64(len(labels)) + rank, sort=True)
            ids = {name: values[pairs // len(labels)] for name, values in ids.items()}
            ids[column.name] = text[pairs % len(labels)]
        else:
            series, ids = rank, {column.name: text}
    return series, ids


def series_of(table: Table, ids: Sequence[str]) -> tuple[Codes, Ids]:
    return number_series([table.column(name, "--id") for name in ids], len(table))


def _natural_order(labels: pa.Array) -> Codes:
    """Alphabetical, but s2 comes before s10."""
    stems = pc.utf8_rtrim(labels, "0123456789")
    keys = pa.table({"stem": stems, "size": pc.binary_length(labels), "label": labels})
    order = pc.sort_indices(keys, [(key, "ascending") for key in keys.column_names])
    return np.asarray(order.to_numpy(), np.int64)


def without_lookalikes(table: Table, ids: Sequence[str], times: Times | None) -> Table:
    """Join the series whose ids are spelled nearly alike, if no two of them share a time."""
    for name in ids:
        column = table.column(name, "--id")
        if (groups := _lookalikes(column)) is None:
            continue
        codes, labels = column.distinct
        rows = pd.Series(np.bincount(codes))
        usual = rows.groupby(groups).transform("idxmax").to_numpy()
        joined = Column.of_codes(column.name, usual[codes], labels)
        merged = replace(table, columns=tuple(joined if c is column else c for c in table.columns))
        if times and _repeats(merged, ids, times) == _repeats(table, ids, times):
            report_lookalikes(table, column, "taken as one, since they share no time")
            table = merged
        else:
            report_lookalikes(table, column)
    return table


def report_lookalikes(
    table: Table, column: Column, outcome: str = "kept apart. If they are one, spell them alike"
) -> None:
    if (groups := _lookalikes(column)) is not None:
        pair = np.flatnonzero(groups == np.bincount(groups).argmax())[:2]
        rows = (int(np.argmax(column.distinct[0] == code)) for code in pair)
        warn(
            "similar-ids",
            f"{table.where(column)}: names that differ only in case, spacing or unseen marks "
            f"({'; '.join(table.cite(column, row) for row in rows)}) are {outcome}.",
        )


def _lookalikes(column: Column) -> Codes | None:
    """For each distinct cell, a number that its lookalikes share. None if it has none."""
    labels = column.distinct[1]
    plain = pc.utf8_lower(labels)
    if pc.any(pc.match_substring_regex(labels, r"[^!-~]|\.$")).as_py():  # quicker than replacing
        plain = pc.utf8_lower(pc.utf8_normalize(labels, "NFKD"))
        plain = pc.replace_substring_regex(plain, r"[\pC\s]|\.$", "")
    keys = pc.dictionary_encode(plain)
    return None if len(keys.dictionary) == len(labels) else keys.indices.to_numpy()


def _repeats(table: Table, ids: Sequence[str], times: Times) -> int:
    series, _ = series_of(table, ids)
    return int(pd.MultiIndex.from_arrays([series, times.wall[times.codes]]).duplicated().sum())
