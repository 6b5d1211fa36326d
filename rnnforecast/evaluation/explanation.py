"""A forecast as parts that add up, each taken from the model that made it."""

from dataclasses import replace

import numpy as np

from rnnforecast.core.forecaster.components import path_levels, steps_needed
from rnnforecast.core.forecaster.constraints import find_limits
from rnnforecast.core.forecaster.forecast import Forecast
from rnnforecast.core.forecaster.windows import Windows, alike
from rnnforecast.core.stats.effects import LARGEST_LOG_EFFECT
from rnnforecast.drivers.adjustment import adjust, stretches
from rnnforecast.drivers.effects import with_related
from rnnforecast.drivers.parts import DriverParts, parts_ahead
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.planning import window_builder
from rnnforecast.forecasting.prediction import RESETS, predict_at
from rnnforecast.panel import Floats, Panel
from rnnforecast.settings.output import IntervalSettings

OWN_NAMES = ("level", "season", "limit", "adjustment", "actual")
LEVEL, SEASON, LIMIT, ADJUSTMENT, ACTUAL = OWN_NAMES
_ROUNDING = 1e-5  # of single precision, relative to the numbers that were added


def split_forecast(
    model: Model,
    panel: Panel,
    forecast: Forecast,
    bounds: IntervalSettings,
    *,
    unadjusted: Floats | None = None,
    threads: int | None = None,
) -> dict[str, Floats]:
    """Parts [series, step] by name, which add up to the point forecast, and are 0 where it is NaN.

    `unadjusted` is the point forecast before a planner's adjustments, if there were any.
    """
    point = forecast.point if unadjusted is None else unadjusted
    path, level = _network_paths(model, panel, forecast, threads)
    drivers = parts_ahead(model.drivers, panel, point.shape[1])
    is_limited = _at_limit(model, panel, point, bounds)
    is_closed = sum(drivers.closed.values(), np.zeros(point.shape)) > 0
    # The forecast itself gives the network's share exactly, unless a limit or a closure hides it.
    baseline = np.where(is_limited | is_closed, path, _without_drivers(point, drivers))
    amounts = drivers.amounts(baseline)
    excess = point - baseline - sum(amounts.values(), np.zeros(point.shape))
    is_limited &= np.abs(excess) > _ROUNDING * np.abs(path).max(axis=1, keepdims=True)

    parts = {LEVEL: level, SEASON: path - level + amounts.pop(SEASON, 0)}
    unused = (driver.name for driver in panel.drivers if driver.role != "static")
    for name, amount in (dict.fromkeys(unused, np.zeros(point.shape)) | amounts).items():
        parts[f"input_{name}" if name in OWN_NAMES else name] = amount
    if is_limited.any() or bounds.min is not None or bounds.max is not None:
        parts[LIMIT] = excess * is_limited
    if panel.discontinued is not None:
        parts = {name: part * ~panel.discontinued[:, None] for name, part in parts.items()}
    if unadjusted is not None:
        parts[ADJUSTMENT] = forecast.point - unadjusted
    parts[LEVEL] = parts[LEVEL] + forecast.point - sum(parts.values())
    return {name: np.where(np.isnan(forecast.point), 0.0, part) for name, part in parts.items()}


def _network_paths(
    model: Model, panel: Panel, forecast: Forecast, threads: int | None
) -> tuple[Floats, Floats]:
    """The network's point forecast with the drivers' effects taken out, and its level."""
    windows, horizon = Windows.at_ends(panel), forecast.point.shape[1]
    takes_mean = np.nansum(np.abs(forecast.point - forecast.mean), axis=1) == 0
    has_resets = forecast.notes == RESETS
    network = replace(model, drivers=model.drivers and replace(model.drivers, effects=None))
    paths, levels = np.zeros((2, len(panel), horizon))
    for steps in stretches(model.drivers, horizon):
        rest = adjust(model.drivers, panel, windows, horizon=horizon, lead=steps.stop).panel
        adjusted = replace(with_related(model.drivers, panel), values=rest.values)
        found = window_builder(model.plan, adjusted, horizon).periods(windows)
        # Resets look like a cycle or a long season, but the network does not see them.
        lag = model.plan.seasons[0] if model.plan.seasons else 0
        found[has_resets] = np.outer(panel.lengths[has_resets] > lag, (lag, 0))
        for rows, both in alike(found):
            periods = tuple(filter(None, both))
            some, length = adjusted.select(rows), steps_needed(periods, horizon)
            builder, ends = window_builder(model.plan, some, length), Windows.at_ends(some)
            own = predict_at(
                network, some, ends, horizon=length, levels=(), point="median", threads=threads
            )
            path = np.nan_to_num(np.where(takes_mean[rows, None], own.mean, own.point))
            paths[rows, steps] = path[:, steps]
            levels[rows, steps] = path_levels(builder, ends, periods, path)[:, steps]
    return paths, levels


def _without_drivers(point: Floats, drivers: DriverParts) -> Floats:
    total = sum(drivers.effects.values(), np.zeros(point.shape))
    if drivers.multiplicative:
        return point / np.exp(total.clip(-LARGEST_LOG_EFFECT, LARGEST_LOG_EFFECT))
    return point - total


def _at_limit(model: Model, panel: Panel, point: Floats, bounds: IntervalSettings) -> np.ndarray:
    is_percentage = np.isin(panel.targets, list(panel.percentages))
    limits = find_limits(window_builder(model.plan, panel), Windows.at_ends(panel), is_percentage)
    floor = limits.floor[:, None] if bounds.min is None else bounds.min
    ceiling = limits.ceiling[:, None] if bounds.max is None else bounds.max
    return (point <= floor) | (point >= ceiling)
