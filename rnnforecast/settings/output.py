"""What a forecast holds and how it is written."""

from dataclasses import dataclass
from typing import Any, Literal

from rnnforecast.errors import InputError
from rnnforecast.settings.base import Settings, option, threads_option
from rnnforecast.settings.model import MAX_HORIZON
from rnnforecast.settings.totals import AdjustSettings, TotalSettings

DEFAULT_LEVELS = (80.0, 95.0)
FIRST_SHEET = "Sheet1"  # of a workbook, with the table


def interval_bounds(level: float) -> tuple[float, float]:
    """The probabilities that bound a central interval: 80 gives (0.1, 0.9)."""
    tail = (100 - level) / 200
    return round(tail, 10), round(1 - tail, 10)


def horizon_option(section: str | None = None) -> Any:
    words = "How far to forecast, if not as trained: steps, a duration such as 4w, or a date."
    return option(None, words, minimum=1, maximum=MAX_HORIZON, metavar="SPAN", section=section)


@dataclass(frozen=True, kw_only=True)
class PredictSettings(Settings):
    """What may differ from training when a model is used."""

    horizon: int | str | None = horizon_option(section="Model")
    threads: int | None = threads_option()


@dataclass(frozen=True, kw_only=True)
class IntervalSettings(Settings):
    """The numbers that a forecast gives for each series and time."""

    level: tuple[float, ...] = option(
        DEFAULT_LEVELS, "An interval's coverage in percent.", minimum=1, maximum=99.99,
        metavar="PERCENT", section="Output",
    )  # fmt: skip
    quantile: tuple[float, ...] = option(
        (), "An extra quantile, such as 0.9 for a service level.", minimum=0.0001, maximum=0.9999,
        metavar="P",
    )  # fmt: skip
    point: Literal["auto", "median", "mean"] = option(
        "auto",
        "The point forecast; auto is the mean for sparse counts and totals, else the median.",
    )
    min: float | None = option(None, "The lowest value a forecast may take.")
    max: float | None = option(None, "The highest value a forecast may take.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min is not None and self.max is not None and self.min > self.max:
            raise InputError(f"--min {self.min:g} is above --max {self.max:g}.")

    @property
    def columns(self) -> dict[str, float]:
        """The interval and quantile columns in their order, each with its probability."""
        columns = {}
        for level in sorted(self.level):
            columns[f"lo_{level:g}"], columns[f"hi_{level:g}"] = interval_bounds(level)
        return columns | {f"q_{100 * p:g}": p for p in sorted(self.quantile)}

    @property
    def probabilities(self) -> tuple[float, ...]:
        return tuple(sorted(set(self.columns.values())))


@dataclass(frozen=True, kw_only=True)
class OutputSettings(AdjustSettings, TotalSettings, IntervalSettings):
    details: bool = option(
        False, "Add the target, cutoff, step and note columns.", section="Output"
    )
    top: int = option(
        1, "How many classes or states to give, by probability.", minimum=1, metavar="K"
    )
    samples: int = option(
        0, "Add this many sample paths, for simulation.", minimum=0, maximum=10_000
    )
    seed: int = option(0, "Makes random draws repeatable.", minimum=0, maximum=2**32 - 1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.samples and self.has_totals:
            raise InputError(
                "--samples cannot be combined with totals. Ask for each in a run of its own."
            )

    @property
    def point_kind(self) -> str:
        """Means add up to the mean of the total, and medians to nothing in particular."""
        return "mean" if self.point == "auto" and self.has_totals else self.point


@dataclass(frozen=True, kw_only=True)
class WriteSettings(Settings):
    no_escape: bool = option(
        False, "In CSV, put no ' before text that looks like a formula.", section="Output"
    )
    output_table: str | None = option(
        None, "The table, when --output is a database URL.", metavar="NAME"
    )
