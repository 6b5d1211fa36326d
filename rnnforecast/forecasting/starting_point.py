"""Where training starts: the shipped weights, the user's own model, or nothing."""

from dataclasses import dataclass, replace
from typing import Literal

from rnnforecast.core.forecaster.shipped import SHIPPED, shipped_weights
from rnnforecast.core.nn.architecture import Architecture, Weights
from rnnforecast.errors import InputError
from rnnforecast.forecasting.model import Model
from rnnforecast.notices import notify
from rnnforecast.settings.base import flag
from rnnforecast.settings.model import TrainSettings

_SIZES = ("cell", "hidden", "layers", "activation")
_PARTS = ("decoder", "attention", "convolution")  # silent at first, so they suit any weights
_SCRATCH = replace(SHIPPED, hidden=96, layers=1)  # a small network learns more in the same time


@dataclass(frozen=True)
class StartingPoint:
    origin: Literal["shipped", "scratch", "model"]
    architecture: Architecture
    members: tuple[Weights, ...]  # weights that they lack start as the network makes them


def starting_point(settings: TrainSettings, init: Model | None) -> StartingPoint:
    start = _plain_start(settings, init)
    parts = {name: value for name, value in settings.given().items() if name in _PARTS}
    # The network of a format 1 model may have read drivers, which the regression now takes out.
    members = tuple(
        {name: value for name, value in weights.items() if "_drivers." not in name}
        for weights in start.members
    )
    return StartingPoint(start.origin, replace(start.architecture, drivers=0, **parts), members)


def refuse_hybrids(settings: TrainSettings, model: str) -> None:
    """For a `model`, named in words, whose network has none of the optional parts."""
    for name in settings.given():
        if name in (*_PARTS, "truncate"):
            raise InputError(
                f"{flag(name)} is for forecasts of numbers, not {model}. Leave it out."
            )


def _plain_start(settings: TrainSettings, init: Model | None) -> StartingPoint:
    asked = {name: value for name, value in settings.given().items() if name in _SIZES}
    if init is not None:
        if settings.from_scratch:
            raise InputError("--init continues a model and --from-scratch starts anew: choose one.")
        for name, value in asked.items():
            if (own := getattr(init.architecture, name)) != value:
                raise InputError(f"{flag(name)} {value} does not fit the --init model's {own}.")
        return StartingPoint("model", init.architecture, init.members)
    settings.check_activation()
    if settings.from_scratch:
        return StartingPoint("scratch", replace(_SCRATCH, **asked), ({},))
    architecture = replace(SHIPPED, **asked)
    if architecture == replace(SHIPPED, cell=settings.cell):
        return StartingPoint("shipped", architecture, (shipped_weights(settings.cell),))
    notify(
        "from-scratch",
        f"Weights are shipped for --hidden {Architecture.hidden} --layers {Architecture.layers} "
        "with tanh only, so this network is trained from scratch.",
    )
    return StartingPoint("scratch", architecture, ({},))
