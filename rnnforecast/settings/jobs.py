"""The keys of a jobs file that are not options of `train` or `predict`."""

from dataclasses import dataclass

from rnnforecast.errors import InputError
from rnnforecast.settings.base import Settings, option
from rnnforecast.settings.cluster import check_scheduler
from rnnforecast.settings.durations import NEVER, parse_duration


@dataclass(frozen=True, kw_only=True)
class JobSettings(Settings):
    data: tuple[str, ...] = option((), "A file, folder, glob or URL, or a list.", metavar="FILE")
    model: str = option(
        "{job}.rnnf",
        "Where the model is kept, with the one before it as NAME.previous.rnnf.",
        metavar="MODEL",
    )
    output: str = option(
        "{job}.forecast.csv",
        "Where the forecast goes. Dated files are yours to delete.",
        metavar="FILE",
    )
    silence: tuple[str, ...] = option((), "The code of a warning to hide.", metavar="CODE")
    time_limit: float | str = option(
        "6h", "Kill the job after this long.", minimum=0.001, metavar="DURATION"
    )
    max_shrink: float = option(
        0.3, "The share of its size that the data may lose between runs.", minimum=0, maximum=1
    )
    max_change: float | str = option(
        1.6, f'The factor by which new values may always differ from the usual, or "{NEVER}".',
        minimum=1,
    )  # fmt: skip
    review: str | None = option(None, "Where the series that need a look go.", metavar="FILE")
    explain: str | None = option(None, "Where the forecast's parts go.", metavar="FILE")
    issued: bool = option(False, "Add the column `issued`: the time of the run in UTC.")
    prometheus_series: int | None = option(
        None,
        "How many series get gauges: by default 100 with a threshold, else none.",
        minimum=0,
        maximum=100_000,
    )
    keep: int | str = option(
        100, "Archived forecasts and runs to keep: a number, or an age.", minimum=1, metavar="SPAN"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        _check_number_or_never("max_change", self.max_change)


@dataclass(frozen=True, kw_only=True)
class RetrainSettings(Settings):
    retrain_after: str = option("30d", f'Retrain a model this old, or "{NEVER}".')
    retrain_drift: float | str = option(
        2.0, f'Retrain when live error is this many times the usual, or "{NEVER}".', minimum=1
    )
    cooldown: str = option(
        "7d", "How long to wait after a rejected or restored model.", metavar="DURATION"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.retrain_after != NEVER:
            parse_duration(self.retrain_after, option="retrain_after")
        _check_number_or_never("retrain_drift", self.retrain_drift)


@dataclass(frozen=True, kw_only=True)
class BatchSettings(Settings):
    """The `[batch]` table. `{file}` is the jobs file's name without its extension."""

    parallel: int = option(1, "Jobs at once, at most one for each core.", minimum=1, maximum=256)
    scheduler: str | None = option(None, "Run the jobs as tasks on this Dask cluster.")
    archive: str = option("{file}.sqlite", "The run archive. Use a local disk.", metavar="FILE")
    log: str = option(
        "{file}.log", "Every notice and result. At 5 MB it moves to NAME.1.", metavar="FILE"
    )
    summary: str = option(
        "{file}.summary.json", "The last run, as --json prints it.", metavar="FILE"
    )
    prometheus: str | None = option(
        None, "A textfile for node_exporter, ending in .prom.", metavar="FILE"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_scheduler(self.scheduler)


def _check_number_or_never(key: str, value: float | str) -> None:
    if isinstance(value, str) and value != NEVER:
        raise InputError(f'{key} takes a number or "{NEVER}", not "{value}".')
