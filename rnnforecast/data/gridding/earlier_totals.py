"""Totals for longer periods that come before a series' own rows, as months before days do."""

import numpy as np

from rnnforecast.data.arrays import Bools
from rnnforecast.data.cells.dates import DAY
from rnnforecast.data.gridding.rows import PlacedRows
from rnnforecast.notices import notify
from rnnforecast.panel import Floats
from rnnforecast.wording import counted

_PERIODS = np.array([1 / 24, 1, 7, 30.4, 91.3, 365.25]) * DAY
_MIN_ROWS = 3  # of either kind


def without_earlier_totals(rows: PlacedRows) -> PlacedRows:
    """Leave out evenly spaced first rows that are about as much larger as they are rarer."""
    if not len(rows.gaps.series) or not rows.is_numeric or not rows.calendar.has_dates:
        return rows
    starts_alone = (rows.gaps.ranks == 0) & (rows.gaps.runs_before == 1)
    gaps = rows.gaps.only(rows.gaps.total(starts_alone) > 0)
    # The leading gaps have a single value before each.
    is_longer = gaps.runs_before > 1
    longer_runs = np.cumsum(is_longer)
    leading: Bools = (
        longer_runs == (longer_runs - is_longer)[np.arange(len(is_longer)) - gaps.ranks]
    )
    count, empty = gaps.total(leading), gaps.total(leading * gaps.lengths)
    rest, spacing = gaps.filled - count - 1, 1 + empty / count.clip(1)
    coarse = (count >= _MIN_ROWS) & (rest >= np.maximum(_MIN_ROWS, gaps.empty - empty))
    coarse &= gaps.total(leading & gaps.is_like_earlier(1)) >= 0.6 * (count - 1)
    periods = spacing[coarse, None] * rows.calendar.step_length / _PERIODS
    coarse[coarse] = (np.abs(periods - 1) < 0.15).any(1)
    if not coarse.any():
        return rows
    some = np.flatnonzero(coarse[rows.timeline.series])
    series, values = rows.timeline.series[some], rows.measures[rows.roles.target[0]].values[some]
    values = np.abs(np.nan_to_num(values))
    past_border = rows.grid.cells[some] - (gaps.offsets[:-1] + count + empty)[series]

    def mean(which: Bools, sizes: Floats) -> Floats:
        return np.bincount(series, values * which, len(sizes)) / sizes.clip(1)

    early, late = mean(past_border < 0, count), mean(past_border > 0, rest)
    coarse &= early > late * np.maximum(spacing / 3, 1.8)
    # Totals that are dated at their period's end have one more, next to the first finer row.
    is_total = (past_border < 0) | ((past_border == 0) & (values > np.sqrt(early * late)[series]))
    totals = np.zeros(len(rows.positions), bool)
    totals[some] = coarse[series] & is_total
    if not totals.any():
        return rows
    notify(
        "earlier-totals",
        f"{rows.table.name}: totals for longer periods come first in "
        f"{rows.named(np.flatnonzero(coarse))}. Left out {counted(int(totals.sum()), 'row')} up to "
        f"{rows.calendar.text(rows.positions[totals].max())}; to use them, resample to their "
        "period with --freq and --aggregate sum.",
    )
    return rows.filter(~totals)
