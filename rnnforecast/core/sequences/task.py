"""What a label or categorical model answers, and from what."""

from dataclasses import dataclass
from typing import Literal

Shape = Literal["label", "aligned", "categorical"]


@dataclass(frozen=True, kw_only=True)
class Channel:
    """An input column, and how it is brought to about unit size."""

    name: str
    centre: float = 0.0
    scale: float = 1.0
    categories: tuple[str, ...] | None = None  # those that have an input of their own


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

    @property
    def outputs(self) -> int:
        return 1 if self.classes is None else len(self.classes)
