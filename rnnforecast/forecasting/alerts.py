"""When each series passes its threshold, and errors past a limit."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from rnnforecast.core.forecaster.forecast import Forecast
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.data.gridding.activity import last_seen, stopped
from rnnforecast.drivers.effects import with_related
from rnnforecast.errors import GuardError, InputError
from rnnforecast.forecasting.dependence import FINE_LEVELS
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.prediction import predict_at
from rnnforecast.forecasting.sampling import path_blocks
from rnnforecast.forecasting.totals.groups import holds_levels
from rnnforecast.notices import notify
from rnnforecast.panel import Floats, Panel
from rnnforecast.settings.base import flag
from rnnforecast.settings.guards import AccuracySettings, GuardSettings
from rnnforecast.settings.output import OutputSettings
from rnnforecast.wording import quoted

if TYPE_CHECKING:
    from rnnforecast.forecasting.adjustments import Adjustments

NAMED_SERIES = 10
PATHS = 500
_EARLIEST, _LATEST = 0.1, 0.9  # quantiles of the first-passage time
# Not strftime, whose names follow the locale.
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


class Alert(GuardError):
    """A series is past its threshold or will be. The forecast itself was delivered."""


@dataclass(frozen=True, kw_only=True)
class Crossings:
    """Arrays are [series]. Times are grid positions, and infinite if not within the horizon."""

    threshold: Floats  # NaN for a series that has none
    bound: Floats  # what a forecast must pass: the threshold, or just short of it
    sign: Floats  # 1 for a limit above, -1 below; NaN if there is none or the series is retired
    expected: Floats
    value: Floats  # at that time: observed if `is_past`, otherwise the point forecast
    is_past: np.ndarray
    # The rest come from sample paths.
    earliest: Floats
    latest: Floats
    probability: Floats


def check_thresholds(panel: Panel, forecast: Forecast, settings: GuardSettings) -> None:
    """Trip if a last value or a point forecast is past its threshold, naming the soonest."""
    sides = list(point_crossings(panel, forecast, settings))
    if sides and len(retired := np.flatnonzero(_is_retired(panel, forecast.point.shape[1]))):
        notify("not-watched", f"{panel.names(retired)}: no recent values, so no alerts.")
    if lines := [line for side in sides for line in _described(panel, side)]:
        raise Alert("\n".join(lines))


def point_crossings(
    panel: Panel, forecast: Forecast, settings: GuardSettings
) -> Iterator[Crossings]:
    """For each of the thresholds that are set, from the last values and the point forecast."""
    horizon = forecast.point.shape[1]
    for option, sign in (("alert_above", 1.0), ("alert_below", -1.0)):
        if (given := getattr(settings, option)) is None:
            continue
        threshold, unknown = _thresholds(panel, given, option), np.full(len(panel), np.nan)
        signs = np.where(_is_retired(panel, horizon) | np.isnan(threshold), np.nan, sign)
        last_time, last_value = _last_observed(panel)
        # In a period that is not over, a sum is bound to be low, and only a reading is news.
        if panel.so_far is not None and (sign > 0 or holds_levels(panel)):
            is_news = signs * (panel.so_far - threshold) > 0
            last_time[is_news], last_value[is_news] = panel.running, panel.so_far[is_news]
        is_past = signs * (last_value - threshold) > 0
        # A forecast may stop at zero, so for a series that was never there, reaching it counts.
        runs_out = (threshold == 0) & (
            np.fmin.reduceat(-sign * panel.values, panel.offsets[:-1]) > 0
        )
        bound = np.where(runs_out, -sign * np.finfo(float).tiny, threshold)
        is_beyond = signs[:, None] * (forecast.point - bound[:, None]) > 0
        step = _first_step(is_beyond & panel.calendar.exists_after(panel.ends, horizon))
        at_step = forecast.point[np.arange(len(panel)), np.nan_to_num(step, posinf=0).astype(int)]
        yield Crossings(
            threshold=threshold,
            bound=bound,
            sign=signs,
            expected=np.where(is_past, last_time, panel.ends + 1 + step),
            value=np.where(is_past, last_value, at_step),
            is_past=is_past,
            earliest=unknown,
            latest=unknown,
            probability=unknown,
        )


def path_crossings(
    model: Model,
    panel: Panel,
    forecast: Forecast,
    output: OutputSettings,
    settings: GuardSettings,
    changes: "Adjustments | None",
    *,
    threads: int | None = None,
) -> Crossings:
    """The distribution of each series' first-passage time, from sample paths."""
    sides, horizon = list(point_crossings(panel, forecast, settings)), forecast.point.shape[1]
    reach = predict_at(
        model,
        panel,
        Windows.at_ends(panel),
        horizon=horizon,
        levels=(FINE_LEVELS[0], FINE_LEVELS[-1]),
        minimum=output.min,
        maximum=output.max,
        threads=threads,
    ).quantiles
    reach = changes.apply(reach) if changes else reach
    within_reach = [_is_beyond(side, slice(None), reach).any(axis=(1, 2)) for side in sides]
    near = np.flatnonzero(np.any(within_reach, axis=0))
    steps = np.full((len(sides), len(panel), 3), np.inf)
    shares = np.zeros((len(sides), len(panel)))
    is_wanted = panel.calendar.exists_after(panel.ends, horizon) & ~np.isnan(forecast.point)
    ranks = (np.array([_EARLIEST, 0.5, _LATEST]) * PATHS).astype(int)
    part = with_related(model.drivers, panel).select(near)
    blocks = path_blocks(model, part, output, count=PATHS, horizon=horizon, threads=threads)
    for rows, paths in blocks:
        series = near[rows]
        paths = changes.apply(paths, series) if changes else paths
        paths = np.where(is_wanted[series, :, None], paths, np.nan)
        for index, side in enumerate(sides):
            first = np.sort(_first_step(_is_beyond(side, series, paths)))
            steps[index, series], shares[index, series] = first[:, ranks], (first < np.inf).mean(1)
    times = steps + panel.ends[:, None] + 1
    return soonest([_with_paths(*each) for each in zip(sides, times, shares, strict=True)])


def soonest(sides: Sequence[Crossings]) -> Crossings:
    """For each series, the threshold that it passes first, or else is likelier to pass."""
    a, b = sides[0], sides[-1]
    is_likelier = (b.probability > a.probability) | np.isnan(a.threshold)
    takes_b = np.where(a.expected == b.expected, is_likelier, b.expected < a.expected)
    names = [field.name for field in fields(Crossings)]
    return Crossings(**{n: np.where(takes_b, getattr(b, n), getattr(a, n)) for n in names})


def check_accuracy(
    metrics: Mapping[str, float | None], settings: AccuracySettings, *, subject: str
) -> None:
    """Trip if one of a model's metrics is past its limit. An undefined metric passes."""
    for metric in ("mase", "wape"):
        value, limit = metrics.get(metric), getattr(settings, f"max_{metric}")
        if value is not None and limit is not None and value > limit:
            raise GuardError(
                f"{metric.upper()} {subject} is {value:.3g}, and --max-{metric} is {limit:g}."
            )


def _thresholds(panel: Panel, given: float | str, option: str) -> Floats:
    if not isinstance(given, str):
        return np.full(len(panel), given)
    if given not in panel.attributes:
        raise InputError(
            f"{flag(option)} takes a number or a column, and the data has no column "
            f"{quoted(given)}."
        )
    cells = panel.attributes[given]
    thresholds = pd.to_numeric(pd.Series(cells), errors="coerce").to_numpy(float)
    if len(text := np.flatnonzero(np.isnan(thresholds) & (cells != ""))):
        raise InputError(
            f"{flag(option)}: {quoted(given)} is not a number for {panel.names(text)}. "
            "Give each series a number there, or leave it blank for no alert."
        )
    return thresholds


def _last_observed(panel: Panel) -> tuple[Floats, Floats]:
    """Each series' last grid position with a value, and that value; NaN if it has none."""
    series, positions = last_seen(panel)
    times, values = np.full((2, len(panel)), np.nan)
    times[series] = positions
    values[series] = panel.values[(panel.offsets[:-1] - panel.starts)[series] + positions]
    return times, values


def _is_retired(panel: Panel, horizon: int) -> np.ndarray:
    """Discontinued, or forecast only for times that the data has already passed.

    Numbered steps share no clock, so there a series that ends early is merely younger.
    """
    if not panel.calendar.has_dates:
        return np.zeros(len(panel), bool)
    return stopped(panel) | (panel.ends + horizon < panel.ends.max())


def _is_beyond(side: Crossings, series: np.ndarray | slice, values: Floats) -> np.ndarray:
    shape = (-1, *(1,) * (values.ndim - 1))
    return side.sign[series].reshape(shape) * (values - side.bound[series].reshape(shape)) > 0


def _first_step(is_beyond: np.ndarray) -> Floats:
    return np.where(is_beyond.any(axis=1), is_beyond.argmax(axis=1), np.inf)


def _with_paths(side: Crossings, times: Floats, share: Floats) -> Crossings:
    # Sampling noise must not put the expected time after that of the alert.
    expected = np.minimum(side.expected, times[:, 1])
    return replace(
        side,
        expected=expected,
        earliest=np.where(expected < np.inf, np.minimum(times[:, 0], expected), np.inf),
        latest=np.where(side.is_past, expected, times[:, 2]),
        probability=np.where(side.is_past, 1.0, share) * np.abs(side.sign),
    )


def _described(panel: Panel, side: Crossings) -> Iterator[str]:
    series = np.flatnonzero(side.expected < np.inf)
    if not len(series):
        return
    named = series[np.argsort(side.expected[series], kind="stable")[:NAMED_SERIES]]
    direction = "above" if side.sign[named[0]] > 0 else "below"
    times = panel.own_times(named, panel.calendar.times(side.expected[named].astype(np.int64)))
    for i, time, text in zip(named, times, panel.calendar.iso(times), strict=True):
        when = (
            f"on {_WEEKDAYS[time.day_of_week]} " if isinstance(time, pd.Timestamp) else "at step "
        )
        verb, kind = ("already", "value") if side.is_past[i] else ("expected to be", "forecast")
        place = "at" if side.value[i] == side.threshold[i] else direction
        yield (
            f"{panel.name(i)} is {verb} {place} {side.threshold[i]:,.12g} {when}{text} "
            f"({kind} {side.value[i]:,.6g})."
        )
    if more := len(series) - len(named):
        yield f"{more:,} more series go {direction} their threshold, none sooner."
