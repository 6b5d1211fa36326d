"""Bring together the rows of each series, wherever they lie in the files.

Each task reads some files and writes their rows to a shard, sorted by a hash of the ids. A
partition is one range of hashes, cut from every shard. Shards lie on the shared disk and not in
the workers, so memory stays bounded and a worker's death loses nothing.
"""

import socket
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from pathlib import Path

import numpy as np
import pyarrow as pa

from rnnforecast import atomic
from rnnforecast.cluster.connection import Cluster
from rnnforecast.data import Schema, parts
from rnnforecast.data.parts import Piece
from rnnforecast.data.sources import joined
from rnnforecast.data.table import LINES_PER_FILE, Column, Table
from rnnforecast.errors import InputError
from rnnforecast.notices import Progress
from rnnforecast.panel import Ints
from rnnforecast.settings.reading import ReadSettings

SLOTS = 2**16  # a hash is cut to one of these
_PROBED_PAIRS, _PROBED_ROWS = 4, 25_000


@dataclass(frozen=True)
class _Shard:
    path: Path
    files: tuple[str, ...]
    delimiter: str | None


@dataclass(frozen=True)
class Shuffled:
    name: str  # what messages call the data
    ids: tuple[str, ...]
    shards: tuple[_Shard, ...]
    rows_before: Ints  # [slot + 1]

    @property
    def rows(self) -> int:
        return int(self.rows_before[-1])

    def partitions(self, rows: int) -> list[range]:
        """Ranges of slots with about this many rows in each, and none empty."""
        count = min(-(-self.rows // rows), SLOTS)
        totals = self.rows_before[
            np.searchsorted(self.rows_before, np.arange(count) / count * self.rows)
        ]
        cuts = np.searchsorted(self.rows_before, np.unique([*totals, self.rows]))
        return [range(first, stop) for first, stop in pairwise(cuts.tolist())]

    def sample(self, rows: int) -> range:
        """Slots with at most this many rows, or else the first that has any."""
        least = self.rows_before[np.flatnonzero(self.rows_before)[0]]
        return range(int(np.searchsorted(self.rows_before, max(rows, least), "right")) - 1)

    def table(self, slots: range) -> Table:
        """The rows of these slots, each still knowing its file and line."""
        numbers: dict[str, int] = {}
        tables, lines = [], []
        for shard in self.shards:
            known = np.array([numbers.setdefault(file, len(numbers)) for file in shard.files])
            tables.append(table := _cut(shard, slots))
            file, line = np.divmod(table.lines, LINES_PER_FILE)
            lines.append(known[file] * LINES_PER_FILE + line)
        files = tuple(numbers) if len(numbers) > 1 else ()
        return replace(joined(self.name, tables), lines=np.concatenate(lines), files=files)


def shuffle(
    cluster: Cluster,
    name: str,
    files: Sequence[Path],
    settings: ReadSettings,
    schema: Schema | None,
    *,
    folder: Path,
    rows: int,
    progress: Progress,
) -> Shuffled:
    """Sort the files into shards under `folder`, with about `rows` in memory for each task."""
    by_file = [list(parts.pieces_of(file, rows=rows)) for file in files]
    [ids] = cluster(partial(_probe, name, folder, settings, schema), [_spread(by_file)])
    pieces = [piece for file in by_file for piece in file]
    runs = parts.runs([piece.rows for piece in pieces], limit=rows)
    tasks = [(folder / f"{run.start}.arrow", pieces[run.start : run.stop]) for run in runs]
    shards, counts = {}, np.zeros(SLOTS, np.int64)
    for index, (shard, found) in cluster.as_completed(partial(_sort, name, settings, ids), tasks):
        shards[index] = shard
        counts += found
        progress("Reading", len(shards) / len(tasks))
    if not counts.any():
        raise InputError(f"{name}: there are no rows of data.")
    ordered = tuple(shards[index] for index in range(len(tasks)))
    return Shuffled(name, ids, ordered, np.concatenate([[0], np.cumsum(counts)]))


def _spread(by_file: Sequence[list[Piece]]) -> list[Piece]:
    """Neighbouring files from all along the data, so that both times and ids come up again."""
    filled = [pieces for pieces in by_file if any(piece.rows for piece in pieces)] or by_file
    starts = np.linspace(0, max(len(filled) - 2, 0), _PROBED_PAIRS).astype(int)
    chosen = [filled[i] for i in sorted({*starts, *(starts + 1)}) if i < len(filled)]
    ends = (0, -1) if len(chosen) <= _PROBED_PAIRS else (0,)
    return list(dict.fromkeys(pieces[end] for pieces in chosen for end in ends))


def _probe(
    name: str, folder: Path, settings: ReadSettings, schema: Schema | None, pieces: list[Piece]
) -> tuple[str, ...]:
    _check_shared(folder, pieces)
    tables = [_ends(table) for piece in pieces for table in piece.tables(settings)]
    table = joined(name, tables)
    is_one_file = len(set(table.files)) == 1
    return parts.id_columns(replace(table, files=()) if is_one_file else table, settings, schema)


def _ends(table: Table) -> Table:
    keep = np.zeros(len(table), bool)
    keep[:_PROBED_ROWS] = keep[-_PROBED_ROWS:] = True
    return table.filter(keep)


def _sort(
    name: str, settings: ReadSettings, ids: tuple[str, ...], task: tuple[Path, list[Piece]]
) -> tuple[_Shard, Ints]:
    path, pieces = task
    _check_shared(path.parent, pieces)
    table = joined(name, [table for piece in pieces for table in piece.tables(settings)])
    slots = (parts.series_hashes(table, ids) % SLOTS).astype(np.uint16)
    cells = [slots, table.lines, *(column.data for column in table.columns)]
    rows = pa.table(cells, names=["", "", *table.names]).combine_chunks()
    with (
        atomic.replacing(path, make_folder=False) as file,
        pa.ipc.new_file(file, rows.schema) as writer,
    ):
        writer.write_table(rows.take(np.argsort(slots, kind="stable")))
    return _Shard(path, table.files, table.delimiter), np.bincount(slots, minlength=SLOTS)


def _cut(shard: _Shard, slots: range) -> Table:
    with pa.memory_map(str(shard.path)) as file:
        rows = pa.ipc.open_file(file).read_all()
        sorted_slots = rows[0].to_numpy()
        first = np.searchsorted(sorted_slots, np.uint16(slots[0]))
        stop = np.searchsorted(sorted_slots, np.uint16(slots[-1]), "right")
        rows = rows.take(np.arange(first, stop))  # a copy, which lets go of the file
    columns = tuple(map(Column, rows.column_names[2:], rows.columns[2:]))
    return Table(shard.files[0], columns, rows[1].to_numpy(), delimiter=shard.delimiter)


def _check_shared(folder: Path, pieces: Sequence[Piece]) -> None:
    for path in (folder, *(piece.folder / piece.file for piece in pieces)):
        if not path.exists():
            raise InputError(
                f"The worker on {socket.gethostname()} cannot see {path}. The data and the "
                "output must lie on a disk that every worker has at the same path."
            )
