"""Limits that turn a doubtful result into exit code 4."""

from dataclasses import dataclass

from rnnforecast.errors import InputError
from rnnforecast.settings.base import Settings, option
from rnnforecast.settings.durations import NEVER, parse_duration


@dataclass(frozen=True, kw_only=True)
class GuardSettings(Settings):
    max_age: str | None = option(
        None,
        "Exit 4 if the data's last time is older than this, such as 2d.",
        metavar="DURATION|never",
        section="Guards",
    )
    alert_above: float | str | None = option(
        None,
        "Write the forecast, then exit 4 if a series is or will be above this.",
        metavar="VALUE|COLUMN",
    )
    alert_below: float | str | None = option(
        None,
        "Write the forecast, then exit 4 if a series is or will be below this.",
        metavar="VALUE|COLUMN",
    )
    crossings: str | None = option(
        None, "Write when each series passes its threshold, and how likely that is.", metavar="FILE"
    )

    @property
    def age_limit(self) -> str | None:
        return None if self.max_age == NEVER else self.max_age

    @property
    def has_threshold(self) -> bool:
        return self.alert_above is not None or self.alert_below is not None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.age_limit is not None:
            parse_duration(self.age_limit, option="--max-age")
        if self.crossings is not None and not self.has_threshold:
            raise InputError("--crossings needs a threshold. Add --alert-above or --alert-below.")
        above, below = self.alert_above, self.alert_below
        if isinstance(above, float) and isinstance(below, float) and above < below:
            raise InputError(
                f"--alert-above {above:g} is less than --alert-below {below:g}, so every "
                "forecast would raise an alert. Swap them."
            )


@dataclass(frozen=True, kw_only=True)
class AccuracySettings(Settings):
    max_mase: float | None = option(
        None, "Exit 4 if MASE is above this.", minimum=0, section="Guards"
    )
    max_wape: float | None = option(None, "Exit 4 if WAPE is above this; 0.2 is 20%.", minimum=0)
