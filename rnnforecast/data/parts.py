"""Data too large for one process: read a piece of a file at a time, then a share of the series."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from rnnforecast.data.columns.identity import number_series
from rnnforecast.data.columns.roles import FILE_COLUMN, file_stem
from rnnforecast.data.events import with_events
from rnnforecast.data.files.wide import lengthened
from rnnforecast.data.gridding.periods import history_rows
from rnnforecast.data.reading import identified, panel_of, read_rows
from rnnforecast.data.schema import Dataset, Schema
from rnnforecast.data.sources.contents import file_tables
from rnnforecast.data.table import Column, Table, file_numbers
from rnnforecast.notices import collected, notify
from rnnforecast.panel import Ints
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.wording import listed

_BYTES_IN_A_ROW = {".gz": 8, ".bz2": 8, ".xz": 8, ".zip": 8}
_USUAL_BYTES_IN_A_ROW = 32


@dataclass(frozen=True)
class Piece:
    """A whole file, or some row groups of a Parquet file."""

    folder: Path  # that the file's name starts from, since a worker runs elsewhere
    file: Path
    rows: int  # for anything but Parquet, a guess
    groups: range | None = None

    def tables(self, settings: ReadSettings) -> list[Table]:
        tables = file_tables(self.file, settings, folder=self.folder, groups=self.groups)
        return [lengthened(table, settings) for table in tables]


def pieces_of(file: Path, *, rows: int) -> Iterator[Piece]:
    """The file in pieces of about this many rows, if it is of a kind that can be cut."""
    sizes = []
    with suppress(pa.ArrowException, OSError):  # Reading will say what is wrong, if anything is.
        footer = pq.read_metadata(file)
        sizes = [footer.row_group(group).num_rows for group in range(footer.num_row_groups)]
    if not sizes:
        guess = file.stat().st_size // _BYTES_IN_A_ROW.get(file.suffix, _USUAL_BYTES_IN_A_ROW)
        yield Piece(Path.cwd(), file, guess)
    for groups in runs(sizes, limit=rows):
        yield Piece(Path.cwd(), file, sum(sizes[group] for group in groups), groups)


def runs(sizes: Sequence[int], *, limit: int) -> Iterator[range]:
    """Consecutive items that add up to no more than `limit`, or else stand alone."""
    first = total = 0
    for index, size in enumerate(sizes):
        if total and total + size > limit:
            yield range(first, index)
            first, total = index, 0
        total += size
    if sizes:
        yield range(first, len(sizes))


def id_columns(table: Table, settings: ReadSettings, schema: Schema | None) -> tuple[str, ...]:
    """What tells the series apart, from rows that need not hold any one of them in full."""
    with collected(forward=False):
        return identified(table, replace(settings, until=None), schema)[1].id


def merged_ids(table: Table, settings: ReadSettings, known: Sequence[str]) -> tuple[str, ...]:
    """The `known` ids and any more that this table shows, in the order of its columns."""
    ids, order = {*known, *id_columns(table, settings, None)}, [*table.names, FILE_COLUMN]
    merged = tuple(dict.fromkeys(name for name in order if name in ids))
    notify("id-columns", f"Series are told apart by {listed(merged)} (--id).")
    return merged


def series_hashes(table: Table, ids: Sequence[str]) -> NDArray[np.uint64]:
    """For each row, a number that is the same for a series in every file and every process."""
    hashes = np.zeros(len(table), np.uint64)
    for name in ids if len(table) else ():  # an empty part file has no columns
        if name == FILE_COLUMN and not table.find(name):
            codes = file_numbers(table)
            labels = [file_stem(file) for file in table.files]
        else:
            codes, cells = table.column(name, "--id").distinct
            labels = cells.to_pylist()
        hashes = pd.util.hash_array(hashes ^ pd.util.hash_array(np.array(labels, object))[codes])
    return hashes


def needs_all_times(settings: ReadSettings, schema: Schema | None) -> bool:
    """Whether what is read of one series depends on when the others have values."""
    absent = settings.absent or (schema.absent if schema else None)
    return bool(
        settings.origin == "common" or absent in ("zero", "last") or settings.inactive_after
    )


def times_with_values(table: Table, settings: ReadSettings, schema: Schema) -> Ints:
    with collected(forward=False):
        rows, _ = read_rows(table, settings, schema)
        return np.unique(rows.positions[history_rows(rows)[0]])


def read_share(
    table: Table, settings: ReadSettings, schema: Schema | None, all_times: Ints | None = None
) -> Dataset:
    """Whole series out of a larger data set, whose `times_with_values` are `all_times`."""
    rows, found = read_rows(table, settings, schema)
    panel = with_events(panel_of(replace(rows, all_times=all_times)), settings, found, strict=False)
    return Dataset(panel, found, (), (), len(rows.table))


def in_series_order(frame: pd.DataFrame, *, ids: int) -> pd.DataFrame:
    """Sorted by its first columns as the series of one panel are."""
    cells = (pa.chunked_array(pa.Table.from_pandas(frame.iloc[:, [i]])[0]) for i in range(ids))
    series, _ = number_series([Column(str(i), text) for i, text in enumerate(cells)], len(frame))
    return frame.take(np.argsort(series, kind="stable")).reset_index(drop=True)
