"""`--adjust`: the rows of a planner's file, each checked by itself."""

from dataclasses import dataclass, replace
from typing import Literal, get_args

import numpy as np

from rnnforecast.data.cells.dates import DAY
from rnnforecast.data.columns.numbers import NumberReader
from rnnforecast.data.date_ranges import SeriesSelector, read_date_ranges
from rnnforecast.data.schema import Dataset
from rnnforecast.data.sources import Source
from rnnforecast.data.table import Table
from rnnforecast.errors import InputError
from rnnforecast.notices import notify
from rnnforecast.panel import Floats, Ints
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.settings.totals import ALL
from rnnforecast.wording import counted

AdjustmentKind = Literal["factor", "add", "value"]
KINDS: tuple[AdjustmentKind, ...] = get_args(AdjustmentKind)


@dataclass(frozen=True, kw_only=True, eq=False)
class AdjustmentRow:
    file: str
    line: str
    name: str  # of its series, as typed
    series: Ints
    first: int  # grid positions, inclusive
    last: int
    own_spans: Ints | None = None  # [first or last, series], where series keep their own days
    kind: AdjustmentKind
    amount: float
    reason: str


def read_adjustments(
    source: Source, settings: ReadSettings, dataset: Dataset
) -> tuple[AdjustmentRow, ...]:
    """Without the rows whose dates have passed, which may name series that have since gone."""
    panel, schema = dataset.panel, dataset.schema
    calendar = schema.calendar
    ranges = read_date_ranges(source, calendar, schema.time_style, option="--adjust")
    table = ranges.table
    amounts = _amounts(table, settings, schema.decimal)
    selector = SeriesSelector(table, panel, (*KINDS, "reason"))
    reasons = column.cells() if (column := table.find("reason")) else [""] * len(table)
    firsts, lasts = calendar.floor(ranges.first - 1) + 1, calendar.floor(ranges.last)
    rows, passed, end = [], 0, panel.ends.max()
    for row in range(len(table)):
        where, names = f"{table.name}: {table.line(row)}", selector.names(row)
        [kind] = (kind for kind in amounts if not np.isnan(amounts[kind][row]))
        series = selector.series(row, strict=lasts[row] > end)
        own_spans, own_last = None, lasts[row]
        if panel.day_shifts is not None and len(series):
            shifts = panel.day_shifts[series] * DAY
            own_first = calendar.floor(ranges.first[row] - shifts - 1) + 1
            own_last = calendar.floor(ranges.last[row] - shifts)
            own_spans = np.stack([own_first, own_last])
            firsts[row], lasts[row] = own_first.min(), own_last.max()
        if (own_last <= panel.ends[series]).all() and firsts[row] <= end:
            passed += 1
            continue
        if firsts[row] > lasts[row] and not calendar.opening:
            raise InputError(
                f"{where} lies between two times of the data, which is {calendar.name}: "
                f"{calendar.text(lasts[row])} and {calendar.text(firsts[row])}. Make its start and "
                "end include the time that it is to change."
            )
        if ALL in names and kind != "factor" and (kind, amounts[kind][row]) != ("value", 0):
            raise InputError(
                f'{where} gives "{kind}" for a total, which follows from its series. Use "factor" '
                f'to scale them all, or leave the id blank to give each series this "{kind}".'
            )
        rows.append(
            AdjustmentRow(
                file=table.name,
                line=table.line(row),
                name=" / ".join(names),
                series=series,
                first=int(firsts[row]),
                last=int(lasts[row]),
                own_spans=own_spans,
                kind=kind,
                amount=float(amounts[kind][row]),
                reason=reasons[row],
            )
        )
    if passed:
        notify("past-adjustments", f"{table.name}: skipped {counted(passed, 'row')} in the past.")
    return tuple(rows)


def _amounts(
    table: Table, settings: ReadSettings, decimal: str | None
) -> dict[AdjustmentKind, Floats]:
    """Each row has exactly one."""
    amounts = {}
    for kind in KINDS:
        if (column := table.find(kind)) is None:
            continue
        cells = column.cells()
        # No factor runs into the thousands, so its only mark is the decimal one.
        mark = ("," if "," in "".join(cells) else ".") if kind == "factor" else settings.decimal
        reader = NumberReader(table, replace(settings, decimal=mark), decimal)
        values = reader.quietly(column) if len(table) else np.zeros(0)
        is_percent = np.array(["%" in cell for cell in cells], bool) & (kind != "value")
        faults = {
            'which could be read two ways. For 10% more, write a "factor" of 1.1': is_percent,
            "which is not a number. Correct it": (cells != "") & ~np.isfinite(values),
            "but a factor cannot be negative. For 10% less, write 0.9": (values < 0)
            & (kind == "factor"),
        }
        for cause, faulty in faults.items():
            for row in np.flatnonzero(faulty).tolist():
                raise InputError(f"{table.where(column)}: {table.cite(column, row)}, {cause}.")
        amounts[kind] = values
    given = sum((~np.isnan(values) for values in amounts.values()), np.zeros(len(table), int))
    for row in np.flatnonzero(given != 1).tolist():
        raise InputError(
            f"{table.name}: {table.line(row)} gives {'more than one' if given[row] else 'none'} of "
            '"factor", "add" and "value". Fill exactly one of these columns in each row.'
        )
    return amounts
