"""Use a model that gives labels or forecasts states."""

from collections.abc import Iterable

import numpy as np

from rnnforecast.classification.guards import require_numeric_model
from rnnforecast.classification.planning import MODELS
from rnnforecast.classification.prediction import rank
from rnnforecast.errors import InputError
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.prediction import horizon_steps
from rnnforecast.notices import notify
from rnnforecast.output.classification_table import Classification
from rnnforecast.panel import Panel
from rnnforecast.settings.base import flag
from rnnforecast.settings.output import IntervalSettings, OutputSettings
from rnnforecast.settings.reading import ReadSettings

_USABLE = (*ReadSettings.names(), *IntervalSettings.names(), "details", "top", "no_escape")
_USABLE += ("horizon", "threads", "max_age", "seed", "plot", "plot_series")


def refuse_numeric_options(model: Model, given: Iterable[str]) -> None:
    """Alerts, totals and the like promise something that only a numeric forecast has."""
    for name in given:
        if name not in _USABLE:
            require_numeric_model(model, flag(name))


def classify(
    model: Model, panel: Panel, output: OutputSettings, *, horizon: int | str | None = None
) -> Classification:
    """Classify data already read. The horizon is the model's unless one is given."""
    task, calendar = model.task, panel.calendar
    assert task is not None
    refuse_numeric_options(model, output.changed())
    if output.top > 1 and task.classes is None:
        raise InputError(f'--top ranks classes, and "{task.name}" is a number. Leave it out.')
    # Only a notice: the defaults of a jobs file reach every job.
    idle = ["level", "quantile", "point", *(["min", "max"] if task.classes else [])]
    idle = [name for name in idle if name in output.given()]
    for name in idle + ["horizon"] * (horizon is not None and task.shape != "categorical"):
        notify("ignored-option", f"{flag(name)} has no effect on {MODELS[task.shape]}.")

    if task.shape == "categorical":
        steps, times = calendar.following(panel.ends, horizon_steps(model, panel, horizon))
        ranking = rank(model, panel, horizon=int(steps.max()), top=output.top)
        ranking = ranking[(steps - 1 + steps.max() * np.arange(len(panel))[:, None]).ravel()]
        return Classification(panel=panel, task=task, ranking=ranking, times=times, settings=output)
    ranking = rank(model, panel, top=output.top)
    positions = panel.starts[ranking.series] + ranking.index
    each = calendar.times(positions) if task.shape == "aligned" else None
    return Classification(panel=panel, task=task, ranking=ranking, times=each, settings=output)
