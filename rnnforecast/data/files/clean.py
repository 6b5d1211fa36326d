"""The fast path: a large file with no odd row, converted as it is parsed."""

import csv
import re
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from rnnforecast.data.cells.names import is_id_name, is_time_name
from rnnforecast.data.files.body import trimmed
from rnnforecast.data.files.delimited import find_table_start
from rnnforecast.data.files.dialects import as_utf8, with_delimiter
from rnnforecast.data.table import Column, Table, folded
from rnnforecast.errors import InputError
from rnnforecast.notices import collected
from rnnforecast.settings.reading import ReadSettings

LARGE_BYTES = 2**23
_BLOCK_BYTES = 2**20
_GAPS = ["", "NA", "NaN", "null"]
_LABELS = pa.dictionary(pa.int32(), pa.string())
_NUMBER = re.compile(r"(-?(0|[1-9][0-9]*)(\.[0-9]+)?)?")
_SURE_FRACTION = re.compile(r"\.([0-9]{1,2}|[0-9]{4,})$")  # 1.234 may be over a thousand
_STAMP = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(Z?)")


def read_clean(name: str, stream: pa.NativeFile, settings: ReadSettings) -> Table | None:
    """None for anything but a large UTF-8 table that needs no more care than its header does."""
    if stream.size() < LARGE_BYTES or settings.encoding or not settings.holds_series:
        return None
    with collected(forward=False) as notices:
        try:
            table = _parsed(name, stream, settings)
        except (InputError, UnicodeError, csv.Error, pa.ArrowInvalid):
            return None  # The careful path will mend it, or say what is wrong.
    if table is None:
        return None
    for notice in notices:
        notice.tell()
    return trimmed(table)


def _parsed(name: str, stream: pa.NativeFile, settings: ReadSettings) -> Table | None:
    start = stream.read(_BLOCK_BYTES)
    start = start[: start.rfind(b"\n") + 1]
    head = as_utf8(name, start, None)
    if not start.endswith(head):
        return None
    plain, delimiter = with_delimiter(name, head, settings)
    top = find_table_start(name, plain, delimiter, settings)
    width = len(top.names)
    if plain != head or {len(row) for row in top.rows} != {width}:
        return None
    stream.seek(max(stream.size() - _BLOCK_BYTES, 0))
    last, after = (b"\n" + stream.read()).rsplit(b"\n", 2)[-2:]
    if after or last.count(delimiter.encode()) < width - 1:
        return None  # cut off, or a footer
    cells = zip(top.names, zip(*top.rows, strict=True), strict=True)
    types = {title: _type_of(title, some, settings) for title, some in cells}
    stream.seek(len(start) - len(head) + top.offset)
    parsed = arrow_csv.read_csv(
        stream,
        arrow_csv.ReadOptions(column_names=top.names, block_size=_BLOCK_BYTES),
        arrow_csv.ParseOptions(delimiter=delimiter, ignore_empty_lines=False),
        arrow_csv.ConvertOptions(column_types=types, null_values=_GAPS, check_utf8=False),
        memory_pool=pa.system_memory_pool(),  # whose pages NumPy can use again
    )
    columns = tuple(Column(title, parsed[title]) for title in top.names)
    if any(map(_has_quote_trouble, columns)):
        return None
    lines = np.arange(top.line, top.line + parsed.num_rows, dtype=np.int32)
    return Table(name, columns, lines, delimiter=delimiter)


def _type_of(name: str, cells: Sequence[str], settings: ReadSettings) -> pa.DataType:
    """Text, wherever the way a cell is typed could matter."""
    varied = len(set(cells)) > len(cells) / 2
    stamps = [_STAMP.fullmatch(cell) for cell in cells]
    if varied and stamps[0] and all(stamps) and not settings.date_format:
        return pa.timestamp("us", "UTC" if stamps[0][1] else None)
    labels = map(folded, (*settings.id, *settings.time, settings.label or ""))
    is_label = is_id_name(name) or is_time_name(name) or folded(name) in labels
    if is_label or not all(map(_NUMBER.fullmatch, cells)):
        return _LABELS
    is_sure = any(map(_SURE_FRACTION.search, cells)) and settings.decimal != ","
    return pa.float64() if is_sure else pa.string() if varied else _LABELS


def _has_quote_trouble(column: Column) -> bool:
    """A line break in a cell, or a quote after a space, which the parser took for text."""
    texts = map(bytes.decode, column.buffers())  # refuses other encodings too
    return any("\n" in text or ' "' in text for text in texts)
