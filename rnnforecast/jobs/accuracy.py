"""Live accuracy, pooled from the archive's scores."""

import statistics
from typing import Any

from rnnforecast.jobs.archive import Archive

RECENT_TIMES = 7  # or one season, if that is longer
FEWEST_TIMES = 5  # before that, an error says more about luck than about the model

_SCORES = "scores JOIN forecasts f ON f.id = scores.forecast WHERE f.job = ?"
_ALL_TIMES = -1


def live_accuracy(
    archive: Archive, job: str, *, since: str = "", times: int = _ALL_TIMES
) -> dict[str, Any] | None:
    """Over the latest `times` actuals of the forecasts made `since`; None if there are none."""
    [row] = archive.query(
        f"""SELECT count(DISTINCT tick) AS times, sum(scores.points) AS points,
                sum(error) / sum(scores.points) AS mae,
                sum(scaled_error) / sum(scaled_points) AS mase,
                sum(error) / sum(size) AS wape,
                1.0 * sum(inside_80) / sum(scores.points) AS coverage_80,
                1.0 * sum(inside_95) / sum(scores.points) AS coverage_95,
                sum(naive_error) / sum(scores.points) AS naive_mae,
                sum(naive_scaled_error) / sum(scaled_points) AS naive_mase,
                sum(naive_error) / sum(size) AS naive_wape
            FROM {_SCORES} AND made >= ? AND tick IN
                (SELECT DISTINCT tick FROM {_SCORES} ORDER BY tick DESC LIMIT ?)""",
        *(job, since, job, times),
    )
    if not row["times"]:
        return None
    return {
        "times": row["times"],
        "points": row["points"],
        "model": {m: row[m] for m in ("mae", "mase", "wape", "coverage_80", "coverage_95")},
        "seasonal_naive": {m: row[f"naive_{m}"] for m in ("mae", "mase", "wape")},
    }


def usual_mase(archive: Archive, job: str, *, before_times: int) -> float | None:
    """The job's error before its latest actuals: the median over spans of that many times.

    A median, so that an earlier bad spell does not make the next one look ordinary.
    """
    rows = archive.query(
        f"""SELECT sum(scaled_error) / sum(scaled_points) AS mase FROM {_SCORES}
            GROUP BY tick HAVING mase IS NOT NULL ORDER BY tick DESC LIMIT -1 OFFSET ?""",
        *(job, before_times),
    )
    errors = [row["mase"] for row in rows]
    firsts = range(len(errors) - before_times + 1)
    spans = [statistics.fmean(errors[first : first + before_times]) for first in firsts]
    return statistics.median(spans) if spans else None


def surprises(archive: Archive, job: str, *, limit: int) -> list[dict[str, Any]]:
    """Actuals far outside their 95% interval, newest first, each from its latest forecast."""
    rows = archive.query(
        """SELECT series, time, actual, expected AS forecast, lo_95, hi_95, origin, max(f.id) AS id
           FROM surprises JOIN forecasts f ON f.id = surprises.forecast WHERE f.job = ?
           GROUP BY series, tick ORDER BY tick DESC, series LIMIT ?""",
        *(job, limit),
    )
    return [{name: value for name, value in row.items() if name != "id"} for row in rows]
