"""The result of a SQL query as a table."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rnnforecast.data.files.frames import typed_cells
from rnnforecast.data.table import Column, Table, concatenated, unique_names
from rnnforecast.errors import InputError
from rnnforecast.remote.database import Database
from rnnforecast.settings.durations import parse_seconds
from rnnforecast.settings.reading import ReadSettings


def query_table(url: str, settings: ReadSettings) -> Table:
    """Only one batch of rows is ever held as Python objects."""
    database = Database(url)
    if not settings.query:
        raise InputError(
            f'{database.name} is a database. Choose its rows with --query "select * from TABLE", '
            "which applies to DATA alone."
        )
    seconds = parse_seconds(settings.query_timeout, option="--query-timeout")
    names, batches = database.select(
        settings.query, lambda rows: [*map(_compact, zip(*rows, strict=True))], seconds=seconds
    )
    if not batches:
        raise InputError(f"{database.name}: the query gave no rows.")
    columns = tuple(
        Column(name, concatenated([batch[index] for batch in batches]))
        for index, name in enumerate(unique_names(names))
    )
    return Table(database.name, columns, np.arange(1, len(columns[0].data) + 1))


def _compact(cells: tuple[object, ...]) -> pa.ChunkedArray:
    """Text, which is mostly ids and dates that repeat, is dictionary-encoded."""
    data = typed_cells(cells)
    is_text = pa.types.is_string(data.type) and data.null_count < len(data)
    return pc.fill_null(data, "").dictionary_encode() if is_text else data
