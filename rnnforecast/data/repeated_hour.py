"""The hour that comes twice when clocks go back, where offsets from UTC tell the two apart.

The grid follows the local clock, so it has one point for both, which holds their mean.
"""

import numpy as np
import pandas as pd

from rnnforecast.data.cells.dates import HOUR
from rnnforecast.data.columns.attributes import matching_series
from rnnforecast.data.columns.zones import repeated_and_skipped, tzinfo
from rnnforecast.data.gridding.rows import PlacedRows
from rnnforecast.data.schema import RepeatedHour
from rnnforecast.data.times import stamps
from rnnforecast.panel import Panel


def repeated_hour(rows: PlacedRows, panel: Panel) -> RepeatedHour | None:
    times, calendar = rows.timeline.times, rows.calendar
    if times.offsets is None or not times.zone or not np.ptp(times.offsets):
        return None
    if rows.settings.aggregate or rows.roles.label or panel.states or calendar.step_length > HOUR:
        return None
    twice = np.flatnonzero(repeated_and_skipped(times.wall, times.zone)[0][times.codes])
    owners = matching_series(panel.ids, rows.ids, len(panel))
    found = pd.DataFrame({"owner": rows.timeline.series[twice], "row": twice})
    pairs = found.merge(pd.DataFrame({"owner": owners, "series": np.arange(len(panel))}))
    row, series = pairs["row"].to_numpy(), pairs["series"].to_numpy()
    cells = zip(panel.targets[series], row, strict=True)
    values = np.array([rows.measures[target].values[at] for target, at in cells])
    steps = rows.positions[row] - panel.starts[series]
    kept = ~np.isnan(values + panel.take(series, steps, np.zeros(1, np.int64))[:, 0])
    if not kept.any():
        return None
    codes = times.codes[row[kept]]
    instants = stamps(calendar.wall(rows.positions[row[kept]]) - times.offsets[codes])
    moments = instants.tz_localize("UTC").tz_convert(tzinfo(times.zone))
    points = (panel.offsets[series] + steps)[kept]
    once = ~pd.MultiIndex.from_arrays([points, moments]).duplicated()
    return RepeatedHour(points[once], moments[once], values[kept][once])
