"""What a reader asks first: the total, the change on last year, and the largest series."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from rnnforecast.core.forecaster.forecast import Forecast, stacked
from rnnforecast.data.cells.dates import WEEK
from rnnforecast.data.gridding.activity import stopped
from rnnforecast.errors import InputError
from rnnforecast.evaluation.totals import rows_of
from rnnforecast.forecasting.totals.forecasting import Totals, with_sums
from rnnforecast.forecasting.totals.groups import Grouping, groupings, holds_levels, with_totals
from rnnforecast.forecasting.totals.periods import Periods, TimeSpans
from rnnforecast.notices import collected
from rnnforecast.output.selection import largest_first
from rnnforecast.output.tables import Prediction
from rnnforecast.panel import Floats, Ints, Panel
from rnnforecast.settings.totals import ALL, TotalSettings
from rnnforecast.wording import counted

_PER_YEAR = {"week": 52, "month": 12, "quarter": 4, "year": 1}
_MOST_GAPS = 0.2  # the share of an earlier span that may be missing
_MOST_SKEW = 0.1  # of the sum of the means, by which that of the forecasts may differ


def has_grand_total(panel: Panel) -> bool:
    """Whether to add the series up unasked. Columns without ids may each have their own unit."""
    if not panel.ids or panel.subtotals or holds_levels(panel):
        return False
    with suppress(InputError), collected(forward=False):
        return bool(groupings(panel, TotalSettings(totals=True))[1][0].sizes.max() > 1)
    return False


def without_stopped(result: Prediction) -> Prediction:
    """Without the series that closed long ago, whose forecasts would keep the rest from a total."""
    gone = stopped(result.panel) & (result.panel.ends < result.panel.ends.max())
    if result.totals or not gone.any():
        return result
    rows, width = np.flatnonzero(~gone), result.steps.shape[1]
    return replace(
        result,
        panel=result.panel.select(rows),
        forecast=rows_of(result.forecast, rows),
        steps=result.steps[rows],
        times=result.times.take((rows[:, None] * width + np.arange(width)).ravel()),
        unadjusted=None if result.unadjusted is None else result.unadjusted[rows],
    )


@dataclass(frozen=True)
class Overview:
    """Arrays are [row, span]. A row is a total or a series, and a span a period or the horizon."""

    asked: Prediction
    wants_sums: bool = True  # or else sums over time are there only for their intervals

    @cached_property
    def result(self) -> Prediction:
        """With a grand total, which has no interval unless it was asked for."""
        result = self.asked
        if (result.totals and result.totals.groups) or not has_grand_total(result.panel):
            return result
        return _with_grand_total(result)

    @property
    def stepwise(self) -> Prediction:
        return self.result.with_totals

    @property
    def panel(self) -> Panel:
        return self.stepwise.panel

    @property
    def total_count(self) -> int:
        """The totals are the first rows."""
        return len(self.panel) - len(self.asked.panel)

    @property
    def periods(self) -> Periods | None:
        totals = self.result.totals
        return totals.over_time.periods if totals and totals.over_time else None

    @cached_property
    def is_average(self) -> bool:
        return not (self.result.over_time and self.wants_sums) and holds_levels(self.asked.panel)

    @cached_property
    def spans(self) -> TimeSpans:
        if (totals := self.result.totals) and totals.over_time:
            return totals.over_time.spans
        steps = self.stepwise.steps * ~np.isnan(self.stepwise.numbers["forecast"])
        ends = self.panel.ends[:, None]
        return TimeSpans(ends + steps[:, :1], ends + steps.max(axis=1, keepdims=True))

    @cached_property
    def numbers(self) -> dict[str, Floats]:
        """The columns of the sums. Only totals over time have intervals."""
        steps = self.stepwise.numbers
        is_made = ~np.isnan(steps["forecast"])
        if self.result.over_time:
            sums = self.result.over_time.numbers
        else:
            names = [name for name in ("forecast", "unadjusted") if name in steps]
            sums = {name: np.sum(steps[name], axis=1, where=is_made)[:, None] for name in names}
        counts = is_made.sum(axis=1, keepdims=True) if self.is_average else 1
        return {name: grid / counts for name, grid in sums.items()}

    @cached_property
    def order(self) -> Ints:
        """The totals, and then the series from the largest down, each target in turn."""
        first, panel = self.total_count, self.asked.panel
        sizes = np.nansum(np.abs(self.numbers["forecast"][first:]), axis=1)
        return np.r_[np.arange(first), first + largest_first(panel, sizes)]

    @property
    def reference(self) -> str:
        """What `changes` are measured from."""
        return "last year" if self._year_before is not None else f"the {self.length} before"

    @cached_property
    def changes(self) -> Floats:
        """As shares of the earlier figure. NaN where that is unknown, or not above zero."""
        spans, first = self._year_before, self.total_count
        if spans is None and self.periods:
            return np.full(self.spans.first.shape, np.nan)
        if spans is None:
            spans = TimeSpans(2 * self.spans.first - self.spans.last - 1, self.spans.first - 1)
        earlier, now = self._sums_within(spans[first:]), self.numbers["forecast"].copy()
        if not self.asked.totals:
            # A sum of medians falls short of a skewed series' total, which is no fall in it.
            forecast = self.asked.forecast
            point, mean = (np.nansum(each, axis=1) for each in (forecast.point, forecast.mean))
            earlier[np.abs(mean - point) > _MOST_SKEW * np.abs(mean)] = np.nan
        if totals := self.result.totals:
            # Like for like: a series whose earlier figure is unknown is left out of both sums.
            unknown = with_sums(totals.groups, np.where(np.isnan(earlier), now[first:], 0))[:first]
            is_minor = np.abs(unknown) <= _MOST_GAPS * np.abs(now[:first])
            now[:first] -= np.where(is_minor, unknown, np.nan)
            earlier = np.r_[with_sums(totals.groups, np.nan_to_num(earlier))[:first], earlier]
        return now / np.where(earlier > 0, earlier, np.nan) - 1

    @property
    def length(self) -> str:
        """Such as "14 days"."""
        times = (~np.isnan(self.asked.numbers["forecast"])).sum(axis=1)
        fewest = f"{times.min():,} to " * int(times.min() < times.max())
        return fewest + counted(int(times.max()), self.panel.calendar.step_name)

    def name(self, row: int) -> str:
        if row >= self.total_count:
            return self.panel.name(row)
        parts = [part for part in self.panel.name(row).split(" / ") if part != ALL]
        return " / ".join(["Total", *parts])

    def titles(self, row: int) -> list[str]:
        """Of each span that the row uses."""
        spans, calendar = self.spans, self.panel.calendar
        if self.periods is None:
            return [f"Next {self.length}"]
        firsts, lasts = (ends[row, spans.used[row]] for ends in (spans.first, spans.last))
        titles = self.periods.titles(firsts)
        if lasts[-1] < self.periods.last_position(self.periods.number(lasts[-1:]))[0]:
            titles[-1] += f", to {calendar.text(lasts[-1])}"
        return titles

    @cached_property
    def _year_before(self) -> TimeSpans | None:
        calendar, spans = self.panel.calendar, self.spans
        if not calendar.has_dates or calendar.step_length > 53 * WEEK:
            return None
        if periods := self.periods:
            numbers = periods.number(spans.first.ravel()).reshape(spans.first.shape)
            whole = periods.spans(numbers - _PER_YEAR[periods.name])
            cut = periods.last_position(numbers) - spans.last
            earlier = TimeSpans(whole.first, whole.last - cut)
        else:
            # 52 weeks keep the weekdays, which matter more than the dates over a short span.
            back = 52 * WEEK if calendar.unit == "time" else 365 * WEEK // 7 - WEEK // 2
            first = calendar.floor(calendar.wall(spans.first[:, 0]) - back)[:, None]
            earlier = TimeSpans(first, first + spans.last - spans.first)
        spare = 2 * (calendar.unit == "time")  # a year has a day or two more than 52 weeks
        overlaps = (earlier.last >= spans.first + spare).any()
        return None if overlaps or earlier.first.max() < self.asked.panel.starts.min() else earlier

    def _sums_within(self, spans: TimeSpans) -> Floats:
        """Of the history, and of the forecast where a span reaches it. Gaps count as average."""
        panel, point = self.asked.panel, np.nan_to_num(self.asked.forecast.point)
        series = np.arange(len(panel))
        gaps = spans.gaps(panel, series)
        seen = spans.sum_history(panel, series, ~np.isnan(panel.values))
        seen += spans.sum_ahead(np.ones_like(point), panel.ends)
        sums = spans.sum_history(panel, series) + spans.sum_ahead(point, panel.ends)
        is_known = (spans.first >= panel.starts.min()) & (gaps <= _MOST_GAPS * (gaps + seen))
        means = np.where(is_known, sums / seen.clip(1), np.nan)
        return means if self.is_average else means * (gaps + seen)


def _with_grand_total(result: Prediction) -> Prediction:
    with collected(forward=False):
        named, groups = groupings(result.panel, TotalSettings(totals=True))
    members = np.r_[groups[0].leaders, np.arange(len(named))]

    def summed(values: Floats | None) -> Floats | None:
        return None if values is None else with_sums(groups, values)

    over_time = result.totals.over_time if result.totals else None
    if over_time:
        over_time = replace(
            over_time,
            spans=over_time.spans[members],
            forecast=_with_point_sums(groups[0], over_time.forecast),
            actual=with_sums(groups, over_time.actual),
            unadjusted=summed(over_time.unadjusted),
        )
    totals = Totals(
        panel=with_totals(named, groups),
        groups=groups,
        members=members,
        stepwise=_with_point_sums(groups[0], result.forecast),
        unadjusted=summed(result.unadjusted),
        over_time=over_time,
    )
    return replace(result, totals=totals)


def _with_point_sums(group: Grouping, forecast: Forecast) -> Forecast:
    point = group.sum(forecast.point)
    sums = replace(
        forecast,
        point=point,
        mean=point,
        quantiles=np.full((*point.shape, len(forecast.levels)), np.nan),
        notes=np.full(len(point), "", object),
        is_intermittent=np.zeros(len(point), bool),
    )
    return stacked([sums, forecast])
