"""The shape of a network: all that is needed, beside its weights, to run it."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Weights = dict[str, NDArray[np.float32]]


@dataclass(frozen=True, kw_only=True)
class Architecture:
    cell: Literal["lstm", "gru", "rnn"] = "lstm"
    hidden: int = 128
    layers: int = 1
    activation: Literal["tanh", "relu"] = "tanh"
    drivers: int = 0  # extra inputs at each time step
    decoder: Literal["direct", "recursive"] = "direct"
    attention: bool = False
    convolution: bool = False
    inputs: tuple[str, ...] = ()  # the groups in `forecaster.inputs.GROUPS` that it reads
