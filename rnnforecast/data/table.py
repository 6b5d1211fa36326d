"""Named columns as they were typed, and the file and line of every row."""

from __future__ import annotations

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rnnforecast.data.arrays import Bools, Codes
from rnnforecast.data.limits import MAX_COLUMNS
from rnnforecast.errors import InputError, suggestion
from rnnforecast.panel import Ints
from rnnforecast.wording import listed, quoted

_SAMPLE_RUNS, _SAMPLE_RUN = 20, 25
LINES_PER_FILE = 2**40


def folded(name: str) -> str:
    """A name as it is compared: without regard to case or spacing."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


@dataclass(frozen=True, eq=False)
class Column:
    """Text from a text file or workbook; any Arrow type from Parquet or a DataFrame."""

    name: str
    data: pa.ChunkedArray

    @classmethod
    def of_text(cls, name: str, cells: Sequence[str]) -> Column:
        return cls(name, pa.chunked_array([cells], pa.string()))

    @classmethod
    def of_codes(cls, name: str, codes: Codes, labels: pa.Array) -> Column:
        cells = pa.DictionaryArray.from_arrays(codes.astype(np.int32), labels)
        return cls(name, pa.chunked_array([cells]))

    @property
    def holds_numbers(self) -> bool:
        return _is_number(self.data.type)

    @property
    def holds_times(self) -> bool:
        return bool(pa.types.is_timestamp(self.data.type))

    @cached_property
    def distinct(self) -> tuple[Codes, pa.Array]:
        """Each row's code, and the distinct cells as trimmed text that the codes point into."""
        codes, labels = _encoded(self.data)
        text = _as_text(labels)
        if text.equals(labels):
            return codes, text
        merged, text = _encoded(pa.chunked_array([text]))
        return merged[codes], text

    @cached_property
    def sample(self) -> list[str]:
        """Some filled cells from all along the column."""
        stride = max(len(self.data) // _SAMPLE_RUNS, _SAMPLE_RUN)
        runs = (self.data.slice(at, _SAMPLE_RUN) for at in range(0, len(self.data), stride))
        some = pa.chunked_array([chunk for run in runs for chunk in run.chunks], self.data.type)
        cells = [cell for cell in _cells(some) if cell]
        return cells or [cell for cell in self.distinct[1][:500].to_pylist() if cell]

    @property
    def sampled(self) -> Column:
        return Column.of_text(self.name, self.sample)

    @property
    def variety(self) -> int:
        """How many different cells the sample has."""
        return len(set(self.sample))

    def mapped(self, function: Callable[[str], object], dtype: type) -> np.ndarray:
        """The function of each row's cell, which is called once for each distinct one."""
        codes, labels = self.distinct
        return np.array([*map(function, labels.to_pylist())], dtype)[codes]

    def cells(self) -> np.ndarray:
        return self.mapped(str, object)

    def codes_at(self, rows: Ints) -> Codes:
        """For comparing a few rows, without encoding the whole column."""
        return Column(self.name, self.data.take(rows)).distinct[0]

    def cell(self, row: int) -> str:
        [text] = _cells(self.data.slice(row, 1))
        return text.replace(".000000", "") if self.holds_times else text

    def text(self) -> pa.ChunkedArray:
        return pc.fill_null(self.data.cast(pa.string()), "")

    def buffers(self) -> Iterator[bytes]:
        """The text of all cells run together, which is quicker to search than the cells are."""
        for chunk in self.data.chunks:
            cells = getattr(chunk, "dictionary", chunk)
            if pa.types.is_string(cells.type) and (buffer := cells.buffers()[2]):
                yield buffer.to_pybytes()


def _as_text(cells: pa.Array | pa.ChunkedArray) -> pa.Array:
    return pc.utf8_trim_whitespace(pc.fill_null(cells.cast(pa.string()), ""))


def _is_number(kind: pa.DataType) -> bool:
    return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))


def _cells(some: pa.ChunkedArray) -> list[str]:
    """As `_as_text`, for so few cells that Arrow's overhead would count."""
    text = some if pa.types.is_string(some.type) else some.cast(pa.string())
    return [(cell or "").strip() for cell in text.to_pylist()]


def _encoded(data: pa.ChunkedArray) -> tuple[Codes, pa.Array]:
    if pa.types.is_dictionary(data.type):
        coded = data.combine_chunks(pa.system_memory_pool())
        codes, used = coded.indices.to_numpy(), np.zeros(len(coded.dictionary), bool)
        used[codes] = True
        if used.all():
            return codes, coded.dictionary
        return (np.cumsum(used, dtype=np.int32) - 1)[codes], coded.dictionary.filter(pa.array(used))
    coded = pc.dictionary_encode(data if len(data) else pa.array([], data.type), "encode")
    coded = coded.combine_chunks() if len(data) else coded
    return coded.indices.to_numpy(), coded.dictionary


@dataclass(frozen=True)
class Table:
    name: str  # what messages call the data as a whole
    columns: tuple[Column, ...]
    lines: Codes  # of each row; `stacked` adds the number of its file
    files: tuple[str, ...] = ()
    delimiter: str | None = None

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def names(self) -> list[str]:
        return [column.name for column in self.columns]

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        loose = {folded(column.name): column for column in reversed(self.columns)}
        return loose | {column.name: column for column in self.columns}

    def find(self, name: str) -> Column | None:
        return self._by_name.get(name) or self._by_name.get(folded(name))

    def column(self, name: str, wanted_by: str) -> Column:
        if column := self.find(name):
            return column
        raise InputError(
            f"{self.name}: no column {quoted(name)} for {wanted_by}."
            f"{suggestion(name, self.names)} The columns are {listed(self.names, 30)}."
        )

    def is_partition(self, column: Column) -> bool:
        return bool(self.files) and f"{column.name}=" in self.files[0]

    def where(self, column: Column) -> str:
        return f"{self.name}, column {quoted(column.name)}"

    def line(self, row: int) -> str:
        file, line = divmod(int(self.lines[row]), LINES_PER_FILE)
        return f"line {line} of {self.files[file]}" if self.files else f"line {line}"

    def cite(self, column: Column, row: int) -> str:
        return f"{self.line(row)} is {quoted(column.cell(row))}"

    def filter(self, keep: Bools) -> Table:
        if keep.all():
            return self
        mask = pa.array(keep)
        columns = tuple(Column(column.name, column.data.filter(mask)) for column in self.columns)
        return replace(self, columns=columns, lines=self.lines[keep])

    def filled_rows(self) -> Bools:
        filled = np.zeros(len(self), bool)
        for column in self.columns:
            codes, labels = column.distinct
            filled |= (labels.to_numpy(zero_copy_only=False) != "")[codes]
            if filled.all():
                break
        return filled

    def with_constant(self, name: str, text: str) -> Table:
        column = Column.of_codes(name, np.zeros(len(self), np.int32), pa.array([text]))
        return self if self.find(name) else replace(self, columns=(column, *self.columns))


def unique_names(names: Iterable[str]) -> list[str]:
    """Header cells as column names: blank ones are numbered, and repeats get a suffix."""
    taken: dict[str, int] = {}
    for number, typed in enumerate(names, 1):
        name = stem = " ".join(typed.split()) or f"column_{number}"
        while name in taken:
            taken[stem] += 1
            name = f"{stem}_{taken[stem]}"
        taken[name] = 1
    return list(taken)


def check_width(name: str, width: int) -> None:
    if width > MAX_COLUMNS:
        raise InputError(
            f"{name}: {width:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Save it in long form, with a row for each series and time."
        )


def stacked(name: str, tables: Sequence[Table]) -> Table:
    """Several files as one table. Columns are matched by name, and blank where a file lacks one."""
    names: dict[str, str] = {}
    for table in tables:
        names |= {folded(n): n for n in table.names if folded(n) not in names}
    columns = []
    for title in names.values():
        found = (
            t.find(title) or Column(title, pa.chunked_array([pa.nulls(len(t))])) for t in tables
        )
        parts = [c.text() if pa.types.is_dictionary(c.data.type) else c.data for c in found]
        columns.append(Column(title, concatenated(parts)))
    files: list[str] = []
    lines = []
    for table in tables:
        lines.append(table.lines + np.int64(len(files) * LINES_PER_FILE))
        files += table.files or [table.name]
    return Table(name, tuple(columns), np.concatenate(lines), tuple(files), tables[0].delimiter)


def concatenated(parts: Sequence[pa.ChunkedArray]) -> pa.ChunkedArray:
    """One column from files or batches, whose types were each inferred from their own cells."""
    if len({part.type for part in parts}) > 1:
        kind = _common_type(parts) or pa.string()
        parts = [_converted(part, kind) for part in parts]
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)


def _common_type(parts: Sequence[pa.ChunkedArray]) -> pa.DataType | None:
    """The type for pieces of one column, if all that have cells hold numbers, or all hold times."""
    kinds = {part.type for part in parts if part.null_count < len(part)}
    if len(kinds) > 1 and all(map(pa.types.is_integer, kinds)):
        return None if pa.uint64() in kinds else pa.int64()
    if len(kinds) > 1:
        return pa.float64() if all(map(_is_number, kinds)) else None
    return next((kind for kind in kinds if _is_number(kind) or pa.types.is_timestamp(kind)), None)


def _converted(data: pa.ChunkedArray, kind: pa.DataType) -> pa.ChunkedArray:
    if data.null_count == len(data):
        return pa.chunked_array([pa.nulls(len(data), kind)])
    cast = data.cast(kind, safe=False)
    if pa.types.is_floating(data.type) and pa.types.is_string(kind):  # as `number_text` does
        return pc.replace_substring_regex(cast, r"(\.\d{3})$", r"\1e0")
    return cast


def file_numbers(table: Table) -> Ints:
    return table.lines.astype(np.int64) // LINES_PER_FILE
