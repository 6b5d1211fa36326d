"""Which series each row belongs to."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from rnnforecast.data.cells import names
from rnnforecast.data.cells.numbers import looks_like_number
from rnnforecast.data.columns.numbers import NumberReader
from rnnforecast.data.table import Codes, Column, Table, is_rising
from rnnforecast.notices import warn

Ids = dict[str, NDArray[np.object_]]

ESCAPE = re.compile(r"^'(?=[=@+\-])")


def number_series(columns: Sequence[Column], rows: int) -> tuple[Codes, Ids]:
    """The series of each row, numbered in the order of their ids, and the ids of each series."""
    series: Codes = np.zeros(rows, np.int32)
    ids: Ids = {}
    for column in columns:
        codes, labels = column.distinct
        order = _natural_order(labels)
        rank = (
            codes
            if is_rising(order.astype(np.int64))
            else np.argsort(order).astype(np.int32)[codes]
        )
        text = np.asarray(labels.take(order).to_numpy(zero_copy_only=False), object)
        if ids:
            series, pairs = pd.factorize(series * np.int64(len(labels)) + rank, sort=True)
            ids = {name: values[pairs // len(labels)] for name, values in ids.items()}
            ids[column.name] = text[pairs % len(labels)]
        else:
            series, ids = rank, {column.name: text}
    return series, ids


def _natural_order(labels: pa.Array) -> NDArray[np.uint64]:
    """Alphabetical, but s2 comes before s10."""
    stems = pc.utf8_rtrim(labels, "0123456789")
    keys = pa.table({"stem": stems, "size": pc.binary_length(labels), "label": labels})
    order = pc.sort_indices(keys, [(key, "ascending") for key in keys.column_names])
    return np.asarray(order.to_numpy())


def report_lookalikes(table: Table, column: Column) -> None:
    """Ids stay as typed, so a slip in one splits its series in two."""
    codes, labels = column.distinct
    plain = pc.utf8_lower(pc.utf8_normalize(labels, "NFKD"))
    keys = pc.dictionary_encode(pc.replace_substring_regex(plain, r"[\pC\s]|\.$", ""))
    if len(keys.dictionary) == len(labels):
        return
    groups = keys.indices.to_numpy()
    pair = np.flatnonzero(groups == np.bincount(groups).argmax())[:2]
    examples = "; ".join(table.cite(column, int(np.argmax(codes == code))) for code in pair)
    warn(
        "similar-ids",
        f"{table.where(column)}: ids that differ only in case, spacing or unseen marks are read "
        f"as separate series ({examples}). If they are one, spell them alike.",
    )


def unescaped(column: Column, known: Iterable[str] = ()) -> Column:
    """Without the ' that our own CSV puts before a formula, unless the data has it too."""
    codes, labels = column.distinct
    if not pc.any(pc.starts_with(labels, "'")).as_py():
        return column
    typed = set(known)
    cells = [cell if cell in typed else ESCAPE.sub("", cell) for cell in labels.to_pylist()]
    return Column.of_text(column.name, np.array(cells, object)[codes].tolist())


def find_id_columns(
    numbers: NumberReader, free: Sequence[Column], times: Codes | None, *, spare_numbers: bool
) -> list[Column]:
    """The fewest columns that tell apart the rows of one time.

    `times` are ranks. With `spare_numbers` the target is settled, so any number may be an id.
    """
    rows = len(numbers.table)
    numeric = [column for column in free if numbers.is_numeric(column)]
    spare = [c for c in numeric if names.is_id_name(c.name)]
    measured = [column for column in numeric if column not in spare]
    spare = spare if measured or spare_numbers else spare[:-1]
    whole = [c for c in spare if _is_code(c) or not all(map(looks_like_number, c.sample))]
    is_log = bool(numbers.settings.aggregate)
    if not spare_numbers and (is_log or len(measured) < 2):
        measured = measured[:-1]
    whole += sorted(filter(_is_code, measured), key=lambda column: len(set(column.sample)))
    text = [column for column in free if column not in numeric and not column.holds_times]
    named = [c for c in free if c in (*text, *whole) and names.is_id_name(c.name) and _repeats(c)]
    named = [column for column in named if not (is_log and names.is_log_key_name(column.name))]
    if times is None:
        return named or [column for column in text if _is_in_blocks(column)][:1]
    distinct_times = int(times.max()) + 1
    if distinct_times == rows:
        return [column for column in named if _is_in_blocks(column) or is_log]
    others = [column for column in (*text, *whole[:5]) if column not in named][:20]
    chosen, pairs = _separating([*named, *others], times, distinct_times)
    for size in range(len(chosen), 0, -1):
        if _is_plausible(chosen[:size], named, text, times, distinct_times, pairs == rows):
            return [column for column in free if column in chosen[:size]]
    return []


def _is_code(column: Column) -> bool:
    """Whole numbers, perhaps among words, but no fractions or amounts."""
    cells = set(column.sample)
    return bool(cells) and all(c.lstrip("-").isdecimal() or not looks_like_number(c) for c in cells)


def _repeats(column: Column) -> bool:
    """Unlike an order number, an id comes up in several rows."""
    codes, labels = column.distinct
    return len(labels) <= max(len(codes) * 0.6, 1)


def _is_in_blocks(column: Column) -> bool:
    codes, labels = column.distinct
    return np.count_nonzero(np.diff(codes)) + 1 == len(labels) and _repeats(column)


def _count(keys: Codes) -> int:
    if is_rising(keys):
        return len(keys)
    if keys.max() > 8 * len(keys):
        return len(pd.unique(keys))
    seen = np.zeros(keys.max() + 1, bool)
    seen[keys] = True
    return int(np.count_nonzero(seen))


def _pairs(columns: Sequence[Column], times: Codes) -> int:
    """How many different combinations of series and time there are."""
    series, span = number_series(columns, len(times))[0], int(times.max()) + 1
    keys: Codes = series.astype(np.int32 if span * (int(series.max()) + 1) < 2**31 else np.int64)
    keys *= span
    keys += times
    return _count(keys)


def _separating(candidates: list[Column], times: Codes, pairs: int) -> tuple[list[Column], int]:
    chosen: list[Column] = []
    for column in candidates:
        if pairs < len(times) and _repeats(column):
            more = _pairs([*chosen, column], times)
            if more > pairs:
                chosen, pairs = [*chosen, column], more
    for column in chosen[-2::-1]:
        rest = [other for other in chosen if other is not column]
        if _pairs(rest, times) == pairs:
            chosen = rest
    return chosen, pairs


def _is_plausible(
    columns: list[Column],
    named: list[Column],
    text: list[Column],
    times: Codes,
    distinct_times: int,
    separated: bool,
) -> bool:
    """Whether the columns make series, and do not just happen to differ between repeated rows."""
    if all(column in named for column in columns):
        return True
    series, ids = number_series(columns, len(times))
    count = len(next(iter(ids.values())))
    pairs = _pairs(columns, times)
    if pairs < (0.98 if separated else 0.9) * len(times) and pairs < 0.9 * count * distinct_times:
        return False
    if all(column in (*text, *named) for column in columns) and pairs >= 1.5 * distinct_times:
        return True
    # Otherwise each must run unbroken from its first time to its last.
    first, last = np.full(count, times.max()), np.zeros(count, times.dtype)
    np.minimum.at(first, series, times)
    np.maximum.at(last, series, times)
    return bool(pairs >= 3 * count and pairs >= 0.7 * np.sum(last - first + 1, dtype=np.int64))
