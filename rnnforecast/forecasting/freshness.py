"""Whether the data, and each series in it, is recent enough to forecast from."""

from datetime import UTC, datetime

import numpy as np
import pandas as pd

from rnnforecast.errors import GuardError, InputError
from rnnforecast.notices import warn
from rnnforecast.panel import Ints, Panel
from rnnforecast.settings.durations import parse_duration

NAMED_SERIES = 5


def last_seen(panel: Panel) -> tuple[Ints, Ints]:
    """The series that hold a value, and the grid position of the last one in each."""
    observed = np.flatnonzero(~np.isnan(panel.values))
    before = np.searchsorted(observed, panel.offsets)
    series = np.flatnonzero(np.diff(before))
    return series, panel.starts[series] + observed[before[series + 1] - 1] - panel.offsets[series]


def check_freshness(
    panel: Panel,
    max_age: str | None,
    *,
    source: str,
    timezone: str | None = None,
    now: datetime | None = None,
) -> None:
    """Trip if the newest value is older than `max_age`; warn of single series that are."""
    if max_age is None:
        return
    series, positions = last_seen(panel)
    times = panel.calendar.times(positions)
    if not isinstance(times, pd.DatetimeIndex):
        raise InputError(
            f"{source} has no dates, so --max-age cannot tell its age. "
            "Name the date column with --time, or drop --max-age."
        )
    clock = pd.Timestamp(now or datetime.now(UTC))
    if times.tz is None:
        local = clock.tz_convert(timezone) if timezone else clock.to_pydatetime().astimezone()
        clock = pd.Timestamp(local.replace(tzinfo=None))
    ages = (clock - times).total_seconds().to_numpy()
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


def _in_words(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{round(seconds / size, 1):,g} {unit}"
    return f"{seconds:.0f} seconds"
