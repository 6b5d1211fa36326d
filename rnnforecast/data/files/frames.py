"""Tables whose cells already have types: DataFrames, Parquet files and rows of Python values."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rnnforecast.data.cells.numbers import number_text
from rnnforecast.data.table import Column, Table, check_width, unique_names
from rnnforecast.errors import InputError

_ROW_NUMBERS = (None, "__null_dask_index__")  # what an index with no name is called
_TICKS_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}


def read_parquet(name: str, data: bytes | Path, groups: range | None = None) -> Table:
    import pyarrow.parquet as pq

    try:
        source = pa.BufferReader(data) if isinstance(data, bytes) else data
        # Spark's INT96 times overflow as nanoseconds.
        with pq.ParquetFile(source, coerce_int96_timestamp_unit="us") as file:
            rows = file.read_row_groups(groups) if groups else file.read()
            earlier = range(groups[0] if groups else 0)
            skipped = sum(file.metadata.row_group(group).num_rows for group in earlier)
        while any(map(pa.types.is_struct, rows.schema.types)):
            rows = rows.flatten()
        frame = rows.to_pandas(date_as_object=False, types_mapper=_exact_dtype)
        del rows
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{name}: damaged Parquet file ({error}). Get a fresh copy.") from None
    table = read_frame(frame, name)
    return replace(table, lines=table.lines + skipped)


def read_frame(frame: pd.DataFrame, name: str) -> Table:
    check_width(name, frame.shape[1])
    parts: list[tuple[str, pd.Series | pd.Index]] = []
    for level, title in enumerate(frame.index.names):
        index = frame.index.get_level_values(level)
        title = None if title in _ROW_NUMBERS else title
        is_row_number = title is None and pd.api.types.is_integer_dtype(index)
        if not is_row_number and title not in list(frame.columns):
            dated = isinstance(index, pd.DatetimeIndex | pd.PeriodIndex)
            parts.append((_title(title or ("time" if dated else "index")), index))
    parts += [(_title(title), cells) for title, cells in frame.items()]
    names = unique_names(title for title, _ in parts)
    columns = tuple(Column(n, typed_cells(c)) for n, (_, c) in zip(names, parts, strict=True))
    return Table(name, columns, np.arange(1, len(frame) + 1))


def typed_cells(cells: pd.Series | pd.Index | Sequence[Any]) -> pa.ChunkedArray:
    """Numbers, timestamps, or else text."""
    if isinstance(cells, pd.Series | pd.Index) and isinstance(cells.dtype, pd.PeriodDtype):
        cells = pd.PeriodIndex(cells).to_timestamp()
    try:
        data = pa.array(cells, from_pandas=True)
        return _plain(data if isinstance(data, pa.ChunkedArray) else pa.chunked_array([data]))
    except (pa.ArrowException, OverflowError, TypeError):  # a mixture of types, or a nested one
        return pa.chunked_array([[*map(_text, cells)]], pa.string())


def _title(label: object) -> str:
    return " ".join(map(str, label)) if isinstance(label, tuple) else str(label)


def _exact_dtype(kind: pa.DataType) -> pd.ArrowDtype | None:
    """pandas would make floats of integers with a null among them, and so merge long ids."""
    return pd.ArrowDtype(kind) if pa.types.is_integer(kind) or pa.types.is_decimal(kind) else None


def _plain(data: pa.ChunkedArray) -> pa.ChunkedArray:
    if pa.types.is_dictionary(data.type):
        data = data.cast(data.type.value_type)
    kind = data.type
    if pa.types.is_decimal(kind) and kind.scale > 0:
        return data.cast(pa.string()).cast(pa.float64())  # a direct cast can be a bit off
    if pa.types.is_decimal(kind):
        with suppress(pa.ArrowInvalid):  # one too long for an integer is an id
            return data.cast(pa.int64())
    if pa.types.is_duration(kind):
        ticks = data.cast(pa.int64()).cast(pa.float64(), safe=False)
        return pc.divide(ticks, _TICKS_PER_SECOND[kind.unit])
    if pa.types.is_floating(kind):
        return data.cast(pa.float64())
    if pa.types.is_timestamp(kind) or pa.types.is_date(kind):
        return data.cast(pa.timestamp("us", getattr(kind, "tz", None)), safe=False)
    if isinstance(kind, pa.BaseExtensionType):  # such as a UUID, which would be cast as raw bytes
        return pa.chunked_array([[*map(_text, data.to_pylist())]], pa.string())
    return data if pa.types.is_integer(kind) else data.cast(pa.string())


def _text(cell: Any) -> str | None:
    if pd.isna(cell) is True:
        return None
    return number_text(cell) if isinstance(cell, float) else str(cell)
