"""How forecasts are tried on the past."""

from dataclasses import dataclass
from typing import Literal

from rnnforecast.settings.base import Settings, option
from rnnforecast.settings.durations import parse_seconds


@dataclass(frozen=True, kw_only=True)
class FoldSettings(Settings):
    folds: int | None = option(
        None,
        "How many cutoffs to forecast from. By default, as suits the history.",
        minimum=1,
        maximum=100_000,
        section="Folds",
    )
    step: int | str | None = option(
        None,
        "From one cutoff to the next: steps, or a duration. By default, the horizon.",
        minimum=1,
        maximum=1_000_000,
        metavar="SPAN",
    )


@dataclass(frozen=True, kw_only=True)
class BacktestSettings(FoldSettings):
    refit: Literal["always", "once", "never"] = option(
        "always", "Train at every cutoff, at the first only, or not at all, as `forecast` does."
    )


@dataclass(frozen=True, kw_only=True)
class TuneSettings(FoldSettings):
    max_time: float | str = option(
        "10min",
        "The time for the search and the final training: seconds, or 1h.",
        minimum=1,
        metavar="DURATION",
        section="Search",
    )
    trials: int | None = option(
        None, "Stop at this many trials, counting those of earlier runs.", minimum=1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        parse_seconds(self.max_time, option="--max-time")
