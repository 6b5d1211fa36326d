"""How far back `review` looks."""

from dataclasses import dataclass

from rnnforecast.settings.base import Settings, option


@dataclass(frozen=True, kw_only=True)
class ReviewSettings(Settings):
    recent: int | str | None = option(
        None,
        "How far back to report anomalies: steps, or a duration. By default, as suits the data.",
        minimum=1,
        maximum=5_000,
        metavar="SPAN",
    )
