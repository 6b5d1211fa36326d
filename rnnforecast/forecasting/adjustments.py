"""A planner's adjustments, combined into one change for each series and step of a forecast."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rnnforecast.core.forecaster.forecast import Forecast
from rnnforecast.data.adjustments import AdjustmentRow
from rnnforecast.data.cells.names import mentions
from rnnforecast.errors import InputError
from rnnforecast.forecasting.horizon import Horizon
from rnnforecast.notices import notify, warn
from rnnforecast.panel import Floats, Ints, Panel
from rnnforecast.settings.output import IntervalSettings
from rnnforecast.wording import counted

_SIGNED_WORDS = ("balance", "cash", "profit", "margin", "net")


@dataclass(frozen=True, kw_only=True)
class Adjustments:
    """Each value is multiplied, added to and then bounded, which keeps quantiles in order."""

    rows: tuple[AdjustmentRow, ...]  # those that reach the horizon
    factor: Floats  # [series, step]
    add: Floats
    low: Floats
    high: float

    def apply(self, values: Floats, series: Ints | slice = slice(None)) -> Floats:
        """To `values` [series, step, ...], which may be of only some `series`."""
        terms = self.factor[series], self.add[series], self.low[series]
        changed, adjusted = (terms[0] != 1) | (terms[1] != 0), values.copy("K")
        shape = (-1, *[1] * (values.ndim - 2))
        factor, add, low = (term[changed].reshape(shape) for term in terms)
        adjusted[changed] = (values[changed] * factor + add).clip(low, self.high)
        return adjusted

    def adjusted(self, forecast: Forecast) -> Forecast:
        changed = ("point", "mean", "quantiles")
        point, mean, quantiles = (self.apply(getattr(forecast, name)) for name in changed)
        return replace(forecast, point=point, mean=mean, quantiles=quantiles)


def combine_adjustments(
    rows: Sequence[AdjustmentRow],
    panel: Panel,
    plain: Forecast,
    horizon: Horizon,
    bounds: IntervalSettings,
) -> Adjustments:
    """Factors multiply, additions come after them, and a value or a factor of 0 is final.

    The order of the rows changes nothing.
    """
    wanted = horizon.weights > 0
    factor, add, fixed_by = np.ones(wanted.shape), np.zeros(wanted.shape), np.full(wanted.shape, -1)
    rows, used = _without_repeats(rows), set()
    for index in sorted(range(len(rows)), key=lambda index: _fixed_value(rows[index]) is None):
        row = rows[index]
        cells = _cells(row, panel, wanted)
        if len(cells[0]):
            used.add(index)
        for other in np.unique(fixed_by[cells]):
            if other >= 0 and not _is_compatible(rows[other], row):
                at = int(np.argmax(fixed_by[cells] == other))
                series = cells[0][at]
                time = panel.calendar.text(panel.ends[series] + 1 + cells[1][at])
                raise _contradiction(rows[other], row, f"{panel.name(series)} at {time}")
        if (value := _fixed_value(row)) is not None:
            factor[cells], add[cells], fixed_by[cells] = 0, value, index
        elif row.kind == "factor":
            factor[cells] *= row.amount
        else:
            add[cells] += row.amount * (fixed_by[cells] < 0)
    if idle := len(rows) - len(used):
        rest = f"{rows[0].file}: no time of the forecast is in {counted(idle, 'row')}."
        notify("unused-adjustments", rest)
    floors = np.where(_is_signed(panel, plain)[:, None] | (fixed_by >= 0), -np.inf, 0.0)
    floored = np.flatnonzero((plain.point * factor + add < floors).any(axis=1))
    if len(floored) and bounds.min is None:
        warn(
            "adjusted-to-zero",
            f'{rows[0].file}: "add" applies to each time, and would take {panel.names(floored)} '
            "below zero, so it stops there. If it may be negative, give a --min.",
        )
    return Adjustments(
        rows=tuple(rows[index] for index in sorted(used)),
        factor=factor,
        add=add,
        low=floors if bounds.min is None else np.full(wanted.shape, bounds.min),
        high=np.inf if bounds.max is None else bounds.max,
    )


def _is_signed(panel: Panel, plain: Forecast) -> np.ndarray:
    """Whether each series may go below zero, by its history, its forecast or its name."""
    named = [name for name in set(panel.targets.tolist()) if mentions(name, *_SIGNED_WORDS)]
    was_negative = np.logical_or.reduceat(panel.values < 0, panel.offsets[:-1])
    return was_negative | (plain.quantiles < 0).any(axis=(1, 2)) | np.isin(panel.targets, named)


def _cells(row: AdjustmentRow, panel: Panel, wanted: np.ndarray) -> tuple[Ints, Ints]:
    """The series and step of each value that a row covers."""
    positions = panel.ends[row.series, None] + 1 + np.arange(wanted.shape[1])
    first, last = (row.first, row.last) if row.own_spans is None else row.own_spans[..., None]
    inside = (first <= positions) & (positions <= last) & wanted[row.series]
    among, steps = np.nonzero(inside)
    return row.series[among], steps


def _fixed_value(row: AdjustmentRow) -> float | None:
    return row.amount if row.kind == "value" or (row.kind, row.amount) == ("factor", 0) else None


def _without_repeats(rows: Sequence[AdjustmentRow]) -> list[AdjustmentRow]:
    """A row that was pasted twice counts once. With two amounts for one reason, neither does."""
    kept: dict[object, AdjustmentRow] = {}
    for row in rows:
        key = (row.series.tobytes(), row.first, row.last, row.kind, row.reason.casefold())
        if (earlier := kept.setdefault(key, row)).amount != row.amount:
            raise _contradiction(earlier, row, "the same series, dates and reason")
    return list(kept.values())


def _is_compatible(fixed: AdjustmentRow, other: AdjustmentRow) -> bool:
    """Whether both can hold, or the fixed value is an exception within a wider change."""
    if (value := _fixed_value(other)) is not None:
        return value == _fixed_value(fixed)
    is_inside = other.first <= fixed.first and fixed.last <= other.last
    is_inside = is_inside and bool(np.isin(fixed.series, other.series).all())
    extents = [(row.first, row.last, len(row.series)) for row in (fixed, other)]
    is_exception = is_inside and extents[0] != extents[1]
    is_scaled_zero = fixed.amount == 0 and other.kind == "factor" and extents[0] != extents[1]
    return is_exception or is_scaled_zero


def _contradiction(one: AdjustmentRow, other: AdjustmentRow, subject: str) -> InputError:
    both = " and ".join(f"{row.line} ({row.kind} {row.amount:,.10g})" for row in (one, other))
    return InputError(
        f"{one.file}: {both} contradict each other for {subject}. Remove one, or change their "
        "dates so that they do not overlap."
    )
