"""Failures that a user can act on, each with the exit code that scripts rely on."""

import difflib
from collections.abc import Iterable

from rnnforecast.urls import redacted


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


def suggestion(typed: str, choices: Iterable[str]) -> str:
    """A sentence naming the nearest choice, with a leading space, or nothing if none is near."""
    nearest = difflib.get_close_matches(typed, list(choices), n=1)
    return f' Did you mean "{nearest[0]}"?' if nearest else ""
