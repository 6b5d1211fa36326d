"""What a driver does to the average series, in words."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from rnnforecast.drivers.adjustment import designs, relative_effect
from rnnforecast.drivers.dates import CALENDAR, EVENTS, source_of
from rnnforecast.drivers.effects import Drivers, Effects
from rnnforecast.drivers.public_holidays import HOLIDAYS
from rnnforecast.drivers.terms import Design, Term, columns_of
from rnnforecast.panel import Driver, Floats, Panel
from rnnforecast.wording import counted, listed, quoted

_CLEAR_TURN = 0.15  # of a curve's whole range, on each side
_CLEAR_DELAY = 0.1  # likewise, for what the later steps add
_POINTS = 2000


def summarise(drivers: Drivers, panel: Panel, name: str) -> str | None:
    """For a column, an event, or an option that makes drivers. None if no effect was found."""
    if (effects := drivers.effects) is None:
        return None
    factors = [f for term in effects.terms for f in term.factors if source_of(f.driver) == name]
    sentences = [_of_closer(term) for term in effects.closers if source_of(term.driver) == name]
    if factors and name == CALENDAR:
        parts = dict.fromkeys(term.driver.removeprefix(f"{CALENDAR} ") for term in factors)
        sentences.append(f"These parts of the date have an effect: {', '.join(parts)}.")
    elif factors and name == HOLIDAYS:
        sentences += _of_holidays(drivers, effects, panel)
    elif factors:
        sentences += _of_column(drivers, effects, panel, factors)
        if period := max(term.period for term in factors):
            sentences.append(f"The effect of {quoted(name)} varies over each {period:.3g} steps.")
        pairs = ({source_of(f.driver) for f in term.factors} for term in effects.terms)
        if others := {n for pair in pairs if name in pair for n in pair - {name, "--season"}}:
            sentences.append(f"It also depends on {listed(sorted(others))}.")
    if related := [one.name for one in drivers.related if one.driver == name]:
        sentences.append(f"The forecast also follows {listed(related)}.")
    return " ".join(sentences) or None


def _of_closer(term: Term) -> str:
    value = listed(term.categories) if term.categories else f"{term.centre:g}"
    return f"The forecast is zero when {quoted(term.driver.removeprefix(f'{EVENTS} '))} is {value}."


def _of_holidays(drivers: Drivers, effects: Effects, panel: Panel) -> Iterator[str]:
    with_them, without = (
        relative_effect(one, panel, 0, lead=0).effect
        for one in (drivers, replace(drivers, holidays=None))
    )
    is_holiday = drivers.dated(replace(panel, drivers=()), 0, {f"{HOLIDAYS} weekday"}).drivers[0]
    if (is_holiday.values > 0).any():
        change = _change(effects, (with_them - without)[is_holiday.values > 0].mean())
        yield f"With a holiday on a weekday, the forecast is {change} on average."


def _of_column(
    drivers: Drivers, effects: Effects, panel: Panel, factors: list[Term]
) -> Iterator[str]:
    """By partial dependence: the mean effect over the history, had the driver had each value."""
    column = factors[0].driver
    name = quoted(source_of(column))
    categories = next((term.categories for term in factors if term.categories), None)
    measure = next((term for term in factors if term.shape in ("line", "curve")), None)
    values: Floats
    if measure is None:
        has_blank = any(term.shape == "blank" for term in factors)
        values = np.append(np.arange(len(categories or "1"), dtype=float), [np.nan] * has_blank)
    else:
        values = np.array([1, 0.9]) if measure.relative else np.linspace(*measure.seen, 21)
    _, coefficients, whole = next(designs(drivers, panel, 0))
    rows = np.random.default_rng(0).permutation(len(whole.series))[:_POINTS]
    series, index = whole.series[rows], whole.index[rows]
    others = [driver for driver in whole.panel.drivers if driver.name != column]
    usual, size = {**whole.usual, column: np.ones(len(whole.panel))}, len(whole.series)
    curves: dict[int, Floats] = {}  # by the first step on which they act
    for place, value in enumerate(values):
        given = (*others, Driver(column, "future", np.full(size, value), categories))
        design = Design(replace(whole.panel, drivers=given), series, index, usual)
        for term, at in zip(effects.terms, columns_of(effects.terms), strict=True):
            if any(factor.driver == column for factor in term.factors):
                effect = (design.columns(term).T * coefficients[series][:, at]).sum(axis=1)
                curves.setdefault(term.lags[0], np.zeros(len(values)))[place] += effect.mean()
    first = min(curves)
    at_once, held = curves[first], sum(curves.values(), np.zeros(len(values)))
    views = {"the forecast" + f" {counted(first, 'step')} later" * (first > 0): at_once}
    if np.ptp(held - at_once) > _CLEAR_DELAY * np.ptp(at_once):
        views["the forecast, once that has held for a while,"] = held
    for subject, curve in (view for view in views.items() if np.ptp(view[1])):
        if measure is None:
            labels = [*(map(quoted, categories) if categories else ["filled in"]), "blank"]
            high, low = labels[curve.argmax()], labels[curve.argmin()]
            change = _change(effects, np.ptp(curve))
            yield f"When {name} is {high} rather than {low}, {subject} is {change}."
        elif measure.relative:
            yield f"With {name} 10% lower, {subject} is {_change(effects, curve[1] - curve[0])}."
        elif column.startswith(EVENTS):
            change = _change(effects, (curve[-1] - curve[0]) / np.ptp(values))
            yield f"During {name}, {subject} is {change}."
        else:
            yield _of_curve(effects, name, subject, values, curve)


def _of_curve(effects: Effects, name: str, subject: str, values: Floats, curve: Floats) -> str:
    first, last = _number(values[0]), _number(values[-1])
    for turn, word in ((curve.argmin(), "lowest"), (curve.argmax(), "highest")):
        sides = curve[[0, -1]] - curve[turn]
        if np.abs(sides).min() > _CLEAR_TURN * np.ptp(curve):
            return (
                f"{subject.capitalize()} is {word} with {name} near {_number(values[turn])}: it is "
                f"{_change(effects, sides[0])} at {first}, "
                f"and {_change(effects, sides[1])} at {last}."
            )
    change = _change(effects, curve[-1] - curve[0])
    return f"With {name} at {last} rather than {first}, {subject} is {change}."


def _number(value: float) -> str:
    return f"{value:,.0f}" if 100 <= abs(value) < 1e12 else f"{value:.3g}"


def _change(effects: Effects, difference: float) -> str:
    """An additive effect is given as a share of the series' mean size."""
    share = float(np.expm1(difference)) if effects.multiplicative else difference
    size = f"{abs(share):,.0%}" if abs(share) >= 0.0995 else f"{abs(share):.1%}"
    direction = "higher" if share > 0 else "lower"
    return f"{size} {direction}" if effects.multiplicative else f"{direction} by {size} of the mean"
