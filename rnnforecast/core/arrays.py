"""Array code that runs unchanged on NumPy and torch, so both see the very same features."""

import sys
from typing import Any

import numpy as np

Array = Any  # a NumPy array or a torch tensor


def namespace(array: Array) -> Any:
    return np if isinstance(array, np.ndarray) else sys.modules["torch"]


def constant(values: Any, like: Array) -> Array:
    """NumPy `values` on the device of `like`; floats also take its type."""
    values = np.asarray(values)
    xp = namespace(like)
    converted = xp.asarray(values, dtype=like.dtype if values.dtype.kind == "f" else None)
    # A blocking copy would wait for all the work queued on a GPU.
    return converted if xp is np else converted.to(like.device, non_blocking=like.is_cuda)


def single(array: Array) -> Array:
    return array.astype(np.float32, copy=False) if isinstance(array, np.ndarray) else array.float()


def one_row_if_alike(rows: Array) -> Array:
    """Broadcasting then does the work on them once. On a GPU, to look would mean to wait."""
    return rows[:1] if isinstance(rows, np.ndarray) and (rows == rows[:1]).all() else rows


def columns(array: Array, index: np.ndarray) -> Array:
    """`array[..., index]`, laid out by row: NumPy's own indexing lays it out by column."""
    if isinstance(array, np.ndarray):
        return array.take(index, axis=-1)
    return array[..., constant(index, array)]


def pad(array: Array, before: int, after: int) -> Array:
    """Zeros on both sides of the last axis."""
    size = array.shape[-1]
    shape = (*array.shape[:-1], before + size + after)
    padded = namespace(array).zeros(shape, dtype=array.dtype, device=array.device)
    padded[..., before : before + size] = array
    return padded


def dot(left: Array, right: Array) -> Array:
    """Along the last axis, with no array of the products in between."""
    if isinstance(left, np.ndarray):
        return np.einsum("...i,...i->...", left, right)
    return (left * right).sum(-1)


def weighted_mean(values: Array, weights: Array) -> Array:
    """Along the last axis, which is kept. Zero where there is no weight."""
    total = weights.sum(axis=-1, keepdims=True)
    return dot(values, weights)[..., None] / (total + 1e-20)


def moving_sum(values: Array, width: int) -> Array:
    """Centred on each step of the last axis. An even width counts its two ends by half."""
    xp, size = namespace(values), values.shape[-1]
    half = width // 2
    running = xp.cumsum(pad(values, half + 1, half), axis=-1, dtype=xp.float64)
    total = running[..., 2 * half + 1 :] - running[..., :size]
    if width % 2 == 0:
        total = (total + running[..., 2 * half : -1] - running[..., 1 : size + 1]) / 2
    return xp.asarray(total, dtype=values.dtype)


def lagged_change(values: Array, mask: Array, lag: int) -> tuple[Array, Array]:
    """Each value less the one `lag` steps before, and where both were observed."""
    lag = min(lag, values.shape[-1])
    both = pad(mask[:, lag:] * mask[:, :-lag], lag, 0)
    return pad(values[:, lag:] - values[:, :-lag], lag, 0) * both, both


def squash(values: Array) -> Array:
    """Near the identity for small values, and below 8 in size for any."""
    return values / (1 + abs(values) / 8)
