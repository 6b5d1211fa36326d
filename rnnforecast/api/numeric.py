"""Use a model that forecasts numbers.

What a plain `predict` never runs is imported on use, since imports are half of its time.
"""

from dataclasses import replace

from rnnforecast.drivers.checks import check_drivers
from rnnforecast.errors import InputError
from rnnforecast.forecasting import prediction
from rnnforecast.forecasting.model import Model
from rnnforecast.output.tables import Prediction
from rnnforecast.panel import Panel
from rnnforecast.settings.output import OutputSettings


def predict_on(
    model: Model,
    panel: Panel,
    output: OutputSettings,
    *,
    horizon: int | str | None = None,
    threads: int | None = None,
) -> Prediction:
    """Forecast data already read. The horizon is the model's unless one is given."""
    if output.top > 1:
        raise InputError("--top ranks classes or states. For numbers, use --level or --quantile.")
    count = prediction.horizon_steps(model, panel, horizon)
    steps, times = panel.calendar.following(panel.ends, count)
    check_drivers(model.drivers, panel, steps)
    on_grid = prediction.predict(
        model,
        panel,
        horizon=int(steps.max()),
        levels=output.probabilities,
        point=output.point_kind,
        minimum=output.min,
        maximum=output.max,
        threads=threads,
    )
    result = Prediction(panel=panel, forecast=on_grid, steps=steps, times=times, settings=output)
    if output.has_totals:
        from rnnforecast.forecasting.totals.forecasting import forecast_totals

        totals = forecast_totals(model, panel, on_grid, steps, output, threads=threads)
        return replace(result, totals=totals)
    if output.samples:
        from rnnforecast.forecasting.sampling import sample_paths

        paths = sample_paths(model, panel, output, horizon=int(steps.max()), threads=threads)
        return replace(result, paths=paths)
    return result
