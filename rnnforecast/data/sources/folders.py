"""Which files a name stands for: itself, the data in a folder, or the matches of a glob."""

import glob
import os
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path, PurePath
from typing import Protocol

from rnnforecast.data.sources.delta import LOG, live_files
from rnnforecast.errors import InputError, suggestion

_TABLES = {".csv", ".tsv", ".tab", ".txt", ".dat", ".parquet", ".pq", ".zip"}
_TABLES |= {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
_JSON, _COMPRESSED = {".json", ".jsonl", ".ndjson"}, {".gz", ".bz2", ".xz"}
_PART = re.compile(r"part[-.]([a-z]-)?\d+.*|\d+\.part|\d{6}_\d+")  # Spark, Dask and Hive
# What those, Delta Lake and Excel leave beside the data, and a * would match.
_MARKER = re.compile(
    r"_(SUCCESS|(common_|spark_)?metadata|temporary|delta_log|change_data|(started|committed)_.*)"
    r"|.*\.crc|.*_\$folder\$|~\$.*"
)
_NOTES = re.compile(r"(?i)(readme|metadata_).*|licen[cs]e([-_. ].*)?\.txt")
_OTHER_TABLE_FORMATS = {"Iceberg": r"metadata/[^/]*\.metadata\.json$", "Hudi": r"\.hoodie/"}


class Storage(Protocol):
    """A disk or an object store."""

    def is_file(self, path: str) -> bool: ...
    def files_in(self, folder: str) -> list[str]: ...  # at any depth; none if it is no folder
    def glob(self, pattern: str) -> list[str]: ...
    def read(self, path: str) -> bytes: ...
    def shown(self, path: str) -> str: ...


class Disk:
    def is_file(self, path: str) -> bool:
        # A pipe or a broken link counts. Path's own tests raise for a name that is too long.
        return os.path.lexists(path) and not os.path.isdir(path)  # noqa: PTH112

    def files_in(self, folder: str) -> list[str]:
        inside = sorted(Path(folder).rglob("*")) if os.path.isdir(folder) else []  # noqa: PTH112
        return [str(file) for file in inside if file.is_file()]

    def glob(self, pattern: str) -> list[str]:
        return sorted(glob.glob(pattern, recursive=True))  # noqa: PTH207

    def read(self, path: str) -> bytes:
        return Path(path).read_bytes()

    def shown(self, path: str) -> str:
        return path


def data_files(storage: Storage, names: Sequence[str]) -> list[str]:
    if len(names) == 1 and storage.is_file(names[0]):
        return [*names]
    if len(names) > 1:  # perhaps a shell's expansion of folder/*
        names = [name for name in names if not _is_marker(name)]

    @cache
    def live(folder: PurePath) -> set[PurePath] | None:
        log = storage.files_in((folder / LOG).as_posix())
        if not log:
            return None
        files = {
            folder / file for file in live_files(storage.shown(str(folder)), log, storage.read)
        }
        if lost := files - {*map(PurePath, storage.files_in(folder.as_posix()))}:
            raise InputError(
                f"{storage.shown(str(min(lost)))} is part of this Delta table, and is not there. "
                "Get a whole copy."
            )
        return files

    return [
        file
        for name in names
        for file in _expanded(storage, name)
        for path in [PurePath(file)]
        if all(files is None or path in files for files in map(live, _table_roots(name, path)))
    ]


def data_among(files: Sequence[PurePath]) -> list[PurePath]:
    """The data files of a folder or archive. JSON beside other tables is taken for their notes."""
    visible = [
        file
        for file in files
        if not any(part.startswith((".", "_", "~$")) for part in file.parts)
        and not _NOTES.fullmatch(file.name)
    ]
    documents = [file for file in visible if _JSON & {*map(str.lower, file.suffixes[-2:])}]
    tables = [
        file
        for file in sorted({*visible} - {*documents})
        if file.suffix.lower() in _TABLES | _COMPRESSED or is_part(file)
    ]
    return tables or documents


def is_part(file: PurePath) -> bool:
    return bool(_PART.fullmatch(file.name)) and not _is_marker(file.name)


def _expanded(storage: Storage, name: str) -> list[str]:
    if storage.is_file(name):
        return [name]
    if inside := storage.files_in(name):
        files = {PurePath(file).relative_to(name): file for file in inside}
        for kind, sign in _OTHER_TABLE_FORMATS.items():
            if any(re.match(sign, file.as_posix()) for file in files):
                raise InputError(
                    f"{storage.shown(name)} is an {kind} table, whose folder also holds replaced "
                    "rows. Export it as Parquet, or query it with --query."
                )
        if chosen := data_among([*files]):
            return [files[file] for file in chosen]
    matches = [match for match in storage.glob(name) if not _is_marker(match)]
    if inside or name in matches:
        raise InputError(
            f"{storage.shown(name)}: this folder holds no CSV, Parquet, JSON or workbook files."
        )
    if matches:
        return [match for match in matches if storage.is_file(match)] or [
            file for match in matches for file in _expanded(storage, match)
        ]
    path = PurePath(name)
    nearby = storage.glob(glob.escape(path.parent.as_posix()) + "/*")
    hint = suggestion(path.name, (PurePath(near).name for near in nearby))
    raise InputError(f"{storage.shown(name)}: no such file.{hint}")


def _is_marker(path: str) -> bool:
    return any(map(_MARKER.fullmatch, PurePath(path).parts))


def _table_roots(name: str, file: PurePath) -> list[PurePath]:
    """The folders that could hold this file's Delta log: up to the one named, less partitions."""
    roots = []
    for folder in file.parents:
        if "=" not in folder.name:
            roots.append(folder)
            if PurePath(name).is_relative_to(folder):
                break
    return roots
