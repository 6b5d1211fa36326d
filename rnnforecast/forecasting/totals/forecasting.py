"""The totals that were asked for, beside the series that they add up."""

from dataclasses import dataclass, replace

import numpy as np

from rnnforecast.core.forecaster.forecast import Forecast, stacked
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.core.threads import one_blas_thread
from rnnforecast.forecasting.horizon import Horizon, filled
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.totals.groups import Grouping, groupings, with_totals
from rnnforecast.forecasting.totals.paths import likely_processes, sum_quantiles
from rnnforecast.forecasting.totals.periods import Periods, TimeSpans, missing_points
from rnnforecast.forecasting.totals.summing import SUM_LEVELS, Sum, forecast_sums
from rnnforecast.metrics.baselines import seasonal_naive
from rnnforecast.notices import warn
from rnnforecast.panel import Floats, Ints, Panel
from rnnforecast.settings.output import OutputSettings
from rnnforecast.wording import counted


@dataclass(frozen=True, kw_only=True)
class TimeTotals:
    """Sums over periods or over the horizon. Arrays are [row, span]."""

    spans: TimeSpans
    forecast: Forecast  # of the whole span, with what has already happened in it
    actual: Floats  # so far
    unadjusted: Floats | None
    periods: Periods | None

    @property
    def period_starts(self) -> Ints | None:
        return self.periods.starts(self.spans) if self.periods else None


@dataclass(frozen=True, kw_only=True)
class Totals:
    """A row for each total over a group, and then one for each series."""

    panel: Panel
    groups: list[Grouping]
    members: Ints  # [row]: a series that it holds, and so one that has its times
    stepwise: Forecast
    unadjusted: Floats | None  # [row, step]
    over_time: TimeTotals | None


@one_blas_thread()
def forecast_totals(
    model: Model,
    panel: Panel,
    forecast: Forecast,
    horizon: Horizon,
    settings: OutputSettings,
    *,
    unadjusted: Floats | None = None,
    threads: int | None = None,
) -> Totals:
    """`forecast` holds `SUM_LEVELS` as well as the levels that were asked for."""
    named, groups = groupings(panel, settings)
    each, weights = [*groups, Grouping(np.arange(len(panel)))], horizon.weights
    sums = [Sum(group) for group in groups]
    if settings.horizon_total:
        sums += [Sum(group, horizon.steps) for group in each]
    summed = []
    if sums:
        within = forecast if horizon.wanted.all() else filled(forecast, weights == 0, 0.0)
        summed = forecast_sums(model, panel, within, sums, bounds=settings, threads=threads)
    totals = Totals(
        panel=with_totals(named, groups),
        groups=groups,
        members=np.concatenate([group.leaders for group in each]),
        stepwise=stacked([*summed[: len(groups)], forecast]),
        unadjusted=None if unadjusted is None else with_sums(groups, unadjusted),
        over_time=None,
    )
    stepwise = horizon.cut(totals.stepwise, totals.members)
    firsts, lasts = panel.ends + horizon.steps[:, 0], panel.ends + horizon.last_steps
    if settings.total_per:
        periods = Periods.of(panel, settings)
        spans = periods.spans_between(firsts, lasts)
        _warn_of_partial_periods(panel, periods, lasts)
        actual = with_sums(groups, spans.sum_history(panel, np.arange(len(panel))))
        known = actual + with_sums(groups, _gap_estimates(panel, spans, model.plan.naive_lag))
        spans = spans[totals.members]
        ahead = _period_sums(model, panel, totals, weights, spans, settings, threads)
    elif settings.horizon_total:
        periods, spans = None, TimeSpans(firsts[:, None], lasts[:, None])[totals.members]
        ahead = stacked(summed[len(groups) :])
        actual = known = np.zeros(spans.first.shape)
    else:
        return replace(totals, stepwise=stepwise)
    known = np.where(spans.used, known, np.nan)
    if totals.unadjusted is not None:
        unadjusted = weights[totals.members] * totals.unadjusted
        unadjusted = known + spans.sum_ahead(unadjusted, panel.ends[totals.members])
    whole = replace(
        ahead,
        point=known + ahead.point,
        mean=known + ahead.mean,
        quantiles=known[..., None] + ahead.quantiles,
    )
    over_time = TimeTotals(
        spans=spans, forecast=whole, actual=actual, unadjusted=unadjusted, periods=periods
    )
    return replace(totals, stepwise=stepwise, over_time=over_time)


def with_sums(groups: list[Grouping], values: Floats) -> Floats:
    """From [series, ...] to [row, ...]."""
    return np.concatenate([*(group.sum(values) for group in groups), values])


def _period_sums(
    model: Model,
    panel: Panel,
    totals: Totals,
    weights: np.ndarray,
    spans: TimeSpans,
    settings: OutputSettings,
    threads: int | None,
) -> Forecast:
    """Of the steps ahead. A total over a group is taken as a series like any other."""
    forecast, cutoffs = totals.stepwise, panel.ends[totals.members]
    weights, levels = weights[totals.members], settings.probabilities

    def summed(values: np.ndarray) -> Floats:
        return spans.sum_ahead(weights * values, cutoffs)

    # With one uncertain step in a period, or none, the sum of the quantiles is exact.
    quantiles = np.zeros((*spans.first.shape, len(levels)))
    for index, level in enumerate(levels):
        quantiles[..., index] = summed(forecast.quantile(level))
    lowest, highest = forecast.quantile(SUM_LEVELS[0]), forecast.quantile(SUM_LEVELS[-1])
    if (is_random := summed(highest > lowest) > 1).any():
        horizon, groups = weights.shape[1], len(totals.members) - len(panel)
        chances = likely_processes(model, panel, horizon, threads)
        if groups:
            sums = totals.panel.select(np.arange(groups))
            of_sums = likely_processes(replace(model, drivers=None), sums, horizon, threads)
            chances = np.concatenate([of_sums, chances])
        drawn = sum_quantiles(forecast, weights, spans, cutoffs, chances, levels)
        drawn[forecast.is_intermittent] = np.rint(drawn[forecast.is_intermittent])
        drawn = drawn.clip(summed(lowest)[..., None], summed(highest)[..., None])
        quantiles[is_random] = drawn[is_random]
    point, mean = summed(forecast.point), summed(forecast.mean)
    return replace(forecast, point=point, mean=mean, levels=levels, quantiles=quantiles)


def _gap_estimates(panel: Panel, spans: TimeSpans, lag: int) -> Floats:
    """[series, span]: a gap is not a zero, so the seasonal naive forecast stands in for it."""
    _, series, positions = missing_points(panel)
    inside = positions >= spans.first[series, 0]
    series, positions, estimates = series[inside], positions[inside], np.zeros(spans.first.shape)
    if len(series):
        values = seasonal_naive(panel, 1, lag, Windows(series, positions - panel.starts[series]))
        estimates[:, 0] = np.bincount(series, np.nan_to_num(values[:, 0]), len(panel))
        warn(
            "period-gaps",
            f"{panel.names(np.unique(series))}: {counted(len(series), 'value')} missing in the "
            f"period under way, the first at {panel.calendar.text(positions[0])}. The forecast "
            "includes an estimate for each, and `actual` does not. If they were zero, use "
            "--absent zero.",
        )
    return estimates


def _warn_of_partial_periods(panel: Panel, periods: Periods, lasts: Ints) -> None:
    calendar, name = panel.calendar, periods.name
    whole = periods.last_position(periods.number(lasts))
    for series in np.flatnonzero(lasts < whole)[:1]:
        warn(
            "partial-period",
            f"The horizon ends at {calendar.text(lasts[series])}, so the last row is not a whole "
            f"{name}. For that, use --horizon {calendar.text(whole[series])}, or no --horizon.",
        )
    start = int(panel.starts.min())
    if (periods.number(np.array([start - 1])) == periods.number(panel.ends + 1)).any():
        warn(
            "partial-period",
            f"The data starts at {calendar.text(start)}, so the first row lacks the earlier part "
            f"of its {name}. For the whole of it, add that history.",
        )
