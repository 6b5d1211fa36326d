"""Series that fall silent, end early, or have more gaps than a user would expect."""

from dataclasses import replace

import numpy as np

from rnnforecast.data.arrays import Bools
from rnnforecast.data.calendars.calendar import Calendar
from rnnforecast.data.cells.dates import DAY, WEEK
from rnnforecast.data.gridding.patterns import check_for_coarser_columns
from rnnforecast.data.gridding.rows import PlacedRows
from rnnforecast.notices import notify, warn
from rnnforecast.panel import Floats, Ints, Panel, spans
from rnnforecast.wording import counted, listed


def last_seen(panel: Panel) -> tuple[Ints, Ints]:
    """The series that hold a value, and the grid position of the last one in each."""
    observed = np.flatnonzero(~np.isnan(panel.values))
    before = np.searchsorted(observed, panel.offsets)
    series = np.flatnonzero(np.diff(before))
    return series, panel.starts[series] + observed[before[series + 1] - 1] - panel.offsets[series]


def stopped(panel: Panel) -> Bools:
    """The series that were discontinued before the data's last value, or that hold none."""
    series, last = last_seen(panel)
    result = np.ones(len(panel), bool)
    if len(series):
        cells = panel.offsets[series], last + 1 - panel.starts[series]
        result[series] = is_discontinued(panel.values, *cells, last.max() - last, panel.calendar)
    return result if panel.discontinued is None else result | panel.discontinued


def is_discontinued(
    values: Floats, firsts: Ints, sizes: Ints, silence: Ints, calendar: Calendar
) -> Bools:
    """Whether each run of `values` is followed by more silence than a late report or its own
    gaps explain. Each run ends in a value, and `silence` is in steps."""
    if not calendar.has_dates:
        allowed = calendar.default_horizon
    elif calendar.step_length > WEEK:
        allowed = 3
    else:
        allowed = max(calendar.steps("3d" if calendar.step < DAY else "2w"), 4)
    result = silence > allowed
    if result.any():
        cells, offsets = spans(firsts[result], sizes[result])
        seen = np.flatnonzero(~np.isnan(values[cells]))
        gaps = np.diff(seen, prepend=-1)
        longest = np.maximum.reduceat(gaps, np.searchsorted(seen, offsets[:-1]))
        result[result] = silence[result] > 1.5 * longest
    return result


def without_discontinued(panel: Panel, *, as_zeros: bool) -> Panel:
    """Drop the series that stopped before a common origin, or fill them up to it with zeros.

    With zeros, a total keeps what they added while they ran.
    """
    gone = panel.discontinued
    if gone is None or not gone.any() or gone.all():
        return panel
    fate = "counted as 0 from then on" if as_zeros else "not forecast"
    notify(
        "inactive",
        f"{panel.names(np.flatnonzero(gone))}: stopped long before the data's end, and so {fate} "
        "(--inactive-after).",
    )
    if not as_zeros:
        return panel.select(np.flatnonzero(~gone))
    series, last = last_seen(panel)
    silence = ((panel.ends[series] - last) * gone[series]).astype(np.int64)
    values = panel.values.copy()
    values[spans(panel.offsets[series + 1] - silence, silence)[0]] = 0.0
    return replace(panel, values=values)


def active_series(rows: PlacedRows, owners: Ints, silence: Ints) -> Bools:
    """`silence` is the steps from each series' last row to the data's."""
    span = rows.settings.inactive_after or ""
    active = silence < max(rows.calendar.steps(span), 1)
    if not active.all():
        silent = rows.named(np.unique(owners[~active]))
        notify("inactive", f"Dropped {silent}, silent for {span} or more (--inactive-after).")
    return active


def report_gaps(panel: Panel, rows: PlacedRows, end: int) -> None:
    name = rows.table.name
    if len(early := np.flatnonzero(panel.ends < end)):
        examples = listed([panel.name(i) for i in early[:3]]) + ", ..." * (len(early) > 3)
        notify(
            "ends-early",
            f"The history of {len(early):,} series ({examples}) ends before "
            f"{rows.calendar.text(end)}. Each is forecast from its own end. "
            "See --origin common and --inactive-after.",
        )
    gaps = int(np.count_nonzero(np.isnan(panel.values)))
    if not gaps:
        return
    share = gaps / len(panel.values)
    if not rows.settings.absent and (len(rows.roles.target) > 1 or not rows.observed.all()):
        check_for_coarser_columns(panel, rows)
    is_many = share > 0.5 and not rows.settings.absent
    tell = warn if is_many else notify
    points = counted(gaps, "point")
    hint = " For what comes next, whenever it comes, use --freq events."
    percent = f"{share:.1%}" if share >= 0.001 else "under 0.1%"
    tell(
        "many-gaps" if is_many else "gaps",
        f"{name}: {points} ({percent}) missing, and masked."
        + hint * (panel.states is not None and share > 0.5),
    )
