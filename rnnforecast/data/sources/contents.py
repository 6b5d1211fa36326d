"""The tables in one file, whose kind is told from its first bytes."""

import io
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePath
from typing import BinaryIO
from urllib.parse import unquote

import numpy as np
import pyarrow as pa

from rnnforecast.data.files.clean import read_clean
from rnnforecast.data.files.delimited import read_delimited
from rnnforecast.data.files.frames import read_parquet
from rnnforecast.data.files.json_tables import is_json, read_json
from rnnforecast.data.files.workbook import read_workbook
from rnnforecast.data.sources.compression import ZIP, is_compressed, unpacked
from rnnforecast.data.sources.folders import is_part
from rnnforecast.data.table import Table
from rnnforecast.errors import InputError
from rnnforecast.settings.reading import ReadSettings

_WORKBOOKS, _PARQUET, _SQLITE = (ZIP, b"\xd0\xcf\x11\xe0"), b"PAR1", b"SQLite format 3\0"
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"
_HEAD_BYTES = 4096
_EMPTY = re.compile(rb"([^\n{]*\n)?\s*")


def file_tables(
    file: Path, settings: ReadSettings, *, folder: Path = Path(), groups: range | None = None
) -> Iterator[Table]:
    """The tables of a file that is named from `folder`, or only some of its Parquet row groups."""
    path = folder / file
    try:
        if groups is not None:
            tables = [read_parquet(str(file), path, groups)]
        elif path.is_file():
            with path.open("rb") as stream:
                tables = stream_tables(str(file), stream, settings, path)
        else:  # a pipe, which can be read only once
            tables = stream_tables(str(file), io.BytesIO(path.read_bytes()), settings)
    except OSError as error:
        raise InputError(f"{file}: cannot be read ({error.strerror}).") from None
    return with_partitions(tables, file)


def with_partitions(tables: Iterable[Table], file: PurePath) -> Iterator[Table]:
    """With the columns that Hive partitioning keeps in folder names: store=north/part-0.parquet."""
    partitions = [part.split("=", 1) for part in file.parent.parts if "=" in part[1:]]
    for table in tables:
        for name, text in reversed(partitions):
            table = table.with_constant(unquote(name), "" if text == _HIVE_NULL else unquote(text))
        yield table


def stream_tables(
    name: str, stream: BinaryIO, settings: ReadSettings, path: Path | None = None
) -> list[Table]:
    """`path` is the file behind the stream, if any, which Arrow can read without a copy."""
    head = stream.read(_HEAD_BYTES)
    stream.seek(0)
    if is_compressed(head):
        return [_table(member, data, settings) for member, data in unpacked(name, stream)]
    if head.startswith(_SQLITE):
        raise InputError(
            f"{name} is a SQLite database. Name it as sqlite:///{name}, and choose its rows with "
            '--query "select * from TABLE".'
        )
    if path is None or head.startswith((_PARQUET, *_WORKBOOKS)) or is_json(name, head):
        return [_table(name, stream.read(), settings)]
    with pa.OSFile(os.fsencode(path)) as file:
        clean = read_clean(name, file, settings)
    return [clean or _table(name, stream.read(), settings, is_clean=False)]


def _table(name: str, data: bytes, settings: ReadSettings, *, is_clean: bool = True) -> Table:
    """`is_clean` is false once these very bytes have failed the fast path."""
    if data.startswith(_PARQUET):
        return read_parquet(name, data)
    if data.startswith(_WORKBOOKS):
        return read_workbook(name, data, settings)
    try:
        if is_json(name, data[:_HEAD_BYTES]):
            return read_json(name, data, settings)
        clean = read_clean(name, pa.BufferReader(data), settings) if is_clean else None
        return clean or read_delimited(name, data, settings)
    except InputError:
        # For a partition with no rows, Spark and Dask write nothing, or only the header.
        if is_part(PurePath(name)) and _EMPTY.fullmatch(data):
            return Table(name, (), np.zeros(0, np.int64))
        raise
