"""Whether the drivers' values ahead are all there, and are ones that the model has seen."""

from collections.abc import Container

import numpy as np

from rnnforecast.drivers.effects import Drivers
from rnnforecast.drivers.terms import Term
from rnnforecast.errors import InputError
from rnnforecast.notices import notify, warn
from rnnforecast.panel import Driver, Floats, Ints, Panel, gather
from rnnforecast.wording import listed, quoted

_NAMED = 3
_SUPPLY = (
    "Add rows with an empty target to the data, or name a file of them with --future-data. "
    "--future-template FILE writes one to fill in."
)


def values_ahead(panel: Panel, driver: Driver, steps: Ints) -> Floats:
    """[series, time], for `steps` [series, time] past each end."""
    series = np.arange(len(panel))
    return gather(driver.values, panel.driver_offsets, series, panel.lengths - 1, steps)


def check_drivers(drivers: Drivers | None, panel: Panel, steps: Ints, fix: str = _SUPPLY) -> None:
    """For a forecast of `steps` [series, time] past each end."""
    if drivers is None:
        return
    require_future(panel, steps, optional=drivers.optional, fix=fix)
    learned = {term.driver: term for term in drivers.candidates}
    for driver in _future(panel):
        values = values_ahead(panel, driver, steps)
        values = np.unique(values[~np.isnan(values)])
        if not len(values):
            notify("drivers", f"{quoted(driver.name)} is blank ahead, which is taken as none.")
        elif driver.name in learned:
            _check_known(driver, values, learned[driver.name], is_used=driver.name in drivers.used)
        else:
            warn("driver-range", f"{quoted(driver.name)} had no values in training, so is ignored.")


def require_future(
    panel: Panel, steps: Ints, *, optional: Container[str] = (), fix: str = _SUPPLY
) -> None:
    required = (driver for driver in _future(panel) if driver.name not in optional)
    if gaps := [gap for driver in required if (gap := _gap(panel, driver, steps))]:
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
    return f"{quoted(driver.name)} is missing for {names} {_when(panel, positions)}."


def _when(panel: Panel, positions: Ints) -> str:
    runs = np.split(positions, np.flatnonzero(np.diff(positions) > 1) + 1)
    ends = (panel.calendar.iso(panel.calendar.times(run[[0, -1]])) for run in runs[:_NAMED])
    named = [f"at {first}" if first == last else f"from {first} to {last}" for first, last in ends]
    rest = sum(len(run) for run in runs[_NAMED:])
    return ", ".join(named) + f" and at {rest:,} more" * (rest > 0)


def _check_known(driver: Driver, values: Floats, term: Term, *, is_used: bool) -> None:
    name, (low, high) = quoted(driver.name), term.seen
    if driver.categories is not None:
        given = (driver.categories[int(code)] for code in values)
        if unseen := [category for category in given if category not in term.categories]:
            notify(
                "unseen-category",
                f"The model has learned nothing about {listed(unseen)} in {name}, and takes such "
                "a category for an average one.",
            )
        return
    farthest = values[np.abs(values - (low + high) / 2).argmax()]
    if low == high != farthest:
        warn(
            "driver-range",
            f"{name} was always {low:g} in training, so what {farthest:g} does is unknown, and "
            "the forecast ignores it.",
        )
    elif is_used and not term.reach[0] <= farthest <= term.reach[1]:
        warn(
            "driver-range",
            f"{name} reaches {farthest:g}, and training saw {low:g} to {high:g}. The forecast "
            f"follows it only as far as {np.clip(farthest, *term.reach):g}. Check its unit.",
        )
