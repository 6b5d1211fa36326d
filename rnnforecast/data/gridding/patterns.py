"""Refuse gaps that follow a pattern: masking them would forecast times that never have a value."""

import numpy as np

from rnnforecast.data.arrays import Bools
from rnnforecast.data.calendars.calendar import Calendar
from rnnforecast.data.cells.dates import DAY, HOUR, MINUTE, SECOND
from rnnforecast.data.gridding.gaps import Gaps
from rnnforecast.data.gridding.rows import PlacedRows
from rnnforecast.errors import InputError
from rnnforecast.panel import Panel
from rnnforecast.wording import quoted

_CHOICES = (
    "Say what a time with no row means: --absent zero (none), --absent last (no change) or "
    "--absent missing (unknown). --freq events takes each row as a step."
)
_UNITS = (("days", DAY), ("hours", HOUR), ("minutes", MINUTE), ("seconds", SECOND))
_BEYOND_CHANCE = 12  # repeats of a gap
_SAMPLE_ROWS = 200_000
_SAMPLE_GAPS = 50_000


def check_for_other_calendars(rows: PlacedRows) -> None:
    """Refuse series whose rows keep to a calendar of their own."""
    gaps, calendar, name = rows.gaps, rows.calendar, rows.table.name
    if not len(gaps.series):
        return
    if _beyond_chance(gaps, gaps.is_coarser, gaps.counts):
        series = np.flatnonzero(gaps.is_coarser)
        first = rows.grid.firsts[series[0]]
        problem = _coarser(name, rows.named(series), gaps, series[0], first, calendar)
        raise InputError(f"{problem} Or keep them together. {_CHOICES}")
    # To ask for days of data that skips weekends is to ask for those gaps.
    sparse = gaps.shares > (0.5 if rows.settings.freq else 0.02)
    # A pattern that matters among very many gaps also shows among those of some of the series.
    sparse &= np.cumsum(gaps.counts * sparse) - gaps.counts <= _SAMPLE_GAPS
    gaps = gaps.only(sparse)
    repeats = gaps.periodic_counts()
    if _beyond_chance(gaps, repeats > 0, repeats):
        series = np.flatnonzero(repeats)
        last = np.searchsorted(gaps.series, series[0], "right") - 1
        raise InputError(
            f"{name}: the calendar is {calendar.name}, but the same times keep lacking a row in "
            f"{rows.named(series)}, last {_span(rows, gaps, last)}. {_CHOICES}"
        )
    year = calendar.steps("1y") if calendar.has_dates else 0
    if not 4 <= year < np.diff(gaps.offsets).max():
        return
    if _beyond_chance(gaps, seasonal := gaps.is_seasonal(year), 0 * repeats):
        series = np.flatnonzero(seasonal)
        last = np.flatnonzero((gaps.series == series[0]) & (gaps.lengths >= year / 6.5))[-1]
        raise InputError(
            f"{name}: the same season of each year has no rows in {rows.named(series)}, last "
            f"{_span(rows, gaps, last)}. {_CHOICES}"
        )


def check_for_coarser_columns(panel: Panel, rows: PlacedRows) -> None:
    """Refuse series that are blank between their values, as a monthly column of a daily table."""
    if not rows.calendar.has_dates:
        return
    gaps = Gaps.of(~np.isnan(panel.values), panel.offsets)
    # A blank says "unknown", so it takes more to doubt it than an absent row.
    is_coarser = (gaps.is_coarser & (gaps.shares > 0.4) & (gaps.counts >= 4)) | gaps.skips_periods
    if _beyond_chance(gaps, is_coarser, gaps.counts):
        series = np.flatnonzero(is_coarser)
        named, first = panel.names(series), panel.starts[series[0]]
        problem = _coarser(rows.table.name, named, gaps, series[0], first, rows.calendar)
        raise InputError(
            f"{problem} Or name the others with --target. If its blank cells are unknown values, "
            "give --absent missing."
        )


def check_for_change_log(rows: PlacedRows) -> None:
    """Refuse readings that seem to be written only when the value changes.

    The signs: few values that never repeat, or a mean that weighting by duration moves far.
    """
    how, share = rows.settings.aggregate, rows.gaps.empty.sum() / rows.grid.size
    if how == "sum" or not (share > (0.2 if how else 0.5) or how == "mean"):
        return
    native = rows.timeline.native_calendar
    for name in rows.roles.target:
        measure, times = rows.measures[name], rows.timeline.times
        some = np.flatnonzero(~np.isnan(measure.values[:_SAMPLE_ROWS]))
        wall, series = times.wall[times.codes[some]], rows.timeline.series[some]
        order = np.lexsort((wall, series))
        wall, series, values = wall[order], series[order], measure.values[some[order]]
        held = (np.diff(series) == 0) & (np.diff(wall) > 0)
        if held.sum() < 20 or held.mean() < 0.5:
            continue
        durations = np.diff(wall)[held]
        if share <= 0.2 and native and np.mean(durations < 1.2 * native.step_length) > 0.8:
            continue  # read at every step, but for nights or weekends
        shares = np.unique(values, return_counts=True)[1] / len(values)
        never_repeats = np.mean(np.diff(values)[held] == 0) < 0.02 and shares @ shares > 0.15
        is_uneven = np.quantile(durations, 0.9) > 1.5 * np.quantile(durations, 0.1)
        sizes = np.bincount(series).clip(1)
        deviations = values - (np.bincount(series, values) / sizes)[series]
        spreads = np.sqrt(np.bincount(series, deviations**2) / sizes)[series]
        scores = (deviations / np.where(spreads > 0, spreads, 1))[:-1][held]
        weights = durations / durations.sum()
        limit = max(0.75, 4 * np.sqrt(weights @ weights))
        is_biased = measure.categories is None and abs(scores @ weights) > limit
        if is_biased or (never_repeats and is_uneven):
            raise InputError(
                f"{rows.table.name}: {quoted(name)} seems to have a row only when it changes. If a "
                "value holds until the next row, give --absent last; if not, --absent missing."
            )


def _beyond_chance(gaps: Gaps, found: Bools, repeats: np.ndarray) -> bool:
    """Among many series with random gaps, a few look regular for a while."""
    others = np.count_nonzero((gaps.counts >= 2) & (gaps.shares >= 0.1) & ~found)
    return bool(found.any() and (found.sum() >= others or repeats[found].max() >= _BEYOND_CHANCE))


def _coarser(file: str, named: str, gaps: Gaps, series: int, first: int, calendar: Calendar) -> str:
    """`first` is the position at which the series starts."""
    recent = np.flatnonzero(gaps.series == series)[-3:]
    before = first + gaps.firsts[recent] - gaps.offsets[series] - 1
    steps = gaps.lengths[recent] + 1
    unit, lengths = "steps", np.asarray(steps, float)
    if calendar.unit == "month" and len(calendar.days) == 1:
        unit, lengths = "months", lengths * calendar.step
    elif calendar.has_dates:
        elapsed = calendar.wall(before + steps) - calendar.wall(before)
        unit, size = next((u for u in _UNITS if elapsed.min() >= 2 * u[1]), _UNITS[-1])
        lengths = elapsed / size
    spacing = " to ".join(dict.fromkeys(f"{n:,.4g}" for n in (lengths.min(), lengths.max())))
    return (
        f"{file}: the latest values of {named} come every {spacing} {unit}, but the calendar that "
        f"fits all rows is {calendar.name}. Forecast each calendar apart, or resample with --freq, "
        "such as monthly, and --aggregate."
    )


def _span(rows: PlacedRows, gaps: Gaps, gap: int) -> str:
    series = gaps.series[gap]
    first = rows.grid.firsts[series] + gaps.firsts[gap] - gaps.offsets[series]
    start, end = map(rows.calendar.text, (first, first + gaps.lengths[gap] - 1))
    return f"on {start}" if start == end else f"from {start} to {end}"
