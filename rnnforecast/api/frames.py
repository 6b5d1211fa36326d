"""Give a Python caller a table in the form that their data had."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rnnforecast.data.dataframes import as_pandas, is_frame, wrapped
from rnnforecast.data.files.frames import typed_cells
from rnnforecast.data.table import Column, unique_names
from rnnforecast.panel import Ints

# A pandas DataFrame, unless the data was another library's frame.
Rows = pd.DataFrame | Any


def as_given(table: pd.DataFrame, data: Any, ids: Iterable[str]) -> Rows:
    """`table` as the kind of frame that `data` is, with the `ids` columns of the type they had."""
    if not is_frame(data):
        return table
    if isinstance(data, pd.DataFrame):
        return _with_ids(table, data, ids)
    if isinstance(data, pd.Series):
        return _indexed_like(_with_ids(table, as_pandas(data), ids), data.index)
    return _in_library_of(table, wrapped(data).lazy(), ids)


def _with_ids(table: pd.DataFrame, frame: pd.DataFrame, ids: Iterable[str]) -> pd.DataFrame:
    index = frame.index
    parts: list[tuple[Any, Any]] = [*frame.items()]
    parts += [(title, index.get_level_values(n)) for n, title in enumerate(index.names) if title]
    theirs = dict(zip(unique_names(str(title) for title, _ in parts), parts, strict=True))
    table = table.copy(deep=False)
    for name in filter(theirs.__contains__, ids):
        ours, cells = _our_name(name, table), pd.Series(theirs[name][1].array)
        rows = _rows_of(table[ours], cells)
        if (rows >= 0).all():
            table[ours] = cells.array.take(rows)
        elif not pd.api.types.is_string_dtype(cells):  # A total's "(all)" fits no such type.
            known = cells.take(rows).to_numpy(object)
            table[ours] = np.where(rows >= 0, known, table[ours].to_numpy(object))
    return table


def _indexed_like(table: pd.DataFrame, index: pd.Index) -> pd.DataFrame:
    """So that `table.forecast` is a Series that continues the one given."""
    names = [_our_name(str(title or "time"), table) for title in index.names]
    if (index.names == [None] and pd.api.types.is_integer_dtype(index)) or set(names) - set(table):
        return table
    table = table.set_index(names).rename_axis(index.names)
    return table.to_period(index.freqstr) if isinstance(index, pd.PeriodIndex) else table


def _in_library_of(table: pd.DataFrame, frame: Any, ids: Iterable[str]) -> Any:
    import narwhals as nw

    schema = frame.collect_schema()
    titles = dict(zip(unique_names(schema), schema, strict=True))
    ids = [name for name in ids if name in titles]
    theirs = frame.select(*[titles[name] for name in ids] or schema.names()[:1]).collect()
    rows = pa.Table.from_pandas(table, preserve_index=False)
    result = nw.from_arrow(rows, backend=theirs.implementation)
    for name, title in titles.items():
        ours = _our_name(name, table)
        if name in ids:
            found = _rows_of(table[ours], as_pandas(theirs.select(title).to_native())[title])
            if (found >= 0).all():
                result = result.with_columns(theirs[title][found].alias(ours))
        elif ours in table and table[ours].dtype.kind == "M" and schema[title].is_temporal():
            result = result.with_columns(nw.col(ours).cast(schema[title]))
    return result.to_native()


def _rows_of(texts: pd.Series, cells: pd.Series) -> Ints:
    """For each id as the reader spelled it, a row of `cells` that holds it, or -1."""
    codes, labels = Column("id", typed_cells(cells)).distinct
    rows = np.full(len(labels) + 1, -1)
    rows[codes] = np.arange(len(codes))
    found = pc.index_in(pa.array(texts, from_pandas=True).cast(pa.string()), labels)
    return rows[found.fill_null(-1).to_numpy()]


def _our_name(name: str, table: pd.DataFrame) -> str:
    """A column of the user's gets a prefix where one of ours has its name."""
    return prefixed if (prefixed := f"input_{name}") in table else name
