"""Run pretraining to a weights file, with a checkpoint beside it until it is done."""

import time
from dataclasses import asdict, dataclass
from pathlib import Path

from safetensors import SafetensorError

from rnnforecast import atomic
from rnnforecast.core.forecaster.shipped import pack_weights, read_weights
from rnnforecast.core.forecaster.tuning import blend
from rnnforecast.core.nn.architecture import Architecture, Weights
from rnnforecast.core.nn.devices import choose_device, cpu_threads
from rnnforecast.core.pretraining.run import Pretraining, Recipe
from rnnforecast.errors import InputError
from rnnforecast.notices import Progress, no_progress, notify
from rnnforecast.settings.pretraining import PretrainSettings
from rnnforecast.store import codec

_SECONDS_BETWEEN_CHECKPOINTS = 30


@dataclass(frozen=True)
class _Checkpoint:
    recipe: Recipe
    state: Weights


def pretrain(settings: PretrainSettings, output: Path, progress: Progress = no_progress) -> None:
    """Carries on from the checkpoint if there is one."""
    if settings.device == "mps":
        raise InputError("--device mps lacks the double precision that generating series needs.")
    atomic.check_writable(output)
    recipe = Recipe(
        architecture=Architecture(cell=settings.cell),
        steps=settings.steps,
        batch_size=settings.batch_size,
        learning_rate=settings.learning_rate,
        seed=settings.seed,
        init=settings.init and Path(settings.init).name,
    )
    checkpoint = output.with_name(f"{output.name}.checkpoint")
    with cpu_threads(settings.threads):
        run = Pretraining(recipe, choose_device(settings.device))
        borrowed = _borrow(run, Path(settings.init)) if settings.init else {}
        if checkpoint.exists():
            _resume(run, checkpoint)
        saved = time.monotonic()
        for loss in run.run():
            progress("Pretraining", run.steps_done / recipe.steps)
            if time.monotonic() - saved >= _SECONDS_BETWEEN_CHECKPOINTS:
                atomic.write_bytes(checkpoint, codec.to_bytes(_Checkpoint(recipe, run.state())))
                notify("checkpoint", f"Step {run.steps_done:,} of {recipe.steps:,}: {loss=:.3f}.")
                saved = time.monotonic()
    weights = run.weights()
    if borrowed.keys() == weights.keys():
        # The ends of two runs differ mostly by noise, which their midpoint has less of.
        weights = blend(borrowed, weights, 0.5)
    atomic.write_bytes(output, pack_weights(weights, asdict(recipe)))
    checkpoint.unlink(missing_ok=True)


def _borrow(run: Pretraining, path: Path) -> Weights:
    try:
        borrowed = run.borrow(read_weights(path))
    except (OSError, SafetensorError) as error:
        raise InputError(f"--init: cannot read {path} ({error}).") from None
    if not borrowed:
        raise InputError(f"--init: {path} holds no weights written by `rnnforecast pretrain`.")
    return borrowed


def _resume(run: Pretraining, path: Path) -> None:
    checkpoint = codec.from_file(path, _Checkpoint)
    if checkpoint.recipe != run.recipe:
        raise InputError(
            f"{path} belongs to a run with other options. Repeat those to carry on, or delete it."
        )
    run.resume(checkpoint.state)
    notify("resumed", f"Carrying on from step {run.steps_done:,} in {path}.")
