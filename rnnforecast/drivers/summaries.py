"""What a driver does to the average series, in words."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from rnnforecast.drivers.adjustment import relative_effect
from rnnforecast.drivers.dates import CALENDAR, HOLIDAYS, source_of, with_dates
from rnnforecast.drivers.effects import Drivers, Effects
from rnnforecast.drivers.terms import Term
from rnnforecast.panel import Floats, Panel
from rnnforecast.wording import counted, listed, quoted

_CLEAR_TURN = 0.15  # of a curve's whole range, on each side
_TENTH_OFF = np.log([1, 0.9])


def summarise(drivers: Drivers, panel: Panel, name: str) -> str | None:
    """For a column, or an option that makes drivers. None if the regression found no effect."""
    if (effects := drivers.effects) is None:
        return None
    terms = [term for term in effects.terms if source_of(term.driver) == name]
    sentences = [_of_closer(term) for term in effects.closers if source_of(term.driver) == name]
    if terms and name == CALENDAR:
        parts = dict.fromkeys(term.driver.removeprefix(f"{CALENDAR} ") for term in terms)
        sentences.append(f"These parts of the date have an effect: {', '.join(parts)}.")
    elif terms and name == HOLIDAYS:
        sentences += _of_holidays(effects, panel, drivers.holidays)
    elif terms:
        sentences += _of_column(effects, terms)
        if period := max(term.period for term in terms):
            sentences.append(f"The effect of {quoted(name)} varies over each {period:.3g} steps.")
    return " ".join(sentences) or None


def _of_closer(term: Term) -> str:
    value = listed(term.categories) if term.categories else f"{term.centre:g}"
    return f"The forecast is zero when {quoted(term.driver)} is {value}."


def _of_holidays(effects: Effects, panel: Panel, place: str | None) -> Iterator[str]:
    dated = with_dates(replace(panel, drivers=()), 0, holidays=place, calendar=False)
    effect = relative_effect(effects, dated, 0, lead=0)[0]
    is_holiday = next(d for d in dated.drivers if d.name == f"{HOLIDAYS} weekday").values > 0
    if is_holiday.any() and not is_holiday.all():
        change = _change(effects, effect[is_holiday].mean() - np.median(effect[~is_holiday]))
        yield f"With a holiday on a weekday, the forecast is {change} on average."


def _of_column(effects: Effects, terms: Sequence[Term]) -> Iterator[str]:
    """At the delay where the effect is greatest."""
    name = quoted(terms[0].driver)
    categories = next((term.categories for term in terms if term.categories), ())
    measure = next((term for term in terms if term.shape in ("line", "curve")), None)
    values: Floats
    if measure is None:
        has_blank = any(term.shape == "blank" for term in terms)
        values = np.append(np.arange(len(categories) or 1, dtype=float), [np.nan] * has_blank)
    else:
        values = _TENTH_OFF if measure.relative else np.linspace(*measure.seen, 41)
    curves: dict[tuple[int, ...], Floats] = {(0,): np.zeros(len(values))}
    for term, coefficients in effects.coefficients(np.arange(len(effects.keys))):
        if term in terms and not term.harmonics:
            part = term.columns(values, categories) @ coefficients.mean(axis=0)
            curves[term.lags] = curves.get(term.lags, 0) + part
    lags, curve = max(curves.items(), key=lambda item: np.ptp(item[1]))
    if not np.ptp(curve):
        return
    later = f" {counted(lags[0], 'step')} later" if len(lags) == 1 else " in the steps that follow"
    subject = "the forecast" + later * (lags != (0,))
    if measure is None:
        labels = [*(map(quoted, categories) if categories else ["filled in"]), "blank"]
        high, low = labels[curve.argmax()], labels[curve.argmin()]
        change = _change(effects, np.ptp(curve))
        yield f"When {name} is {high} rather than {low}, {subject} is {change}."
    elif measure.relative:
        yield f"With {name} 10% lower, {subject} is {_change(effects, curve[1] - curve[0])}."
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
