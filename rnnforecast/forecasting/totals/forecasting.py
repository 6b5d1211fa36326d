"""The totals that were asked for, beside the series that they add up."""

from dataclasses import dataclass

import numpy as np

from rnnforecast.core.forecaster.forecast import Forecast, stacked
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.totals.groups import Grouping, groupings, with_totals
from rnnforecast.forecasting.totals.summing import Sum, forecast_sums
from rnnforecast.panel import Ints, Panel
from rnnforecast.settings.output import OutputSettings


@dataclass(frozen=True, kw_only=True)
class Totals:
    """A row for each total over a group, and then one for each series."""

    panel: Panel
    members: Ints  # [row]: a series that it holds, and so one that has its times
    stepwise: Forecast
    over_horizon: Forecast | None  # of one step


def forecast_totals(
    model: Model,
    panel: Panel,
    forecast: Forecast,
    steps: Ints,
    settings: OutputSettings,
    *,
    threads: int | None = None,
) -> Totals:
    """`steps` [series, time] says which steps of `forecast` are real times."""
    named, groups = groupings(panel, settings)
    each = [*groups, Grouping(np.arange(len(panel)))]
    sums = [Sum(group) for group in groups]
    if settings.horizon_total:
        sums += [Sum(group, steps) for group in each]
    summed = forecast_sums(model, panel, forecast, sums, bounds=settings, threads=threads)
    return Totals(
        panel=with_totals(named, groups),
        members=np.concatenate([group.leaders for group in each]),
        stepwise=stacked([*summed[: len(groups)], forecast]),
        over_horizon=stacked(summed[len(groups) :]) if settings.horizon_total else None,
    )
