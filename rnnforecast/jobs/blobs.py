"""Named arrays, and lists of text, as one compressed value of the archive."""

import json
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import safetensors.numpy


def pack(fields: Mapping[str, np.ndarray | list[str] | None]) -> bytes:
    """A list is kept as the bytes of its JSON, and None is left out."""
    arrays = {
        name: np.frombuffer(json.dumps(value).encode(), np.uint8)
        if isinstance(value, list)
        else np.ascontiguousarray(value)
        for name, value in fields.items()
        if value is not None
    }
    return zlib.compress(safetensors.numpy.save(arrays), 1)


def unpack(blob: bytes) -> dict[str, Any]:
    """Raises `zlib.error` if it is damaged."""
    arrays = safetensors.numpy.load(zlib.decompress(blob))
    return {
        name: json.loads(a.tobytes()) if a.dtype == np.uint8 else a for name, a in arrays.items()
    }
