"""How a data file is read. Every command that takes DATA shares these, and a model keeps them."""

from dataclasses import dataclass
from typing import ClassVar, Literal, Self

from rnnforecast.settings.base import Settings, TableOption, option


@dataclass(frozen=True, kw_only=True)
class ReadSettings(Settings):
    holds_series: ClassVar[bool] = True

    time: tuple[str, ...] = option(
        (), "The time column, or its parts.", metavar="COLUMN", section="Reading"
    )
    target: tuple[str, ...] = option((), "A column to forecast.", metavar="COLUMN")
    id: tuple[str, ...] = option((), "A column that names the series.", metavar="COLUMN")
    attribute: tuple[str, ...] = option(
        (), "A column that describes each series, and is not learnt from.", metavar="COLUMN"
    )
    label: str | None = option(None, "Learn this column from each sequence.", metavar="COLUMN")
    na_value: tuple[str, ...] = option((), "A value that means missing.", metavar="VALUE")
    keep_value: tuple[str, ...] = option((), "An outlying value that is real.", metavar="VALUE")
    encoding: str | None = option(None, "The text encoding, such as cp1252.")
    delimiter: str | None = option(None, "The character between fields.")
    decimal: Literal[".", ","] | None = option(None, "The decimal mark.")
    header_row: int | None = option(None, "The line with column names; 0 for none.", minimum=0)
    date_format: str | None = option(None, "How times are written, such as %d/%m/%Y.")
    sheet: str | None = option(None, "The workbook sheet, or the key of a JSON file, to read.")
    query: str | None = option(
        None, "The SELECT to run, when DATA is a database URL.", metavar="SQL"
    )
    query_timeout: str = option("60s", "How long to wait for a query's rows.", metavar="DURATION")

    freq: str | None = option(
        None,
        "The frequency: daily, weekly, 15min, W-SUN..., or events to take each row as a step.",
        section="Calendar",
    )
    aggregate: Literal["sum", "mean", "max", "last"] | None = option(
        None, "How to combine the rows of one period."
    )
    absent: Literal["missing", "zero", "last"] | None = option(
        None, "What a time with no row means: unknown, none, or no change."
    )
    timezone: str | None = option(None, "The zone of the times, such as Europe/Berlin.")
    until: str | None = option(None, "Ignore later rows.", metavar="DATE|yesterday")
    exclude: tuple[str, ...] = option((), "Mask an outage.", metavar="START..END")
    exclude_when: str | None = option(None, "Mask rows where this is set.", metavar="COLUMN")
    origin: Literal["series", "common"] = option(
        "series", "Forecast from each series' own end, or from the data's last time."
    )
    inactive_after: str | None = option(None, "Drop series silent this long.", metavar="DURATION")

    future: tuple[str, ...] = option(
        (), "A driver that is known ahead, or none.", metavar="COLUMN", section="Drivers"
    )
    past: tuple[str, ...] = option((), "A driver that is only observed.", metavar="COLUMN")
    static: tuple[str, ...] = option((), "An attribute of each series.", metavar="COLUMN")
    future_data: TableOption = option(None, "Future values of the drivers.", metavar="FILE")
    events: TableOption = option(None, "Dated events; each name is a driver.", metavar="FILE")

    def carrying(self, *values: object) -> Self:
        """With the columns that other options may name, as `--holidays` does, as attributes."""
        items = (item for v in values for item in (v if isinstance(v, tuple | list) else [v]))
        names = (item for item in items if isinstance(item, str))
        return self.updated(attribute=tuple(dict.fromkeys((*self.attribute, *names))))


class ListSettings(ReadSettings):
    """For a list, such as of events: its rows are taken as typed, and there may be none."""

    holds_series = False
