"""Add to a panel the drivers that no column holds: dates, events, and related series' drivers."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, product

import numpy as np
import pandas as pd

from rnnforecast.data import Calendar
from rnnforecast.data.cells.dates import DAY
from rnnforecast.drivers.dates import EVENTS, Dates, moments_of
from rnnforecast.drivers.public_holidays import Holiday, places_of
from rnnforecast.drivers.rows import driver_named, points, with_driver_rows
from rnnforecast.drivers.terms import first_values, log_ratios
from rnnforecast.panel import Driver, Floats, Ints, Panel, spans


@dataclass(frozen=True, kw_only=True)
class Related:
    """The mean of a driver over the other series of a group: one offer takes from another."""

    driver: str
    by: str  # the id or static column that the group shares; empty for all series
    relative: bool  # a price counts by its change from the series' first
    least: int  # with fewer of the others in the data, their mean is unknown

    @property
    def name(self) -> str:
        return f"{self.driver} of other series" + f" with the same {self.by}" * bool(self.by)


def groups_of(panel: Panel, by: str) -> Ints:
    """Series of one target that share an id or a static value."""
    static = driver_named(panel, by)
    labels = panel.ids.get(by, static.values if static else np.zeros(len(panel)))
    return pd.factorize(pd.factorize(labels)[0] * len(panel) + pd.factorize(panel.targets)[0])[0]


def related_means(panel: Panel) -> Iterator[Related]:
    """Those worth trying: of offers and prices, where they say more than a series' own do."""
    if panel.is_sample:
        return
    static = [d.name for d in panel.drivers if d.role == "static" and d.categories]
    sizes = {by: np.bincount(groups_of(panel, by)) for by in ("", *panel.ids, *static)}
    # One column for each distinct grouping, in which a typical series has company.
    groupings = {len(counts): by for by, counts in reversed(sizes.items()) if np.median(counts) > 1}
    for driver, by in product(panel.drivers, groupings.values()):
        known = driver.values[~np.isnan(driver.values)]
        if driver.role != "future" or driver.categories or not len(known) or known.min() < 0:
            continue
        # A price holds for some steps at a time, unlike the weather.
        is_price = known.min() > 0 and (np.diff(known) == 0).mean() > 0.25
        if is_price or (known == 0).mean() > 0.3:
            least = max(1, int(np.median(sizes[by])) // 2)
            related = Related(driver=driver.name, by=by, relative=bool(is_price), least=least)
            own, others = _own_and_others(panel, driver, related)
            both = ~np.isnan(own + others)
            if both.any() and (own - others)[both].std() > 0.5 * own[both].std():
                yield related


def with_means(panel: Panel, related: Sequence[Related]) -> Panel:
    """Once added they stay as they are, so series can then be selected."""
    added = [
        Driver(one.name, "future", _own_and_others(panel, driver, one)[1])
        for one in related
        if (driver := driver_named(panel, one.driver)) and not driver_named(panel, one.name)
    ]
    return replace(panel, drivers=(*panel.drivers, *added)) if added else panel


def _own_and_others(panel: Panel, driver: Driver, related: Related) -> tuple[Floats, Floats]:
    (series, index), values = points(np.diff(panel.driver_offsets)), driver.values
    if related.relative:
        values = log_ratios(values, first_values(panel, driver)[series])
    positions = panel.starts[series] + index
    cells = pd.factorize(positions * len(panel) + groups_of(panel, related.by)[series])[0]
    parts = np.nan_to_num(values), ~np.isnan(values)
    total, count = (np.bincount(cells, part)[cells] - part for part in parts)
    return values, total / np.where(count >= related.least, count, np.nan)


def with_dates(
    panel: Panel,
    horizon: int,
    wanted: Container[str] | None,
    *,
    holidays: str | None,
    calendar: bool,
    known: Sequence[Holiday],
    local_weekend: bool,
) -> Panel:
    """With the `wanted` drivers, or all, and rows for every driver a horizon past each end."""
    grid, sizes = panel.calendar, panel.lengths + horizon
    positions = spans(panel.starts, sizes)[0]
    places = places_of(panel, holidays) if holidays else np.full(len(panel), "", object)
    columns: dict[str, Floats] = {}
    categories: dict[str, dict[str, int]] = {}
    shifts = np.zeros(len(panel), np.int64) if panel.day_shifts is None else panel.day_shifts
    kinds = set(zip(places[sizes > 0], shifts[sizes > 0], strict=True)) if grid.has_dates else ()
    for place, shift in sorted(kinds):
        rows = np.repeat((places == place) & (shifts == shift), sizes)
        which, distinct = pd.factorize(positions[rows])
        dates = Dates(grid, distinct, place, known, shift=shift, local_weekend=local_weekend)
        for name, values in chain(
            dates.holiday_columns() if holidays else (),
            dates.calendar_columns() if calendar else (),
            dates.season_columns(),
        ):
            if wanted is not None and name not in wanted:
                continue
            if values.dtype == object:
                codes, labels = pd.factorize(values)
                names = categories.setdefault(name, {})
                values = np.array([*(names.setdefault(n, len(names)) for n in labels), np.nan])[
                    codes
                ]
            columns.setdefault(name, np.full(len(rows), np.nan))[rows] = values[which]
    columns |= _events(panel, grid, sizes, positions, shifts * DAY)
    drivers = (
        Driver(name, "future", values, tuple(categories[name]) if name in categories else None)
        for name, values in columns.items()
    )
    return with_driver_rows(panel, sizes, drivers)


def _events(
    panel: Panel, grid: Calendar, sizes: Ints, positions: Ints, shifts: Ints
) -> dict[str, Floats]:
    """For each name, the share of each step that the event covers."""
    offsets, shares = np.cumsum(sizes) - sizes, dict[str, Floats]()
    places = {key: place for place, key in enumerate(panel.keys)}
    for event in panel.events or ():
        keys = places if event.series is None else event.series
        series = np.array([places[key] for key in keys if key in places], np.int64)
        near = grid.floor(np.array([event.start, event.stop])) + np.array([-2, 4])
        low, high = (near[:, None] - panel.starts[series]).clip(0, sizes[series])
        rows = spans(offsets[series] + low, high - low)[0]
        start, stop = np.add(moments_of(grid, positions[rows]), shifts[series].repeat(high - low))
        covered = (np.minimum(stop, event.stop) - np.maximum(start, event.start)).clip(0)
        if (name := f"{EVENTS} {event.name}") not in shares:
            shares[name] = np.zeros(len(positions))
        shares[name][rows] = np.minimum(shares[name][rows] + covered / (stop - start), 1)
    return shares
