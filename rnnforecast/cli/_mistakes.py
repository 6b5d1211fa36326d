"""Slips of a first command line, for which the parser's or the reader's own words would mislead."""

import os
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

_TIME_UNIT = re.compile(r"(minute|hour|day|week|month|year)s?")


def in_command(word: str) -> str | None:
    """For a first word that names no command."""
    if not os.path.isfile(word):  # noqa: PTH113 (Path raises for a name that is too long)
        return None
    name = shlex.quote(word)
    return (
        f"{word} is a file, and a command comes first. Try `rnnforecast forecast {name}`, "
        f"or `rnnforecast inspect {name}`."
    )


def in_options(command: str | None, words: Sequence[str]) -> str | None:
    if command in ("train", "tune") and {"--output", "-o"} & {w.split("=")[0] for w in words}:
        return (
            f"{command} has no --output. It writes a model, which --model names. "
            "For a forecast, follow it with `rnnforecast predict --output FILE`."
        )
    return None


def in_data(word: str) -> str | None:
    if word.endswith(".rnnf"):
        return (
            f"{word} is a model, not data. Name a model with --model, as in "
            f"`rnnforecast predict --model {shlex.quote(word)}`."
        )
    if _TIME_UNIT.fullmatch(word) and not Path(word).exists():
        return f"{word}: no such file. A duration is one word, such as 6h, 7d, 4w or 3mo."
    return None
