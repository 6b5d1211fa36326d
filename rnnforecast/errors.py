"""Failures that a user can act on, each with the exit code that scripts rely on."""

import difflib
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from rnnforecast.urls import redacted

# torch reports a failed allocation as a plain RuntimeError, in the words of each backend.
_NO_MEMORY = re.compile(
    r"can't allocate memory|out of memory|bad_alloc|could not create a primitive"
)


class RnnForecastError(Exception):
    """A fault of the program or the machine, such as a full disk."""

    exit_code = 1

    def __init__(self, message: str) -> None:
        super().__init__(redacted(message))  # messages reach logs and mail, so no password may


class InputError(RnnForecastError):
    """Bad options, data or model file. The message gives the place, the cause and the fix."""

    exit_code = 2


class GuardError(RnnForecastError):
    """A guard tripped: stale data, poor accuracy, or a forecast past a threshold."""

    exit_code = 4


class LockedError(RnnForecastError):
    """Another run holds the lock."""

    exit_code = 75


@contextmanager
def machine_faults_explained() -> Iterator[None]:
    """Turn a library that does not load, or memory that runs out, into an error with a fix."""
    try:
        yield
    except ImportError as error:
        if error.name == "torch":
            raise InputError(
                "This needs PyTorch, which is not installed. Install it with: pip install torch. "
                "`forecast` and `predict` work without it."
            ) from None
        raise RnnForecastError(
            f"A library cannot be loaded ({error}). Install rnnforecast again."
        ) from error
    except (MemoryError, RuntimeError) as error:
        if isinstance(error, RuntimeError) and not _NO_MEMORY.search(str(error)):
            raise
        raise RnnForecastError(
            "Out of memory. Use less data or a shorter --horizon, or in training a smaller "
            "--hidden, --layers or --lookback."
        ) from None


def suggestion(typed: str, choices: Iterable[str]) -> str:
    """A sentence naming the nearest choice, with a leading space, or nothing if none is near."""
    nearest = difflib.get_close_matches(typed, list(choices), n=1)
    return f' Did you mean "{nearest[0]}"?' if nearest else ""
