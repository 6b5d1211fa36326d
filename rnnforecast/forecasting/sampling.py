"""Sample paths: each step follows the forecast's quantiles, and the steps move together."""

import hashlib
from collections.abc import Iterator

import numpy as np

from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.core.stats.error_process import correlate
from rnnforecast.drivers.effects import with_related
from rnnforecast.errors import InputError
from rnnforecast.forecasting.dependence import FINE_LEVELS, ORIGINS, SCORES, process_chances
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.prediction import predict_at
from rnnforecast.panel import Floats, Ints, Panel
from rnnforecast.settings.output import OutputSettings

MAX_VALUES = 50_000_000
_VALUES_AT_ONCE = 4_000_000


def sample_paths(
    model: Model,
    panel: Panel,
    settings: OutputSettings,
    *,
    horizon: int,
    threads: int | None = None,
) -> Floats:
    """[series, step, path] by a Gaussian copula. The series are drawn independently."""
    count = settings.samples
    if (values := len(panel) * horizon * count) > MAX_VALUES:
        raise InputError(
            f"--samples {count} for {len(panel):,} series of {horizon:,} steps is {values:,} "
            f"numbers; the limit is {MAX_VALUES:,}. Ask for fewer paths, steps or series."
        )
    paths = np.empty((len(panel), horizon, count))
    for series, block in path_blocks(
        model, panel, settings, count=count, horizon=horizon, threads=threads
    ):
        paths[series] = block
    return paths


def path_blocks(
    model: Model,
    panel: Panel,
    settings: OutputSettings,
    *,
    count: int,
    horizon: int,
    threads: int | None = None,
) -> Iterator[tuple[Ints, Floats]]:
    """A few series at a time, with their paths, so that memory stays bounded."""
    panel = with_related(model.drivers, panel)
    size = max(1, _VALUES_AT_ONCE // (horizon * max(count, ORIGINS * len(SCORES))))
    for first in range(0, len(panel), size):
        series = np.arange(first, min(first + size, len(panel)))
        part = panel.select(series)
        forecast = predict_at(
            model,
            part,
            Windows.at_ends(part),
            horizon=horizon,
            levels=FINE_LEVELS,
            minimum=settings.min,
            maximum=settings.max,
            threads=threads,
        )
        chances = process_chances(model, part, horizon=horizon, threads=threads)
        scores = _draw_scores(part, chances, horizon=horizon, count=count, seed=settings.seed)
        yield series, _values_at(scores, forecast.quantiles, forecast.is_intermittent)


def _draw_scores(panel: Panel, chances: Floats, *, horizon: int, count: int, seed: int) -> Floats:
    """A series' draws follow from its name, so they stay the same when others come and go."""
    shocks, processes = np.empty((len(panel), horizon, count)), np.empty((len(panel), count), int)
    for index in range(len(panel)):
        name = "\0".join(str(column[index]) for column in (*panel.ids.values(), panel.targets))
        random = np.random.default_rng([seed, *hashlib.sha256(name.encode()).digest()[:8]])
        processes[index] = random.choice(chances.shape[1], size=count, p=chances[index])
        shocks[index] = random.standard_normal((horizon, count))
    return correlate(shocks, processes)


def _values_at(scores: Floats, quantiles: Floats, is_whole: np.ndarray) -> Floats:
    """Between the two nearest quantiles; for whole counts, the nearer of them."""
    places = np.interp(scores, SCORES, np.arange(len(SCORES)))
    places[is_whole] = np.rint(places[is_whole])
    below = places.astype(np.int64)
    lower = np.take_along_axis(quantiles, below, axis=-1)
    upper = np.take_along_axis(quantiles, np.minimum(below + 1, len(SCORES) - 1), axis=-1)
    return lower + (places - below) * (upper - lower)
