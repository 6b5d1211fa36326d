"""Whether the drivers' values ahead are all there, and are ones that the model has seen."""

from collections.abc import Container

import numpy as np
import pandas as pd

from rnnforecast.data import Calendar
from rnnforecast.data.cells.dates import DAY
from rnnforecast.drivers.effects import Drivers, with_related
from rnnforecast.drivers.public_holidays import places_of, require_years, years_of
from rnnforecast.drivers.rows import points, values_at
from rnnforecast.drivers.terms import Term
from rnnforecast.errors import InputError
from rnnforecast.notices import notify, warn
from rnnforecast.panel import Driver, Floats, Ints, Panel, gather
from rnnforecast.wording import listed, quoted

_NAMED = 3
_SUPPLY = (
    "Add rows with an empty target to the data, or name a file of them with --future-data. "
    "--future-template FILE writes one to fill in. Or forecast without drivers: --future none."
)


def values_ahead(panel: Panel, driver: Driver, steps: Ints) -> Floats:
    """[series, time], for `steps` [series, time] past each end."""
    series = np.arange(len(panel))
    return gather(driver.values, panel.driver_offsets, series, panel.lengths - 1, steps)


def default_horizon(panel: Panel) -> int:
    """The calendar's, unless the future drivers are given for fewer steps."""
    usual = panel.calendar.default_horizon
    if not _future(panel):
        return usual
    reach = int(np.median(np.diff(panel.driver_offsets) - panel.lengths))
    steps = panel.calendar.following(panel.ends.max(keepdims=True), usual)[0]
    return int(np.count_nonzero(steps <= reach)) or usual  # a closed day or a skipped hour is none


def holiday_years(
    drivers: Drivers, panel: Panel, steps: Ints | None = None
) -> dict[str, list[int]]:
    """For each place, the years of the history or else of `steps` ahead. All must be covered."""
    assert drivers.holidays and isinstance(panel.calendar, Calendar)
    if steps is None:
        series, index = (part[~np.isnan(panel.values)] for part in points(panel.lengths))
        fix = "Leave out --holidays, or mask those years with --exclude START..END."
    else:
        series = np.arange(len(panel)).repeat(steps.shape[1])
        index, fix = (panel.lengths[:, None] - 1 + steps).ravel(), "Ask for a shorter --horizon."
    places, years = places_of(panel, drivers.holidays), {}
    for place in filter(None, np.unique(places)):
        positions = pd.unique((panel.starts[series] + index)[(places == place)[series]])
        years[place] = np.unique(years_of(panel.calendar.wall(positions) // DAY)).tolist()
        require_years(place, years[place], fix)
    return years


def check_drivers(drivers: Drivers | None, panel: Panel, steps: Ints, fix: str = _SUPPLY) -> None:
    """For a forecast of `steps` [series, time] past each end."""
    drivers = drivers or Drivers()
    related = {one.name: one for one in drivers.related}
    require_future(panel, steps, optional=(*drivers.optional, *related), fix=fix)
    if drivers.holidays:
        holiday_years(drivers, panel, steps)
    seen = {event.name for event in (*drivers.past_events, *drivers.planned_events)}
    if new := sorted({event.name for event in drivers.events_for(panel)} - seen):
        warn("driver-range", f"Training saw no event named {listed(new)}, so it is ignored.")
    learned = {term.driver: term for term in drivers.candidates}
    for driver in _future(with_related(drivers, drivers.respelled(panel))):
        values, name = values_ahead(panel, driver, steps), quoted(driver.name)
        if driver.name in related:
            if len(alone := np.flatnonzero(np.isnan(values).all(axis=1))):
                message = f"too few related series are in the data, so {name} is taken as usual."
                notify("drivers", f"{panel.names(alone)}: {message}")
        elif np.isnan(values).all():
            notify("drivers", f"{name} is blank ahead, which is taken as none.")
        elif driver.name not in learned:
            warn("driver-range", f"{name} had no values in training, so is ignored.")
        elif driver.categories is not None:
            _check_categories(driver, values, learned[driver.name])
        else:
            _check_range(panel, driver, values, learned[driver.name], drivers)


def require_future(
    panel: Panel, steps: Ints, *, optional: Container[str] = (), fix: str = _SUPPLY
) -> None:
    required = (driver for driver in _future(panel) if driver.name not in optional)
    alike: dict[str, list[str]] = {}
    for driver in required:
        if gap := _gap(panel, driver, steps):
            alike.setdefault(gap, []).append(driver.name)
    gaps = [
        f"{listed(names)} {'are' if names[1:] else 'is'} missing for {gap}."
        for gap, names in alike.items()
    ]
    if gaps:
        raise InputError(f"The forecast needs more values of --future. {' '.join(gaps)} {fix}")


def _future(panel: Panel) -> list[Driver]:
    return [driver for driver in panel.drivers if driver.role == "future"]


def _gap(panel: Panel, driver: Driver, steps: Ints) -> str | None:
    missing = np.isnan(values_ahead(panel, driver, steps))
    series = np.flatnonzero(missing.any(axis=1))
    if not len(series):
        return None
    positions = np.unique((panel.ends[:, None] + steps)[missing])
    names = listed(list(dict.fromkeys(map(panel.name, series.tolist()))), _NAMED)
    return f"{names} {_when(panel, positions)}"


def _when(panel: Panel, positions: Ints) -> str:
    runs = np.split(positions, np.flatnonzero(np.diff(positions) > 1) + 1)
    ends = (panel.calendar.iso(panel.calendar.times(run[[0, -1]])) for run in runs[:_NAMED])
    named = [f"at {first}" if first == last else f"from {first} to {last}" for first, last in ends]
    rest = sum(len(run) for run in runs[_NAMED:])
    return ", ".join(named) + f" and at {rest:,} more" * (rest > 0)


def _check_categories(driver: Driver, values: Floats, term: Term) -> None:
    given = ((driver.categories or ())[int(code)] for code in np.unique(values[values >= 0]))
    if unseen := [category for category in given if category not in term.categories]:
        notify(
            "unseen-category",
            f"The model has learned nothing about {listed(unseen)} in {quoted(driver.name)}, and "
            "takes such a category for an average one.",
        )


def _check_range(
    panel: Panel, driver: Driver, values: Floats, term: Term, drivers: Drivers
) -> None:
    """Against all that training saw, and then against each series' own history."""
    name, (low, high) = quoted(driver.name), term.seen
    farthest = values.flat[np.nanargmax(np.abs(values - (low + high) / 2))]
    is_relative = bool(
        drivers.effects
        and any(t.relative for t in drivers.effects.terms if t.driver == driver.name)
    )
    if low == high != farthest:
        warn(
            "driver-range",
            f"{name} was always {low:g} in training, so what {farthest:g} does is unknown, and "
            "the forecast ignores it.",
        )
    elif driver.name not in drivers.used:
        return
    elif not is_relative and not term.reach[0] <= farthest <= term.reach[1]:
        warn(
            "driver-range",
            f"{name} reaches {farthest:g}, and training saw {low:g} to {high:g}. The forecast "
            f"follows it only as far as {np.clip(farthest, *term.reach):g}. Check its unit.",
        )
    elif len(panel.values):
        series, index = points(panel.lengths)
        history = pd.Series(values_at(panel, driver, series, index)).groupby(series)
        lows, highs = history.agg(["min", "max"]).reindex(range(len(panel))).to_numpy().T
        # A series that has had no offer or change of price yet may have one like the others'.
        sizes = highs if is_relative else np.ones(len(panel))
        with np.errstate(invalid="ignore"):
            typical = np.nanquantile(np.append((highs - lows) / sizes, 0), 0.9) * sizes
        margins = np.where(highs > lows, np.fmax(highs - lows, typical) / 2, typical * 1.5)
        excess = np.nan_to_num(np.fmax(lows[:, None] - values, values - highs[:, None]))
        is_usual_flag = (values == low) & (low == 0) | (values == high) & (term.seen == (0, 1))
        if len(odd := np.flatnonzero(((excess > margins[:, None]) & ~is_usual_flag).any(axis=1))):
            first = odd[0]
            warn(
                "driver-range",
                f"{panel.names(odd)}: {name} reaches {values[first, excess[first].argmax()]:g}, "
                f"and that series has seen {lows[first]:g} to {highs[first]:g}. Its effect so far "
                "out is a guess. Check its unit.",
            )
