"""A trained model as a caller names it, and the data and reading options that it remembers."""

import glob
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from rnnforecast.api.sources import Data, last_time, source_name
from rnnforecast.atomic import StrPath
from rnnforecast.classification.guards import require_numeric_model
from rnnforecast.data import Dataset, read
from rnnforecast.errors import InputError
from rnnforecast.notices import notify
from rnnforecast.settings.model import TrainSettings
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.store import model_file
from rnnforecast.store.model_file import TrainedModel

_NAME_THE_DATA = "Name the data to forecast: rnnforecast predict DATA."


def loaded(model: TrainedModel | StrPath) -> TrainedModel:
    return model if isinstance(model, TrainedModel) else model_file.load(model)


def files_of(model: TrainedModel | StrPath | None) -> list[StrPath]:
    """Its file, if it was given as one, for the inputs that no output may replace."""
    return [] if model is None or isinstance(model, TrainedModel) else [model]


def load_init(settings: TrainSettings) -> TrainedModel | None:
    """The model that training continues from, if any."""
    if settings.init is None:
        return None
    trained = model_file.load(settings.init)
    require_numeric_model(trained.model, "--init")
    return trained


def remembered_reading(trained: TrainedModel, overrides: Mapping[str, Any]) -> ReadSettings:
    """The model's reading options, with those among `overrides` put in their place."""
    given = {name: overrides[name] for name in ReadSettings.names() if name in overrides}
    return replace(trained.reading, **given)


def read_for(trained: TrainedModel, data: Data | None, overrides: Mapping[str, Any]) -> Dataset:
    """Read as the model was taught to, by default from where its training data came."""
    source = training_files(trained) if data is None else data
    dataset = read(source, remembered_reading(trained, overrides), trained.schema)
    verb = "Labelling" if dataset.schema.label else "Forecasting from"
    end = last_time(dataset.panel)
    notify("source", f"{verb} {source_name(dataset.sources)}, which ends at {end}.")
    return dataset


def training_files(trained: TrainedModel) -> tuple[str, ...]:
    if not trained.sources:
        raise InputError(
            "This model was trained on a pipe or a DataFrame, which cannot be read again. "
            + _NAME_THE_DATA
        )
    for source in trained.sources:
        if not Path(source).exists() and not glob.glob(source, recursive=True):  # noqa: PTH207
            raise InputError(
                f"This model was trained on {source}, which is no longer there. {_NAME_THE_DATA}"
            )
    return trained.sources
