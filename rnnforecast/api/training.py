"""Learn from data, and keep the result."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from rnnforecast import __version__, atomic
from rnnforecast.api.models import files_of, load_init, with_absolute_paths
from rnnforecast.api.partitions import read_sample
from rnnforecast.api.sources import input_files, last_time, source_name
from rnnforecast.atomic import StrPath
from rnnforecast.classification.guards import is_numeric
from rnnforecast.data import Dataset, Source, read
from rnnforecast.errors import InputError, machine_faults_explained
from rnnforecast.notices import Notice, Progress, collected, no_progress, warn
from rnnforecast.settings.base import Frame, Settings
from rnnforecast.settings.commands import TrainOptions
from rnnforecast.settings.model import TrainSettings
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.store import codec, model_file
from rnnforecast.store.model_file import TrainedModel
from rnnforecast.urls import has_secret

NO_BETTER = "no-better-than-naive"


def train(
    data: Source,
    *settings: Settings | TrainOptions,
    model: StrPath | None = None,
    progress: Progress = no_progress,
    **keywords: Any,
) -> TrainedModel:
    """Learn from a DataFrame or files. With `model`, write it there, and its metrics beside it.

    Options are those of `rnnforecast train`, as keywords or as settings objects.
    """
    options = TrainOptions.of(*settings, **keywords)
    reading, training = options.reading, options.training
    with collected() as notices:
        if options.cluster.scheduler is None:
            dataset = read(data, options.full_reading)
        else:
            dataset = read_sample(data, options.full_reading, options.cluster, progress)
    inputs = input_files(dataset, reading)
    if model is not None:
        check_replacement(Path(model), dataset, inputs)
    trained = train_on(dataset, reading, training, progress=progress, notices=notices)
    if model is not None:
        write_model(trained, model, inputs=inputs)
        if any(map(has_secret, files_of(data))):
            warn(
                "password-not-kept",
                f"{model} names its data without the password. For predict, give that in the "
                "environment or ~/.pgpass.",
            )
    return trained


@machine_faults_explained()
def train_on(
    dataset: Dataset,
    reading: ReadSettings,
    settings: TrainSettings,
    *,
    progress: Progress = no_progress,
    notices: Iterable[Notice] = (),
) -> TrainedModel:
    """Fit on data already read, keeping the `notices` from reading it."""
    earlier = load_init(settings)
    from rnnforecast.classification.fitting import fit_classifier
    from rnnforecast.forecasting.fitting import fit  # imports torch, so only after the checks

    with collected() as heard:
        if is_numeric(dataset):
            init = earlier.model if earlier else None
            model = fit(dataset.panel, settings, init=init, progress=progress)
        else:
            model = fit_classifier(
                dataset.panel, settings, is_label=bool(reading.label), progress=progress
            )
        if model.scores.get("beats_baselines") is False:
            warn(NO_BETTER, model.scores["verdict"])
    # A model keeps the names of files, and a frame has none.
    frames = [name for name, value in reading.given().items() if isinstance(value, Frame)]
    return TrainedModel(
        model=model,
        reading=with_absolute_paths(reading).updated(**dict.fromkeys(frames)),
        schema=dataset.schema,
        sources=dataset.sources,
        last_time=last_time(dataset.panel),
        series=len(dataset.panel),
        rows=dataset.rows,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        tool_version=__version__,
        notices=tuple(dict.fromkeys([*notices, *heard])),
    )


def companion_path(model: StrPath, kind: str) -> Path:
    """The JSON file of this kind that lies beside a model."""
    path = Path(model)
    return path.with_name(f"{path.name.removesuffix('.rnnf')}.{kind}.json")


def metrics_path(model: StrPath) -> Path:
    return companion_path(model, "metrics")


def write_metrics(trained: TrainedModel, model: StrPath, *, inputs: Iterable[StrPath]) -> None:
    text = json.dumps(trained.metrics, indent=2, allow_nan=False) + "\n"
    atomic.write_bytes(metrics_path(model), text.encode(), inputs=inputs)


def write_model(trained: TrainedModel, path: StrPath, *, inputs: Iterable[StrPath] = ()) -> None:
    """Write the model and its metrics file: both or neither."""
    inputs = tuple(inputs)
    with atomic.together():
        write_metrics(trained, path, inputs=inputs)
        model_file.save(trained, path, inputs=inputs)  # last, as it marks the work done


def check_replacement(path: Path, dataset: Dataset, inputs: list[StrPath]) -> None:
    """Before the training time is spent: may this file be written, and what would be lost?"""
    if str(path) == "-":
        raise InputError("--model takes the name of a file, such as sales.rnnf.")
    atomic.check_writable(path, inputs=inputs)
    atomic.check_writable(metrics_path(path), inputs=inputs)
    if not path.is_file():
        return
    if path.suffix != ".rnnf" and path.stat().st_size and not codec.is_ours(path):
        raise InputError(f"{path} exists and is not a model. Give --model another name.")
    try:
        earlier = model_file.load(path).sources
    except InputError:
        return  # training again is the cure for a damaged model
    if earlier and earlier != dataset.sources:
        warn(
            "model-replaced",
            f"{path} was trained on {source_name(earlier)} and will be replaced. "
            "To keep both, give each its own --model.",
        )
