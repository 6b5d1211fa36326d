"""The spans that a forecast works with."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The spans, in steps, that were given or chosen from the data."""

    horizon: int
    lookback: int
    seasons: tuple[float, ...]  # shortest first
    find_cycles: bool  # whether a series may add a cycle of its own to the seasons
    encoded: int = 0  # the latest steps of the lookback that the recurrence takes; 0 for all

    @property
    def naive_lag(self) -> int:
        """The lag of the seasonal naive forecast, which also scales MASE."""
        return round(self.seasons[0]) if self.seasons else 1
