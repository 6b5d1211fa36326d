"""Archive each forecast, and score it as its actuals arrive.

A forecast is one compressed blob of arrays, not a row for each point, so that a night with a
million points takes a second. Its scores are sums for each forecast time, which SQL can pool.
"""

import math
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rnnforecast.data.gridding.activity import last_seen
from rnnforecast.jobs import blobs
from rnnforecast.jobs.archive import Archive
from rnnforecast.jobs.snapshot import series_keys
from rnnforecast.metrics.baselines import seasonal_naive
from rnnforecast.metrics.errors import naive_scale, scaled_errors
from rnnforecast.notices import notify, warn
from rnnforecast.output.tables import Prediction
from rnnforecast.panel import Floats, Ints, Panel
from rnnforecast.settings.output import OutputSettings

MAX_POINTS = 10_000_000  # in one forecast: SQLite holds a gigabyte in a blob
SURPRISES_KEPT = 20  # for each forecast
# Beyond the 95% interval by this share of its width: about four standard deviations.
_SURPRISE_WIDTHS = 0.5


@dataclass(frozen=True, kw_only=True)
class ArchivedForecast:
    """An archived forecast. Arrays are [series, step] unless marked."""

    series: list[str]
    times: list[str]  # the distinct forecast times, ascending
    ticks: Ints  # [time]: the same as numbers
    when: Ints  # an index into both
    forecast: Floats
    lo_80: Floats
    hi_80: Floats
    lo_95: Floats
    hi_95: Floats
    seasonal_naive: Floats
    scale: Floats  # [series]: what MASE divides by
    unadjusted: Floats | None = None
    day_shifts: Ints | None = None  # [series]: as in `Panel`

    @cached_property
    def own_times(self) -> np.ndarray:
        """As text, on the weekday or the day of the month that each series keeps."""
        times = np.array(self.times, object)[self.when]
        if self.day_shifts is None:
            return times
        days = times.astype("U10").astype("M8[D]") + self.day_shifts[:, None]
        clocks = np.array([time[10:] for time in self.times], object)[self.when]
        return np.asarray(days.astype(str).astype(object) + clocks)

    @property
    def by_model(self) -> Floats:
        """What is scored, so that a planner's bad override does not retrain a good model."""
        return self.forecast if self.unadjusted is None else self.unadjusted


def _ticks(times: pd.Index) -> Ints:
    """Microseconds since 1970, or millionths of a step number: the same on any calendar."""
    if isinstance(times, pd.DatetimeIndex):
        return times.as_unit("us").astype("int64").to_numpy()
    return np.rint(times.to_numpy(float) * 1e6).astype(np.int64)


def archivable(prediction: Prediction, naive_lag: int) -> bytes:
    """All of the forecast, or an even sample of its series if that is too large."""
    panel, forecast = prediction.panel, prediction.forecast
    every = math.ceil(prediction.steps.size / MAX_POINTS)
    if every > 1:
        notify(
            "too-large-to-archive",
            f"The forecast has {prediction.steps.size:,} points and the archive takes "
            f"{MAX_POINTS:,}, so one series in {every:,} is archived and scored.",
        )
    arrays = {name: forecast.quantile(p) for name, p in OutputSettings().columns.items()}
    arrays["forecast"] = forecast.point
    arrays["seasonal_naive"] = seasonal_naive(panel, forecast.point.shape[1], naive_lag)
    if prediction.unadjusted is not None:
        arrays["unadjusted"] = np.where(np.isnan(forecast.point), np.nan, prediction.unadjusted)
    times = prediction.times.unique().sort_values()
    points = ArchivedForecast(
        series=series_keys(panel)[::every].tolist(),
        times=panel.calendar.iso(times).tolist(),
        ticks=_ticks(times),
        when=times.get_indexer(prediction.times).reshape(prediction.steps.shape)[::every],
        scale=naive_scale(panel, naive_lag)[::every],
        day_shifts=None if panel.day_shifts is None else panel.day_shifts[::every],
        **{name: prediction.at_real_times(values)[::every] for name, values in arrays.items()},
    )
    return blobs.pack(vars(points))


def store(archive: Archive, job: str, blob: bytes, *, origin: str, model: str, now: str) -> None:
    """The same model at the same origin replaces its earlier forecast, if that differs."""
    key = {"job": job, "origin": origin, "model": model}
    same = "SELECT 1 FROM forecasts WHERE job = ? AND origin = ? AND model = ? AND points = ?"
    if not archive.query(same, *key.values(), blob):
        archive.put("forecasts", [key | {"made": now, "points": blob}])


def settle_open_forecasts(archive: Archive, job: str) -> None:
    """Score them no further, as when the actuals are now in other units."""
    with archive.transaction():
        archive.query("UPDATE forecasts SET settled = 1 WHERE job = ?", job)


def score_open_forecasts(archive: Archive, job: str, panel: Panel) -> None:
    """Score again each time, since late rows and corrections change the latest actuals."""
    waiting = archive.query("SELECT id FROM forecasts WHERE job = ? AND NOT settled", job)
    if not waiting:
        return
    actuals = _Actuals(panel)
    changed, settled = {}, []
    for identity, points, before in _read(archive, [row["id"] for row in waiting]):
        actual = actuals.of(points)
        if not np.array_equal(actual, before, equal_nan=True):
            changed[identity] = {
                "actuals": [{"points": blobs.pack({"actual": actual})}],
                "scores": list(_scores(points, actual)),
                "surprises": list(_surprises(points, actual)),
            }
        if actuals.has_moved_past(points):
            settled.append(identity)
    with archive.transaction():  # Only now, since jobs running beside this one wait for it.
        for identity, tables in changed.items():
            for table, rows in tables.items():
                archive.query(f"DELETE FROM {table} WHERE forecast = ?", identity)
                archive.put(table, ({"forecast": identity, **row} for row in rows))
        for identity in settled:
            archive.query("UPDATE forecasts SET settled = 1 WHERE id = ?", identity)


def last_forecast(archive: Archive, job: str, panel: Panel, positions: Ints) -> Floats:
    """[series, position], from the newest archived forecast; NaN where that has no value."""
    newest = archive.query("SELECT id FROM forecasts WHERE job = ? ORDER BY id DESC LIMIT 1", job)
    values = np.full((len(panel), len(positions)), np.nan)
    for _, points, _ in _read(archive, [row["id"] for row in newest]):
        rows = _places(series_keys(panel), np.arange(len(panel))).reindex(points.series).to_numpy()
        wanted = _places(_ticks(panel.calendar.times(positions)), np.arange(len(positions)))
        columns = wanted.reindex(points.ticks).to_numpy()[points.when]
        series, step = np.nonzero(~np.isnan(rows[:, None] + columns))
        at = rows[series].astype(np.int64), columns[series, step].astype(np.int64)
        values[at] = points.forecast[series, step]
    return values


def archived_tables(archive: Archive, job: str) -> Iterator[pd.DataFrame]:
    """Each archived forecast of a job, oldest first, with the actuals that have arrived."""
    sql = "SELECT id, origin, model, made FROM forecasts WHERE job = ? ORDER BY id"
    rows = {row.pop("id"): row for row in archive.query(sql, job)}
    values = ("forecast", *OutputSettings().columns, "seasonal_naive")
    for identity, points, actual in _read(archive, list(rows)):
        table = pd.DataFrame(
            {"job": job, "series": np.repeat(points.series, actual.shape[1])}
            | {"time": points.own_times.ravel()}
            | {name: getattr(points, name).ravel() for name in values}
            | {"actual": actual.ravel(), **rows[identity]}
        )
        if points.unadjusted is not None:
            table["unadjusted"] = points.unadjusted.ravel()
        yield table.dropna(subset="forecast")


class _Actuals:
    """Looks up a panel's values by series name and tick."""

    def __init__(self, panel: Panel) -> None:
        self._panel = panel
        self._series = _places(series_keys(panel), np.arange(len(panel)))
        grid = np.arange(panel.starts.min(), last_seen(panel)[1].max() + 1)
        grid = grid[panel.calendar.exists(grid)]
        self._positions = _places(_ticks(panel.calendar.times(grid)), grid)

    def of(self, points: ArchivedForecast) -> Floats:
        series = self._series.reindex(points.series).to_numpy()
        positions = self._positions.reindex(points.ticks).to_numpy()[points.when]
        known = ~np.isnan(series)
        rows = series[known].astype(np.int64)
        index = np.nan_to_num(positions[known] - self._panel.starts[rows, None], nan=-1)
        actual = np.full(points.when.shape, np.nan)
        actual[known] = self._panel.take(rows, np.zeros_like(rows), index.astype(np.int64))
        return actual

    def has_moved_past(self, points: ArchivedForecast) -> bool:
        """Whether the data runs a further horizon beyond the forecast's end."""
        return (self._positions.index > points.ticks[-1]).sum() >= points.when.shape[1]


def _places(keys: np.ndarray, places: Ints) -> pd.Series:
    lookup = pd.Series(places, index=keys, dtype=float)
    return lookup[~lookup.index.duplicated()]


def _read(
    archive: Archive, identities: list[int]
) -> Iterator[tuple[int, ArchivedForecast, Floats]]:
    sql = """SELECT origin, f.points, a.points AS actuals
             FROM forecasts f LEFT JOIN actuals a ON a.forecast = f.id WHERE f.id = ?"""
    for identity in identities:
        for row in archive.query(sql, identity):
            try:
                points = ArchivedForecast(**blobs.unpack(row["points"]))
                nothing = np.full(points.when.shape, np.nan)
                actual = blobs.unpack(row["actuals"])["actual"] if row["actuals"] else nothing
            except zlib.error:
                with archive.transaction():
                    archive.query("DELETE FROM forecasts WHERE id = ?", identity)
                message = f"The archived forecast from {row['origin']} is damaged and is left out."
                warn("damaged-archive", message)
                continue
            yield identity, points, actual


def _scores(points: ArchivedForecast, actual: Floats) -> Iterator[dict[str, Any]]:
    error, naive_error = np.abs(actual - points.by_model), np.abs(actual - points.seasonal_naive)
    scored = np.isfinite(error + naive_error)
    scaled, naive_scaled = (
        scaled_errors(actual, each, points.scale)
        for each in (points.by_model, points.seasonal_naive)
    )
    terms = {
        "points": scored,
        "size": np.abs(actual),
        "error": error,
        "naive_error": naive_error,
        "scaled_points": np.isfinite(scaled),
        "scaled_error": np.nan_to_num(scaled),
        "naive_scaled_error": np.nan_to_num(naive_scaled),
        "inside_80": (points.lo_80 <= actual) & (actual <= points.hi_80),
        "inside_95": (points.lo_95 <= actual) & (actual <= points.hi_95),
    }
    sums = {name: np.bincount(points.when[scored], term[scored]) for name, term in terms.items()}
    for time in np.flatnonzero(sums["points"]):
        yield {"tick": int(points.ticks[time])} | {n: float(s[time]) for n, s in sums.items()}


def _surprises(points: ArchivedForecast, actual: Floats) -> Iterator[dict[str, Any]]:
    beyond = np.maximum(actual - points.hi_95, points.lo_95 - actual).ravel()
    # A constant series has an interval of no width, and rounding alone is no surprise.
    width = np.maximum(points.hi_95 - points.lo_95, 1e-6 * np.abs(actual) + 1e-12).ravel()
    far = np.flatnonzero(beyond > _SURPRISE_WIDTHS * width)
    for index in far[np.argsort(-beyond[far] / width[far])[:SURPRISES_KEPT]]:
        at = np.unravel_index(index, actual.shape)
        yield {
            "series": points.series[at[0]],
            "time": points.own_times[at],
            "tick": int(points.ticks[points.when[at]]),
            "actual": float(actual[at]),
            "expected": float(points.forecast[at]),
            "lo_95": float(points.lo_95[at]),
            "hi_95": float(points.hi_95[at]),
        }
