"""Which sums a forecast table holds."""

from dataclasses import dataclass

from rnnforecast.settings.base import Settings, option

ALL = "(all)"  # in place of an id that a total runs over
FIRST_TIME = "from"  # the column that marks a total over the horizon


@dataclass(frozen=True, kw_only=True)
class TotalSettings(Settings):
    totals: bool = option(False, "Add the total of all series.", section="Totals")
    total_by: tuple[str, ...] = option(
        (), "Add it, and a total for each value of this id or --static column.", metavar="COLUMN"
    )
    horizon_total: bool = option(False, "Give one row for each series: its sum over the horizon.")

    @property
    def has_totals(self) -> bool:
        return self.totals or bool(self.total_by) or self.horizon_total
