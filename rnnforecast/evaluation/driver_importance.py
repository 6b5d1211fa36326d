"""How much a model's forecasts owe to each driver."""

from dataclasses import dataclass, replace

import numpy as np

from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.drivers.dates import CALENDAR
from rnnforecast.drivers.effects import with_related
from rnnforecast.drivers.public_holidays import HOLIDAYS
from rnnforecast.drivers.rows import units_of
from rnnforecast.drivers.summaries import summarise
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.prediction import predict_at
from rnnforecast.panel import Panel

MEASURE = "How far forecasts move when the driver is withheld, as a share of the series' level."

_WINDOWS = 128
_HORIZONS_BACK = 52


@dataclass(frozen=True, kw_only=True)
class Importance:
    name: str
    role: str
    importance: float  # a share, of what the diagnosis says
    summary: str | None = None  # what the driver does, where that can be put in words


def driver_importance(model: Model, panel: Panel) -> tuple[Importance, ...]:
    """By `MEASURE`, over forecasts from origins all through the recent history. Largest first."""
    drivers = model.drivers
    if drivers is None:
        return ()
    roles: dict[str, str] = {driver.name: driver.role for driver in panel.drivers}
    panel, windows = _sample(with_related(drivers, panel), model.plan.horizon)
    units = abs(units_of(panel, panel.lengths))[windows.series, None]
    known = ~np.isnan(panel.take(windows.series, windows.cuts, np.arange(model.plan.horizon)))
    usual = predict_at(model, panel, windows).mean
    events = drivers.events_for(panel)
    roles |= {event.name: "event" for event in events}
    roles |= {HOLIDAYS: "holidays"} if drivers.holidays else {}
    roles |= {CALENDAR: "calendar"} if drivers.calendar else {}

    def moved_without(name: str) -> float:
        rest = replace(
            drivers,
            holidays=None if name == HOLIDAYS else drivers.holidays,
            calendar=drivers.calendar and name != CALENDAR,
            past_events=(),
        )
        withheld = {name, *(one.name for one in drivers.related if one.driver == name)}
        others = replace(
            panel,
            drivers=tuple(driver for driver in panel.drivers if driver.name not in withheld),
            events=tuple(event for event in events if event.name != name),
        )
        changed = predict_at(replace(model, drivers=rest), others, windows).mean
        moves = (np.abs(changed - usual) / np.where(units > 0, units, np.nan))[known]
        return float(f"{np.nansum(moves) / max(np.isfinite(moves).sum(), 1):.4g}")

    found = (
        Importance(
            name=name,
            role=role,
            importance=moved_without(name) if name in drivers.used else 0.0,
            summary=summarise(drivers, panel, name),
        )
        for name, role in roles.items()
    )
    return tuple(sorted(found, key=lambda driver: -driver.importance))


def _sample(panel: Panel, horizon: int) -> tuple[Panel, Windows]:
    random = np.random.default_rng(0)
    panel = panel.select(np.sort(random.permutation(len(panel))[:_WINDOWS]))
    series = np.arange(_WINDOWS) % len(panel)
    reach = np.minimum(3 * panel.lengths[series] // 4, _HORIZONS_BACK * horizon)
    back = (np.linspace(0, 1, _WINDOWS) * reach).astype(np.int64) + 1
    return panel, Windows(*np.unique([series, np.maximum(panel.lengths[series] - back, 1)], axis=1))
