"""Nested dataclasses in one safetensors file: arrays as tensors, the rest as JSON. No pickle."""

import dataclasses
import hashlib
import json
import types
import typing
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import safetensors
import safetensors.numpy

from rnnforecast.atomic import StrPath
from rnnforecast.errors import InputError
from rnnforecast.store import fields
from rnnforecast.store.migrations import FORMAT_VERSION as FORMAT_VERSION
from rnnforecast.store.migrations import migrate

T = TypeVar("T")
Tensors = dict[str, np.ndarray]

_KEY = "rnnforecast"
_SIGNATURE = b'{"__metadata__":{"%s"' % _KEY.encode()  # follows the header's 8-byte length
_UPGRADE = "Upgrade rnnforecast, or train the model again."
# safetensors allows a header of 100 MB, and escaping the JSON within it can double its length.
_MAX_INLINE_CONTENT = 45_000_000
_CONTENT = "content"  # the tensor that holds longer JSON


class _UnknownFieldError(Exception):
    """A later release stored something that this one would silently ignore."""


def to_bytes(value: object) -> bytes:
    tensors: Tensors = {}
    content = _encode(value, "", tensors)
    if len(text := json.dumps(content)) > _MAX_INLINE_CONTENT:
        content, tensors[_CONTENT] = _CONTENT, np.frombuffer(text.encode(), np.uint8)
    header = {"version": FORMAT_VERSION, "sha256": _checksum(content, tensors), "content": content}
    return safetensors.numpy.save(tensors, metadata={_KEY: json.dumps(header)})


def is_ours(path: StrPath) -> bool:
    """Whether a file starts as `to_bytes` starts it, whole or not."""
    with Path(path).open("rb") as file:
        return file.read(8 + len(_SIGNATURE))[8:] == _SIGNATURE


def read(path: StrPath, kind: type[T]) -> tuple[T, int]:
    """A `kind`, migrated and rebuilt by its type hints, and the format version of its file."""
    try:
        if not is_ours(path):
            cause = "is not a rnnforecast model" if Path(path).stat().st_size else "is empty"
            raise InputError(f"{path} {cause}. Name a file written by `rnnforecast train`.")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        with safetensors.safe_open(Path(path), framework="numpy") as file:
            header = json.loads(file.metadata()[_KEY])
            if (version := header["version"]) > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {version}, and this release reads up "
                    f"to {FORMAT_VERSION}. {_UPGRADE}"
                )
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        content = header["content"]
        if version < 1 or _checksum(content, tensors) != header["sha256"]:
            raise ValueError("not as it was written")
        if content == _CONTENT:
            content = json.loads(tensors.pop(_CONTENT).tobytes())
        content = _with_arrays(content, "", tensors)
        migrate(content, version)
        return _decode(content, kind), version
    except _UnknownFieldError as error:
        raise InputError(f'{path} holds "{error}", from a newer release. {_UPGRADE}') from None
    except (safetensors.SafetensorError, ValueError, KeyError, TypeError):
        raise InputError(
            f"{path} is damaged or cut off. Restore a copy, or train the model again."
        ) from None


def _checksum(content: Any, tensors: Tensors) -> str:
    digest = hashlib.sha256(json.dumps(content).encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name} {tensor.dtype.name} {tensor.shape}".encode())
        digest.update(tensor.tobytes())
    return digest.hexdigest()


def _encode(value: Any, place: str, tensors: Tensors) -> Any:
    """JSON for `value`, in which a numeric array is the name of its tensor: its own `place`."""
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "OU":
            return value.tolist()
        tensors[place] = np.asarray(value, order="C")
        return place
    if dataclasses.is_dataclass(value):
        value = {key: getattr(value, name) for key, name in fields.attributes(type(value)).items()}
    if isinstance(value, dict):
        return {key: _encode(item, f"{place}/{key}", tensors) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_encode(item, f"{place}/{index}", tensors) for index, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def _with_arrays(stored: Any, place: str, tensors: Tensors) -> Any:
    if isinstance(stored, dict):
        return {key: _with_arrays(item, f"{place}/{key}", tensors) for key, item in stored.items()}
    if isinstance(stored, list):
        return [_with_arrays(item, f"{place}/{i}", tensors) for i, item in enumerate(stored)]
    return tensors.get(place, stored)


def _decode(stored: Any, kind: Any) -> Any:
    origin, arguments = typing.get_origin(kind) or kind, typing.get_args(kind)
    if not isinstance(stored, dict | list):
        return stored
    if origin in (typing.Union, types.UnionType):  # at most one of its members is a container
        scalars = (bool, int, float, str, types.NoneType)
        return _decode(stored, next((each for each in arguments if each not in scalars), Any))
    if hasattr(origin, "__value__"):  # a `type` alias, as NDArray is in newer NumPy
        return _decode(stored, origin.__value__)
    if isinstance(stored, list):
        if origin not in (tuple, list):
            return np.array(stored, dtype=object) if origin is np.ndarray else stored
        is_uniform = origin is list or arguments[-1] is ...
        kinds = arguments[:1] * len(stored) if is_uniform else arguments
        return origin(_decode(*pair) for pair in zip(stored, kinds, strict=True))
    if dataclasses.is_dataclass(origin):
        names, hints = fields.attributes(kind), typing.get_type_hints(kind)
        if unknown := stored.keys() - names.keys():
            raise _UnknownFieldError(min(unknown))
        return kind(**{names[k]: _decode(item, hints[names[k]]) for k, item in stored.items()})
    if origin is dict:
        return {key: _decode(item, arguments[1]) for key, item in stored.items()}
    return stored
