"""The folders of a partitioned run: one for its drafts, and one for its finished parts."""

import os
import re
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import filelock

from rnnforecast import atomic
from rnnforecast.errors import InputError
from rnnforecast.output.destinations import STDOUT, expand_name, format_of
from rnnforecast.urls import is_url

_WORK = ".rnnforecast-work-"
_MARK = "_SUCCESS"  # as Spark and Hadoop mark a finished folder; readers skip it
_PART = re.compile(r"part-\d{5}\.[a-z.]+")


@dataclass(frozen=True)
class PartsFolder:
    path: Path
    suffix: str

    @classmethod
    def named(cls, output: str | None) -> Self | None:
        """What `out`, `out.parquet/` or `out/*.csv` means. None for one file or a stream."""
        if output is None or output == STDOUT or is_url(output):
            return None
        name = expand_name(output)
        path = Path(name)
        if path.name.startswith("*."):
            format_of(path)
            return cls(path.parent, path.name[1:].lower())
        is_new_folder = not path.suffix and not path.exists()
        if is_new_folder or path.is_dir() or name.endswith(("/", os.sep)):
            return cls(path, ".parquet")
        return None

    def part(self, number: int) -> str:
        return f"part-{number:05}{self.suffix}"

    def check(self, sources: Iterable[str] = ()) -> None:
        """Refuse a folder whose replacement would lose anything but an earlier run's parts."""
        path = atomic.resolved(self.path)
        atomic.check_writable(path / _MARK)
        for source in sources:
            if path.is_relative_to(atomic.resolved(source)) or (path / self.part(0)).match(source):
                raise InputError(
                    f"--output {self.path} would be read back as part of {source}. "
                    "Write to another folder."
                )
        names = {entry.name for entry in path.iterdir()} if path.exists() else set()
        foreign = {name for name in names if not _PART.fullmatch(name)} - {_MARK}
        if names and (foreign or not self._is_ours()):
            raise InputError(
                f"--output {self.path} holds {min(foreign or names)}, which rnnforecast did not "
                "write, and the whole folder would be replaced. Name a new or empty folder."
            )

    def replace_with(self, draft: Path) -> None:
        """Two renames, so a reader finds the old parts, none, or the new, and never a mixture."""
        self.check()
        atomic.write_bytes(draft / _MARK, b"rnnforecast\n")
        path, old = atomic.resolved(self.path), draft.with_name("old")
        try:
            if path.exists():
                shutil.copymode(path, draft)
                path.rename(old)
            draft.rename(path)
        finally:
            if old.exists() and not path.exists():
                old.rename(path)

    def _is_ours(self) -> bool:
        mark = self.path / _MARK
        return mark.is_file() and mark.read_bytes() == b"rnnforecast\n"


@contextmanager
def workspace(parent: Path) -> Iterator[Path]:
    """A hidden folder that goes when the block ends, or with the next run if this one is killed.

    Tasks can outlive a failed run, so they must write here without making folders.
    """
    folder = atomic.resolved(parent) / f"{_WORK}{os.urandom(6).hex()}"
    atomic.check_writable(folder)
    for earlier in parent.glob(f"{_WORK}*"):
        with suppress(OSError), filelock.FileLock(earlier / "lock", timeout=0):
            shutil.rmtree(earlier)
    with ExitStack() as stack:
        folder.mkdir(parents=True)
        stack.callback(_remove, folder)
        stack.enter_context(filelock.FileLock(folder / "lock"))
        yield folder


def _remove(folder: Path) -> None:
    """Renamed first, or a task still at work could add a file while the folder is emptied."""
    with suppress(OSError):
        folder = folder.rename(folder.with_suffix(".removed"))
    shutil.rmtree(folder, ignore_errors=True)
