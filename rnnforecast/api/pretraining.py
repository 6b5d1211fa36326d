"""Run pretraining to a weights file, with a checkpoint beside it until it is done."""

import json
import time
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path

import safetensors.numpy
from safetensors import SafetensorError

from rnnforecast import atomic
from rnnforecast.core.forecaster.shipped import SHIPPED, pack_weights, read_weights
from rnnforecast.core.nn.devices import choose_device, cpu_threads
from rnnforecast.core.pretraining.batches import LONGEST_HORIZON, validation_batches
from rnnforecast.core.pretraining.run import Pretraining, Recipe
from rnnforecast.core.pretraining.sources import Source
from rnnforecast.data import read
from rnnforecast.errors import InputError
from rnnforecast.forecasting.planning import dates_of
from rnnforecast.notices import Progress, collected, no_progress, notify
from rnnforecast.panel import RaggedSeries
from rnnforecast.settings.pretraining import PretrainSettings
from rnnforecast.settings.reading import ReadSettings

_SECONDS_BETWEEN_CHECKPOINTS = 120
_VALIDATION_WINDOWS = 64  # of each source


def pretrain(
    data: Sequence[str], settings: PretrainSettings, output: Path, progress: Progress = no_progress
) -> None:
    """Each file of `data` is a source of real series. Carries on from a checkpoint."""
    atomic.check_writable(output, inputs=[*data, *settings.validation])
    held_out = {Path(name).resolve() for name in settings.validation}
    sources = [read_source(name) for name in sorted(data) if Path(name).resolve() not in held_out]
    validation = [read_source(name) for name in settings.validation]
    recipe = Recipe(
        architecture=replace(SHIPPED, cell=settings.cell),
        steps=settings.steps,
        batch_size=settings.batch_size,
        learning_rate=settings.learning_rate,
        seed=settings.seed,
        init=settings.init and Path(settings.init).name,
        sources=tuple(source.name for source in sources),
    )
    checkpoint = output.with_name(f"{output.name}.checkpoint")
    checks = validation_batches(validation, _VALIDATION_WINDOWS)
    with cpu_threads(settings.threads):
        run = Pretraining(recipe, choose_device(settings.device))
        if settings.init:
            _borrow(run, Path(settings.init))
        if checkpoint.exists():
            _resume(run, checkpoint)
        saved = time.monotonic()
        for loss in run.run(sources):
            progress("Pretraining", run.steps_done / recipe.steps)
            is_due = time.monotonic() - saved >= _SECONDS_BETWEEN_CHECKPOINTS
            if is_due or run.steps_done == recipe.steps:
                state = safetensors.numpy.save(run.state(), metadata=_metadata(recipe))
                atomic.write_bytes(checkpoint, state)
                checked = f", held-out loss {run.validation_loss(checks):.4f}" if checks else ""
                place = f"Step {run.steps_done:,} of {recipe.steps:,}"
                notify("checkpoint", f"{place}: loss {loss:.3f}{checked}.")
                saved = time.monotonic()
    atomic.write_bytes(output, pack_weights(run.weights(), asdict(recipe)))
    checkpoint.unlink(missing_ok=True)


def read_source(name: str) -> Source:
    with collected(forward=False):
        panel = read(name, ReadSettings(absent="missing")).panel
    if panel.states is not None:
        raise InputError(f"{name} holds states, and pretraining takes numbers. Leave it out.")
    data = RaggedSeries(panel.values, panel.offsets, panel.starts)
    dates = dates_of(panel, LONGEST_HORIZON)
    return Source(Path(name).name, data, panel.calendar.seasons[:2], dates)


def _metadata(recipe: Recipe) -> dict[str, str]:
    return {"recipe": json.dumps(asdict(recipe))}


def _borrow(run: Pretraining, path: Path) -> None:
    try:
        borrowed = run.borrow(read_weights(path))
    except (OSError, SafetensorError) as error:
        raise InputError(f"--init: cannot read {path} ({error}).") from None
    if not borrowed:
        raise InputError(f"--init: {path} holds no weights written by `rnnforecast pretrain`.")


def _resume(run: Pretraining, path: Path) -> None:
    try:
        with safetensors.safe_open(path, framework="numpy") as file:
            is_ours = file.metadata() == _metadata(run.recipe)
    except (OSError, SafetensorError):
        raise InputError(f"{path} is damaged. Delete it to start again.") from None
    if not is_ours:
        raise InputError(
            f"{path} belongs to a run with other options. Repeat those to carry on, or delete it."
        )
    run.resume(safetensors.numpy.load_file(path))
    notify("resumed", f"Carrying on from step {run.steps_done:,} in {path}.")
