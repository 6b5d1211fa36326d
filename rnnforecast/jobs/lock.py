"""One run of a jobs file at a time. The system drops the lock when its process dies."""

from collections.abc import Iterator
from contextlib import contextmanager

import filelock

from rnnforecast import atomic
from rnnforecast.errors import LockedError, RnnForecastError
from rnnforecast.jobs.file import JobsFile
from rnnforecast.jobs.paths import lock_path


@contextmanager
def locked(file: JobsFile) -> Iterator[None]:
    path = lock_path(file.archive)
    atomic.check_writable(path)
    lock = filelock.FileLock(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except filelock.Timeout:
        raise LockedError(
            f"Another run of {file.path} is still going, so this one did nothing. The lock, "
            f"{path.name}, ends with that run and never needs removing."
        ) from None
    except OSError as error:
        raise RnnForecastError(f"Cannot take the lock {path}: {error.strerror}.") from error
    try:
        yield
    finally:
        lock.release()
