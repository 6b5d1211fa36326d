"""Grade a stored forecast against what happened since."""

import numpy as np

from rnnforecast.core.forecaster.forecast import Forecast
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.data.forecasts import StoredForecast
from rnnforecast.errors import InputError
from rnnforecast.evaluation.comparison import Comparison
from rnnforecast.notices import notify
from rnnforecast.panel import Panel


def grade(stored: StoredForecast, actuals: Panel, *, source: str, naive_lag: int) -> Comparison:
    """The baselines come from what `actuals` holds from before the forecast, if anything."""
    placed = stored.placed_on(actuals, source)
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
    )
    made, scored = int((~np.isnan(point)).sum()), comparison.scores["points"]
    if not scored:
        calendar = actuals.calendar
        edges = np.array([placed.cutoffs.min() + 1, actuals.starts.min(), actuals.ends.max()])
        begins, first, last = calendar.iso(calendar.times(edges))
        raise InputError(
            f"{source} has no value for any time in {stored.table.name}: it runs from {first} to "
            f"{last}, and the forecast starts at {begins}. Score it once those values are in."
        )
    if scored < made:
        notify("partly-scored", f"{scored:,} of {made:,} forecasts have an actual value so far.")
    return comparison
