"""CSV and its relatives as a table of text."""

import codecs
import csv
import io
import re
from dataclasses import replace
from itertools import islice

import chardet
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv
from clevercsv import Sniffer

from rnnforecast.data.cells.kinds import Kind, kind_of
from rnnforecast.data.files.layout import HEAD_ROWS, find_header, trimmed
from rnnforecast.data.table import Column, Table, check_width
from rnnforecast.data.wording import counted, quoted
from rnnforecast.errors import InputError
from rnnforecast.notices import notify, warn
from rnnforecast.panel import Ints
from rnnforecast.settings.reading import ReadSettings

_DELIMITERS = [",", ";", "\t", "|"]
_DELIMITER_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_UNUSED = "\x1f"  # the delimiter of a file with one column
_LINE = re.compile(rb"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_HEAD_BYTES = 2**22
_BLOCK_BYTES = 2**23


def read_delimited(name: str, data: bytes, settings: ReadSettings) -> Table:
    data = _as_utf8(name, data, settings.encoding)
    if data.lstrip()[:1] in (b"{", b"<") and data.rstrip()[-1:] in (b"}", b">"):
        raise InputError(f"{name}: this is JSON or a web page, not a table. Export it as CSV.")
    lines = _head_lines(data, settings)
    delimiter = _delimiter(lines, settings.delimiter)
    if delimiter == " ":
        data, delimiter = _tabs_for_spaces(data), "\t"
        lines = _head_lines(data, settings)
    try:
        rows, numbers = _head_rows(lines, delimiter)
        check_width(name, max(map(len, rows), default=0))
        header = find_header(name, rows, numbers, settings.header_row)
        first_line = numbers[header.first_row]
        start = sum(len(line.encode()) for line in lines[: first_line - 1])
        table = _body(name, pa.py_buffer(data)[start:], header.names, delimiter, first_line)
    except (csv.Error, pa.ArrowInvalid) as error:
        raise InputError(f"{name}: not readable as a table ({error}). Check its quotes.") from None
    return trimmed(table)


def _as_utf8(name: str, data: bytes, given: str | None) -> bytes:
    plain = data.isascii()
    encoding = given or chardet.detect(
        data, max_bytes=4096 if plain else len(data), prefer_superset=not plain
    ).get("encoding")
    if encoding is None:
        raise InputError(
            f"{name}: not a text file, Parquet or a workbook. If text, try --encoding."
        )
    try:
        codec = codecs.lookup(encoding).name
        if plain and codec in ("ascii", "utf-8"):
            return data
        text = data.decode(codec).removeprefix("\ufeff").encode()
    except LookupError:
        raise InputError(f"--encoding: {quoted(encoding)} is unknown. Try cp1252.") from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise InputError(
            f"{name}, line {line}: not valid {encoding}. Name the encoding with --encoding."
        ) from None
    if not given and not codec.startswith("utf"):
        notify("encoding", f"{name}: read as {encoding}. If names look wrong, use --encoding.")
    return text


def _head_lines(data: bytes, settings: ReadSettings) -> list[str]:
    lines, wanted = [], HEAD_ROWS + (settings.header_row or 0)
    for match in _LINE.finditer(data):
        lines.append(match[0].decode())
        wanted -= not lines[-1].startswith("#")
        if wanted <= 0 or (match.end() > _HEAD_BYTES and len(lines) > 5):
            break
    return lines


def _delimiter(lines: list[str], given: str | None) -> str:
    if given is not None:
        delimiter = _DELIMITER_NAMES.get(given.lower(), given)
        if len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0':
            raise InputError(f"--delimiter takes one character, or tab, not {quoted(given)}.")
        return delimiter
    filled = [line.strip("\r\n") for line in lines if line.strip() and line[0] != "#"]
    # Quoted text says nothing of the delimiter, and the first few fields say enough.
    shapes = [re.sub(r'"[^"]*"', "text", line[:5000])[:300] for line in filled[-40:]]
    sample = re.sub(r"[\"'~\\\0]", "", "\n".join(shapes))
    dialect = Sniffer().sniff(sample + "\n", delimiters=_DELIMITERS) if sample else None
    if dialect and dialect.delimiter:
        return str(dialect.delimiter)
    return " " if shapes and _is_spaced(shapes[len(shapes) // 2]) else _UNUSED


def _is_spaced(line: str) -> bool:
    """Whether a line with no delimiter is several fields, and not one such as "1 200 €"."""
    return len(line.split()) > 1 and (kind_of(line) is Kind.TEXT or "  " in line.strip())


def _tabs_for_spaces(data: bytes) -> bytes:
    """Columns aligned with spaces. A quoted cell keeps its own."""
    stripped = re.sub(rb"(?m)^[ \t]+|(?<![ \t])[ \t]+(?=\r|$)", b"", data)
    return re.sub(rb'("[^"\n]*")|[ \t]+', lambda match: match[1] or b"\t", stripped)


def _head_rows(lines: list[str], delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each starts."""
    harmless = (line.replace('"', "") if line.startswith("# ") else line for line in lines)
    reader = csv.reader(harmless, delimiter=delimiter, skipinitialspace=True)
    rows, numbers = [], [1]
    for row in reader:
        rows.append(row)
        numbers.append(reader.line_num + 1)
    return rows, numbers


def _body(name: str, body: pa.Buffer, names: list[str], delimiter: str, first_line: int) -> Table:
    ragged: dict[int, str] = {}

    def set_aside(row: arrow_csv.InvalidRow) -> str:
        ragged[row.number - 1] = row.text
        return "skip"

    if f'{delimiter} "'.encode() in body[:4096].to_pybytes():
        spaced = re.escape(delimiter.encode()) + rb' +"'
        body = pa.py_buffer(re.sub(spaced, f'{delimiter}"'.encode(), body.to_pybytes()))
    tail = body[max(body.size - 4096, 0) :].to_pybytes()
    unended = not tail.endswith((b"\n", b"\r"))
    if unended and body.size <= len(tail):
        body = pa.py_buffer(tail + b"\n")  # Arrow wants one line end at least
    parsed = arrow_csv.read_csv(
        pa.BufferReader(body),
        # Only a single thread knows the number of a ragged row.
        arrow_csv.ReadOptions(column_names=names, use_threads=False, block_size=_BLOCK_BYTES),
        arrow_csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow_csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()), check_utf8=False),
    )
    count = parsed.num_rows + len(ragged)
    columns = tuple(Column(title, parsed[title]) for title in names)
    table = Table(name, columns, np.arange(first_line, first_line + count), delimiter=delimiter)
    last = ragged.get(count - 1)
    fields = {row: _fields(table, row, text) for row, text in ragged.items()}
    table = _with_rows(table, fields) if fields else table
    open_quote = tail.rsplit(b"\n", 1)[-1].count(b'"') % 2 and delimiter.encode() + b'"' in tail
    if unended and count > 1 and (last is not None or open_quote):
        table = _mask_cut_field(table, len(fields.get(count - 1, names)) - 1)
    return _with_true_lines(table) if b'"' in body[:_HEAD_BYTES].to_pybytes() else table


def _fields(table: Table, row: int, text: str) -> list[str]:
    """The cells of a row that has more or fewer than the header."""
    width = len(table.columns)
    fields = next(csv.reader(io.StringIO(text, newline=""), delimiter=table.delimiter or ","), [])
    if not any(field.strip() for field in fields[width:]):
        return fields[:width]
    if text.startswith("#") or sum(kind_of(f) is Kind.TEXT for f in islice(fields, 9)) > width:
        return [text]
    raise InputError(
        f"{table.name}, {table.line(row)}: {counted(len(fields), 'field')} where the other rows "
        f"have {width} ({quoted(text)}). Quote any cell that holds {quoted(table.delimiter)}, "
        "or name the separator with --delimiter."
    )


def _with_rows(table: Table, fields: dict[int, list[str]]) -> Table:
    """Put the ragged rows back in their places, padded with blanks."""
    regular = np.ones(len(table), bool)
    regular[list(fields)] = False
    order: Ints = np.argsort(np.argsort(~regular, kind="stable"))
    columns = []
    for i, column in enumerate(table.columns):
        added = pa.array([row[i] if i < len(row) else "" for row in fields.values()], pa.string())
        cells = pa.chunked_array([*column.data.chunks, added])
        columns.append(Column(column.name, cells.take(order)))
    return replace(table, columns=tuple(columns))


def _mask_cut_field(table: Table, index: int) -> Table:
    """Blank the field in which a file breaks off."""
    last, cut = len(table) - 1, table.columns[max(index, 0)]
    if kind_of(table.columns[0].cell(last)) is Kind.TEXT and index == 0:
        return table  # a footer
    warn(
        "cut-off",
        f"{table.name} breaks off in {table.line(last)}; "
        f"{quoted(cut.cell(last))} in column {quoted(cut.name)} is taken as missing.",
    )
    masked = Column(cut.name, pa.chunked_array([*cut.data[:last].chunks, pa.array([""])]))
    return replace(table, columns=tuple(masked if c is cut else c for c in table.columns))


def _with_true_lines(table: Table) -> Table:
    """Count the line breaks inside quoted cells, and refuse a quote that swallows other rows."""
    breaks = np.zeros(len(table), np.int64)
    for column in table.columns:
        buffers = (chunk.buffers()[2] for chunk in column.data.chunks)
        if any(buffer and b"\n" in buffer.to_pybytes() for buffer in buffers):
            inside = pc.count_substring(column.data, "\n").to_numpy()
            _check_quote_closed(table, column, int(inside.argmax()))
            breaks += inside
    return replace(table, lines=table.lines + np.cumsum(breaks) - breaks)


def _check_quote_closed(table: Table, column: Column, row: int) -> None:
    swallowed = column.cell(row).splitlines()[1:]
    separators = len(table.columns) - 1
    rows = [line for line in swallowed if line.count(table.delimiter or ",") == separators]
    if rows and 2 * len(rows) >= len(swallowed) and re.search(r"\d", rows[0]):
        raise InputError(
            f"{table.name}, {table.line(row)}: a quote is opened and not closed, "
            "so the rows after it read as one cell. Remove or close it."
        )
