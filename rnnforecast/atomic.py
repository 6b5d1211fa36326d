"""Writes that leave a file wholly old or wholly new, whatever happens to the process."""

import errno
import os
import re
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

from rnnforecast.errors import InputError, RnnForecastError

if sys.platform != "win32":
    import fcntl

StrPath = str | os.PathLike[str]

_DRAFT = ".rnnforecast-{}.partial"
_FULL = "Free some space and run again."
_FORBIDDEN = "Choose another folder, or change its permissions."
_FIXES = {
    errno.ENOSPC: f"the disk is full. {_FULL}",
    errno.EDQUOT: f"the disk quota is used up. {_FULL}",
    errno.EACCES: f"permission denied. {_FORBIDDEN}",
    errno.EPERM: f"permission denied. {_FORBIDDEN}",
    errno.EROFS: "the file system is read-only. Choose another folder.",
}


class _Batch(NamedTuple):
    drafts: ExitStack
    moves: list[tuple[Path, Path]]


_batch: ContextVar[_Batch | None] = ContextVar("batch", default=None)


def check_writable(path: StrPath, *, inputs: Iterable[StrPath] = ()) -> None:
    """Refuse a destination now that would be refused after the work."""
    if re.match(r"\w[\w+]+:/", os.fspath(path)):  # one slash, as a Path leaves it
        raise InputError(f"{path}: only a table can be written to a URL. Name a local file.")
    with _explained(path):
        target = Path(path)
        if target.is_dir() or os.fspath(path).endswith(("/", os.sep)):
            raise InputError(f"{path} is a folder. Name a file in it.")
        if _is_stream(target):
            return
        if target.exists() and any(_is_same_file(target, source) for source in inputs):
            raise InputError(f"{path} is an input of this command. Write to another file.")
        folder = next(parent for parent in resolved(target).parents if parent.exists())
        if not folder.is_dir():
            raise InputError(f"Cannot write {path}: {folder} is a file, not a folder.")
        if not os.access(folder, os.W_OK | os.X_OK):
            raise RnnForecastError(f"Cannot write {path}: {folder} is not writable. {_FORBIDDEN}")


def resolved(path: StrPath) -> Path:
    """Where a path leads, through any symbolic links. It need not exist."""
    try:
        return Path(os.path.realpath(path, strict=True))
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise InputError(
                f"{path}: a symbolic link leads back to itself. Remove it, or name another file."
            ) from None
        return Path(os.path.realpath(path))


@contextmanager
def together() -> Iterator[None]:
    """Hold back the block's files until it ends, so that a failure replaces none of them."""
    if _batch.get() is not None:
        yield
        return
    with ExitStack() as drafts:
        batch = _Batch(drafts, [])
        token = _batch.set(batch)
        try:
            yield
        finally:
            _batch.reset(token)
        for draft, target in batch.moves:
            with _explained(target):
                draft.replace(target)
        for folder in {target.parent for _, target in batch.moves}:
            _sync_folder(folder)


@contextmanager
def replacing(
    path: StrPath, *, inputs: Iterable[StrPath] = (), make_folder: bool = True
) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if the block ends without an exception."""
    check_writable(path, inputs=inputs)
    with _explained(path), together():
        if _is_stream(Path(path)):
            with Path(path).open("wb") as stream:
                yield stream
            return
        target = resolved(path)  # so that a symbolic link stays one
        if make_folder:
            target.parent.mkdir(parents=True, exist_ok=True)
        _remove_abandoned_drafts(target.parent)
        batch = cast(_Batch, _batch.get())
        draft, file = batch.drafts.enter_context(_draft(target.parent))
        yield file
        file.flush()
        os.fsync(file.fileno())
        with suppress(OSError):  # there may be no earlier file, or no modes on this disk
            draft.chmod(stat.S_IMODE(target.stat().st_mode))
        if sys.platform == "win32":
            file.close()  # an open file cannot be renamed there
        batch.moves.append((draft, target))


def write_bytes(path: StrPath, data: bytes, *, inputs: Iterable[StrPath] = ()) -> None:
    with replacing(path, inputs=inputs) as file:
        file.write(data)


@contextmanager
def _explained(path: StrPath) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        cause = _FIXES.get(error.errno or 0, f"{error.strerror or error}.")
        raise RnnForecastError(f"Cannot write {path}: {cause}") from error


def _is_stream(path: Path) -> bool:
    """A device or a named pipe, such as /dev/null, is written to and never replaced."""
    return path.exists() and not path.is_file()


def _is_same_file(existing: Path, other: StrPath) -> bool:
    source = Path("/dev/stdin" if other == "-" else other)  # it may be redirected from the file
    return source.exists() and existing.samefile(source)


@contextmanager
def _draft(folder: Path) -> Iterator[tuple[Path, BinaryIO]]:
    """A hidden file with ordinary permissions, locked for as long as its writer lives."""
    while True:
        path = folder / _DRAFT.format(os.urandom(6).hex())
        file = path.open("xb")
        try:
            if sys.platform != "win32":
                with suppress(OSError):  # without locks, nobody can take it for abandoned
                    fcntl.flock(file, fcntl.LOCK_EX)
            if path.exists():  # else another writer swept it away just before the lock
                yield path, file
                return
        finally:
            with suppress(OSError):  # on a full disk, closing repeats the error being handled
                file.close()
            path.unlink(missing_ok=True)


def _remove_abandoned_drafts(folder: Path) -> None:
    """Clear up after writers that were killed. Windows itself refuses to remove an open file."""
    for path in folder.glob(_DRAFT.format("*")):
        with suppress(OSError):
            if sys.platform == "win32":
                path.unlink()
                continue
            with path.open("rb") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                path.unlink()


def _sync_folder(folder: Path) -> None:
    """Make the rename survive a power cut, where the system can."""
    with suppress(OSError):
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
