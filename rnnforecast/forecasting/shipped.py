"""The shipped network as a model, ready to forecast with no training."""

from dataclasses import asdict, replace

import numpy as np

from rnnforecast.core.forecaster.plan import Plan
from rnnforecast.core.forecaster.shipped import shipped_weights
from rnnforecast.core.nn.architecture import Architecture
from rnnforecast.forecasting.calibration import UNCHECKED
from rnnforecast.forecasting.driver_selection import DriverStudy, has_drivers
from rnnforecast.forecasting.holdout import hold_out
from rnnforecast.forecasting.model import Model, TrainingRecord
from rnnforecast.forecasting.planning import make_plan
from rnnforecast.panel import Panel
from rnnforecast.settings.model import ForecastSettings, TrainSettings


def shipped_model(panel: Panel, settings: ForecastSettings) -> Model:
    """Only the effects of drivers, if there are any, are fitted to the panel."""
    model = shipped_network(make_plan(panel, settings), settings)
    if not has_drivers(panel, settings):
        return model
    study = DriverStudy(model, panel)
    if holdout := hold_out(panel, model.plan.horizon, np.random.default_rng(0)):
        study.explore(holdout)
    return replace(model, drivers=study.refit())


def shipped_network(plan: Plan, settings: ForecastSettings) -> Model:
    return Model(
        settings=TrainSettings.pick(asdict(settings)),
        plan=plan,
        architecture=Architecture(cell=settings.cell),
        members=(shipped_weights(settings.cell),),
        calibration=UNCHECKED,
        record=TrainingRecord(started_from="shipped"),
    )
