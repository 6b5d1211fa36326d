"""The shape of a network: all that is needed, beside its weights, to run it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Weights = dict[str, NDArray[np.float32]]


@dataclass(frozen=True, kw_only=True)
class Architecture:
    cell: Literal["lstm", "gru", "rnn"] = "lstm"
    hidden: int = 160
    layers: int = 2
    activation: Literal["tanh", "relu"] = "tanh"
