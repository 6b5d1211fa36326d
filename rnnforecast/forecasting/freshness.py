"""Whether the data, and each series in it, is recent enough to forecast from."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd

from rnnforecast.data.calendars.placement import period_ends
from rnnforecast.data.columns.zones import tzinfo
from rnnforecast.data.gridding.activity import last_seen
from rnnforecast.data.times import microseconds
from rnnforecast.errors import GuardError, InputError
from rnnforecast.notices import warn
from rnnforecast.panel import Ints, Panel
from rnnforecast.settings.durations import NEVER, parse_duration

NAMED_SERIES = 5


def check_freshness(
    panel: Panel,
    max_age: str | None,
    *,
    source: str,
    timezone: str | None = None,
    now: datetime | None = None,
) -> None:
    """Trip if the newest value is older than `max_age`; warn of single series that are."""
    if max_age is None or max_age == NEVER:
        return
    if not panel.calendar.has_dates:
        raise InputError(
            f"{source} has no dates, so --max-age cannot tell its age. "
            "Name the date column with --time, or drop --max-age."
        )
    clock = _local_clock(panel, timezone, now)
    series, positions = _last_seen_by(panel, clock)
    if not len(series):
        raise GuardError(
            f"{source} starts in the future, on {panel.calendar.text(panel.starts.min())}, so "
            "--max-age cannot tell its age. Check its dates, and --timezone."
        )
    if panel.running is not None:  # left out of the history, but a sign of life
        positions = np.where(positions == positions.max(), panel.running, positions)
    times = panel.calendar.times(positions)
    assert isinstance(times, pd.DatetimeIndex)
    ages = ((clock if times.tz else clock.tz_localize(None)) - times).total_seconds().to_numpy()
    stale = np.flatnonzero(ages > parse_duration(max_age, option="--max-age").seconds)
    if not len(stale):
        return
    named = stale[np.argsort(ages[stale], kind="stable")[:NAMED_SERIES]]
    dates = panel.calendar.iso(times[named])
    if len(stale) == len(series):
        raise GuardError(
            f"{source} is stale: its last value is for {dates[0]}, {_in_words(ages.min())} ago, "
            f"and --max-age is {max_age}. Check whatever feeds it."
        )
    listed = ", ".join(f"{panel.name(i)} ({d})" for i, d in zip(series[named], dates, strict=True))
    more = f" and {len(stale) - len(named):,} more" if len(stale) > len(named) else ""
    warn(
        "stale-series",
        f"{len(stale):,} of {len(series):,} series had no value in the last {max_age}: "
        f"{listed}{more}. --inactive-after drops series that have stopped for good.",
    )


def is_forecast_past(
    panel: Panel, horizon: int, *, timezone: str | None = None, now: datetime | None = None
) -> bool:
    """Whether even the last period of a forecast from the newest value is already over."""
    calendar = panel.calendar
    if not calendar.has_dates:
        return False
    clock = _local_clock(panel, timezone, now)
    series, positions = _last_seen_by(panel, clock)
    if not len(series):
        return False
    newest = positions.max(keepdims=True)
    if panel.ends.max() <= calendar.position(clock.tz_localize(None)):
        newest = panel.ends.max(keepdims=True)  # a forecast starts after any masked points
    last = newest + calendar.following(newest, horizon)[0].max()
    return bool(period_ends(calendar, last)[0] <= microseconds(pd.DatetimeIndex([clock]))[0])


def last_value_time(
    panel: Panel, *, timezone: str | None = None, now: datetime | None = None
) -> str:
    """The time of the newest value that is not dated in the future, for a message."""
    _, positions = _last_seen_by(panel, _local_clock(panel, timezone, now))
    return panel.calendar.text(positions.max() if len(positions) else panel.ends.max())


def _local_clock(panel: Panel, timezone: str | None, now: datetime | None) -> pd.Timestamp:
    """The present in the data's zone, which is this machine's unless something names one."""
    zone = timezone or panel.calendar.zone
    return pd.Timestamp((now or datetime.now(UTC)).astimezone(tzinfo(zone) if zone else None))


def _last_seen_by(panel: Panel, clock: pd.Timestamp) -> tuple[Ints, Ints]:
    """As `last_seen`, without the values dated after `clock`, which prove nothing of the feed."""
    present = panel.calendar.position(clock.tz_localize(None))
    return last_seen(panel.until(present) if panel.ends.max() > present else panel)


def _in_words(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{round(seconds / size, 1):,g} {unit}"
    return f"{seconds:.0f} seconds"
