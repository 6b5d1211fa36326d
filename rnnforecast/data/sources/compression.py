"""Compressed files and zip archives. One past the size limit is refused before it fills memory."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable
from pathlib import PurePath
from typing import Any, BinaryIO

from rnnforecast.data import limits
from rnnforecast.data.sources.folders import data_among
from rnnforecast.errors import InputError
from rnnforecast.wording import listed

ZIP = b"PK\x03\x04"
_OPENERS: dict[bytes, Callable[[BinaryIO], Any]] = {
    b"\x1f\x8b": gzip.open,
    b"BZh": bz2.open,
    b"\xfd7zXZ": lzma.open,
}
_DAMAGE = (OSError, EOFError, RuntimeError, ValueError, zlib.error, lzma.LZMAError)
_BLOCK_BYTES = 2**22
_KEPT_SHARE = 1 / 32  # of the limit: a file that unpacks to more is measured before it is kept
_IMPLAUSIBLE_RATIO = 100  # real tables compress some 3 to 30 times


def is_compressed(head: bytes) -> bool:
    return head.startswith((*_OPENERS, ZIP))


def unpacked(name: str, stream: BinaryIO) -> list[tuple[str, bytes]]:
    """The name and content of each data file inside. A workbook is a zip too, and stays whole."""
    head = stream.read(8)
    try:
        for magic, opener in _OPENERS.items():
            if head.startswith(magic):
                data = _decompressed(name, stream, opener)
                return _members(name, io.BytesIO(data)) if data.startswith(ZIP) else [(name, data)]
        return _members(name, stream)
    except (*_DAMAGE, zipfile.BadZipFile) as error:
        raise InputError(f"{name}: cannot be unpacked ({error}). Get a fresh copy.") from None


def _decompressed(name: str, stream: BinaryIO, opener: Callable[[BinaryIO], Any]) -> bytes:
    """These formats do not state their size reliably, so a large file is unpacked twice."""
    packed = stream.seek(0, io.SEEK_END)
    stream.seek(0)
    most = int(limits.MAX_UNPACKED_BYTES * _KEPT_SHARE)
    with opener(stream) as file:
        data: bytes = file.read(most + 1)
        if (size := len(data)) <= most:
            return data
        del data
        while block := file.read(_BLOCK_BYTES):
            size += len(block)
            ratio = size / stream.tell()
            _check_size(name, ratio * packed if ratio > _IMPLAUSIBLE_RATIO else size)
    stream.seek(0)
    with opener(stream) as file:
        return bytes(file.read(size))


def _members(name: str, stream: BinaryIO) -> list[tuple[str, bytes]]:
    with zipfile.ZipFile(stream) as archive:
        sizes = {member.filename: member.file_size for member in archive.infolist()}
        _check_size(name, sum(sizes.values()))
        if "[Content_Types].xml" in sizes or "mimetype" in sizes:
            stream.seek(0)
            return [(name, stream.read())]
        wanted = set(data_among([*map(PurePath, sizes)]))
        if not wanted:
            raise InputError(f"{name}: the archive holds no data file, only {listed([*sizes])}.")
        return [
            # With a size, zipfile stops at it even if the archive understates the member.
            (f"{name}/{member}", archive.open(member).read(size + 1))
            for member, size in sorted(sizes.items())
            if PurePath(member) in wanted and not member.endswith("/")
        ]


def _check_size(name: str, size: float) -> None:
    if size > limits.MAX_UNPACKED_BYTES:
        raise InputError(
            f"{name}: it unpacks to more than the limit of "
            f"{limits.MAX_UNPACKED_BYTES / 2**30:g} GiB. Split it into several files."
        )
