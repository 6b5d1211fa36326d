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

T = TypeVar("T")
Tensors = dict[str, np.ndarray]

FORMAT_VERSION = 1
_KEY = "rnnforecast"
_SIGNATURE = b'{"__metadata__":{"%s"' % _KEY.encode()  # follows the header's 8-byte length
_UPGRADE = "Upgrade rnnforecast, or train the model again."


class _UnknownFieldError(Exception):
    """A later release stored something that this one would silently ignore."""


def to_bytes(value: object) -> bytes:
    tensors: Tensors = {}
    content = _encode(value, "", tensors)
    header = {"version": FORMAT_VERSION, "sha256": _checksum(content, tensors), "content": content}
    return safetensors.numpy.save(tensors, metadata={_KEY: json.dumps(header)})


def is_ours(path: StrPath) -> bool:
    """Whether a file starts as `to_bytes` starts it, whole or not."""
    with Path(path).open("rb") as file:
        return file.read(8 + len(_SIGNATURE))[8:] == _SIGNATURE


def from_file(path: StrPath, kind: type[T]) -> T:
    """Rebuild a `kind` by its type hints. Fields that the file lacks take their defaults."""
    try:
        if not is_ours(path):
            cause = "is not a rnnforecast model" if Path(path).stat().st_size else "is empty"
            raise InputError(f"{path} {cause}. Name a file written by `rnnforecast train`.")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    try:
        with safetensors.safe_open(Path(path), framework="numpy") as file:
            header = json.loads(file.metadata()[_KEY])
            if header["version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {header['version']}, and this release reads up "
                    f"to {FORMAT_VERSION}. {_UPGRADE}"
                )
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
        if header["version"] < 1 or _checksum(header["content"], tensors) != header["sha256"]:
            raise ValueError("not as it was written")
        return _decode(header["content"], kind, tensors)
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
    """JSON for `value`, in which a numeric array is the name of its tensor."""
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "OU":
            return value.tolist()
        tensors[place] = np.asarray(value, order="C")
        return place
    if dataclasses.is_dataclass(value):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, dict):
        return {key: _encode(item, f"{place}/{key}", tensors) for key, item in value.items()}
    if isinstance(value, tuple | list):
        return [_encode(item, f"{place}/{index}", tensors) for index, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


def _decode(stored: Any, kind: Any, tensors: Tensors) -> Any:
    origin, arguments = typing.get_origin(kind) or kind, typing.get_args(kind)
    if stored is None:
        return None
    if origin in (typing.Union, types.UnionType):
        member = next((member for member in arguments if _could_be(stored, member)), Any)
        return _decode(stored, member, tensors)
    if hasattr(origin, "__value__"):  # a `type` alias, as NDArray is in newer NumPy
        return _decode(stored, origin.__value__, tensors)
    if origin is np.ndarray:
        return tensors[stored] if isinstance(stored, str) else np.array(stored, dtype=object)
    if dataclasses.is_dataclass(origin):
        hints = typing.get_type_hints(origin)
        if unknown := stored.keys() - hints.keys():
            raise _UnknownFieldError(min(unknown))
        return kind(**{name: _decode(item, hints[name], tensors) for name, item in stored.items()})
    if origin is dict:
        return {key: _decode(item, arguments[1], tensors) for key, item in stored.items()}
    if origin in (tuple, list):
        is_uniform = origin is list or arguments[-1] is ...
        kinds = arguments[:1] * len(stored) if is_uniform else arguments
        return origin(_decode(*pair, tensors) for pair in zip(stored, kinds, strict=True))
    return stored


def _could_be(stored: Any, kind: Any) -> bool:
    """Whether JSON has the shape of one member of a union."""
    origin = typing.get_origin(kind) or kind
    if hasattr(origin, "__value__"):
        return _could_be(stored, origin.__value__)
    if origin is np.ndarray:
        return isinstance(stored, str | list)
    if isinstance(stored, dict):
        return origin is dict or dataclasses.is_dataclass(origin)
    return isinstance(stored, list) and origin in (tuple, list)
