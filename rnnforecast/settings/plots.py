"""What to draw, and what a report holds."""

from dataclasses import dataclass
from pathlib import PurePath

from rnnforecast.errors import InputError
from rnnforecast.settings.base import Settings, option, threads_option
from rnnforecast.settings.output import horizon_option

MOST_DRAWN = 24


@dataclass(frozen=True, kw_only=True)
class _PlotFile(Settings):
    plot: str | None = option(
        None, "Also draw a chart, as .png or .svg.", metavar="FILE", section="Output"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.plot is not None and PurePath(self.plot).suffix.lower() not in (".png", ".svg"):
            raise InputError(f"--plot {self.plot}: name a file that ends in .png or .svg.")


@dataclass(frozen=True, kw_only=True)
class _SeriesChoice(Settings):
    plot_series: tuple[str, ...] = option(
        (), "A series to draw, in place of the largest ones.", metavar="NAME", section="Output"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if len(self.plot_series) > MOST_DRAWN:
            raise InputError(f"--plot-series can be given {MOST_DRAWN} times at most.")


@dataclass(frozen=True, kw_only=True)
class PlotSettings(_SeriesChoice, _PlotFile):
    def __post_init__(self) -> None:
        super().__post_init__()
        if self.plot_series and self.plot is None:
            raise InputError("--plot-series chooses what --plot draws. Add --plot FILE.")


@dataclass(frozen=True, kw_only=True)
class DiagnoseSettings(_PlotFile):
    threads: int | None = threads_option()


@dataclass(frozen=True, kw_only=True)
class ReportSettings(_SeriesChoice):
    title: str | None = option(None, "The page's heading.")
    horizon: int | str | None = horizon_option()
    folds: int | None = option(
        None, "Backtest from this many cutoffs; 0 for no backtest.", minimum=0, maximum=1000
    )
    threads: int | None = threads_option()
