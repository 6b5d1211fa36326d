"""Score a stored forecast against what happened since."""

from contextlib import suppress

import numpy as np

from rnnforecast.core.forecaster.forecast import Forecast
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.data.forecasts import StoredForecast
from rnnforecast.errors import InputError
from rnnforecast.evaluation.comparison import Comparison
from rnnforecast.evaluation.totals import panel_with_totals
from rnnforecast.forecasting.totals.periods import TimeSpans
from rnnforecast.notices import collected, notify
from rnnforecast.panel import Panel


def score_forecast(
    stored: StoredForecast, actuals: Panel, *, source: str, naive_lag: int
) -> Comparison:
    """The baselines come from what `actuals` holds from before the forecast, if anything."""
    actuals, total_count = _with_totals(stored, actuals, source)
    placed = stored.placed_on(actuals, source)
    spans = TimeSpans(*placed.spans) if placed.spans else None
    point = placed.numbers["forecast"]
    names = {level: name for name, level in stored.intervals.columns.items()}
    levels = tuple(sorted(names))
    quantiles = np.empty((*point.shape, len(levels)))
    for index, level in enumerate(levels):
        quantiles[..., index] = placed.numbers[names[level]]
    notes = np.full(len(point), "", object)
    comparison = Comparison(
        panel=actuals,
        windows=Windows(placed.series, placed.cutoffs + 1 - actuals.starts[placed.series]),
        forecast=Forecast(point=point, mean=point, levels=levels, quantiles=quantiles, notes=notes),
        naive_lag=naive_lag,
        spans=spans,
        period_starts=placed.period_starts,
        booked=placed.numbers.get("actual"),
        unadjusted=placed.numbers.get("unadjusted"),
        total_count=total_count,
    )
    made, scored = int((~np.isnan(point)).sum()), int((~np.isnan(comparison.actual)).sum())
    if not scored:
        calendar = actuals.calendar
        edges = np.array([placed.cutoffs.min() + 1, actuals.starts.min(), actuals.ends.max()])
        begins, first, last = calendar.iso(calendar.times(edges))
        lacking = "whole set of values for any total" if spans else "value for any time"
        raise InputError(
            f"{source} has no {lacking} in {stored.table.name}: it runs from {first} to "
            f"{last}, and the forecast starts at {begins}. Score it once those values are in."
        )
    if scored < made:
        notify("partly-scored", f"{scored:,} of {made:,} forecasts have an actual value so far.")
    return comparison


def _with_totals(stored: StoredForecast, actuals: Panel, source: str) -> tuple[Panel, int]:
    """The totals run over the series that were forecast, whichever others have appeared since."""
    with suppress(InputError):
        if (asked := stored.totals_asked()).totals:
            series = actuals.select(stored.series_of(actuals, source))
            with collected(forward=False):
                whole = panel_with_totals(series, asked)
            return whole, len(whole) - len(series)
    return actuals, 0
