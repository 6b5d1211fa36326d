"""What a classifier predicts, and from what."""

from dataclasses import dataclass
from typing import Literal

from rnnforecast.core.arrays import Array
from rnnforecast.panel import Floats

# A label for each sequence, a label for each step, or a forecast of states.
Shape = Literal["label", "aligned", "categorical"]

_USUAL_COLUMNS = 48  # more are each made smaller, so that one learning rate suits any number


@dataclass(frozen=True, kw_only=True)
class Channel:
    """An input column, and how it is brought to about unit size."""

    name: str
    centre: float = 0.0
    scale: float = 1.0
    categories: tuple[str, ...] | None = None  # those that have an input of their own


@dataclass(frozen=True, kw_only=True, eq=False)
class MeanProfile:
    """The usual sequence: [reading, column] of each channel's values, then of their changes."""

    centre: Floats
    scale: Floats


@dataclass(frozen=True, kw_only=True)
class Task:
    shape: Shape
    name: str  # of the label or target column
    classes: tuple[str, ...] | None  # None for a number
    centre: float = 0.0  # a number is learned less its centre, over its scale
    scale: float = 1.0
    channels: tuple[Channel, ...] = ()
    blocks: tuple[int, ...] = ()  # widths, in steps, at which each channel's changes are measured
    patch: int = 1  # readings pooled into one step of the recurrence
    readings: int = 0  # taken from each sequence, where there is one label for it
    profile: MeanProfile | None = None  # likewise

    @property
    def outputs(self) -> int:
        return 1 if self.classes is None else len(self.classes)

    def departures(self, inputs: Array) -> Array:
        """[window, 1, column]: each patch's mean departure from the mean profile."""
        assert self.profile is not None
        columns = self.profile.centre.shape[1]
        patches = inputs[..., -columns:].reshape(len(inputs), -1, self.patch, columns)
        flat = patches.mean(2).reshape(len(inputs), 1, -1)
        return flat * (_USUAL_COLUMNS / flat.shape[-1]) ** 0.5
