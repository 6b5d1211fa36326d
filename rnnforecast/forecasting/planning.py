"""Choose the horizon, the seasons and the lookback from the data."""

from rnnforecast.core.forecaster.features import whole_patches
from rnnforecast.core.forecaster.plan import Plan
from rnnforecast.core.forecaster.windows import WindowBuilder
from rnnforecast.drivers.checks import default_horizon
from rnnforecast.errors import InputError
from rnnforecast.notices import notify
from rnnforecast.panel import Panel
from rnnforecast.settings.model import MAX_HORIZON, MAX_LOOKBACK, ForecastSettings

_LONGEST_SEASON = 100_000


def make_plan(panel: Panel, settings: ForecastSettings) -> Plan:
    """Only the calendar decides, never the values, so a plan holds for every cutoff."""
    calendar = panel.calendar
    horizon = _steps(panel, settings.horizon, "--horizon", MAX_HORIZON) or default_horizon(panel)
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
        horizon=horizon, lookback=lookback, seasons=seasons, find_cycles=not settings.season
    )


def window_builder(plan: Plan, panel: Panel, horizon: int | None = None) -> WindowBuilder:
    return WindowBuilder(
        panel=panel,
        lookback=plan.lookback,
        horizon=horizon or plan.horizon,
        seasons=plan.seasons,
        find_cycles=plan.find_cycles,
    )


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
