"""How a group of options is declared and checked."""

import dataclasses
import datetime
import math
import os
import types
import typing
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self

from rnnforecast.errors import InputError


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


@dataclass(frozen=True, eq=False)
class Frame:
    """A data frame that a Python caller gave in place of a file's name."""

    native: Any = dataclasses.field(repr=False)

    def __str__(self) -> str:
        return "the DataFrame"


TableOption = str | Frame | None
"""The type of an option that names a table to read."""


@dataclass(frozen=True, kw_only=True)
class Settings:
    """Converts each field to its declared type, and checks its choices and range."""

    def __new__(cls, **values: Any) -> Self:
        settings = super().__new__(cls)
        # A copy, as `dataclasses.replace` makes, passes every field and so shows nobody's choice.
        is_copy = len(values) == len(cls.names())
        object.__setattr__(settings, "_stated", frozenset(() if is_copy else values))
        return settings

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

    def changed(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        fields = dataclasses.fields(self)
        return {f.name: getattr(self, f.name) for f in fields if getattr(self, f.name) != f.default}

    def given(self) -> dict[str, Any]:
        """The options that were given a value, even their default. None and False are no value."""
        changed = self.changed()
        return {
            name: value
            for name, value in self._chosen().items()
            if name in changed or not (value is None or value is False or value == ())
        }

    def updated(self, **changes: Any) -> Self:
        """`dataclasses.replace`, but what was given still counts as given."""
        return type(self)(**self._chosen() | changes)

    def over(self, earlier: Self) -> Self:
        """`earlier`, with the options that were chosen here in their place. None clears one."""
        return earlier.updated(**self._chosen())

    def files(self) -> dict[str, str]:
        """The options that name a table to read, and do so by a file's name."""
        tables = [f.name for f in dataclasses.fields(self) if f.type == TableOption]
        return {name: value for name in tables if isinstance(value := getattr(self, name), str)}

    def _chosen(self) -> dict[str, Any]:
        chosen = vars(self)["_stated"] | self.changed().keys()
        return {name: getattr(self, name) for name in self.names() if name in chosen}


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
    if kind is Frame:
        value = value.native if isinstance(value, Frame) else value
        if not any(hasattr(type(value), name) for name in ("columns", "to_frame")):
            raise TypeError(value)
        return Frame(value)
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
    words = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
    return words.get(kind, "a DataFrame")


def _check_range(name: str, value: Any, spec: Option) -> None:
    for item in value if isinstance(value, tuple) else (value,):
        if not isinstance(item, int | float):
            continue
        if spec.minimum is not None and item < spec.minimum:
            raise InputError(f"{flag(name)} must be at least {spec.minimum:,}, not {item:,}.")
        if spec.maximum is not None and item > spec.maximum:
            raise InputError(f"{flag(name)} must be at most {spec.maximum:,}, not {item:,}.")
