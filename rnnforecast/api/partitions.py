"""Files too large for one process, regrouped on a cluster into partitions of whole series."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from rnnforecast.api.models import files_of, with_absolute_paths
from rnnforecast.api.sources import source_name
from rnnforecast.cluster.connection import Cluster, connected
from rnnforecast.cluster.folders import workspace
from rnnforecast.cluster.shuffle import Shuffled, shuffle
from rnnforecast.data import Dataset, Schema, Source, parts, source_files
from rnnforecast.data.sources import STDIN, check_query, named_sources
from rnnforecast.errors import InputError
from rnnforecast.notices import Notice, Progress, collected, notify, warn
from rnnforecast.panel import Ints
from rnnforecast.settings.cluster import PartitionSettings, SampleSettings
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.urls import is_url


@dataclass(frozen=True)
class PartitionReader:
    """Goes to the workers, which each read a range of slots."""

    shuffled: Shuffled
    reading: ReadSettings
    schema: Schema | None
    all_times: Ints | None = None
    choices: tuple[Notice, ...] = ()  # what was said in finding the schema

    def read(self, slots: range) -> Dataset:
        table, reading = self.shuffled.table(slots), self.reading
        if not self.schema and not reading.id and self.shuffled.ids:
            # Whole series can show an id that the probe's scattered rows did not, and vice versa.
            reading = replace(reading, id=parts.merged_ids(table, reading, self.shuffled.ids))
        return parts.read_share(table, reading, self.schema, self.all_times)

    def agreed(self, cluster: Cluster, partitions: list[range]) -> "PartitionReader":
        """With what every partition must know of the others, so that all read alike."""
        if len(partitions) == 1:
            return self
        reader = self
        if reader.schema is None:
            [(schema, notices)] = cluster(self._schema, partitions[:1])
            reader = replace(self, schema=schema, choices=tuple(notices))
        if parts.needs_all_times(self.reading, reader.schema):
            times = np.zeros(0, np.int64)
            for _, found in cluster.as_completed(reader._times, partitions):
                times = np.union1d(times, found)
            reader = replace(reader, all_times=times)
        return reader

    def _schema(self, slots: range) -> tuple[Schema, list[Notice]]:
        with collected(forward=False) as notices:
            return self.read(slots).schema, notices

    def _times(self, slots: range) -> Ints:
        assert self.schema
        return parts.times_with_values(self.shuffled.table(slots), self.reading, self.schema)


def shared_files(data: Source) -> tuple[Path, ...]:
    names = files_of(data)
    if not names or STDIN in names or any(map(is_url, names)):
        raise InputError(
            "With --scheduler the workers read the data, so it must be in files on a disk that "
            "they share. Save it there as Parquet, or drop --scheduler."
        )
    return source_files(data)


@contextmanager
def regrouped(
    data: Source,
    reading: ReadSettings,
    schema: Schema | None,
    settings: PartitionSettings,
    *,
    scratch: Path,
    progress: Progress,
) -> Iterator[tuple[Cluster, PartitionReader, Path]]:
    """The cluster, the data, and a folder under `scratch` that both last as long as the block."""
    assert settings.scheduler
    sources, files = named_sources(data), shared_files(data)
    if schema is None:
        check_query(data, reading)
    reading = with_absolute_paths(reading)
    name, rows = source_name(sources), settings.partition_rows
    with workspace(scratch) as folder, connected(settings.scheduler) as cluster:
        shuffled = shuffle(
            cluster, name, files, reading, schema, folder=folder, rows=rows, progress=progress
        )
        if not shuffled.ids and shuffled.rows > 2 * rows:
            warn(
                "no-ids",
                f"{name}: no column was found that names the series, so one process must hold "
                f"all {shuffled.rows:,} rows. If there is one, give it with --id.",
            )
        yield cluster, PartitionReader(shuffled, reading, schema), folder


def read_sample(
    data: Source, reading: ReadSettings, settings: SampleSettings, progress: Progress
) -> Dataset:
    """Whole series from a cluster, each as likely as any other."""
    with regrouped(data, reading, None, settings, scratch=Path(), progress=progress) as opened:
        _, reader, _ = opened
        dataset = reader.read(reader.shuffled.sample(settings.sample_rows))
    if dataset.rows < reader.shuffled.rows:
        notify(
            "sample",
            f"Training on a random sample of {len(dataset.panel):,} whole series, with "
            f"{dataset.rows:,} of the {reader.shuffled.rows:,} rows (--sample-rows).",
        )
    panel = replace(dataset.panel, is_sample=True)
    return replace(dataset, panel=panel, sources=named_sources(data), files=source_files(data))
