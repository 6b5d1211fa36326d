"""How much a model's forecasts owe to each driver, and what the driver does, in words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rnnforecast.core.windows import Windows
from rnnforecast.data.wording import counted, quoted
from rnnforecast.panel import Floats, Panel, spans
from rnnforecast.pipeline.drivers.adjustment import relative_effect, units_of
from rnnforecast.pipeline.drivers.dates import CALENDAR, HOLIDAYS, source_of, values_at, with_dates
from rnnforecast.pipeline.drivers.effects import Effects
from rnnforecast.pipeline.drivers.terms import Term
from rnnforecast.pipeline.model import Model
from rnnforecast.pipeline.prediction import predict_at

MEASURE = "How far forecasts move when the driver is withheld, as a share of the series' level."

_WINDOWS = 128
_HORIZONS_BACK = 52
_CLEAR_TURN = 0.15  # of a curve's whole range, on each side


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
    panel, windows = _sample(panel, model.plan.horizon)
    units = units_of(panel, panel.lengths)[windows.series, None]
    known = ~np.isnan(panel.take(windows.series, windows.cuts, np.arange(model.plan.horizon)))
    usual = predict_at(model, panel, windows).mean
    roles: dict[str, str] = {driver.name: driver.role for driver in panel.drivers}
    roles |= {HOLIDAYS: "holidays"} if drivers.holidays else {}
    roles |= {CALENDAR: "calendar"} if drivers.calendar else {}

    def moved_without(name: str) -> float:
        rest = replace(
            drivers,
            holidays=None if name == HOLIDAYS else drivers.holidays,
            calendar=drivers.calendar and name != CALENDAR,
        )
        others = replace(panel, drivers=tuple(d for d in panel.drivers if d.name != name))
        changed = predict_at(replace(model, drivers=rest), others, windows).mean
        moves = (np.abs(changed - usual) / np.where(units > 0, units, np.nan))[known]
        return float(f"{np.nansum(moves) / max(np.isfinite(moves).sum(), 1):.4g}")

    found = (
        Importance(
            name=name,
            role=role,
            importance=moved_without(name) if name in drivers.used else 0.0,
            summary=_summary(model, panel, name),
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


def _summary(model: Model, panel: Panel, name: str) -> str | None:
    assert model.drivers is not None
    effects = model.drivers.effects
    terms = [term for term in effects.terms if source_of(term.driver) == name] if effects else []
    if effects is None or not terms:
        return None
    if name == CALENDAR:
        parts = dict.fromkeys(term.driver.removeprefix(f"{CALENDAR} ") for term in terms)
        return f"These parts of the date have an effect: {', '.join(parts)}."
    if name == HOLIDAYS:
        return _of_holidays(effects, panel, model.drivers.holidays)
    return _of_column(effects, terms)


def _of_holidays(effects: Effects, panel: Panel, place: str | None) -> str | None:
    dated = with_dates(panel, 0, holidays=place, calendar=False)
    dated = replace(dated, drivers=dated.drivers[len(panel.drivers) :])
    effect = relative_effect(effects, dated, 0, lead=0)[0]
    index = spans(np.zeros(len(panel), np.int64), panel.lengths)[0]
    series = np.repeat(np.arange(len(panel)), panel.lengths)
    counts = next(driver for driver in dated.drivers if driver.name == f"{HOLIDAYS} weekday")
    is_holiday = values_at(dated, counts, series, index) > 0
    if is_holiday.all() or not is_holiday.any():
        return None
    change = _change(effects, effect[is_holiday].mean() - np.median(effect[~is_holiday]))
    return f"With a holiday on a weekday, the forecast is {change} on average."


def _of_column(effects: Effects, terms: Sequence[Term]) -> str | None:
    """For the average series, and at the delay where the effect is greatest."""
    name, first = quoted(terms[0].driver), terms[0]
    categories = next((term.categories for term in terms if term.categories), ())
    shaped = next((term for term in terms if term.shape in ("line", "curve")), None)
    values = np.linspace(*shaped.seen, 41) if shaped else np.arange(len(categories) or 1.0)
    has_blank = not shaped and any(term.shape == "blank" for term in terms)
    values = np.append(values, [np.nan] * has_blank)
    curves: dict[tuple[int, ...], Floats] = {}
    for term, coefficients in effects.coefficients(np.arange(len(effects.keys))):
        if term.driver == first.driver:
            part = term.columns(values, categories) @ coefficients.mean(axis=0)
            curves[term.lags] = curves.get(term.lags, 0) + part
    lags, curve = max(curves.items(), key=lambda item: np.ptp(item[1]))
    later = f" {counted(lags[0], 'step')} later" if len(lags) == 1 else " in the steps that follow"
    subject = "the forecast" + later * (lags != (0,))
    low, high = int(curve.argmin()), int(curve.argmax())
    if low == high:
        return None
    if not shaped:
        labels = [*(map(quoted, categories) if categories else ["filled in"]), "blank"]
        change = _change(effects, curve[high] - curve[low])
        return f"With {name} {labels[high]} rather than {labels[low]}, {subject} is {change}."
    for turn, word in ((low, "lowest"), (high, "highest")):
        sides = curve[[0, -1]] - curve[turn]
        if np.abs(sides).min() > _CLEAR_TURN * np.ptp(curve):
            return (
                f"{subject.capitalize()} is {word} with {name} near {values[turn]:.4g}: "
                f"{_change(effects, sides[0])} at {values[0]:.4g}, and "
                f"{_change(effects, sides[1])} at {values[-1]:.4g}."
            )
    change = _change(effects, curve[-1] - curve[0])
    return f"With {name} at {values[-1]:.4g} rather than {values[0]:.4g}, {subject} is {change}."


def _change(effects: Effects, difference: float) -> str:
    share = float(np.expm1(difference)) if effects.multiplicative else difference
    size = f"{abs(share):,.0%}" if abs(share) >= 0.0995 else f"{abs(share):.1%}"
    direction = "higher" if share > 0 else "lower"
    return (
        f"{size} {direction}" if effects.multiplicative else f"{direction} by {size} of its level"
    )
