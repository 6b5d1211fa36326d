"""How the shipped network is made."""

from dataclasses import dataclass

from rnnforecast.settings.base import Settings, option, threads_option
from rnnforecast.settings.model import Cell, Device


@dataclass(frozen=True, kw_only=True)
class PretrainSettings(Settings):
    cell: Cell = option("lstm", "The recurrent cell.", section="Training")
    init: str | None = option(
        None, "Start from the weights that pretrain made for any cell.", metavar="FILE"
    )
    validation: tuple[str, ...] = option(
        (), "Hold this file out of DATA, and report the loss on it.", metavar="FILE"
    )
    steps: int = option(24_576, "Training steps.", minimum=1)
    batch_size: int = option(128, "Windows in a step.", minimum=1, maximum=8192)
    learning_rate: float = option(2e-3, "The peak learning rate.", minimum=0)
    seed: int = option(0, "Fixes the series and the first weights.", minimum=0, maximum=2**32 - 1)
    device: Device = option("auto", "Where to train.")
    threads: int | None = threads_option()
