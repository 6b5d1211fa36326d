"""`predict --new-series`: forecast series that have no history yet."""

from dataclasses import replace

import numpy as np

from rnnforecast.classification.guards import require_numeric_model
from rnnforecast.data import Dataset, Source, read_new_series
from rnnforecast.drivers.checks import check_drivers
from rnnforecast.errors import InputError
from rnnforecast.forecasting.horizon import choose_horizon
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.new_series import predict_new
from rnnforecast.notices import notify
from rnnforecast.output.tables import Prediction
from rnnforecast.settings.base import flag
from rnnforecast.settings.commands import PredictOptions
from rnnforecast.settings.totals import TotalSettings
from rnnforecast.wording import listed

_SUPPLY = "Give each series of --new-series a row for every step, or leave the column out."


def predict_new_series(
    model: Model, dataset: Dataset, source: Source, options: PredictOptions
) -> Prediction:
    """For the series that `source` lists, going by those of `dataset`."""
    require_numeric_model(model, "--new-series")
    asked, output, reading = options.network, options.output, options.reading
    for name in (*TotalSettings.names(), "adjust", "samples", "top"):
        if name in output.changed():
            raise InputError(f"{flag(name)} cannot be combined with --new-series.")
    if not dataset.schema.ids:
        raise InputError("--new-series needs a model trained on several series, named by --id.")
    panel = dataset.panel
    new = read_new_series(source, reading, dataset.schema)
    if len(known := np.flatnonzero(np.isin(new.keys, panel.keys))):
        raise InputError(
            f"--new-series: the data already has a history of "
            f"{listed([*map(new.name, known.tolist())])}. Plain `predict` forecasts from it."
        )
    absent = [d.name for d in new.drivers if d.role == "future" and np.isnan(d.values).all()]
    if absent:
        notify("drivers", f"--new-series gives no {listed(absent)}, so the average is assumed.")
        # Their effects stay in the other series too, and so widen the intervals.
        new, panel = (
            replace(one, drivers=tuple(d for d in one.drivers if d.name not in absent))
            for one in (new, panel)
        )
    ahead = choose_horizon(new, asked.horizon, model.plan.horizon, output)
    steps, times = ahead.steps, ahead.times
    check_drivers(model.drivers, new, steps, _SUPPLY)
    forecast = predict_new(
        model, panel, new, output, horizon=int(steps.max()), threads=asked.threads
    )
    forecast = ahead.cut(forecast)
    return Prediction(panel=new, forecast=forecast, steps=steps, times=times, settings=output)
