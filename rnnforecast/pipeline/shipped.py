"""The shipped network as a model, ready to forecast with no training."""

from dataclasses import asdict

from rnnforecast.core.architecture import Architecture
from rnnforecast.core.shipped import shipped_weights
from rnnforecast.panel import Panel
from rnnforecast.pipeline.model import Model, TrainingRecord
from rnnforecast.pipeline.planning import make_plan
from rnnforecast.settings.model import ForecastSettings, TrainSettings


def shipped_model(panel: Panel, settings: ForecastSettings) -> Model:
    return Model(
        settings=TrainSettings.pick(asdict(settings)),
        plan=make_plan(panel, settings),
        architecture=Architecture(cell=settings.cell),
        members=(shipped_weights(settings.cell),),
        record=TrainingRecord(started_from="shipped"),
    )
