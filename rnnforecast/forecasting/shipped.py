"""The shipped network as a model, ready to forecast with no training."""

from dataclasses import asdict, replace

from rnnforecast.core.forecaster.plan import Plan
from rnnforecast.core.forecaster.shipped import SHIPPED, shipped_weights
from rnnforecast.drivers.estimation import fit_drivers
from rnnforecast.forecasting.calibration import UNCHECKED
from rnnforecast.forecasting.model import Model, TrainingRecord
from rnnforecast.forecasting.planning import make_plan
from rnnforecast.panel import Panel
from rnnforecast.settings.model import ForecastSettings, TrainSettings


def shipped_model(panel: Panel, settings: ForecastSettings) -> Model:
    """Only the effects of drivers, if there are any, are fitted to the panel."""
    model = shipped_network(make_plan(panel, settings), settings)
    return replace(model, drivers=fit_drivers(panel, model.plan, settings))


def shipped_network(plan: Plan, settings: ForecastSettings) -> Model:
    return Model(
        settings=TrainSettings.pick(asdict(settings)),
        plan=plan,
        architecture=replace(SHIPPED, cell=settings.cell),
        members=(shipped_weights(settings.cell),),
        calibration=UNCHECKED,
        record=TrainingRecord(started_from="shipped"),
    )
