"""From a model and a panel to calibrated, bounded forecasts."""

from collections.abc import Sequence
from functools import partial
from statistics import NormalDist

import numpy as np

from rnnforecast.core.forecaster.accumulation import forecast_without_resets
from rnnforecast.core.forecaster.constraints import find_limits
from rnnforecast.core.forecaster.forecast import Forecast
from rnnforecast.core.forecaster.inference import QuantileForecast, forecast_windows
from rnnforecast.core.forecaster.readout import NORMAL_SCORES
from rnnforecast.core.forecaster.sizes import MEDIAN
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.drivers.adjustment import Adjustment, adjust, stretches
from rnnforecast.drivers.effects import with_related
from rnnforecast.errors import InputError
from rnnforecast.forecasting.calibration import calibrate
from rnnforecast.forecasting.horizon import count_steps
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.planning import window_builder
from rnnforecast.notices import notify
from rnnforecast.panel import Floats, Ints, Panel

USUAL_LEVELS = (0.025, 0.1, 0.9, 0.975)
CONSTANT = "one value in the history: repeated"
RESETS = "resets in the history: forecast as if there were no more"


def horizon_steps(model: Model, panel: Panel, horizon: int | str | None) -> int:
    """The model's horizon unless one is given."""
    return count_steps(panel, horizon or model.plan.horizon)


def predict(
    model: Model,
    panel: Panel,
    *,
    horizon: int | None = None,
    levels: Sequence[float] = USUAL_LEVELS,
    point: str = "auto",
    minimum: float | None = None,
    maximum: float | None = None,
    threads: int | None = None,
) -> Forecast:
    """Forecast past the end of each series, and say what deserves a second look."""
    horizon = horizon or model.plan.horizon
    forecast = predict_at(
        model,
        panel,
        Windows.at_ends(panel),
        horizon=horizon,
        levels=levels,
        point=point,
        minimum=minimum,
        maximum=maximum,
        threads=threads,
    )
    if len(empty := np.flatnonzero(np.isnan(forecast.point).any(axis=1))):
        raise InputError(f"{panel.name(empty[0])} has no values to forecast from.")
    _remark(model, panel, forecast)
    return forecast


def predict_at(
    model: Model,
    panel: Panel,
    windows: Windows,
    *,
    horizon: int | None = None,
    levels: Sequence[float] = USUAL_LEVELS,
    point: str = "auto",
    minimum: float | None = None,
    maximum: float | None = None,
    threads: int | None = None,
) -> Forecast:
    """One row for each window, made from what was known at its cut alone; NaN if it has no past.

    A future driver with no value counts as usual; a measure first keeps its last value a while.
    """
    if model.drivers is not None and len(windows) < len(panel):
        series, among = np.unique(windows.series, return_inverse=True)
        panel = with_related(model.drivers, panel).select(series)
        windows = Windows(among, windows.cuts)
    builder = window_builder(model.plan, panel, horizon)
    shape, levels = (len(windows), builder.horizon), tuple(sorted(levels))
    forecast = Forecast(
        point=np.empty(shape),
        mean=np.empty(shape),
        levels=levels,
        quantiles=np.moveaxis(np.empty((len(levels), *shape)), 0, -1),  # read a level at a time
        notes=np.full(len(windows), "", object),
        is_intermittent=np.zeros(len(windows), bool),
    )
    is_percentage = np.isin(panel.targets, list(panel.percentages))[windows.series]
    wants_mean = point == "mean" or (point == "auto" and model.settings.loss == "mse")

    def deliver(adjustment: Adjustment, steps: slice, rows: Ints, block: QuantileForecast) -> None:
        grid = adjustment.restore(block.quantiles, windows[rows])
        mean = adjustment.restore(block.mean, windows[rows])
        limits = find_limits(builder, windows[rows], is_percentage[rows])
        counts, ticks = limits.tick > 0, limits.tick[limits.tick > 0, None, None]
        if model.calibration is not None:
            # Whole counts overshoot any coverage, and calibration would answer by narrowing.
            grid, uncalibrated = calibrate(grid, model.calibration), grid
            grid[counts] = uncalibrated[counts]
        limits.impose(grid, mean)
        floor = limits.floor[:, None] if minimum is None else np.array([[minimum]])
        ceiling = limits.ceiling[:, None] if maximum is None else np.array([[maximum]])
        # A bound that was asked for overrides one that was inferred.
        ceiling = ceiling if minimum is None else np.maximum(ceiling, minimum)
        quantiles = _interpolate(grid[:, steps], (*levels, 0.5))
        quantiles[counts] = np.rint(quantiles[counts] / ticks) * ticks + 0.0
        quantiles = quantiles.clip(floor[..., None], ceiling[..., None])
        mean = mean[:, steps].clip(floor, ceiling)
        takes_mean = wants_mean | (limits.is_intermittent & (point == "auto"))
        forecast.point[rows, steps] = np.where(takes_mean[:, None], mean, quantiles[..., -1])
        forecast.mean[rows, steps], forecast.quantiles[rows, steps] = mean, quantiles[..., :-1]
        forecast.notes[rows[block.is_constant]] = CONSTANT
        forecast.is_intermittent[rows] = counts & (limits.tick % 1 == 0)

    # Where a past driver runs out, the network takes over the part that it explained.
    for steps in stretches(model.drivers, builder.horizon) if len(windows) else ():
        adjustment = adjust(model.drivers, panel, windows, horizon=builder.horizon, lead=steps.stop)
        accumulating = forecast_without_resets(
            partial(forecast_windows, model.architecture, model.members, threads=threads),
            window_builder(model.plan, adjustment.panel, horizon),
            windows,
            partial(deliver, adjustment, steps),
        )
        forecast.notes[accumulating] = RESETS
    return forecast


def remark_on_stretch(model: Model, horizon: int) -> bool:
    """Whether the horizon is longer than the one that was checked, with a notice if so."""
    if is_stretched := horizon > model.plan.horizon + 1:  # a clock change can add a step
        notify(
            "long-horizon",
            f"The model was trained and checked on {model.plan.horizon:,} steps, so the "
            f"{horizon:,} asked for are a stretch. Train with this --horizon to have them checked.",
        )
    return is_stretched


def _interpolate(grid: Floats, levels: Sequence[float]) -> Floats:
    """Straight lines between the grid's quantiles on a normal scale, continued past its ends."""
    scores = np.array([NormalDist().inv_cdf(level) for level in levels])
    below = np.clip(np.searchsorted(NORMAL_SCORES, scores, "right") - 1, 0, 2 * MEDIAN - 1)
    share = (scores - NORMAL_SCORES[below]) / np.diff(NORMAL_SCORES)[below]
    lower = grid[..., below]
    return lower + share * (grid[..., below + 1] - lower)


def _remark(model: Model, panel: Panel, forecast: Forecast) -> None:
    horizon = forecast.point.shape[1]
    if len(constant := np.flatnonzero(forecast.notes == CONSTANT)):
        notify(
            "constant-series",
            f"{panel.names(constant)}: the history holds a single value, so the "
            "forecast repeats it. --details flags each such series.",
        )
    if len(accumulating := np.flatnonzero(forecast.notes == RESETS)):
        notify(
            "resets",
            f"{panel.names(accumulating)}: the history builds up between resets, such as restarts "
            "or clean-ups. The forecast assumes no further reset. --details flags each series.",
        )
    is_stretched = bool(model.scores) and remark_on_stretch(model, horizon)
    if not is_stretched and horizon > np.median(panel.lengths):
        notify(
            "long-horizon", f"{horizon:,} steps is longer than the history: expect a rough guess."
        )
