"""Running on a Dask cluster."""

import re
from dataclasses import dataclass

from rnnforecast.errors import InputError
from rnnforecast.settings.base import Settings, flag, option

LOCAL = "local"


def check_scheduler(scheduler: str | None) -> None:
    if scheduler not in (None, LOCAL) and not re.fullmatch(r"\S+:\d{1,5}", str(scheduler)):
        raise InputError(
            f'--scheduler takes "{LOCAL}" or the address of a Dask scheduler with its port, such '
            f'as tcp://HOST:8786, not "{scheduler}".'
        )


@dataclass(frozen=True, kw_only=True)
class ClusterSettings(Settings):
    scheduler: str | None = option(
        None,
        "Run on Dask: a cluster started on this machine, or your own.",
        metavar="local|ADDRESS",
        section="Cluster",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_scheduler(self.scheduler)
        if self.scheduler is None and (given := self.given()):
            raise InputError(f"{flag(next(iter(given)))} needs --scheduler.")


@dataclass(frozen=True, kw_only=True)
class PartitionSettings(ClusterSettings):
    partition_rows: int = option(1_000_000, "About how many rows a worker holds.", minimum=1)


@dataclass(frozen=True, kw_only=True)
class SampleSettings(PartitionSettings):
    sample_rows: int = option(
        2_000_000, "Train on a random sample of whole series with about this many rows.", minimum=1
    )
