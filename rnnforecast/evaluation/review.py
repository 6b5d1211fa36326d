"""Find the series whose latest values depart from the forecast, or that have stopped or just begun.

Each test's level falls with the number of series (Bonferroni), so a calm fleet gives a short list.
"""

from dataclasses import dataclass, replace
from statistics import NormalDist
from typing import Literal

import numpy as np

from rnnforecast.core.forecaster.resets import remove_resets
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.data.calendars.calendar import Calendar
from rnnforecast.data.columns.zones import now
from rnnforecast.data.gridding.activity import stopped
from rnnforecast.evaluation import surprises
from rnnforecast.evaluation.surprises import Residuals
from rnnforecast.forecasting.model import Model
from rnnforecast.metrics.errors import window_means
from rnnforecast.panel import Floats, Ints, Panel

Flag = Literal["stock-out", "level-shift", "anomaly", "dormant", "short-history"]

_FALSE_FINDINGS = 0.5  # expected of each test in a calm fleet, whatever its size
_MAX_LEVEL = 0.002  # for one series
_DEGREES = 15  # of freedom, since a forecast's spread is itself an estimate
_SCREEN = 2.5  # standard errors: what is worth a forecast from just before it
_MIN_HISTORY = 6
_HISTORY = 12  # times the span searched for shifts: what tells a series' habits
_POINTS_AT_ONCE = 2_000_000


@dataclass(frozen=True, kw_only=True)
class Finding:
    flag: Flag
    series: int
    position: int  # on the grid: where it began
    steps: int  # how long it has lasted
    actual: float  # the mean over those steps; NaN where there are no values
    expected: float
    surprise: float = 0.0  # in standard errors
    level: float = 0.0  # the series' usual size


@dataclass(frozen=True, kw_only=True)
class _ReviewPlan:
    model: Model
    recent: int  # steps in which an anomaly is reported
    span: int  # steps in which a shift may have begun
    end: int  # the grid position that the data has reached
    shortest: float  # history that is not short
    level: float  # of significance, for one series
    threads: int | None

    def residuals(self, panel: Panel, series: Ints, back: Ints, horizon: int = 0) -> Residuals:
        """Of forecasts from `back` steps before each series' end, by default up to that end."""
        windows, horizon = Windows(series, panel.lengths[series] - back), horizon or int(back.max())
        return surprises.residuals(self.model, panel, windows, horizon, threads=self.threads)

    def threshold(self, tests: float) -> float:
        """Student's t quantile, by its Cornish-Fisher expansion."""
        z = -NormalDist().inv_cdf(self.level / tests / 2)
        return z + (z**3 + z) / (4 * _DEGREES)


def review_panel(
    model: Model, panel: Panel, *, recent: int | str | None = None, threads: int | None = None
) -> list[Finding]:
    """At most one finding for each series, most important first."""
    usual, span = _spans(panel.calendar)
    steps = usual if recent is None else panel.calendar.steps(recent)
    steps = min(steps, int(panel.lengths.max()))
    cycles = 2 * max(model.plan.naive_lag, 4)
    plan = _ReviewPlan(
        model=model,
        recent=steps,
        span=max(span, 2 * steps),
        end=_reached(panel),
        shortest=max(_MIN_HISTORY, min(cycles, float(np.median(panel.lengths)) / 2)),
        level=min(_MAX_LEVEL, _FALSE_FINDINGS / len(panel)),
        threads=threads,
    )
    findings: list[Finding] = []
    size = max(1, _POINTS_AT_ONCE // (_HISTORY * plan.span))
    for first in range(0, len(panel), size):
        part = panel.select(np.arange(first, min(first + size, len(panel))))
        findings += [replace(one, series=first + one.series) for one in _review(plan, part)]
    return _ranked(findings, panel)


def _reached(panel: Panel) -> int:
    """Where the live series end. A few that are dated ahead do not make the others dormant."""
    calendar, ends = panel.calendar, panel.ends
    if calendar.has_dates and ends.max() <= calendar.floor(np.array([now(calendar.zone)]))[0]:
        ends = ends[~stopped(panel) | (ends == ends.max())]
    return int(np.quantile(ends, 0.9, method="higher"))


def _spans(calendar: Calendar) -> tuple[int, int]:
    """The steps searched for anomalies, which cover a night or a weekend, and for shifts."""
    week = calendar.steps("1w") if calendar.seasons else 1
    if week < 5:
        return 1, 12
    if week <= 7:
        return 3, 28
    day = min(calendar.steps("1d"), calendar.default_horizon)
    return day, max(28, min(4 * day, 96))


def _review(plan: _ReviewPlan, panel: Panel) -> list[Finding]:
    every = np.arange(len(panel))
    length = min(_HISTORY * plan.span, int(panel.lengths.max()))
    history = panel.take(every, panel.lengths, np.arange(-length, 0))
    seen = ~np.isnan(history)
    begun = np.logical_or.accumulate(seen, axis=1) | (panel.lengths > length)[:, None]
    levels = np.nan_to_num(window_means(np.abs(history)))
    found: dict[int, Finding] = {}

    def add(flag: Flag, series: int, back: int, steps: int, *figures: float) -> None:
        actual, expected, surprise = (*figures, 0.0)[:3]
        found[int(series)] = Finding(
            flag=flag,
            series=int(series),
            position=int(panel.ends[series] + 1 - back),
            steps=int(steps),
            actual=float(actual),
            expected=float(expected),
            surprise=float(surprise),
            level=float(levels[series]),
        )

    def level_before(series: int, back: int) -> float:
        return float(window_means(history[series, : length - back][-plan.span :]))

    # Later findings replace earlier ones.
    ages = begun.sum(axis=1)
    for series in np.flatnonzero(ages < plan.shortest).tolist():
        add("short-history", series, ages[series], ages[series], level_before(series, 0), np.nan)

    late = (plan.end - panel.ends).clip(min=0)
    blank, chance = surprises.final_run(np.where(begun, ~seen, np.nan), beyond=late)
    is_silent = chance < np.where(blank > plan.span, 1, plan.level)
    zeros, chance = surprises.final_run(np.where(seen, history == 0, np.nan))
    zeros[(history < 0).any(axis=1) | ~(history > 0).any(axis=1)] = 0
    has_stopped = (zeros > 1) & (chance < plan.level)

    live = np.flatnonzero((ages >= plan.shortest) & ~is_silent)
    for flag, series, back, steps, *figures in _departures(plan, panel, history, live):
        # A disk that was cleaned up before is no news when it is cleaned up again.
        habits = remove_resets(history[[series], : length - back], (), 2).values()
        if any(np.diff(one.baseline)[0] * (figures[0] - figures[1]) < 0 for one in habits):
            continue
        add(flag, series, back, steps, *figures)
        has_stopped[series] |= zeros[series] > 1 and back <= zeros[series]
    if len(rows := np.flatnonzero(has_stopped & (zeros <= plan.span))):
        since = plan.residuals(panel, rows, zeros[rows])
        lasting = np.where(np.isnan(since.actual), np.nan, 1)
        due = window_means(since.mean * lasting)
        z = due / window_means(since.spread * lasting) * zeros[rows] ** 0.5
        for series, mean, surprise in zip(rows.tolist(), due, z, strict=True):
            # Zeros that were foreseen, as on a holiday, are no stock-out.
            if mean > level_before(series, zeros[series]) / 4:
                add("stock-out", series, zeros[series], zeros[series], 0, mean, surprise)
    for series in np.flatnonzero(has_stopped & (zeros > plan.span)).tolist():
        back = zeros[series]
        add("dormant", series, back, back, 0, level_before(series, back))
    for series in np.flatnonzero(is_silent).tolist():
        back = blank[series] - late[series]
        add("dormant", series, back, blank[series], np.nan, level_before(series, back))
    return list(found.values())


def _departures(
    plan: _ReviewPlan, panel: Panel, history: Floats, series: Ints
) -> list[tuple[Flag, int, int, int, float, float, float]]:
    """One forecast of the latest span suggests where; one from just before that place decides."""

    def jumps(rows: Ints, back: Ints) -> Floats:
        """Nothing if there are effects of drivers, which may account for the earlier jumps."""
        drivers = plan.model.drivers
        own = np.nan_to_num(surprises.jump_spread(history[rows], back, lag))
        return own * (drivers is None or not drivers.used)

    if not len(series):
        return []
    span = np.minimum(plan.span, panel.lengths[series] // 3)
    whole, lag = plan.residuals(panel, series, span), plan.model.plan.naive_lag
    found: list[tuple[Flag, int, int, int, float, float, float]] = []

    place, size = surprises.largest_jump(whole, span - plan.recent)
    if len(rows := series[size > _SCREEN]):
        back = (span - place)[size > _SCREEN]
        one = plan.residuals(panel, rows, back, 1)
        spread = np.fmax(one.spread[:, 0], jumps(rows, back))
        actual, expected = one.actual[:, 0], one.point[:, 0]
        z = np.abs(actual - expected) / spread
        for i in np.flatnonzero(z > plan.threshold(plan.recent)):
            found.append(("anomaly", rows[i], back[i], 1, actual[i], expected[i], z[i]))

    place, size = surprises.change_point(whole)
    if len(rows := series[size > _SCREEN]):
        back = (span - place)[size > _SCREEN]
        since = plan.residuals(panel, rows, back)
        usual = surprises.shift_spread(history[rows], back, lag)
        z = surprises.shift_score(since, np.maximum(usual, jumps(rows, back) / back**0.5))
        actual = window_means(since.actual)
        expected = actual - window_means(since.actual - since.mean)
        for i in np.flatnonzero(z > plan.threshold(plan.span / 8)):
            found.append(("level-shift", rows[i], back[i], back[i], actual[i], expected[i], z[i]))
    return found


def _ranked(findings: list[Finding], panel: Panel) -> list[Finding]:
    """Departures by their surprise, weighted by size; then the latest to stop; then the new."""
    levels: dict[str, list[float]] = {}
    for one in findings:
        levels.setdefault(panel.targets[one.series], []).append(one.level)
    typical = {target: float(np.median(sizes)) or 1.0 for target, sizes in levels.items()}

    def importance(one: Finding) -> tuple[float, ...]:
        size = one.level / typical[panel.targets[one.series]]
        if one.flag in ("dormant", "short-history"):
            return (1 + (one.flag != "dormant"), one.steps, -size)
        # Bounded, since series in one column may be in different units.
        return (0, -one.surprise * float(np.clip(size, 0.01, 100)) ** 0.5, 0)

    return sorted(findings, key=importance)
