"""Tables whose columns already have types: DataFrames and Parquet files."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa

from rnnforecast.data.table import Column, Table, check_width, unique_names
from rnnforecast.errors import InputError


def read_parquet(name: str, data: bytes | Path, groups: range | None = None) -> Table:
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(pa.BufferReader(data) if isinstance(data, bytes) else data) as file:
            rows = file.read_row_groups(groups) if groups else file.read()
            earlier = range(groups[0] if groups else 0)
            skipped = sum(file.metadata.row_group(group).num_rows for group in earlier)
        frame = rows.to_pandas(date_as_object=False)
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
        is_row_number = title is None and pd.api.types.is_integer_dtype(index)
        if not is_row_number and title not in list(frame.columns):
            dated = isinstance(index, pd.DatetimeIndex | pd.PeriodIndex)
            parts.append((_title(title or ("time" if dated else "index")), index))
    parts += [(_title(title), cells) for title, cells in frame.items()]
    names = unique_names(title for title, _ in parts)
    columns = tuple(Column(n, _arrow(cells)) for n, (_, cells) in zip(names, parts, strict=True))
    return Table(name, columns, np.arange(1, len(frame) + 1))


def _title(label: object) -> str:
    return " ".join(map(str, label)) if isinstance(label, tuple) else str(label)


def _arrow(cells: pd.Series | pd.Index) -> pa.ChunkedArray:
    """Numbers, timestamps, or else text."""
    if isinstance(cells.dtype, pd.PeriodDtype):
        cells = pd.PeriodIndex(cells).to_timestamp()
    try:
        data = pa.array(cells, from_pandas=True)
        data = data if isinstance(data, pa.ChunkedArray) else pa.chunked_array([data])
        if pa.types.is_dictionary(data.type):
            data = data.cast(data.type.value_type)
        if pa.types.is_floating(data.type):
            return data.cast(pa.float64())
        if pa.types.is_timestamp(data.type):
            return data.cast(pa.timestamp("us", data.type.tz), safe=False)
        return data if pa.types.is_integer(data.type) else data.cast(pa.string())
    except (pa.ArrowException, OverflowError):  # a mixture of types
        missing = np.asarray(pd.isna(cells))
        return pa.chunked_array([pa.array([str(cell) for cell in cells], mask=missing)])
