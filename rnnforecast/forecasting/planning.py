"""Choose the horizon, the seasons and the lookback from the data."""

import numpy as np

from rnnforecast.core.forecaster.dates import GridDays, calendar_keys
from rnnforecast.core.forecaster.features import whole_patches
from rnnforecast.core.forecaster.plan import Plan
from rnnforecast.core.forecaster.sizes import ENCODED
from rnnforecast.core.forecaster.windows import WindowBuilder
from rnnforecast.drivers.checks import default_horizon
from rnnforecast.errors import InputError
from rnnforecast.forecasting.horizon import count_steps
from rnnforecast.notices import notify
from rnnforecast.panel import Panel
from rnnforecast.settings.model import MAX_LOOKBACK, ForecastSettings

_LONGEST_SEASON = 100_000
_MOST_DATED_STEPS = 20_000_000
_DAY = 86_400_000_000  # in microseconds


def make_plan(panel: Panel, settings: ForecastSettings) -> Plan:
    """Only the calendar decides, never the values, so a plan holds for every cutoff."""
    calendar = panel.calendar
    horizon = count_steps(panel, settings.horizon or default_horizon(panel))
    seasons = _seasons(panel, settings.season) if settings.season else calendar.seasons[:2]
    lookback = _steps(panel, settings.lookback, "--lookback", MAX_LOOKBACK)
    lookback = lookback or _usual_lookback(seasons, horizon, is_coarse=len(calendar.seasons) == 1)

    chosen = []
    if settings.horizon is None:
        chosen.append(f"a horizon of {horizon:,} steps (--horizon)")
    if not settings.season:
        lengths = " and ".join(f"{round(season, 2):g}" for season in seasons)
        named = f"season{'s' * (len(seasons) > 1)} of {lengths} steps, or " if seasons else ""
        chosen.append(f"{named}any clear cycle that a series has (--season)")
    if settings.lookback is None:
        chosen.append(f"a lookback of up to {lookback} steps (--lookback)")
    if chosen:
        notify("plan", f"Using {'; '.join(chosen)}.")
    return Plan(
        horizon=horizon,
        lookback=lookback,
        seasons=seasons,
        find_cycles=not settings.season,
        encoded=ENCODED if settings.lookback is None else 0,
    )


def window_builder(plan: Plan, panel: Panel, horizon: int | None = None) -> WindowBuilder:
    return WindowBuilder(
        panel=panel,
        lookback=plan.lookback,
        horizon=horizon or plan.horizon,
        seasons=plan.seasons,
        find_cycles=plan.find_cycles,
        dates=dates_of(panel, horizon or plan.horizon),
        encoded=plan.encoded,
    )


def dates_of(panel: Panel, horizon: int) -> GridDays | None:
    """None unless weeks are whole numbers of steps, and some series can show a date's effect."""
    calendar = panel.calendar
    if not calendar.has_dates or not len(panel):
        return None
    week, first = calendar.steps("1w"), int(panel.starts.min())
    if np.diff(calendar.wall(np.array([first, first + week])))[0] != 7 * _DAY:
        return None
    # Whole months on both sides.
    first, stop = first - 6 * week, int(panel.ends.max()) + whole_patches(horizon) + 6 * week
    if not calendar_keys(week, int(panel.lengths.max())) or stop - first > _MOST_DATED_STEPS:
        return None
    return GridDays(first, calendar.wall(np.arange(first, stop)) // _DAY, week)


def _usual_lookback(seasons: tuple[float, ...], horizon: int, *, is_coarse: bool) -> int:
    """Weeks, months and quarters get a shorter one: what a series did years ago misleads."""
    if is_coarse and seasons:
        steps = max(32, min(round(7 * seasons[0]), 112), 3 * horizon)
    else:
        steps = max(192, min(round(14 * seasons[0]), 336) if seasons else 0, 4 * horizon)
    return whole_patches(min(steps, 512))


def _steps(panel: Panel, span: int | str | None, option: str, limit: int) -> int | None:
    if span is None:
        return None
    steps = panel.calendar.steps(span)
    if steps > limit:
        raise InputError(f"{option} {span} is {steps:,} steps; the limit is {limit:,}.")
    return steps


def _seasons(panel: Panel, spans: tuple[float | str, ...]) -> tuple[float, ...]:
    lengths = set()
    for span in spans:
        length = span if isinstance(span, float) else float(panel.calendar.steps(span))
        if isinstance(span, str):  # "1y" is 365.25 days, which a count of steps would round
            length = next((s for s in panel.calendar.seasons if abs(s - length) < 1), length)
        if 1 < length < 2 or length > _LONGEST_SEASON:
            raise InputError(
                f"--season {span}: a season is 2 to {_LONGEST_SEASON:,} steps long, or 1 for none."
            )
        lengths.add(length)
    lengths.discard(1)
    if len(lengths) > 2:
        raise InputError("--season can be given twice at most. Keep the two strongest cycles.")
    return tuple(sorted(lengths))
