"""Array code that runs unchanged on NumPy and torch, so both see the very same features."""

import sys
from typing import Any

import numpy as np

Array = Any  # a NumPy array or a torch tensor
_MANY_WINDOWS = 24  # with fewer, the steps make the longer stretch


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


def side_by_side(windows: Array) -> Array:
    """[window, step] with the windows of each step together in memory, if there are enough.

    NumPy is quickest along a long, unbroken last stride. The helpers here keep either layout.
    """
    is_worthwhile = isinstance(windows, np.ndarray) and len(windows) >= _MANY_WINDOWS
    return np.asfortranarray(windows) if is_worthwhile else windows


def _is_side_by_side(array: Array) -> bool:
    return isinstance(array, np.ndarray) and len(array) > 1 and array.strides[0] == array.itemsize


def empty(shape: tuple[int, ...], like: Array) -> Array:
    """With the type, device and layout of `like`."""
    if _is_side_by_side(like):
        return np.empty((*shape[1:], shape[0]), like.dtype).transpose(-1, *range(len(shape) - 1))
    return namespace(like).empty(shape, dtype=like.dtype, device=like.device)


def columns(array: Array, index: np.ndarray) -> Array:
    """`array[:, index]`, which NumPy itself always lays out side by side."""
    if isinstance(array, np.ndarray) and not _is_side_by_side(array):
        return array.take(index, axis=-1)
    return array[:, constant(index, array)]


def mix_rows(weights: Array, array: Array) -> Array:
    """`weights @ array`, for `array` [window, row, column]."""
    if _is_side_by_side(array):
        windows, rows, _ = array.shape
        mixed = weights @ array.transpose(1, 2, 0).reshape(rows, -1)
        return mixed.reshape(len(weights), -1, windows).transpose(2, 0, 1)
    return weights @ array


def mix_columns(array: Array, weights: Array) -> Array:
    """`array @ weights`, for `array` [window, row, column]."""
    if _is_side_by_side(array):
        return (weights.T @ array.transpose(1, 2, 0)).transpose(2, 0, 1)
    return array @ weights


def pad(array: Array, before: int, after: int) -> Array:
    """Zeros on both sides of the last axis."""
    stop = before + array.shape[-1]
    padded = empty((*array.shape[:-1], stop + after), array)
    padded[..., :before], padded[..., before:stop], padded[..., stop:] = 0, array, 0
    return padded


def dot(left: Array, right: Array) -> Array:
    """Along the last axis, with no array of the products in between."""
    if isinstance(left, np.ndarray):
        return np.einsum("...i,...i->...", left, right)
    return (left * right).sum(-1)


def weighted_mean(values: Array, weights: Array) -> Array:
    """Along the last axis, which is kept. Zero where there is no weight."""
    return dot(values, weights)[..., None] / (total(weights) + 1e-20)


def moving_sum(values: Array, width: int) -> Array:
    """Centred on each step of the last axis. An even width counts its two ends by half."""
    size, half = values.shape[-1], width // 2
    sums = pad(values, half, half)
    if width % 2 == 0:
        sums = (sums[..., 1:] + sums[..., :-1]) / 2
    # Sums over 1, 2, 4... steps make up any width, and lose no digits as a running total would.
    parts, start = [], 0
    for span in (1 << power for power in range(width.bit_length())):
        if width & span:
            parts.append(sums[..., start : start + size])
            start += span
        if 2 * span <= width:
            sums = sums[..., span:] + sums[..., :-span]
    return sum(parts[1:], parts[0])


def lagged_change(values: Array, mask: Array, lag: int) -> tuple[Array, Array]:
    """Each value less the one `lag` steps before, and where both were observed."""
    lag = min(lag, values.shape[-1])
    both = pad(mask[:, lag:] * mask[:, :-lag], lag, 0)
    return pad(values[:, lag:] - values[:, :-lag], lag, 0) * both, both


def squash(values: Array) -> Array:
    """Near the identity for small values, and below 8 in size for any."""
    return 8 * values / (8 + abs(values))


def take(array: Array, index: Array) -> Array:
    """Along the last axis, with an index for each row."""
    if not isinstance(array, np.ndarray):
        return array.gather(-1, index)
    firsts = np.arange(0, array.size, array.shape[-1]).reshape(*array.shape[:-1], 1)
    return np.ascontiguousarray(array).take(firsts + index)  # quicker than take_along_axis


def interpolated(values: Array, mask: Array) -> Array:
    """Straight lines across the gaps of [window, step], and the last value to the end.

    What comes before the first value stays as it is.
    """
    seen = np.asarray(mask.tolist() if namespace(mask) is not np else mask) > 0
    if not (seen[:, :-1] > seen[:, 1:]).any():
        return values
    steps = np.arange(values.shape[1])
    seen = np.broadcast_to(seen, values.shape)
    before = np.maximum.accumulate(np.where(seen, steps, -1), axis=1)
    after = np.minimum.accumulate(np.where(seen, steps, len(steps))[:, ::-1], axis=1)[:, ::-1]
    after = np.where(before < 0, steps, np.where(after < len(steps), after, before))
    before = np.where(before < 0, steps, before)
    first, last = (take(values, constant(index, values)) for index in (before, after))
    return first + (last - first) * constant((steps - before) / (after - before).clip(1), values)


def order_statistics(values: Array, mask: Array, shares: tuple[float, ...]) -> tuple[Array, Array]:
    """[..., share]: the observed values just below and just above each quantile; zero if none."""
    xp, count = namespace(values), total(mask)
    ordered = xp.where(mask > 0, values, np.inf)
    ordered = _sorted(ordered) if xp is np else ordered.sort(-1).values
    rank = xp.clip(count - 1, 0, None) * constant(np.array(shares), values)
    if xp is not np:
        rank = rank.expand(*ordered.shape[:-1], -1)
    below, above = (xp.asarray(side(rank), dtype=xp.int64) for side in (xp.floor, xp.ceil))
    return xp.where(count > 0, take(ordered, below), 0), xp.where(
        count > 0, take(ordered, above), 0
    )


def _sorted(rows: np.ndarray) -> np.ndarray:
    """Many short rows are quicker by odd-even transposition, which works on all of them at once."""
    width = rows.shape[-1]
    if width > 7 or rows.size < 2000:
        return np.sort(rows, axis=-1)
    planes = np.moveaxis(rows, -1, 0).copy()
    for turn in range(width):
        left, right = planes[turn % 2 : -1 : 2], planes[turn % 2 + 1 :: 2]
        left[:], right[:] = np.minimum(left, right), np.maximum(left, right)
    return np.moveaxis(planes, 0, -1)


def median(values: Array, mask: Array) -> Array:
    """Along the last axis, which is kept. Zero where nothing was observed."""
    below, above = order_statistics(values, mask, (0.5,))
    return (below + above) / 2


def total(values: Array) -> Array:
    """The sum along the last axis, which is kept. On a short axis NumPy's `sum` is far slower."""
    if isinstance(values, np.ndarray):
        return np.einsum("...i->...", values if values.dtype.kind == "f" else 1.0 * values)[
            ..., None
        ]
    return values.sum(-1, keepdim=True)


def stack(rows: list[Array], shape: tuple[int, ...], like: Array) -> Array:
    """[window, row, ...], with each row broadcast to `shape`, which is [window, ...]."""
    stacked = empty((shape[0], len(rows), *shape[1:]), like)
    for index, row in enumerate(rows):
        stacked[:, index] = row
    return stacked
