"""Tables as CSV, Parquet, JSON or a workbook."""

import csv
import gzip
import io
import json
import re
import sys
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa

from rnnforecast import atomic, urls
from rnnforecast.atomic import StrPath
from rnnforecast.core.threads import usable_cores
from rnnforecast.data.calendars.calendar import Calendar
from rnnforecast.output.destinations import (
    STDOUT,
    database_named,
    expand_name,
    format_of,
    object_named,
)
from rnnforecast.output.tables import Prediction
from rnnforecast.wording import quoted

# A signed number such as -5 is data to a spreadsheet, not a formula.
_FORMULA = r"^(\s*[=@+\-]|[\t\r])"
_NUMBER = r"^[+\-]\d+([.,]\d+)?$"
_JSON_BATCH = 50_000
_CSV_BATCH = 65_536


def write_table(
    frame: pd.DataFrame,
    path: StrPath,
    *,
    calendar: Calendar | None = None,
    escape: bool = True,
    inputs: Iterable[StrPath] = (),
    table: str | None = None,
    writer: str = "",
    prediction: Prediction | None = None,
    make_folder: bool = True,
) -> Path | str | None:
    """Write in the format of the extension, or CSV to standard output for "-".

    `calendar` formats the times. A database needs a `table`, in which the earlier rows of this
    `writer` are replaced. A workbook gets further sheets from the `prediction` that the frame
    holds. Returns the place written, with its placeholders filled.
    """
    if path == STDOUT:
        print_table(frame, "csv", calendar=calendar, escape=escape)
        return None
    name = expand_name(path)
    if urls.is_database(name):
        database, table = database_named(name, table)
        from rnnforecast.output.database_table import replace_rows

        replace_rows(database, table, frame, _formatted(frame, calendar), writer=writer)
        return f"{database.name}, table {quoted(table)}"
    kind = format_of(name)
    if urls.is_url(name):
        store, content = object_named(name, inputs), io.BytesIO()
        _write(frame, content, kind, calendar, escape, prediction)
        store.write(content.getvalue())
        return urls.public(name)
    with atomic.replacing(name, inputs=inputs, make_folder=make_folder) as file:
        _write(frame, file, kind, calendar, escape, prediction)
    return Path(name)


def print_table(
    frame: pd.DataFrame, kind: str, *, calendar: Calendar | None = None, escape: bool = True
) -> None:
    """Write "csv" or "json" to standard output, in UTF-8."""
    sys.stdout.flush()
    _write(frame, sys.stdout.buffer, kind, calendar, escape)
    sys.stdout.buffer.flush()


def escaped(text: pa.Array) -> pa.Array:
    """Text with a ' before whatever a spreadsheet would run as a formula."""
    import pyarrow.compute as pc

    text = text.cast(pa.string())
    runs = pc.and_not(
        pc.match_substring_regex(text, _FORMULA), pc.match_substring_regex(text, _NUMBER)
    )
    return pc.if_else(runs, pc.binary_join_element_wise("'", text, ""), text)


def _write(
    frame: pd.DataFrame,
    file: BinaryIO,
    kind: str,
    calendar: Calendar | None,
    escape: bool,
    prediction: Prediction | None = None,
) -> None:
    if kind == "parquet":
        frame.to_parquet(file, index=False)
    elif kind == "xlsx":
        from rnnforecast.output.workbook import workbook

        file.write(workbook(frame, calendar, prediction))
    elif kind == "json":
        _write_json(_formatted(frame, calendar), file)
    elif kind == "gzip":
        # No name or time in the header, so that equal tables give equal files.
        with gzip.GzipFile("", "wb", compresslevel=4, fileobj=file, mtime=0) as packed:
            _write_csv(_formatted(frame, calendar), packed, ",", escape)
    else:
        _write_csv(_formatted(frame, calendar), file, "\t" if kind == "tsv" else ",", escape)


def _formatted(frame: pd.DataFrame, calendar: Calendar | None) -> pa.Table:
    """Numbers as they are; times and text as dictionaries, so that each is handled only once."""
    columns = {}
    for name, column in frame.items():
        if pd.api.types.is_numeric_dtype(column):
            columns[name] = pa.array(column, from_pandas=True)
            continue
        codes, distinct = pd.factorize(column)
        strings = _as_strings(distinct, calendar)
        columns[name] = pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), strings)
    return pa.table(columns)


def _as_strings(distinct: pd.Index, calendar: Calendar | None) -> pa.Array:
    if distinct.inferred_type not in ("datetime64", "datetime"):
        return pa.array(np.asarray(distinct.astype(str), dtype=object), pa.string())
    iso = calendar.iso(distinct) if calendar else [time.isoformat() for time in distinct]
    return pa.array(iso, pa.string())


def _write_csv(table: pa.Table, file: Any, delimiter: str, escape: bool) -> None:
    import pyarrow.compute as pc
    import pyarrow.csv

    names, needs_quotes = pa.array(table.column_names), False
    special = f'[{re.escape(delimiter)}"\r\n]'
    for index, column in enumerate(table.columns):
        if pa.types.is_dictionary(column.type):
            text = column.combine_chunks()
            strings = escaped(text.dictionary) if escape else text.dictionary
            needs_quotes |= bool(pc.any(pc.match_substring_regex(strings, special)).as_py())
            text = pa.DictionaryArray.from_arrays(text.indices, strings)
            table = table.set_column(index, table.column_names[index], text)
    header = io.StringIO()
    csv.writer(header, delimiter=delimiter).writerow(
        (escaped(names) if escape else names).to_pylist()
    )
    file.write(header.getvalue().removesuffix("\r\n").encode() + b"\n")
    options = pyarrow.csv.WriteOptions(
        include_header=False,
        delimiter=delimiter,
        batch_size=16_384,
        # Arrow quotes all text or none of it.
        quoting_style="needed" if needs_quotes else "none",
    )

    def as_text(first: int) -> pa.Buffer:
        text = pa.BufferOutputStream()
        pyarrow.csv.write_csv(table.slice(first, _CSV_BATCH), text, options)
        return text.getvalue()

    # Arrow formats on one thread. Going in rounds keeps a slow pipe from filling memory.
    firsts, cores = range(0, len(table), _CSV_BATCH), usable_cores()
    with ThreadPoolExecutor(cores) as pool:
        for start in range(0, len(firsts), cores):
            file.writelines(pool.map(as_text, firsts[start : start + cores]))


def _write_json(table: pa.Table, file: BinaryIO) -> None:
    """An array with an object for each row, one to a line."""
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode
    file.write(b"[")
    for index, batch in enumerate(table.to_batches(_JSON_BATCH)):
        rows = ",\n".join(map(encode, batch.to_pylist()))
        file.write(f"{',' if index else ''}\n{rows}".encode())
    file.write(b"\n]\n")
