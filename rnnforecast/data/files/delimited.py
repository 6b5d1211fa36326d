"""CSV and its relatives as a table of text."""

import csv
import io
import re
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from rnnforecast.data.cells.kinds import Kind, kind_of
from rnnforecast.data.files.body import trimmed
from rnnforecast.data.files.dialects import HEAD_BYTES, as_utf8, head_lines, with_delimiter
from rnnforecast.data.files.layout import find_header
from rnnforecast.data.table import Column, Table, check_width, folded
from rnnforecast.errors import InputError
from rnnforecast.notices import notify, warn
from rnnforecast.panel import Ints
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.wording import counted, quoted

_BLOCK_BYTES = 2**21
# A line after an empty one and any comments, with a number in the line below it.
_AFTER_EMPTY_LINE = re.compile(
    rb"\n\r?\n(?:#[^\n]*\n){0,20}([^#\r\n][^\r\n]*)(?=\r?\n([^\r\n\d]*\d[^\r\n]*))"
)


@dataclass(frozen=True)
class TableStart:
    """What the first lines of a file show."""

    names: list[str]
    rows: list[list[str]]  # the first of the data
    line: int  # on which the data starts
    offset: int


def read_delimited(name: str, data: bytes, settings: ReadSettings) -> Table:
    if data.endswith(b"\0" * 4):  # as a logger leaves a file when its power fails
        data = data.rstrip(b"\0")
    data = as_utf8(name, data, settings.encoding)
    if data[:200].lstrip()[:1] in (b"{", b"<") and data[-200:].rstrip()[-1:] in (b"}", b">"):
        raise InputError(f"{name}: this is a web page or a document, not a table. Export CSV.")
    data, delimiter = with_delimiter(name, data, settings)
    try:
        top = find_table_start(name, data, delimiter, settings)
        if settings.holds_series:
            stop = _table_end(name, data, top, delimiter, chosen=bool(settings.header_row))
            body = pa.py_buffer(data)[top.offset : stop]
        else:  # with a line end, so that no last line passes for cut off
            body = pa.py_buffer(data[top.offset :] + b"\n")
        table = _body(name, body, top.names, delimiter, top.line)
    except (csv.Error, pa.ArrowInvalid) as error:
        raise InputError(f"{name}: not readable as a table ({error}). Check its quotes.") from None
    return trimmed(table) if settings.holds_series else table


def find_table_start(name: str, data: bytes, delimiter: str, settings: ReadSettings) -> TableStart:
    lines = head_lines(data, settings)
    rows, numbers = _head_rows(lines, delimiter)
    check_width(name, max(map(len, rows), default=0))
    header = find_header(name, rows, numbers, settings)
    line = numbers[header.first_row]
    offset = sum(len(text.encode()) for text in lines[: line - 1])
    return TableStart(header.names, rows[header.first_row :], line, offset)


def _head_rows(lines: list[str], delimiter: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each starts."""
    harmless = (line.replace('"', "") if line.startswith("# ") else line for line in lines)
    reader = csv.reader(harmless, delimiter=delimiter, skipinitialspace=True)
    rows, numbers = [], [1]
    for row in reader:
        rows.append(row)
        numbers.append(reader.line_num + 1)
    return rows, numbers


def _table_end(name: str, data: bytes, top: TableStart, delimiter: str, *, chosen: bool) -> int:
    """Where another table starts, with its own header after an empty line, or else the end."""
    own, start = set(map(folded, top.names)), top.offset
    for gap in islice(_AFTER_EMPTY_LINE.finditer(data, start, start + HEAD_BYTES), 200):
        texts = [line.decode(errors="replace") for line in gap.groups()]
        cells, below = (next(csv.reader([text], delimiter=delimiter)) for text in texts)
        worded = len(cells) > 1 and all(kind_of(cell) is Kind.TEXT for cell in cells[:20])
        is_new = worded and not own.issuperset(map(folded, cells))
        if is_new and not data.count(b'"', start, gap.start()) % 2:
            line = data.count(b"\n", 0, gap.start(1)) + 1
            goes_on = kind_of(below[0]) is Kind.TIME and len(cells) == len(top.names)
            if goes_on and not chosen and data.find(below[0].encode(), start, gap.start()) < 0:
                raise InputError(
                    f"{name}, line {line}: a second table starts here, with other times and "
                    "another header. Give both one header, or choose one with --header-row."
                )
            skipped = f"{name}: skipped a second table, from line {line} (--header-row {line})."
            warn("second-table", skipped, f"Its header is {quoted(' '.join(cells))}.")
            return gap.start() + 1
    return len(data)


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
    fields = {row: _fields(table, row, text) for row, text in ragged.items()}
    table = _with_rows(table, fields) if fields else table
    open_quote = tail.rsplit(b"\n", 1)[-1].count(b'"') % 2 and delimiter.encode() + b'"' in tail
    *others, last = (len(fields.get(row, names)) for row in (*fields, count - 1))
    is_short = last < len(names) and others.count(last) == 1  # as no other row is
    if unended and count > 1 and (is_short or open_quote):
        table = _mask_cut_field(table, last - 1)
    return _with_true_lines(table) if b'"' in body[:HEAD_BYTES].to_pybytes() else table


def _fields(table: Table, row: int, text: str) -> list[str]:
    """The cells of a row that has more or fewer than the header."""
    width = len(table.columns)
    fields = next(csv.reader(io.StringIO(text, newline=""), delimiter=table.delimiter or ","), [])
    if not any(field.strip() for field in fields[width:]):
        return fields[:width]
    remark = all(kind_of(field) is Kind.TEXT for field in fields[width:])
    if table.delimiter == "\t" and remark and kind_of(fields[width - 1]) is not Kind.TEXT:
        notify("skipped-lines", f"{table.name}: skipped remarks at the ends of rows.")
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
    if re.search(r"[^\W\d] ", cut.cell(last)) or not (index or cut.cell(last)[:1].isdigit()):
        return table  # a footer
    taken = f"its cell in column {quoted(cut.name)} is taken as missing"
    warn("cut-off", f"{table.name} breaks off in {table.line(last)}, so {taken}.")
    masked = Column(cut.name, pa.chunked_array([*cut.data[:last].chunks, pa.array([""])]))
    return replace(table, columns=tuple(masked if c is cut else c for c in table.columns))


def _with_true_lines(table: Table) -> Table:
    """Count the line breaks inside quoted cells, and refuse a quote that swallows other rows."""
    breaks = np.zeros(len(table), np.int64)
    for column in table.columns:
        if any(b"\n" in text for text in column.buffers()):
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
