"""Named arrays, and lists of text, as one compressed value of the archive."""

import json
import zlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import safetensors.numpy


def pack(fields: Mapping[str, np.ndarray | list[str]]) -> bytes:
    arrays = {
        name: np.frombuffer(json.dumps(value).encode(), np.uint8)
        if isinstance(value, list)
        else np.ascontiguousarray(value)
        for name, value in fields.items()
    }
    return zlib.compress(safetensors.numpy.save(arrays), 1)


def unpack(blob: bytes, *, texts: Iterable[str] = ()) -> dict[str, Any]:
    """Raises `zlib.error` if it is damaged."""
    arrays: dict[str, Any] = safetensors.numpy.load(zlib.decompress(blob))
    return arrays | {name: json.loads(arrays[name].tobytes()) for name in texts}
