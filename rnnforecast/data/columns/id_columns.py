"""Find the columns that tell the series apart."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from rnnforecast.data.arrays import Codes, extremes, is_rising
from rnnforecast.data.cells import names
from rnnforecast.data.cells.numbers import looks_like_number
from rnnforecast.data.cells.vocabulary import FILLERS
from rnnforecast.data.columns.identity import number_series
from rnnforecast.data.columns.numbers import NumberReader
from rnnforecast.data.columns.roles import FILE_COLUMN, Roles
from rnnforecast.data.columns.target_columns import named_target
from rnnforecast.data.columns.time_columns import is_time_like
from rnnforecast.data.table import Column, Table
from rnnforecast.data.times import Times
from rnnforecast.notices import notify
from rnnforecast.wording import listed


def find_ids(numbers: NumberReader, roles: Roles, when: Times | None) -> tuple[str, ...]:
    times = _ranks(when) if when else None
    table = numbers.table
    free = roles.free(table)
    target = None if roles.target or roles.label else named_target(numbers, free)
    free = [c for c in free if c is not target and not is_time_like(c)]
    if table.files and times is None:
        free = [column for column in free if column.name != FILE_COLUMN or roles.label]
    settled = bool(roles.target or target)
    ids = tuple(c.name for c in _fewest_columns(numbers, free, times, spare_numbers=settled))
    if when and when.has_dates and not numbers.settings.aggregate:
        text = [c for c in free[:20] if c.variety > 1 and not numbers.is_numeric(c)]
        text = [c for c in text if not ids or (c.name not in ids and names.is_machine_name(c.name))]
        ids += tuple(c.name for c in text if _names_disjoint_series(c, when, alone=not ids))[:1]
    if not ids and roles.attribute and times is not None and times.max() + 1 < len(times):
        # Such as a country, where there is one series for each.
        described = [table.column(name, "--attribute") for name in roles.attribute]
        ids = tuple(c.name for c in _fewest_columns(numbers, described, times, spare_numbers=True))
    if table.files and FILE_COLUMN in ids and times is not None and _overlap(table, ids, times):
        ids = tuple(name for name in ids if name != FILE_COLUMN)
    if ids:
        notify("id-columns", f"Series are told apart by {listed(ids)} (--id).")
    return ids


def _ranks(times: Times) -> Codes:
    """For each row, the place of its time among all that occur."""
    if is_rising(times.wall):
        return times.codes
    return np.unique(times.wall, return_inverse=True)[1].astype(np.int32)[times.codes]


def _names_disjoint_series(column: Column, times: Times, *, alone: bool) -> bool:
    """Whether labels that share no time are series: a host and its successor, or two weekdays."""
    if column.holds_times or names.is_remark_name(column.name) or not _repeats(column):
        return False
    rows = pd.DataFrame({"label": column.distinct[0], "time": times.wall[times.codes]})
    rows = rows.sort_values("time")
    gaps, own = rows["time"].diff(), rows.groupby("label")["time"].diff()
    switches = rows["label"].diff().fillna(0) != 0
    if switches.sum() < len(column.distinct[1]):  # one after the other
        is_apart = gaps[switches].min() > 5 * gaps[~switches].max()
        # Among files, one month's export may simply be missing.
        return names.is_machine_name(column.name) or (is_apart and column.name != FILE_COLUMN)
    if not alone:
        return False
    steps = own.groupby(rows["label"]).transform("median")
    is_regular = ((own / steps - 1).abs() < 0.12).groupby(rows["label"]).mean().min() >= 0.8
    is_mixed = (gaps == gaps.median()).mean() < 0.7 or steps.max() > 5 * steps.min()
    is_named = names.is_id_name(column.name)
    return bool(is_regular and (is_named or (is_mixed and column.cell(0).lower() not in FILLERS)))


def _overlap(table: Table, ids: tuple[str, ...], times: Codes) -> bool:
    """Whether files repeat each other's rows, as exports of overlapping dates do."""
    counts = np.bincount(times)
    busiest = np.argsort(-counts, kind="stable")[: max(20_000 // counts.max(), 1)]
    rows = np.flatnonzero(np.isin(times, busiest[counts[busiest] > counts.max() / 2]))
    compared = [c for c in table.columns[:30] if not names.is_counter_name(c.name)]
    cells = pd.DataFrame({c.name: c.codes_at(rows) for c in compared})
    cells = cells.assign(**{FILE_COLUMN: times[rows]})
    keys = cells.drop_duplicates([name for name in ids if name in cells])
    return len(cells.drop_duplicates()) <= 1.1 * len(keys)


def _fewest_columns(
    numbers: NumberReader, free: Sequence[Column], times: Codes | None, *, spare_numbers: bool
) -> list[Column]:
    """The fewest columns that tell apart the rows of one time.

    `times` are ranks. With `spare_numbers` the target is settled, so any number may be an id.
    """
    rows = len(numbers.table)
    numeric = [column for column in free if numbers.is_numeric(column)]
    spare = [c for c in numeric if names.is_id_name(c.name)]
    measured = [column for column in numeric if not names.is_id_name(column.name)]
    spare = spare if measured or spare_numbers else spare[:-1]
    whole = [c for c in spare if _is_code(c) or not all(map(looks_like_number, c.sample))]
    is_log = bool(numbers.settings.aggregate)
    if not spare_numbers and (is_log or len(measured) < 2):
        measured = measured[:-1]
    # Such as a quantile or a latitude.
    keys = [
        c for c in measured if not is_log and (spare_numbers or names.is_reference_name(c.name))
    ]
    by_variety = sorted(measured, key=lambda column: column.variety)
    whole += [c for c in by_variety if _is_code(c) or (c in keys and c.variety <= 20)]
    numerals = set(numeric)
    text = [column for column in free if column not in numerals and not column.holds_times]
    labels = {*text, *whole}
    named = [c for c in free if c in labels and names.is_id_name(c.name) and _repeats(c)]
    named = [column for column in named if not (is_log and names.is_log_key_name(column.name))]
    if times is None:
        return named or [column for column in text if _is_in_blocks(column)][:1]
    distinct_times = int(times.max()) + 1
    if distinct_times == rows:
        return [column for column in named if _is_in_blocks(column) or is_log]
    others = [column for column in (*text, *whole[:5]) if column not in named][:20]
    # A folder's name, as in store=north, outlasts the names of the files in it.
    folders = filter(numbers.table.is_partition, others)
    chosen, pairs = _separating(
        [*dict.fromkeys([*folders, *named, *others])], times, distinct_times
    )
    for size in range(len(chosen), 0, -1):
        if _is_plausible(chosen[:size], named, text, times, distinct_times, pairs == rows):
            return [column for column in free if column in chosen[:size]]
    return []


def _is_code(column: Column) -> bool:
    """Whole numbers, perhaps among words, but no fractions or amounts."""
    cells = set(column.sample)
    words = [match[1] for cell in cells if (match := re.fullmatch(r"\d+ (\D+)", cell))]
    if len({*words}) == len(cells) > 1:  # each with a name of its own, as in 4000 Sales
        return True
    return bool(cells) and all(c.lstrip("-").isdecimal() or not looks_like_number(c) for c in cells)


def _repeats(column: Column) -> bool:
    """Unlike an order number, an id comes up in several rows."""
    codes, labels = column.distinct
    return len(labels) <= max(len(codes) * 0.6, 1)


def _is_in_blocks(column: Column) -> bool:
    codes, labels = column.distinct
    return np.count_nonzero(np.diff(codes)) + 1 == len(labels) and _repeats(column)


def _count_distinct(keys: Codes) -> int:
    if is_rising(keys):
        return len(keys)
    if keys.max() > 8 * len(keys):
        return len(pd.unique(keys))
    seen = np.zeros(keys.max() + 1, bool)
    seen[keys] = True
    return int(np.count_nonzero(seen))


def _pairs(columns: Sequence[Column], times: Codes) -> int:
    """How many different combinations of series and time there are."""
    series = number_series(columns, len(times))[0] if columns[1:] else columns[0].distinct[0]
    span = int(times.max()) + 1
    keys: Codes = series.astype(np.int32 if span * (int(series.max()) + 1) < 2**31 else np.int64)
    keys *= span
    keys += times
    return _count_distinct(keys)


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
    first, last = extremes(series, times, count)
    return bool(pairs >= 3 * count and pairs >= 0.7 * np.sum(last - first + 1, dtype=np.int64))
