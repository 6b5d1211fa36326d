"""What a finance sheet holds besides history: budgets, and zeros for periods not yet booked."""

from collections.abc import Sequence

import numpy as np

from rnnforecast.data.calendars.calendar import Calendar
from rnnforecast.data.cells.dates import DAY
from rnnforecast.data.cells.scenarios import ACTUAL, PLAN
from rnnforecast.data.columns.measures import Measure
from rnnforecast.data.columns.zones import now
from rnnforecast.data.table import Column, Table
from rnnforecast.errors import InputError
from rnnforecast.notices import notify
from rnnforecast.panel import Floats, Ints
from rnnforecast.wording import listed, quoted

_RECENT = 12  # periods in which several series were never 0 at once


def without_plans(table: Table, free: Sequence[Column]) -> Table:
    """Without the rows of a budget, where a column says of each row whether it is actual."""
    for column in free[:20]:
        if any(map(ACTUAL.fullmatch, column.sample)):
            labels = column.distinct[1]
            plans = [cell for cell in labels[:20].to_pylist() if PLAN.match(cell)]
            if plans and len(labels) <= len(plans) + 2:
                message = f"skipped the rows of {listed(plans)}. To keep them, add it to --id."
                notify("not-history", f"{table.where(column)}: {message}")
                return table.filter(~column.mapped(PLAN.match, bool))
    return table


def without_unbooked(
    name: str, targets: dict[str, Measure], positions: Ints, calendar: Calendar
) -> dict[str, Measure]:
    """Mask the zeros that formulas show after the last period with any other value.

    They are taken for such if they are still to come, or if in monthly or slower data several
    series that were never idle together all stop at once, but for a few that are booked ahead.
    One such series, with zeros for part of a year, may as well have closed, so the user is asked.
    """
    last = positions.max()
    rows = np.flatnonzero(positions == last)
    numbers = [m.values for m in targets.values() if m.categories is None]
    is_slow = calendar.step_length >= 28 * DAY
    booked = sum(np.count_nonzero(np.abs(values[rows]) > 0) for values in numbers)
    idle = sum(np.count_nonzero(values[rows] == 0) for values in numbers)
    if not calendar.has_dates or (booked and (not is_slow or idle < 2 * booked)):
        return targets
    active = np.concatenate([positions[np.abs(v) > 0] for v in numbers] or [positions])
    if booked:
        counts = np.bincount(last - active)
        ahead = int(np.argmax(counts > booked))
        before = counts[ahead : ahead + _RECENT]
        if not ahead or before.min() < 0.9 * (booked + idle):
            return targets
        active = active[active <= last - ahead]
    end = active.max(initial=positions.min() - 1)
    zeros = np.concatenate([positions[(v == 0) & (positions > end)] for v in numbers] or [[]])
    if not len(active) or not len(zeros):
        return targets
    counts = np.bincount(end - active[active > end - _RECENT], minlength=_RECENT)
    counts = counts[: end + 1 - active.min()]
    present = calendar.floor(np.array([now(calendar.zone)]))[0]
    is_upcoming = end <= present < zeros.max()
    if not is_upcoming and (not is_slow or counts.min() < 2):
        is_rest_of_year = last - end > 1 and (last - end) * calendar.step_length < 360 * DAY
        if is_slow and is_rest_of_year and counts.all() and _stops_short(numbers, positions, end):
            raise InputError(
                f"{name}: the values stop short after {calendar.text(end)}, and the rest are 0. If "
                f"those periods are not yet booked, use --until {calendar.text(end)}; if the "
                "zeros are real, --keep-value 0."
            )
        return targets
    if not counts.all():  # intermittent demand, whose past zeros are real
        end = max(end, present - 1)
    notify(
        "not-history",
        f"{name}: {'nearly ' * bool(booked)}every value after {quoted(calendar.text(end))} is 0, "
        "and is taken as not yet booked. If the zeros are real, use --keep-value 0.",
    )
    return {target: measure.masked(positions > end) for target, measure in targets.items()}


def _stops_short(numbers: list[Floats], positions: Ints, end: int) -> bool:
    """Whether the values up to `end` neither fade out nor are counts so small that 0 is usual."""
    rows = np.flatnonzero((positions > end - _RECENT) & (positions <= end))
    sizes = np.nansum([np.abs(values[rows]) for values in numbers], axis=0)
    totals = np.bincount(end - positions[rows], sizes)  # latest first
    return bool(totals[0] > np.median(totals) / 4 and totals.min() not in (1, 2))
