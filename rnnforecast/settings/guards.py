"""Limits that turn a doubtful result into exit code 4."""

from dataclasses import dataclass

from rnnforecast.errors import InputError
from rnnforecast.settings.base import Settings, option
from rnnforecast.settings.durations import parse_duration


@dataclass(frozen=True, kw_only=True)
class GuardSettings(Settings):
    max_age: str | None = option(
        None,
        "Exit 4 if the data's last time is older than this, such as 2d.",
        metavar="DURATION",
        section="Guards",
    )
    alert_above: float | None = option(
        None, "Write the forecast, then exit 4 if it rises above this.", metavar="VALUE"
    )
    alert_below: float | None = option(
        None, "Write the forecast, then exit 4 if it falls below this.", metavar="VALUE"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.max_age is not None:
            parse_duration(self.max_age, option="--max-age")
        above, below = self.alert_above, self.alert_below
        if above is not None and below is not None and above < below:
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
