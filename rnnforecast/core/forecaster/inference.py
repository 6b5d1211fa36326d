"""Forecast many windows with the NumPy network, in the data's own units."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from rnnforecast.core.forecaster.aggregation import block_means, reconciling_shift, steps_per_mean
from rnnforecast.core.forecaster.constraints import keep_zeros
from rnnforecast.core.forecaster.features import (
    Features,
    history_length,
    make_features,
    whole_patches,
)
from rnnforecast.core.forecaster.numpy_network import forward
from rnnforecast.core.forecaster.scaling import LEAST_DOUBT, doubt_after_move
from rnnforecast.core.forecaster.sizes import MEDIAN
from rnnforecast.core.forecaster.windows import WindowBuilder, Windows, alike, in_blocks
from rnnforecast.core.nn.architecture import Architecture, Weights
from rnnforecast.core.threads import one_blas_thread, usable_cores
from rnnforecast.panel import Floats, Ints

_POINTS_AT_ONCE = 70_000  # with fewer, threads wait on Python; with more, on memory
_CYCLES_AT_ONCE = 1500  # windows
_SHORT = 48  # steps of lookback; with more, a second reading seldom gains anything


@dataclass(frozen=True)
class QuantileForecast:
    """The network's forecast for some windows."""

    quantiles: Floats  # [window, step, LEVELS]
    mean: Floats  # [window, step]
    is_constant: np.ndarray  # [window]: the median and the mean are then that constant


def forecast_windows(
    architecture: Architecture,
    members: Sequence[Weights],
    builder: WindowBuilder,
    windows: Windows,
    deliver: Callable[[Ints, QuantileForecast], None],
    *,
    threads: int | None = None,
) -> None:
    """Calls `deliver` with rows of `windows` and their forecast, from several threads.

    Delivering in blocks keeps memory low. No window's forecast depends on its neighbours.
    """
    # Having freed this much once, glibc keeps each block's memory for the next (see mallopt(3)).
    np.empty(30 * 2**20, np.uint8)
    order = np.argsort(windows.cuts, kind="stable")

    def periods_of(rows: Ints) -> Floats:
        return builder.periods(windows[rows])

    def run(block: tuple[Ints, tuple[float, ...], int]) -> None:
        rows, periods, lookback = block
        deliver(
            rows, _forecast_block(architecture, members, builder, windows[rows], periods, lookback)
        )

    with one_blas_thread(), ThreadPoolExecutor(threads or usable_cores()) as pool:
        periods = np.concatenate(list(pool.map(periods_of, in_blocks(order, _CYCLES_AT_ONCE))))
        blocks = []
        for rows, (*found, size) in alike(np.c_[periods, builder.lookbacks(windows[order])]):
            shared, lookback = tuple(period for period in found if period), int(size)
            context = min(history_length(lookback, shared), windows.cuts[order[rows[-1]]])
            count = max(8, _POINTS_AT_ONCE // (max(context // 4, lookback) + 2 * builder.horizon))
            blocks += [(part, shared, lookback) for part in in_blocks(order[rows], count)]
        list(pool.map(run, blocks))


def _forecast_block(
    architecture: Architecture,
    members: Sequence[Weights],
    builder: WindowBuilder,
    windows: Windows,
    periods: tuple[float, ...],
    lookback: int,
) -> QuantileForecast:
    context = builder.context(windows, periods, lookback)
    features = builder.features(windows, periods, lookback, context)
    scaling, doubt = features.scaling, features.scaling.doubt
    quantiles, mean = _forecast(architecture, members, features, builder.horizon)
    # A short history seldom settles whether growth compounds, nor a long one whether the season
    # follows a new level, so they are read both ways.
    if lookback > _SHORT:
        doubt = doubt_after_move(context.history[:, -lookback:], periods, scaling)
    if (rows := doubt[:, 0] > LEAST_DOUBT).any():
        reversal = np.where(scaling.logged[rows], -np.inf, np.inf)
        features = builder.features(windows[rows], periods, lookback, log_bias=reversal)
        other_quantiles, other_mean = _forecast(architecture, members, features, builder.horizon)
        quantiles[rows] += doubt[rows, None] * (other_quantiles - quantiles[rows])
        mean[rows] += doubt[rows] * (other_mean - mean[rows])
    # Only the pretrained network, which takes the last steps alone, knows other step lengths.
    if builder.encoded and (size := steps_per_mean(builder.seasons)) > 1:
        coarse = _features_of_means(builder, context.history, periods, lookback, size)
        medians = _forecast(architecture, members, coarse, -(-builder.horizon // size))[0]
        shift = reconciling_shift(quantiles, medians[..., MEDIAN], size)
        quantiles, mean = quantiles + shift[..., None], mean + shift
    is_constant = scaling.is_flat[:, 0]
    if is_constant.any():
        level = _latest(context.history[is_constant])
        spread = quantiles[is_constant] - quantiles[is_constant][..., [MEDIAN]]
        quantiles[is_constant], mean[is_constant] = level[..., None] + spread, level
    is_constant = is_constant & (context.units.factor == context.units.unit).all(axis=1)
    keep_zeros(quantiles, mean, context, periods)
    return QuantileForecast(context.units.undo(quantiles), context.units.undo(mean), is_constant)


def _features_of_means(
    builder: WindowBuilder, history: Floats, periods: tuple[float, ...], lookback: int, size: int
) -> Features:
    steps = size * max(lookback, whole_patches(-(-history.shape[1] // size)))
    history = np.pad(history, ((0, 0), (steps - history.shape[1], 0)), constant_values=np.nan)
    return make_features(
        block_means(history, size),
        tuple(period / size for period in periods if period >= 2 * size),
        lookback=lookback,
        horizon=whole_patches(-(-builder.horizon // size)),
        encoded=builder.encoded,
    )


def _latest(history: Floats) -> Floats:
    """[window, 1]: the last value that was observed; NaN if there is none."""
    return np.take_along_axis(history[:, ::-1], np.isnan(history[:, ::-1]).argmin(1)[:, None], 1)


def _forecast(
    architecture: Architecture, members: Sequence[Weights], features: Features, horizon: int
) -> list[Floats]:
    """The members' average quantiles and mean, in the data's own units."""
    forecasts = [forward(architecture, weights, features) for weights in members]
    return [
        features.scaling.undo(sum(part[:, :horizon] for part in parts) / len(parts))
        for parts in zip(*forecasts, strict=True)
    ]
