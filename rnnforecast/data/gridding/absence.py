"""What a time with no row means where --absent does not say: a zero, a closing day, or a gap."""

from dataclasses import replace

import numpy as np
import pandas as pd

from rnnforecast.data.arrays import sorted_distinct
from rnnforecast.data.calendars.closures import find_closures, searched_days
from rnnforecast.data.cells.dates import DAY
from rnnforecast.data.cells.names import mentions
from rnnforecast.data.gridding.coverage import is_metered
from rnnforecast.data.gridding.earlier_totals import without_earlier_totals
from rnnforecast.data.gridding.rows import PlacedRows
from rnnforecast.data.schema import Schema
from rnnforecast.errors import InputError
from rnnforecast.notices import notify
from rnnforecast.panel import Floats, Ints
from rnnforecast.wording import listed, quoted

_FLOW_WORDS = (
    *("sales", "sold", "revenue", "turnover", "amount", "spend", "units", "qty", "quantity"),
    *("orders", "purchases", "bookings", "transactions", "shipments", "returns", "demand"),
    *("count", "visits", "tickets", "incidents", "errors", "cases", "claims", "donations"),
    *("umsatz", "absatz", "menge", "anzahl", "ventas", "cantidad", "ventes", "refunds", "quantité"),
)
_MIN_GAPS = 5
_SAMPLE_ROWS = 100_000


def with_absences(rows: PlacedRows, schema: Schema | None) -> PlacedRows:
    """The rows with `absent` and the calendar's closures settled, as far as the data shows them."""
    if rows.roles.label:
        return replace(rows, absent=rows.settings.absent)
    rows = without_earlier_totals(rows)
    if absent := rows.settings.absent or (schema.absent if schema else None):
        return replace(rows, absent=absent, calendar=replace(rows.calendar, closures=()))
    if _has_unwritten_zeros(rows):
        notify(
            "no-zeros",
            f"{rows.table.name}: a time with no row is read as 0, since only times when something "
            "happened have one (--absent).",
        )
        return replace(rows, absent="zero", calendar=replace(rows.calendar, closures=()))
    return _with_closures(rows)


def check_for_unwritten_zeros(rows: PlacedRows) -> None:
    """Ask, where amounts are never zero but often absent: masking would overstate them."""
    scattered = rows.gaps.is_scattered
    if rows.gaps.counts[scattered].sum() < _MIN_GAPS or not rows.is_numeric:
        return
    empty = rows.gaps.empty[scattered].sum()
    share = empty / (empty + rows.gaps.filled[scattered].sum())
    for name in rows.roles.target:
        sample, is_flow = _sparse_rows(rows, name), mentions(name, *_FLOW_WORDS)
        if not len(sample) or not (is_flow or scattered.mean() >= 0.1):
            continue
        values = rows.measures[name].values[sample]
        logs = pd.Series(np.log(values)).groupby(rows.timeline.series[sample])
        changes = logs.diff().abs()
        # A level, such as a temperature, wanders: it changes far less than it varies in all.
        is_level = (changes**2).mean() < 0.7 * logs.var().mean()
        is_whole, is_noisy = not np.any(values % 1), changes.median() > 0.3
        if is_flow:
            least = 0.15 if is_whole or is_noisy else 0.35
        elif is_level or not (is_noisy or (is_whole and changes.median() > 0.05)):
            continue
        else:
            least = 0.1 if is_whole and np.mean(values == 1) >= 0.05 else 0.35
        if share >= least:
            raise InputError(
                f"{rows.table.name}: {quoted(name)} is never 0, and {share:.0%} of the times have "
                f"no row in {rows.named(np.flatnonzero(scattered))}. "
                "Give --absent zero if no row means none, or --absent missing if it means unknown."
            )


def _has_unwritten_zeros(rows: PlacedRows) -> bool:
    gaps = rows.gaps
    if not len(gaps.series) or not rows.is_numeric:
        return False
    if rows.settings.aggregate == "sum":  # the sum of no events is zero, unlike that of no readings
        sparse = (gaps.counts >= 2) & (gaps.shares >= 0.05)
        native = rows.timeline.native_calendar
        is_closed = native and native.opening and not rows.calendar.opening
        if sparse.any() and (is_closed or not is_metered(rows)[sparse].all()):
            return True
    if gaps.counts[gaps.is_scattered].sum() < _MIN_GAPS:
        return False
    return all(
        _counts_from_one(name, rows.measures[name].values[_sparse_rows(rows, name)])
        for name in rows.roles.target
    )


def _sparse_rows(rows: PlacedRows, name: str) -> Ints:
    """Some positive rows of the series with scattered gaps, in order; none if zeros are written."""
    values, gaps, sample = rows.measures[name].values, rows.gaps, np.zeros(0, np.int64)
    stray_zeros = min(0.01 * len(values), 0.02 * gaps.empty.sum())  # a sale and its return, say
    if len(low := values[values <= 0]) > 0.05 * len(values) or np.sum(low == 0) > stray_zeros:
        return sample
    for start in range(0, len(values), _SAMPLE_ROWS):
        some = slice(start, start + _SAMPLE_ROWS)
        wanted = gaps.is_scattered[rows.timeline.series[some]] & (values[some] > 0)
        if len(sample := np.append(sample, start + np.flatnonzero(wanted))) > _SAMPLE_ROWS / 10:
            break
    return sample[np.argsort(rows.grid.cells[sample])] if len(sample) > 1 else sample[:0]


def _counts_from_one(name: str, values: Floats) -> bool:
    """Whether these are zero-truncated counts, of items or of one price."""
    if not len(values):
        return False
    items = values / values.min()
    if np.mean(np.abs(items - np.rint(items)) < 0.01) < 0.95:
        return False
    ones = np.mean(np.rint(items) == 1)
    return bool(ones >= 0.1 if mentions(name, *_FLOW_WORDS) else values.min() == 1 and ones > 0.4)


def _with_closures(rows: PlacedRows) -> PlacedRows:
    calendar = rows.calendar
    if calendar.unit != "time" or DAY % calendar.step:
        return rows
    # Tables of prices often keep a holiday's row and leave it blank.
    blanks = calendar.step == DAY and bool(calendar.opening) and not rows.observed.all()
    if not blanks and not len(rows.gaps.series):
        return rows
    times = rows.timeline.times
    seen = sorted_distinct(
        (times.wall[times.codes[rows.observed]] if blanks else times.wall) // DAY
    )
    if not len(seen):
        return rows
    days = searched_days(seen)
    days = days[calendar.is_open_weekday(days)]
    found = find_closures(days, ~np.isin(days, seen), may_be_market=bool(calendar.opening))
    if blanks:  # the table has these dates, so only a rule that never failed takes them out
        found = tuple(closure for closure in found if closure[1] <= days[0])
    # A model's rules hold on, since the new data may be too short to show them.
    closures = tuple((dict(calendar.closures) | dict(found)).items())
    if closures == calendar.closures:
        return rows
    notify(
        "closing-days",
        f"{rows.table.name}: forecasts skip the days on which it is always closed: "
        f"{listed([rule for rule, _ in closures])} (--absent).",
    )
    return replace(rows, calendar=replace(calendar, closures=closures))
