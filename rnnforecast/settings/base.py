"""How a group of options is declared and checked."""

import dataclasses
import datetime
import math
import os
import types
import typing
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

from rnnforecast.errors import InputError, suggestion


@dataclass(frozen=True)
class Option:
    help: str
    metavar: str | None = None
    minimum: float | None = None
    maximum: float | None = None
    experimental: bool = False
    section: str | None = None  # a heading in `--help`, which runs until the next one


def option(default: Any, help: str, **details: Any) -> Any:
    """Declare a field of a `Settings` class. A tuple's option may be repeated."""
    return dataclasses.field(default=default, metadata={"option": Option(help, **details)})


def threads_option() -> Any:
    """Shared by every group whose command runs the network."""
    return option(None, "CPU threads to use.", minimum=1)


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Converts each field to its declared type, and checks its choices and range."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            given = getattr(self, field.name)
            try:
                value = _convert(given, field.type)
            except (TypeError, ValueError, OverflowError):
                wanted = _describe(field.type)
                raise InputError(f"{flag(field.name)} takes {wanted}, not {given!r}.") from None
            _check_range(field.name, value, field.metadata["option"])
            object.__setattr__(self, field.name, value)

    @classmethod
    def names(cls) -> tuple[str, ...]:
        return tuple(field.name for field in dataclasses.fields(cls))

    @classmethod
    def pick(cls, options: Mapping[str, Any]) -> Self:
        """Build from the options that belong to this group, ignoring the others."""
        return cls(**{name: options[name] for name in cls.names() if name in options})

    def given(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        fields = dataclasses.fields(self)
        return {f.name: getattr(self, f.name) for f in fields if getattr(self, f.name) != f.default}


def merge_options(
    groups: Iterable[type[Settings]], settings: Iterable[Settings], options: Mapping[str, Any]
) -> dict[str, Any]:
    """What a caller gave as settings objects and as keywords, which must all belong to `groups`."""
    merged = {name: value for group in settings for name, value in group.given().items()}
    merged.update(options)
    known = [name for group in groups for name in group.names()]
    for name in merged:
        if name not in known:
            raise InputError(f'"{name}" is not an option here.{suggestion(name, known)}')
    return merged


def _convert(value: Any, kind: Any) -> Any:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin in (typing.Union, types.UnionType):
        for member in arguments:
            try:
                return _convert(value, member)
            except (TypeError, ValueError, OverflowError):
                continue
        raise ValueError(value)
    if origin is tuple:
        items = value if isinstance(value, list | tuple) else [] if value is None else [value]
        return tuple(_convert(item, arguments[0]) for item in items)
    if origin is Literal:
        return arguments[arguments.index(value)]
    if kind in (bool, types.NoneType) or value is None or isinstance(value, bool):
        if not isinstance(value, kind):
            raise TypeError(value)
        return value
    if kind is str:
        if not isinstance(value, str | int | float | os.PathLike | datetime.date):
            raise TypeError(value)
        return str(value)
    number = kind(value)
    if not math.isfinite(number) or (isinstance(value, float) and number != value):
        raise ValueError(value)
    return number


def _describe(kind: Any) -> str:
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if origin is Literal:
        return "one of " + ", ".join(f'"{choice}"' for choice in arguments)
    if origin is not None:
        return " or ".join(_describe(a) for a in arguments if a not in (types.NoneType, ...))
    return {bool: "true or false", int: "a whole number", float: "a number", str: "text"}[kind]


def _check_range(name: str, value: Any, spec: Option) -> None:
    for item in value if isinstance(value, tuple) else (value,):
        if not isinstance(item, int | float):
            continue
        if spec.minimum is not None and item < spec.minimum:
            raise InputError(f"{flag(name)} must be at least {spec.minimum:,}, not {item:,}.")
        if spec.maximum is not None and item > spec.maximum:
            raise InputError(f"{flag(name)} must be at most {spec.maximum:,}, not {item:,}.")
