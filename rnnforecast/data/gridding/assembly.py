"""From placed rows to a panel: combine, fill, mask, and cut each series to its span."""

from dataclasses import replace

import numpy as np

from rnnforecast.data.arrays import Bools, extremes
from rnnforecast.data.calendars.placement import place
from rnnforecast.data.calendars.time_options import parse_range
from rnnforecast.data.calendars.timeline import day_shifts
from rnnforecast.data.columns.measures import Measure
from rnnforecast.data.gridding.absence import check_for_unwritten_zeros
from rnnforecast.data.gridding.activity import active_series, is_discontinued, report_gaps
from rnnforecast.data.gridding.coverage import correct_short_sums
from rnnforecast.data.gridding.filling import held_values, zero_cells
from rnnforecast.data.gridding.future import FutureRows, continuing, read_future
from rnnforecast.data.gridding.grid import CellGrid, combine
from rnnforecast.data.gridding.patterns import check_for_change_log, check_for_other_calendars
from rnnforecast.data.gridding.periods import history_rows
from rnnforecast.data.gridding.repeats import check_repeats
from rnnforecast.data.gridding.rows import PlacedRows
from rnnforecast.errors import InputError
from rnnforecast.notices import notify, warn
from rnnforecast.panel import Driver, Floats, Ints, Panel, spans
from rnnforecast.wording import counted, listed, quoted


def assemble(rows: PlacedRows) -> Panel:
    roles, settings = rows.roles, rows.settings
    if not rows.observed.any():
        empty = listed(roles.target or roles.past)
        raise InputError(f"{rows.table.name}: there are no values in {empty}.")
    history, running = history_rows(rows)
    grid, series = rows.grid, rows.timeline.series
    firsts, lasts = grid.firsts, grid.firsts + np.diff(grid.offsets) - 1
    end = int(lasts.max() if history.all() else rows.positions[history].max())
    end = end if rows.all_times is None else int(rows.all_times[-1])
    if grid.has_repeats and not settings.aggregate:
        check_repeats(rows, grid)
    if not rows.absent and not roles.label:
        check_for_other_calendars(rows)
        check_for_change_log(rows)
        check_for_unwritten_zeros(rows)
    futures: list[FutureRows] = []
    if rows.absent in ("zero", "last") or settings.origin == "common":
        lasts = np.maximum(lasts, end)
    if settings.future_data or rows.uncut:
        ends = extremes(series[history], rows.positions[history], len(firsts))[1]
        futures += read_future(rows, np.maximum(ends, firsts - 1))
    for future in futures:
        np.maximum.at(lasts, future.series, future.positions)
    if (lasts - firsts + 1).sum() > grid.size:
        grid = rows.grid_between(firsts, lasts)

    targets = [_target(rows, grid, name, history, end) for name in roles.target]
    owners, which, starts, stops = _series(rows, grid, targets, history, end)
    discontinued = None
    if settings.origin == "common" and not roles.label:
        silence = grid.offsets[owners] + end + 1 - grid.firsts[owners] - stops
        if not settings.inactive_after:
            runs = np.concatenate(targets), which * grid.size + starts, stops - starts
            discontinued = is_discontinued(*runs, silence, rows.calendar)
        stops = stops + silence
    # Masking comes after the extents are taken, so that it shortens no series.
    if settings.aggregate == "sum" and settings.absent != "zero" and grid.has_repeats:
        named = zip(roles.target, targets, strict=True)
        targets = [correct_short_sums(rows, grid, name, sums, history) for name, sums in named]
    if (masked := _excluded(rows, grid)) is not None:
        targets = [np.where(masked, np.nan, values) for values in targets]
    channels = dict(zip(roles.target, targets, strict=True)) if roles.label else {}
    names = roles.label or roles.target
    if roles.label:
        targets = [_collect(rows, grid, rows.measures[names[0]], "mean")]
    values = targets[0] if len(targets) == 1 else np.concatenate(targets)
    offsets = np.concatenate([[0], np.cumsum(stops - starts)])
    if offsets[-1] < len(values) or len(targets) > 1:
        values = values[spans(which * grid.size + starts, stops - starts)[0]]
    shifts = day_shifts(rows.timeline, rows.calendar)
    panel = Panel(
        values=values,
        offsets=offsets,
        starts=grid.firsts[owners] + starts - grid.offsets[owners],
        calendar=rows.calendar,
        time_name=roles.time[0] if len(roles.time) == 1 else "time",
        ids={name: column[owners] for name, column in rows.ids.items()},
        targets=np.array(names, object)[which],
        states=rows.measures[names[0]].categories,
        day_shifts=None if shifts is None else shifts[owners],
        discontinued=discontinued,
        is_summed=settings.aggregate == "sum",
        running=running,
        so_far=None if running is None else _values_at(rows, running)[which, owners],
    )
    if not roles.label:
        report_gaps(panel, rows, end)
    return _with_drivers(panel, rows, grid, (owners, starts, stops), channels, futures)


def _collect(rows: PlacedRows, grid: CellGrid, measure: Measure, how: str) -> Floats:
    how = how if measure.categories is None else "last"
    order = np.argsort(rows.wall, kind="stable") if how == "last" and grid.has_repeats else None
    return grid.collect(measure.values, how, order)


def _values_at(rows: PlacedRows, position: int) -> Floats:
    """[target, series]."""
    at = np.flatnonzero(rows.positions == position)
    series, order = rows.timeline.series[at].astype(np.int64), np.argsort(rows.wall[at])
    how, count = rows.settings.aggregate or "mean", rows.series_count
    columns = (rows.measures[name].values[at] for name in rows.roles.target)
    return np.array([combine(series, values, count, how, order) for values in columns])


def _target(rows: PlacedRows, grid: CellGrid, name: str, history: Bools, end: int) -> Floats:
    measure, settings = rows.measures[name], rows.settings
    if measure.categories is not None and (
        settings.aggregate not in (None, "last") or rows.absent == "zero"
    ):
        raise InputError(
            f"{quoted(name)} holds text: it takes only --aggregate last, and no zeros."
        )
    if rows.absent == "last":
        if settings.aggregate == "sum":
            raise InputError("--absent last is for levels: use --aggregate mean, max or last.")
        return held_values(rows, grid, measure.values, history, end)
    if not history.all():
        measure = measure.masked(~history)
    values = _collect(rows, grid, measure, settings.aggregate or "mean")
    if rows.absent == "zero":
        values[zero_cells(rows, grid, history, end)] = 0.0
    return values


def _series(
    rows: PlacedRows, grid: CellGrid, targets: list[Floats], history: Bools, end: int
) -> tuple[Ints, Ints, Ints, Ints]:
    """For each series of the panel: its id, its target, its first cell and its stop."""
    count, names = rows.series_count, rows.roles.target
    if rows.roles.label:
        return np.arange(count), np.zeros(count, np.int64), *grid.extents(grid.occupied)
    extents = np.array([grid.extents(~np.isnan(values)) for values in targets])
    starts, stops = (extents[:, side].T.ravel() for side in (0, 1))
    owners, which = np.divmod(np.arange(count * len(names)), len(names))
    kept = stops > starts
    _report_empty(rows, kept.reshape(count, -1))
    if rows.settings.inactive_after:
        last_cells = stops
        if rows.absent in ("zero", "last"):
            last_cells = grid.extents(np.isin(np.arange(grid.size), grid.cells[history]))[1][owners]
        last = grid.firsts[owners] + last_cells - 1 - grid.offsets[owners]
        kept &= active_series(rows, owners, np.where(kept, end - last, 0))
    return owners[kept], which[kept], starts[kept], stops[kept]


def _report_empty(rows: PlacedRows, filled: Bools) -> None:
    """`filled` is [id, target]."""
    name = rows.table.name
    if blank := [target for i, target in enumerate(rows.roles.target) if not filled[:, i].any()]:
        notify("empty-target", f"{name}: skipped {listed(blank)}, with no values.")
    if len(empty := np.flatnonzero(~filled[:, filled.any(0)].all(1))):
        notify(
            "empty-series",
            f"{name}: skipped series with no values.",
            f"({rows.named(empty)})",
        )


def _excluded(rows: PlacedRows, grid: CellGrid) -> Bools | None:
    calendar = rows.calendar
    if not rows.settings.exclude and rows.flagged is None:
        return None
    masked = np.zeros(grid.size, bool)
    if rows.flagged is not None:
        masked[grid.cells[rows.flagged]] = True
    for text in rows.settings.exclude:
        ends = np.array(parse_range(text, calendar.has_dates, calendar.zone))
        if calendar.labels:  # every period that the stretch touches
            positions, on = place(calendar, ends)
            first, last = positions + [not on[0], 0]  # noqa: RUF005
        else:
            first, last = calendar.floor(ends - [1, 0]) + [1, 0]  # noqa: RUF005
        inside = (grid.positions >= first) & (grid.positions <= last)
        if not inside.any():
            notify("excluded", f"--exclude {quoted(text)} matches no time in {rows.table.name}.")
        masked |= inside
    if masked[grid.cells[rows.observed]].all():
        raise InputError(f"{rows.table.name}: --exclude and --exclude-when leave no values.")
    if masked.any():
        notify("excluded", f"Masked {counted(int(masked.sum()), 'point')}, as asked.")
    return masked


def _with_drivers(
    panel: Panel,
    rows: PlacedRows,
    grid: CellGrid,
    extents: tuple[Ints, Ints, Ints],
    channels: dict[str, Floats],
    futures: list[FutureRows],
) -> Panel:
    roles, (owners, starts, stops) = rows.roles, extents
    drivers, offsets = [], panel.driver_offsets
    if channels or roles.future or roles.past or roles.static:
        sizes = (grid.offsets[owners + 1] if roles.future else stops) - starts
        cells, offsets = spans(starts, sizes)
        ahead = cells >= np.repeat(stops, sizes)
        for name, values in channels.items():
            drivers.append(Driver(name, "past", values[cells], rows.measures[name].categories))
        for name in roles.future:
            measure = _driver(rows, grid, name, futures)
            drivers.append(Driver(name, "future", measure.values[cells], measure.categories))
        for name in roles.past:
            measure = _driver(rows, grid, name, [])
            values = np.where(ahead, np.nan, measure.values[cells])
            drivers.append(Driver(name, "past", values, measure.categories))
    for name in roles.static:
        values = _static(rows, name)[owners]
        drivers.append(Driver(name, "static", values, rows.measures[name].categories))
    return replace(panel, drivers=tuple(drivers), driver_offsets=offsets)


def _driver(rows: PlacedRows, grid: CellGrid, name: str, futures: list[FutureRows]) -> Measure:
    measure = rows.measures[name]
    measure = replace(measure, values=_collect(rows, grid, measure, "mean"))
    for future in (future for future in futures if name in future.measures):
        given = continuing(future.measures[name], measure.categories)
        cells = (grid.offsets[:-1] - grid.firsts)[future.series] + future.positions
        how = "mean" if given.categories is None else "last"
        ahead = combine(cells, given.values, grid.size, how)
        measure = Measure(np.where(np.isnan(ahead), measure.values, ahead), given.categories)
    return measure


def _static(rows: PlacedRows, name: str) -> Floats:
    values, series = rows.measures[name].values, rows.timeline.series.astype(np.int64)
    latest = combine(series, values, rows.series_count, "last", np.argsort(rows.positions))
    if len(changing := np.unique(series[(values != latest[series]) & ~np.isnan(values)])):
        warn(
            "static-changes",
            f"--static {quoted(name)} changes within {rows.named(changing)}, so its last value is "
            "used. A column that changes belongs under --future or --past.",
        )
    return latest
