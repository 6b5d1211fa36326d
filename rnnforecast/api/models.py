"""A trained model as a caller names it, and the data and reading options that it remembers."""

import glob
import os
from pathlib import Path

from rnnforecast.api.sources import last_time, source_name
from rnnforecast.atomic import StrPath
from rnnforecast.classification.guards import require_numeric_model
from rnnforecast.data import Dataset, Source, read
from rnnforecast.data.sources import named_sources
from rnnforecast.errors import InputError
from rnnforecast.notices import notify
from rnnforecast.settings.model import TrainSettings
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.store import model_file
from rnnforecast.store.model_file import TrainedModel
from rnnforecast.urls import is_url

_NAME_THE_DATA = "Name the data to forecast: rnnforecast predict DATA."


def loaded(model: TrainedModel | StrPath) -> TrainedModel:
    return model if isinstance(model, TrainedModel) else model_file.load(model)


def files_of(given: object) -> list[StrPath]:
    """The paths in a model or data as it was given, for the inputs that no output may replace."""
    parts = given if isinstance(given, list | tuple) else [given]
    return [part for part in parts if isinstance(part, str | os.PathLike)]


def load_init(settings: TrainSettings) -> TrainedModel | None:
    """The model that training continues from, if any. Options that do not fit it are refused."""
    if settings.init is None:
        return None
    from rnnforecast.forecasting.starting_point import starting_point

    trained = model_file.load(settings.init)
    require_numeric_model(trained.model, "--init")
    starting_point(settings, trained.model)
    return trained


def with_absolute_paths(reading: ReadSettings) -> ReadSettings:
    """For use from another folder: by a worker, or by a stored model."""
    named = {key: named_sources(name) for key, name in reading.files().items()}
    return reading.updated(**{key: names[0] for key, names in named.items() if names})


def read_for(trained: TrainedModel, data: Source | None, reading: ReadSettings) -> Dataset:
    """Read as the model was taught to, but for what was given in `reading`.

    By default, from where its training data came.
    """
    source = training_files(trained) if data is None else data
    reading = reading.over(trained.reading).carrying(trained.model.settings.holidays)
    dataset = read(source, reading, trained.schema)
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
    for source in (source for source in trained.sources if not is_url(source)):
        if not Path(source).exists() and not glob.glob(source, recursive=True):  # noqa: PTH207
            raise InputError(
                f"This model was trained on {source}, which is no longer there. {_NAME_THE_DATA}"
            )
    return trained.sources
