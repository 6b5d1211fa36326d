"""Use a model that forecasts numbers.

What a plain `predict` never runs is imported on use, since imports are half of its time.
"""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from rnnforecast.data import Dataset
from rnnforecast.data.gridding.activity import stopped, without_discontinued
from rnnforecast.data.subtotals import addable
from rnnforecast.drivers.checks import check_drivers
from rnnforecast.errors import InputError
from rnnforecast.forecasting import prediction
from rnnforecast.forecasting.horizon import Horizon, choose_horizon, filled, is_date
from rnnforecast.forecasting.model import Model
from rnnforecast.notices import collected
from rnnforecast.output.tables import Prediction
from rnnforecast.panel import Panel
from rnnforecast.settings.output import OutputSettings
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.settings.totals import TotalSettings

if TYPE_CHECKING:
    from rnnforecast.data.adjustments import AdjustmentRow


def adjustments_for(
    dataset: Dataset, reading: ReadSettings, output: OutputSettings
) -> tuple[AdjustmentRow, ...] | None:
    if output.adjust is None:
        return None
    from rnnforecast.data.adjustments import read_adjustments

    with collected(forward=False):  # `predict_on` says what is left out
        panel = addable(dataset.panel, output)
    return read_adjustments(output.adjust, reading, replace(dataset, panel=panel))


def horizon_of(
    model: Model, panel: Panel, span: int | str | None, totals: TotalSettings
) -> Horizon:
    """The model's unless a `span` is given. One that was trained to a date keeps to it."""
    if span is None and is_date(model.settings.horizon):
        span = model.settings.horizon
    return choose_horizon(panel, span, model.plan.horizon, totals)


def predict_on(
    model: Model,
    panel: Panel,
    output: OutputSettings,
    *,
    horizon: int | str | None = None,
    adjustments: tuple[AdjustmentRow, ...] | None = None,
    threads: int | None = None,
) -> Prediction:
    """Forecast data already read. The horizon is the model's unless one is given."""
    if output.top > 1:
        raise InputError("--top ranks classes or states. For numbers, use --level or --quantile.")
    panel = addable(panel, output)
    panel = without_discontinued(panel, as_zeros=output.has_totals or adjustments is not None)
    ahead = horizon_of(model, panel, horizon, output)
    needed = np.minimum(ahead.steps, ahead.last_steps[:, None])
    if model.drivers or panel.events:
        # Nobody plans for a series that has stopped, so its drivers are taken to be as usual.
        live = np.flatnonzero(~stopped(panel) | (panel.lengths == 0))
        if len(live):
            planned = panel if len(live) == len(panel) else panel.select(live)
            check_drivers(model.drivers, planned, needed[live])
    count, levels, changes = int(ahead.steps.max()), set(output.probabilities), None
    if output.has_totals:
        from rnnforecast.forecasting.totals.forecasting import forecast_totals
        from rnnforecast.forecasting.totals.summing import SUM_LEVELS

        levels.update(SUM_LEVELS)
    plain = prediction.predict(
        model,
        panel,
        horizon=count,
        levels=sorted(levels),
        point=output.point_kind,
        minimum=output.min,
        maximum=output.max,
        threads=threads,
    )
    if panel.discontinued is not None:
        plain = filled(plain, panel.discontinued[:, None], 0.0)
    if adjustments is not None:
        from rnnforecast.forecasting.adjustments import combine_adjustments

        changes = combine_adjustments(adjustments, panel, plain, ahead, output)
    forecast = changes.adjusted(plain) if changes else plain
    result = Prediction(
        panel=panel,
        forecast=ahead.cut(forecast),
        steps=ahead.steps,
        times=ahead.times,
        settings=output,
        unadjusted=plain.point if changes else None,
        changes=changes,
    )
    if output.has_totals:
        totals = forecast_totals(
            model, panel, forecast, ahead, output, unadjusted=result.unadjusted, threads=threads
        )
        return replace(result, totals=totals)
    if output.samples:
        from rnnforecast.forecasting.sampling import sample_paths

        paths = sample_paths(model, panel, output, horizon=count, threads=threads)
        return replace(result, paths=changes.apply(paths) if changes else paths)
    return result
