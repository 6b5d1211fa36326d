"""Drivers that follow from the dates alone: public holidays, and places in the calendar."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from rnnforecast.data import Calendar
from rnnforecast.data.calendars.calendar import MONTH_END
from rnnforecast.data.cells.dates import DAY, HOUR, WEEK
from rnnforecast.drivers.rows import with_driver_rows
from rnnforecast.errors import InputError, suggestion
from rnnforecast.panel import Driver, Ints, Panel, spans

HOLIDAYS, CALENDAR = "--holidays", "--calendar"

Days = NDArray[np.datetime64]
Column = tuple[str, np.ndarray]  # numbers, or text with None where no category applies
_ONE_DAY = np.timedelta64(1, "D")


def source_of(name: str) -> str:
    """What the user calls a driver: the option that made it, or else its column."""
    return next((made for made in (HOLIDAYS, CALENDAR) if name.startswith(f"{made} ")), name)


def is_from_dates(name: str) -> bool:
    return source_of(name) != name


def with_dates(panel: Panel, horizon: int, *, holidays: str | None, calendar: bool) -> Panel:
    """The panel with these drivers added, and rows for all of them a horizon past each end."""
    if not holidays and not calendar:
        return panel
    grid = panel.calendar
    if not isinstance(grid, Calendar) or not grid.has_dates:
        option = HOLIDAYS if holidays else CALENDAR
        raise InputError(f"{option} needs dates, and the data has numbered steps. See --time.")
    panel = with_driver_rows(panel, panel.lengths + horizon)
    which, positions = pd.factorize(spans(panel.starts, panel.lengths + horizon)[0])
    columns = list(_holiday_columns(grid, positions, holidays)) if holidays else []
    columns += _calendar_columns(grid, positions) if calendar else []
    drivers = (_driver(name, values, which) for name, values in columns)
    return replace(panel, drivers=(*panel.drivers, *drivers))


def _driver(name: str, values: np.ndarray, which: Ints) -> Driver:
    if values.dtype != object:
        return Driver(name, "future", values.astype(float)[which])
    codes, categories = pd.factorize(values, sort=True)
    return Driver(name, "future", np.where(codes < 0, np.nan, codes)[which], tuple(categories))


def _days(grid: Calendar, positions: Ints) -> tuple[Days, Days]:
    """The first day that each step covers, and the day after its last."""

    def day(shift: int) -> Days:
        return (grid.wall(positions + shift) // DAY).astype("M8[D]")

    if grid.step_length <= DAY:
        return day(0), day(0) + _ONE_DAY
    if grid.labels == "end" or MONTH_END in grid.days:
        return day(-1) + _ONE_DAY, day(0) + _ONE_DAY
    return day(0), day(1)


def _holiday_columns(grid: Calendar, positions: Ints, place: str) -> Iterator[Column]:
    """Counts give all holidays one effect, and names let each depart from it as it is seen."""
    first, stop = _days(grid, positions)
    length = stop - first
    dates, names = _holidays(place, (first - length).min(), (stop + length).max())
    on_weekday = np.append(0, np.cumsum(np.is_busday(dates)))
    for when, shift in (("", 0), ("eve of ", 1), ("after ", -1)):
        low, high = (np.searchsorted(dates, day + shift * length) for day in (first, stop))
        weekdays = on_weekday[high] - on_weekday[low]
        yield f"{HOLIDAYS} {when}weekday", weekdays
        yield f"{HOLIDAYS} {when}name", np.where(high > low, names[high - 1], None)  # type: ignore[call-overload]
        if shift:
            continue
        yield f"{HOLIDAYS} weekend", high - low - weekdays
        if grid.step_length < DAY:
            yield f"{HOLIDAYS} hour", np.where(weekdays > 0, _hours(grid, positions), None)  # type: ignore[call-overload]


def _holidays(place: str, first: np.datetime64, last: np.datetime64) -> tuple[Days, np.ndarray]:
    """Their dates in order, and their names followed by one spare entry."""
    import holidays

    country, _, region = place.strip().partition("-")
    country = country.upper()
    known = holidays.list_supported_countries()
    if country not in known:
        raise InputError(
            f"{HOLIDAYS} {place}: give a country's ISO code, such as US or DE, or a region's, "
            f"such as AU-VIC.{suggestion(country, known)}"
        )
    regions = {name.upper(): name for name in known[country]}
    if region and region.upper() not in regions:
        choices = ", ".join(known[country]) or "none"
        raise InputError(f'{HOLIDAYS} {place}: no region "{region}". {country} has {choices}.')
    years = np.array([first, last]).astype("M8[Y]").astype(np.int64).clip(-1969, 8029) + 1970
    found = holidays.country_holidays(
        country,
        subdiv=regions.get(region.upper()),
        years=range(years[0], years[1] + 1),
        language="en_US",  # the model stores the names, so they must not follow the locale
    )
    dates = sorted(found)
    return np.array(dates, "M8[D]"), np.array([*(found[date] for date in dates), None], object)


def _calendar_columns(grid: Calendar, positions: Ints) -> Iterator[Column]:
    first, stop = _days(grid, positions)
    days, step = pd.DatetimeIndex(first), grid.step_length
    yield f"{CALENDAR} month", _labels(days.month)
    if step < DAY:
        yield f"{CALENDAR} hour", _hours(grid, positions)
    if step <= DAY:
        yield f"{CALENDAR} weekday", _labels(days.day_of_week)
        yield f"{CALENDAR} day of the month", _labels(days.day)
    if step <= WEEK:
        month = first.astype("M8[M]")
        yield (
            f"{CALENDAR} start of the month",
            (days.day == 1) | (month < (stop - _ONE_DAY).astype("M8[M]")),
        )
        yield f"{CALENDAR} end of the month", month < stop.astype("M8[M]")
        yield f"{CALENDAR} progress of the month", np.asarray(days.day / days.days_in_month)
    else:
        yield f"{CALENDAR} days", (stop - first).astype(np.int64)
        yield f"{CALENDAR} weekdays", np.busday_count(first, stop)


def _hours(grid: Calendar, positions: Ints) -> np.ndarray:
    return _labels(grid.wall(positions) % DAY // HOUR)


def _labels(numbers: pd.Index | Ints) -> np.ndarray:
    return np.asarray(numbers).astype(str).astype(object)
