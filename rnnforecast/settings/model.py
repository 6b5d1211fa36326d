"""What the network looks like, what it forecasts and how it is trained."""

from dataclasses import dataclass
from typing import Literal

from rnnforecast.errors import InputError
from rnnforecast.settings.base import Settings, option, threads_option

Cell = Literal["lstm", "gru", "rnn"]
Device = Literal["auto", "cpu", "cuda", "mps"]
MAX_HORIZON = 10_000
MAX_LOOKBACK = 20_000


@dataclass(frozen=True, kw_only=True)
class ForecastSettings(Settings):
    """What the shipped network needs to forecast with no training."""

    horizon: int | str | None = option(
        None,
        "How far to forecast: steps, a duration such as 4w, or the last date.",
        minimum=1,
        maximum=MAX_HORIZON,
        metavar="SPAN",
        section="Model",
    )
    lookback: int | str | None = option(
        None,
        "How much history sets the scale, and the network steps through.",
        minimum=1,
        maximum=MAX_LOOKBACK,
        metavar="SPAN",
    )
    season: tuple[float | str, ...] = option(
        (),
        "The length of a cycle, in steps or as a duration; 1 for none. Up to two.",
        minimum=1,
        metavar="SPAN",
    )
    cell: Cell = option("lstm", "The recurrent cell.")
    threads: int | None = threads_option()

    holidays: str | None = option(
        None,
        "Learn the effect of public holidays: US, a region such as AU-VIC, or a column of them.",
        metavar="COUNTRY",
        section="Drivers",
    )
    calendar: bool = option(False, "Learn effects of the date, such as paydays and month ends.")


@dataclass(frozen=True, kw_only=True)
class TrainSettings(ForecastSettings):
    hidden: int | None = option(
        None, "The width of each layer.", minimum=1, maximum=2048, section="Training"
    )
    layers: int | None = option(None, "Stacked recurrent layers.", minimum=1, maximum=8)
    activation: Literal["tanh", "relu"] = option("tanh", "The nonlinearity of --cell rnn.")
    dropout: float = option(0.0, "The share of units dropped in training.", minimum=0, maximum=0.9)
    loss: Literal["pinball", "mse"] = option("pinball", "What training minimises.")
    label_type: Literal["auto", "class", "number"] = option(
        "auto", "What a --label written in digits is; auto takes a few whole numbers as classes."
    )
    from_scratch: bool = option(False, "Start from random weights, not the shipped ones.")
    init: str | None = option(None, "Continue from this model.", metavar="MODEL")
    ensemble: int = option(1, "Train this many networks and average them.", minimum=1, maximum=32)
    steps: int | None = option(None, "The most training steps to take.", minimum=0)
    learning_rate: float | None = option(None, "The peak learning rate.", minimum=0)
    seed: int = option(0, "Makes training repeatable.", minimum=0, maximum=2**32 - 1)
    max_time: float | str | None = option(
        None, "Stop training after this long: seconds, or 5min.", minimum=0, metavar="DURATION"
    )
    device: Device = option("auto", "Where to train.")
    decoder: Literal["direct", "recursive"] = option(
        "direct",
        "recursive forecasts eight steps at a time and feeds each prediction back.",
        experimental=True,
    )
    attention: bool = option(
        False, "Let the decoder look back over the encoder's states.", experimental=True
    )
    convolution: bool = option(
        False, "Pass the inputs through convolutional filters first.", experimental=True
    )
    truncate: int | None = option(
        None,
        "Backpropagate through the last N steps of history only, to save memory.",
        minimum=1,
        maximum=MAX_LOOKBACK,
        experimental=True,
    )

    def check_activation(self) -> None:
        """Not part of the usual checks, as --init takes its cell from the model."""
        if self.activation != "tanh" and self.cell != "rnn":
            raise InputError("--activation applies to --cell rnn only.")
