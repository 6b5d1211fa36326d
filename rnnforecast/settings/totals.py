"""Which sums a forecast table holds, and a planner's adjustments to it."""

from dataclasses import dataclass
from typing import Literal

from rnnforecast.errors import InputError
from rnnforecast.settings.base import Settings, TableOption, option

ALL = "(all)"  # in place of an id that a total runs over
FIRST_TIME = "from"  # the column that marks a total over the horizon
LAST_TIME = "to"  # the column that marks a total over a period

PeriodName = Literal["week", "month", "quarter", "year"]


@dataclass(frozen=True, kw_only=True)
class TotalSettings(Settings):
    totals: bool = option(False, "Add the total of all series.", section="Totals")
    total_by: tuple[str, ...] = option(
        (), "Add it, and a total for each value of this id or --static column.", metavar="COLUMN"
    )
    total_per: PeriodName | None = option(
        None, "Give a row for each period: its actuals so far plus its forecast."
    )
    fiscal_start: int = option(
        1, "The month in which years and quarters begin.", minimum=1, maximum=12, metavar="MONTH"
    )
    horizon_total: bool = option(False, "Give one row for each series: its sum over the horizon.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.total_per and self.horizon_total:
            raise InputError("--total-per and --horizon-total both add up over time. Keep one.")
        if self.fiscal_start != 1 and not self.total_per:
            raise InputError("--fiscal-start has no effect without --total-per year or quarter.")

    @property
    def has_totals(self) -> bool:
        return bool(self.totals or self.total_by or self.total_per or self.horizon_total)


@dataclass(frozen=True, kw_only=True)
class AdjustSettings(Settings):
    adjust: TableOption = option(
        None,
        "Override the forecast: rows of ids, start, end, a factor, add or value, and a reason.",
        metavar="FILE",
        section="Output",
    )
