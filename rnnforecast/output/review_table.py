"""A review's findings as the table that users get."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from rnnforecast.data.calendars.calendar import Calendar
from rnnforecast.data.cells.dates import DAY, HOUR, MINUTE
from rnnforecast.evaluation.review import Finding
from rnnforecast.output.tables import series_table
from rnnforecast.output.text import number, percent
from rnnforecast.panel import Panel
from rnnforecast.wording import counted


def review_table(findings: Sequence[Finding], panel: Panel) -> pd.DataFrame:
    columns = {
        "flag": pd.Series([one.flag for one in findings], dtype=str),
        "actual": np.array([float(f"{one.actual:.12g}") for one in findings]),
        "expected": np.array([float(f"{one.expected:.6g}") for one in findings]),
        "detail": pd.Series([_detail(one, panel.calendar) for one in findings], dtype=str),
    }
    series = np.array([one.series for one in findings], np.int64)
    positions = np.array([one.position for one in findings], np.int64)
    return series_table(panel, series, panel.calendar.times(positions), columns)


def _duration(steps: int, calendar: Calendar) -> str:
    """Steps shorter than a day are given as the time that they last."""
    if calendar.unit == "time" and calendar.step < DAY and not calendar.opening:
        for unit, length in (("day", DAY), ("hour", HOUR), ("minute", MINUTE)):
            if steps * calendar.step >= 3 * length:
                return counted(round(steps * calendar.step / length), unit)
    return counted(steps, calendar.step_name)


def _detail(one: Finding, calendar: Calendar) -> str:
    lasted, miss = _duration(one.steps, calendar), one.actual - one.expected
    if one.flag == "short-history":
        return f"Only {lasted} of history, so its forecast is rough."
    if one.flag == "dormant":
        return f"{'Zero' if one.actual == 0 else 'No value'} for {lasted}."
    if one.flag == "stock-out":
        return f"Zero for {lasted}, where about {number(one.expected * one.steps)} was expected."
    is_relative = one.actual >= 0 and one.expected > abs(miss) / 10
    size = percent(abs(miss) / one.expected) if is_relative else number(abs(miss))
    since = f" for {lasted}" if one.flag == "level-shift" else ""
    side = "above" if miss > 0 else "below"
    return f"{size} {side} the forecast{since} ({number(one.surprise, digits=2)} standard errors)."
