"""Time-series forecasts from a pretrained recurrent network.

The names in `__all__` are the public API. Each is imported on first use, which keeps the command
line quick to start.
"""

import importlib
from typing import TYPE_CHECKING, Any

__version__ = "0.2.0"

if TYPE_CHECKING:
    from rnnforecast.api.diagnosis import diagnose as diagnose
    from rnnforecast.api.evaluation import Evaluation as Evaluation
    from rnnforecast.api.evaluation import backtest as backtest
    from rnnforecast.api.evaluation import score as score
    from rnnforecast.api.explanation import explain as explain
    from rnnforecast.api.inspection import Inspection as Inspection
    from rnnforecast.api.inspection import inspect as inspect
    from rnnforecast.api.prediction import forecast as forecast
    from rnnforecast.api.prediction import predict as predict
    from rnnforecast.api.reporting import report as report
    from rnnforecast.api.review import review as review
    from rnnforecast.api.revisions import Changes as Changes
    from rnnforecast.api.revisions import compare as compare
    from rnnforecast.api.training import train as train
    from rnnforecast.api.tuning import Tuning as Tuning
    from rnnforecast.api.tuning import tune as tune
    from rnnforecast.errors import GuardError as GuardError
    from rnnforecast.errors import InputError as InputError
    from rnnforecast.errors import RnnForecastError as RnnForecastError
    from rnnforecast.evaluation.diagnosis import Diagnosis as Diagnosis
    from rnnforecast.settings.evaluation import BacktestSettings as BacktestSettings
    from rnnforecast.settings.evaluation import TuneSettings as TuneSettings
    from rnnforecast.settings.guards import GuardSettings as GuardSettings
    from rnnforecast.settings.model import ForecastSettings as ForecastSettings
    from rnnforecast.settings.model import TrainSettings as TrainSettings
    from rnnforecast.settings.output import IntervalSettings as IntervalSettings
    from rnnforecast.settings.output import OutputSettings as OutputSettings
    from rnnforecast.settings.output import PredictSettings as PredictSettings
    from rnnforecast.settings.plots import DiagnoseSettings as DiagnoseSettings
    from rnnforecast.settings.plots import PlotSettings as PlotSettings
    from rnnforecast.settings.plots import ReportSettings as ReportSettings
    from rnnforecast.settings.reading import ReadSettings as ReadSettings
    from rnnforecast.store.model_file import TrainedModel as TrainedModel
    from rnnforecast.store.model_file import load as load
    from rnnforecast.store.model_file import save as save

_PUBLIC = {
    "api.diagnosis": ("diagnose",),
    "api.evaluation": ("Evaluation", "backtest", "score"),
    "api.explanation": ("explain",),
    "api.inspection": ("Inspection", "inspect"),
    "api.prediction": ("forecast", "predict"),
    "api.reporting": ("report",),
    "api.review": ("review",),
    "api.revisions": ("Changes", "compare"),
    "api.training": ("train",),
    "api.tuning": ("Tuning", "tune"),
    "errors": ("GuardError", "InputError", "RnnForecastError"),
    "evaluation.diagnosis": ("Diagnosis",),
    "store.model_file": ("TrainedModel", "load", "save"),
    "settings.evaluation": ("BacktestSettings", "TuneSettings"),
    "settings.guards": ("GuardSettings",),
    "settings.model": ("ForecastSettings", "TrainSettings"),
    "settings.output": ("IntervalSettings", "OutputSettings", "PredictSettings"),
    "settings.plots": ("DiagnoseSettings", "PlotSettings", "ReportSettings"),
    "settings.reading": ("ReadSettings",),
}
_HOMES = {name: module for module, names in _PUBLIC.items() for name in names}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
