"""Find the series that are sums of others, which a total must not count again."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rnnforecast.data.arrays import Bools, Codes, run_starts
from rnnforecast.data.cells.kinds import names_a_total
from rnnforecast.data.gridding.rows import PlacedRows
from rnnforecast.notices import notify
from rnnforecast.panel import Floats, Ints, Panel
from rnnforecast.settings.totals import TotalSettings
from rnnforecast.wording import listed

_RECENT = 60  # the steps that are compared
_MOST_SERIES = 2_000  # among more, subtotals are looked for only if one is named as a total


def find_subtotals(panel: Panel, owners: Ints, row_owners: Codes) -> frozenset[str]:
    """The names of those series, given which id each series and each row of the file has."""
    if len(panel) < 3 or panel.states is not None:
        return frozenset()
    named = np.zeros(len(panel), bool)
    for labels in panel.ids.values() or [panel.targets]:
        suspects = pc.match_substring_regex(pa.array(labels), "(?i)tota|sum|gesamt|all|[^ -~]")
        rows = np.flatnonzero(suspects.to_numpy(zero_copy_only=False))
        named[rows] |= np.array([*map(names_a_total, labels[rows])], bool)
    if len(panel) > _MOST_SERIES and not named.any():
        return frozenset()
    cuts = panel.ends.max() + 1 - panel.starts
    values = np.nan_to_num(panel.take(np.arange(len(panel)), cuts, np.arange(-_RECENT, 0)))
    rounding = _rounding(values[:200])
    places = np.argsort(pd.unique(row_owners[run_starts(row_owners)]))  # of each id in the file
    found = _repeats_with_blank_id(panel, values)
    for group in _groups(panel, np.argsort(places[owners], kind="stable")):
        if len(panel) <= _MOST_SERIES or named[group].any():
            group = group[~found[group]]
            found[group] = _sums_of_others(values[group], named[group], rounding)
    return frozenset(map(panel.name, np.flatnonzero(found).tolist()))


def without_total_rows(rows: PlacedRows) -> PlacedRows:
    """Without the rows that are called totals and add up the others, where rows are summed."""
    if rows.settings.aggregate != "sum" or not rows.is_numeric:
        return rows
    values, series = np.nan_to_num(rows.measures[rows.roles.target[0]].values), rows.timeline.series
    for column in (c for c in rows.roles.free(rows.table)[:20] if c.variety < 400):
        named = column.mapped(names_a_total, bool)
        if not named.any() or not np.ptp(values):
            continue
        named &= np.bincount(series, ~named)[series] > 0  # or else they are a series of their own
        totals, parts = (np.bincount(rows.grid.cells, values * side) for side in (named, ~named))
        if totals.any() and np.isclose(parts, totals, 0.01)[totals != 0].mean() >= 0.9:
            notify("subtotals", f"{rows.table.where(column)}: left out the rows of totals.")
            return without_total_rows(rows.filter(~named))
    return rows


def addable(panel: Panel, totals: TotalSettings) -> Panel:
    """Without the data's own subtotals, if the series are to be added up."""
    return without_subtotals(panel) if totals.totals or totals.total_by else panel


def without_subtotals(panel: Panel) -> Panel:
    """The series that totals add up."""
    if not panel.subtotals:
        return panel
    kept = np.flatnonzero([panel.name(i) not in panel.subtotals for i in range(len(panel))])
    names = listed(sorted(panel.subtotals))
    notify("subtotals", f"Left out, as sums that totals would count twice: {names}.")
    return replace(panel.select(kept), subtotals=frozenset())


def _rounding(values: Floats) -> float:
    """Half a unit of the last digit in use, which may be the thousands."""
    digits = (d for d in range(-6, 7) if np.array_equal(values.round(d), values))
    return 0.5 * 10.0 ** -next(digits, 12)


def _repeats_with_blank_id(panel: Panel, values: Floats) -> Bools:
    """The subtotal of a group with one member, as SQL's ROLLUP writes it."""
    blanks = sum((ids == "" for ids in panel.ids.values()), np.zeros(len(panel), np.int64))
    if not blanks.any():
        return np.zeros(len(panel), bool)
    frame = pd.DataFrame(values)
    fewest = pd.Series(blanks).groupby(pd.util.hash_pandas_object(frame, index=False))
    return np.asarray((blanks > fewest.transform("min")) & (frame.nunique(axis=1) > 3)).copy()


def _groups(panel: Panel, order: Ints) -> Iterator[Ints]:
    """The series that differ in one id alone, and then all those of one target."""
    if len(panel.ids) + panel.has_several_targets <= 1:
        yield order
        return
    keys = pd.DataFrame(dict(enumerate([panel.targets, *panel.ids.values()]))).iloc[order]
    columns = range(keys.shape[1])
    choices = [[other for other in columns if other != column] for column in columns[1:]]
    for shared in choices if len(choices) == 1 else [*choices, [0]]:
        groups = keys.groupby(shared, sort=False).indices.values()
        yield from (order[rows] for rows in groups if len(rows) > 2)


def _sums_of_others(values: Floats, named: Bools, rounding: float) -> Bools:
    """The rows of `values` [series, time] that add up a run beside them, all, or any few."""
    found = np.zeros(len(values), bool)
    sizes = values.sum(1)

    def is_sum(row: int, parts: Ints) -> bool:
        total, some = values[row], values[parts]
        times = (total != 0) | some.any(0)
        own = _rounding(total)  # a total may be rounded more than its parts
        slack = (rounding * len(parts) + own) * 1.001
        most = (0.05 if named[row] or own > 1 else 0.01) * np.abs(total)
        slack = np.clip(slack, 0.01 * np.abs(total) * named[row], most)
        fits = np.abs(some.sum(0) - total) <= slack + 1e-12 * np.abs(total)
        if np.count_nonzero(times) < 3 or fits[times].mean() < 0.9:
            return False
        # Fixed multiples of one pattern, or a few small counts, can add up by chance.
        noise = rounding * np.sqrt(some.shape).sum() + 1e-9 * np.linalg.norm(some)
        varied = np.linalg.matrix_rank(some, tol=noise) > 1
        return bool(named[row] or (varied and len(np.unique(total)) > 3))

    for direction in (1, -1):
        rows = np.flatnonzero(~found)[::direction]
        plain, sums, count = np.empty_like(rows), np.zeros(len(rows) + 1), 0
        for row in rows if len(rows) <= _MOST_SERIES else rows[:0]:
            misses = np.abs(sums[count] - sums[:count] - sizes[row])
            start = int(misses.argmin()) if count else 0
            is_near = count and misses[start] <= 0.02 * abs(sizes[row])
            if is_near and (named[row] or count - start > 1) and is_sum(row, plain[start:count]):
                found[row] = True
            else:
                plain[count], sums[count + 1], count = row, sums[count] + sizes[row], count + 1
    rest = np.flatnonzero(~found)
    if len(rest) > 2:
        row = rest[np.abs(2 * sizes[rest] - sizes[rest].sum()).argmin()]
        found[row] = is_sum(row, rest[rest != row])
    for row, parts in _linear_combinations(values, np.flatnonzero(~found), rounding):
        found[row] = is_sum(row, parts)
    return found


def _linear_combinations(values: Floats, rows: Ints, rounding: float) -> Iterator[tuple[int, Ints]]:
    """Rows that least squares finds to be sums of smaller ones, as regions among countries are.

    It takes more times than rows.
    """
    rows = rows[np.argsort(np.abs(values[rows]).sum(1), kind="stable")]
    if not 2 < len(rows) < np.count_nonzero(values.any(0)) - 2:
        return
    unexplained = np.abs(np.diagonal(np.linalg.qr(values[rows].T, mode="r")))
    noise = rounding * np.sqrt(values.size) + 1e-9 * np.linalg.norm(values[rows], axis=1)
    is_free = unexplained > noise
    for place in np.flatnonzero(~is_free).tolist():
        smaller = rows[:place][is_free[:place]]
        weights = np.linalg.lstsq(values[smaller].T, values[rows[place]])[0].round()
        if weights.sum() > 1 and np.isin(weights, (0, 1)).all():
            yield int(rows[place]), smaller[weights == 1]
