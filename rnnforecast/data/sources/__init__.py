"""From what a user names (files, a pipe, a URL or a DataFrame) to one table."""

import io
import os
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Protocol

from rnnforecast import urls
from rnnforecast.data.dataframes import as_pandas, is_frame
from rnnforecast.data.files.frames import read_frame
from rnnforecast.data.files.wide import lengthened
from rnnforecast.data.sources.contents import file_tables, stream_tables, with_partitions
from rnnforecast.data.sources.folders import Disk, data_files
from rnnforecast.data.table import Table, folded, stacked
from rnnforecast.errors import InputError
from rnnforecast.notices import warn
from rnnforecast.settings.base import Frame
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.wording import listed

PathName = str | os.PathLike[str]


class AnyFrame(Protocol):
    """A frame or series of pandas, Polars or another library that Narwhals knows."""

    def head(self, n: int, /) -> Any: ...


Source = PathName | Sequence[PathName] | AnyFrame | Frame

STDIN = "-"


def named_sources(source: Source) -> tuple[str, ...]:
    """The names as given, made absolute and without secrets. None for a DataFrame or a pipe."""
    return tuple(
        urls.public(urls.located(name, Path.cwd())) if urls.is_url(name) else os.path.abspath(name)  # noqa: PTH100
        for name in _names(source)
        if name != STDIN
    )


def source_files(source: Source) -> tuple[Path, ...]:
    """The local files that a source stands for now, without reading them."""
    names = [name for name in _names(source) if name != STDIN and not urls.is_url(name)]
    files: dict[str, Path] = {}
    for file in data_files(Disk(), names):
        if not os.path.exists(file):  # noqa: PTH110
            raise InputError(f"{file}: this symbolic link leads nowhere.")
        files.setdefault(os.path.realpath(file), Path(file))  # links may lead to one file twice
    return tuple(files.values())


def check_query(source: Source, settings: ReadSettings) -> None:
    """For a query that was given, and not one that a model remembers."""
    if settings.query and not any(map(urls.is_database, _names(source))):
        raise InputError(
            "--query is for a database, and the data is not one. Name it by its URL, such as "
            "sqlite:///shop.db or postgresql://user@host/shop, or leave out --query."
        )


def load(source: Source, settings: ReadSettings) -> Table:
    if is_frame(source):
        return lengthened(read_frame(as_pandas(source), "the DataFrame"), settings)
    names = _names(source)
    tables = [table for file in source_files(source) for table in file_tables(file, settings)]
    for name in filter(urls.is_url, names):
        tables += _remote_tables(name, settings)
    if STDIN in names:
        tables += stream_tables("standard input", io.BytesIO(sys.stdin.buffer.read()), settings)
    if not tables:
        raise InputError("No data was given. Name a file, a folder or a glob.")
    tables = [lengthened(table, settings) for table in tables]
    if len(tables) == 1:
        return tables[0]
    return joined(urls.public(names[0]) + " and others" * (len(names) > 1), tables)


def joined(name: str, tables: Sequence[Table]) -> Table:
    """The rows of several files. One with no rows has no say in the columns."""
    tables = [table for table in tables if len(table)] or tables[:1]
    _check_alike(tables)
    return stacked(name, tables)


def _names(source: Source) -> list[str]:
    if is_frame(source):
        return []
    parts: Sequence[Any] = source if isinstance(source, list | tuple) else [source]
    if not all(isinstance(part, str | os.PathLike) for part in parts):
        raise InputError(f"Data must be a path, a URL or a DataFrame, not {type(source).__name__}.")
    return [os.path.expanduser(part) for part in parts]  # noqa: PTH111


def _remote_tables(name: str, settings: ReadSettings) -> Iterator[Table]:
    if urls.is_database(name):
        from rnnforecast.data.sources.queries import query_table

        yield query_table(name, settings)
        return
    from rnnforecast.remote.object_store import ObjectStore

    store = ObjectStore(name)
    for key in data_files(store, [store.path]):
        tables = stream_tables(store.shown(key), io.BytesIO(store.read(key)), settings)
        yield from with_partitions(tables, Path(key))


def _check_alike(tables: Sequence[Table]) -> None:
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
