from pathlib import Path
from typing import Annotated

import typer

from rnnforecast.cli._command import command
from rnnforecast.cli._session import progress_bar
from rnnforecast.notices import notify
from rnnforecast.settings.pretraining import PretrainSettings

_DATA_HELP = "Files of real series to mix in, each from one source."
_OUTPUT_HELP = "The weights file. By default, CELL.safetensors."


@command(
    examples=[
        "rnnforecast pretrain corpus/*.parquet --validation corpus/rivers.parquet",
        "rnnforecast pretrain --cell gru --batch-size 1024 --device cuda",
    ],
    experimental=True,
)
def pretrain(
    settings: PretrainSettings,
    data: Annotated[list[str] | None, typer.Argument(metavar="[DATA]...", help=_DATA_HELP)] = None,
    output: Annotated[
        str | None, typer.Option("--output", "-o", metavar="FILE", help=_OUTPUT_HELP)
    ] = None,
) -> None:
    """Rebuild the shipped network from generated series, and from real ones if given.

    Takes hours. If it is stopped, the same command carries on from the last checkpoint.
    """
    path = Path(output or f"{settings.cell}.safetensors")

    from rnnforecast.api import pretraining
    from rnnforecast.core.forecaster.shipped import FOLDER

    with progress_bar() as progress:
        pretraining.pretrain(data or [], settings, path, progress)
    shipped = FOLDER / f"{settings.cell}.safetensors"
    notify("written", f"Wrote {path}. To use it, copy it over {shipped}.")
