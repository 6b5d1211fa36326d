"""From what a user names (a file, folder, glob, pipe or DataFrame) to one table."""

import bz2
import glob
import gzip
import io
import lzma
import os
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import unquote

import pandas as pd
import pyarrow as pa

from rnnforecast.data import limits
from rnnforecast.data.files.clean import read_clean
from rnnforecast.data.files.delimited import read_delimited
from rnnforecast.data.files.frames import read_frame, read_parquet
from rnnforecast.data.files.wide import lengthened
from rnnforecast.data.files.workbook import read_workbook
from rnnforecast.data.table import Table, folded, stacked
from rnnforecast.errors import InputError, suggestion
from rnnforecast.notices import warn
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.wording import listed

PathName = str | os.PathLike[str]
Source = PathName | Sequence[PathName] | pd.DataFrame

STDIN = "-"
_DATA_SUFFIXES = {
    *(".csv", ".tsv", ".tab", ".txt", ".dat", ".gz", ".bz2", ".xz", ".zip"),
    *(".parquet", ".pq", ".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
}
_UNPACKERS: dict[bytes, Callable[[io.BytesIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_ZIP, _OLD_WORKBOOK, _PARQUET = b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"PAR1"
_DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zlib.error, lzma.LZMAError)


def named_sources(source: Source) -> tuple[str, ...]:
    """The paths and globs as given, made absolute. Empty for a DataFrame or standard input."""
    return tuple(os.path.abspath(name) for name in _names(source) if name != STDIN)  # noqa: PTH100


def source_files(source: Source) -> tuple[Path, ...]:
    """The files that a source stands for now, without reading them."""
    files = (file for name in _names(source) if name != STDIN for file in _expand(name))
    return tuple(dict.fromkeys(files))


def load(source: Source, settings: ReadSettings) -> Table:
    if isinstance(source, pd.DataFrame):
        return lengthened(read_frame(source, "the DataFrame"), settings)
    names = _names(source)
    tables = [table for file in source_files(source) for table in file_tables(file, settings)]
    if STDIN in names:
        tables += _tables("standard input", sys.stdin.buffer.read(), settings)
    if not tables:
        raise InputError("No data was given. Name a file, a folder or a glob.")
    tables = [lengthened(table, settings) for table in tables]
    if len(tables) == 1:
        return tables[0]
    check_alike(tables)
    return stacked(names[0] if len(names) == 1 else f"{names[0]} and others", tables)


def _names(source: Source) -> list[str]:
    if isinstance(source, pd.DataFrame):
        return []
    parts: Sequence[Any] = source if isinstance(source, list | tuple) else [source]
    if not all(isinstance(part, str | os.PathLike) for part in parts):
        raise InputError(f"Data must be a path or a DataFrame, not {type(source).__name__}.")
    return [os.path.expanduser(part) for part in parts]  # noqa: PTH111


def _expand(name: str) -> list[Path]:
    path = Path(name)
    if os.path.isdir(name):  # noqa: PTH112  (Path.is_dir raises for a name that is too long)
        inside = (file for file in sorted(path.rglob("*")) if file.is_file())
        files = [file for file in inside if _is_data(file.relative_to(path))]
        if not files:
            raise InputError(f"{name}: this folder holds no CSV, Parquet or workbook files.")
        return files
    if os.path.exists(name):  # noqa: PTH110
        return [path]
    if matches := sorted(glob.glob(name, recursive=True)):  # noqa: PTH207
        return [Path(match) for match in matches if Path(match).is_file()] or [
            file for match in matches if Path(match).is_dir() for file in _expand(match)
        ]
    nearby = glob.glob(os.path.join(glob.escape(str(path.parent)), "*"))  # noqa: PTH118, PTH207
    hint = suggestion(path.name, (Path(near).name for near in nearby))
    raise InputError(f"{name}: no such file.{hint}")


def _is_data(path: PurePath) -> bool:
    hidden = any(part.startswith((".", "_", "~$")) for part in path.parts)
    notes = path.stem.lower().startswith(("readme", "license", "metadata_"))
    return path.suffix.lower() in _DATA_SUFFIXES and not hidden and not notes


def file_tables(
    file: Path, settings: ReadSettings, *, folder: Path = Path(), groups: range | None = None
) -> Iterator[Table]:
    """The tables of a file that is named from `folder`, or only some of its Parquet row groups."""
    try:
        if groups is None:
            tables = _whole_file(str(file), folder / file, settings)
        else:
            tables = [read_parquet(str(file), folder / file, groups)]
    except OSError as error:
        raise InputError(f"{file}: cannot be read ({error.strerror}).") from None
    # A partitioned data set keeps some columns in its folder names: store=north/part-0.parquet.
    partitions = [part.split("=", 1) for part in file.parent.parts if "=" in part[1:]]
    for table in tables:
        for name, text in reversed(partitions):
            table = table.with_constant(name, unquote(text))
        yield table


def _whole_file(name: str, path: Path, settings: ReadSettings) -> list[Table]:
    with path.open("rb") as file:
        if path.is_file():  # and not a pipe, which can be read only once
            with pa.OSFile(os.fsencode(path)) as stream:
                if table := read_clean(name, stream, settings):
                    return [table]
        return _tables(name, file.read(), settings, tried=path.is_file())


def _tables(name: str, data: bytes, settings: ReadSettings, *, tried: bool = False) -> list[Table]:
    """`tried` says that these very bytes have already failed the fast path."""
    try:
        members = _unpacked(name, data)
    except (*_DAMAGE, zipfile.BadZipFile) as error:
        raise InputError(f"{name}: cannot be unpacked ({error}). Get a fresh copy.") from None
    return [
        _table(member, content, settings, tried=tried and content is data)
        for member, content in members
    ]


def _table(name: str, data: bytes, settings: ReadSettings, *, tried: bool) -> Table:
    if data.startswith(_PARQUET):
        return read_parquet(name, data)
    if data.startswith((_ZIP, _OLD_WORKBOOK)):
        return read_workbook(name, data, settings)
    clean = None if tried else read_clean(name, pa.BufferReader(data), settings)
    return clean or read_delimited(name, data, settings)


def _unpacked(name: str, data: bytes) -> list[tuple[str, bytes]]:
    for magic, opener in _UNPACKERS.items():
        if data.startswith(magic):
            unpacked = io.BytesIO()
            with opener(io.BytesIO(data)) as stream:
                while block := stream.read(2**24):
                    unpacked.write(block)
                    _check_size(name, unpacked.tell())
            return [(name, unpacked.getvalue())]
    if not data.startswith(_ZIP):
        return [(name, data)]
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        _check_size(name, sum(member.file_size for member in archive.infolist()))
        inside = sorted(archive.namelist())
        if "[Content_Types].xml" in inside or "mimetype" in inside:
            return [(name, data)]
        members = [member for member in inside if _is_data(PurePath(member))]
        if not members:
            raise InputError(f"{name}: the archive holds no data file, only {listed(inside)}.")
        return [(f"{name}/{member}", archive.read(member)) for member in members]


def _check_size(name: str, size: int) -> None:
    if size > limits.MAX_UNPACKED_BYTES:
        raise InputError(
            f"{name}: it unpacks to more than the limit of "
            f"{limits.MAX_UNPACKED_BYTES / 2**30:g} GiB. Split it into several files."
        )


def check_alike(tables: Sequence[Table]) -> None:
    first = tables[0]
    expected = {folded(name) for name in first.names}
    for table in tables[1:]:
        found = {folded(name) for name in table.names}
        if found == expected:
            continue
        differences = listed(sorted(found ^ expected))
        problem = f"{table.name} and {first.name} differ in the columns {differences}"
        if not (found < expected or expected < found):
            raise InputError(f"{problem}. Name only the files that belong together.")
        warn("columns-differ", f"{problem}, which are blank where a file lacks them.")
