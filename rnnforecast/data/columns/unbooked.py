"""What a finance sheet holds besides history: budgets, and zeros for periods not yet booked."""

import re
from collections.abc import Sequence

import numpy as np

from rnnforecast.data.calendars.calendar import Calendar
from rnnforecast.data.cells.dates import DAY
from rnnforecast.data.cells.names import mentions
from rnnforecast.data.cells.scenarios import ACTUAL, PLAN, qualification
from rnnforecast.data.columns.measures import Measure
from rnnforecast.data.columns.zones import now
from rnnforecast.data.table import Column, Table
from rnnforecast.errors import InputError
from rnnforecast.notices import notify
from rnnforecast.panel import Floats, Ints
from rnnforecast.wording import listed, quoted

_MONTH = 28 * DAY
_RECENT = 12  # periods in which several series were never 0 at once
_ORDINARY_WORD = re.compile(r"(?i)ac|act|real|historical")  # as in AC and DC, or real and nominal
_HAPPENED = re.compile(r"(?i)prelim|provision|final|flash|restated|revised|audited")


def without_plans(table: Table, free: Sequence[Column]) -> Table:
    """Without the rows of a budget, where a column says of each row whether it is actual."""
    for column in free[:20]:
        seen, is_named = {*column.sample}, mentions(column.name, "scenario", "szenario")
        actuals = {"A"} if is_named and seen == {"A", "F"} else {*filter(ACTUAL.fullmatch, seen)}
        if not actuals:
            continue
        others = [c for c in column.distinct[1][:20].to_pylist() if c and c not in actuals]
        if all(map(_ORDINARY_WORD.fullmatch, actuals)):
            plans = [c for c in others if PLAN.fullmatch(c.rstrip("0123456789+ "))]
        elif is_named or mentions(column.name, "version"):
            others = [c for c in others if qualification(c) == 2 or not _has_happened(c)]
            plans = others
        else:
            plans = [*filter(PLAN.match, others)]
        plans += [c for c in others if plans and c not in plans and qualification(c) == 2]
        if plans and len(others) <= len(plans) + 1:
            message = "skipped the rows that are not actual. To keep them, add it to --id."
            notify("not-history", f"{table.where(column)}: {message}", f"({listed(plans)})")
            return table.filter(~column.mapped(plans.__contains__, bool))
    return table


def _has_happened(label: str) -> bool:
    return bool(ACTUAL.search(label) or _HAPPENED.search(label)) and not PLAN.search(label)


def without_unbooked(
    name: str, targets: dict[str, Measure], positions: Ints, calendar: Calendar
) -> dict[str, Measure]:
    """Mask the zeros that formulas show after the last period with any other value.

    They are taken for such if they are still to come, or if for under a year of months or quarters
    several series that were never idle together all stop, but for a few that are booked ahead.
    One such series may as well have closed, so the user is asked.
    """
    judged = [title for title in targets if ACTUAL.match(title)] or targets
    numbers = [targets[title].values for title in judged if targets[title].categories is None]
    idle, busy = _idle_end(numbers, positions, calendar) if calendar.has_dates else (0, positions)
    if not idle:
        return targets
    end, is_slow = positions.max() - idle, calendar.step_length >= _MONTH
    present = calendar.floor(np.array([now(calendar.zone)]))[0]
    is_rest_of_year = is_slow and idle * calendar.step_length < 360 * DAY
    if not end <= present < end + idle and not (is_rest_of_year and busy.min() > 1):
        if is_rest_of_year and idle > 1 and busy.all() and _stops_short(numbers, positions, end):
            raise InputError(
                f"{name}: the values stop short after {calendar.text(end)}, and the rest are 0. If "
                f"those periods are not yet booked, use --until {calendar.text(end)}; if the "
                "zeros are real, --keep-value 0."
            )
        return targets
    if not busy.all():  # intermittent demand, whose past zeros are real
        end = max(end, present - 1)
    notify(
        "not-history",
        f"{name}: the zeros after {quoted(calendar.text(end))} are taken as not yet booked, and "
        "those periods are left out. If the zeros are real, use --keep-value 0.",
    )
    return {target: measure.masked(positions > end) for target, measure in targets.items()}


def _idle_end(numbers: list[Floats], positions: Ints, calendar: Calendar) -> tuple[int, Ints]:
    """How many periods of zeros end the data, and how many series were busy in each one before."""
    last = positions.max()
    rows = np.flatnonzero(positions == last)
    ahead = sum(np.count_nonzero(np.abs(values[rows]) > 0) for values in numbers)
    zeros = sum(np.count_nonzero(values[rows] == 0) for values in numbers)
    if not numbers or (ahead and (calendar.step_length < _MONTH or zeros < 2 * ahead)):
        return 0, rows
    busy = np.bincount(np.concatenate([last - positions[np.abs(v) > 0] for v in numbers]), None, 1)
    idle = int(np.argmax(busy > 2 * ahead))
    busy = busy[idle : idle + _RECENT]
    has_zeros = any(np.any(values[positions > last - idle] == 0) for values in numbers)
    return idle * (has_zeros and busy.min() >= 3 * ahead), busy


def _stops_short(numbers: list[Floats], positions: Ints, end: int) -> bool:
    """Whether the values up to `end` neither fade out nor are counts so small that 0 is usual."""
    rows = np.flatnonzero((positions > end - _RECENT) & (positions <= end))
    sizes = np.nansum([np.abs(values[rows]) for values in numbers], axis=0)
    totals = np.bincount(end - positions[rows], sizes)  # latest first
    return bool(totals[0] > np.median(totals) / 4 and totals.min() not in (1, 2))
