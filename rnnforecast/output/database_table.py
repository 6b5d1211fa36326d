"""A table of results in a database, replaced in one transaction.

Forecasts can share a table. `rnnforecast_series` records which series each of them wrote, so that
a run replaces its own rows, those of retired series included, and leaves the others.
"""

import hashlib
import json
from collections.abc import Callable
from datetime import date, datetime
from typing import Any

import pandas as pd
import pyarrow as pa
import sqlalchemy as sa

from rnnforecast.errors import InputError
from rnnforecast.notices import notify
from rnnforecast.output.destinations import JOB
from rnnforecast.remote import watchdog
from rnnforecast.remote.database import BATCH_ROWS, Database
from rnnforecast.remote.watchdog import Watchdog
from rnnforecast.wording import counted, quoted

REGISTER = "rnnforecast_series"
_TRANSACTIONAL_DDL = ("sqlite", "postgresql", "mssql")
_SERIES_PER_STATEMENT = 500
_ROWS_PER_TIMEOUT = 1_000_000  # a larger table gets longer for each statement


def check_table(database: Database, name: str) -> None:
    """Refuse now a server that cannot be reached, or a table that is not ours."""
    if database.file is None or database.file.exists():
        database.transaction(
            lambda connection, _: _existing(connection, database, *_placed(connection, name)),
            seconds=watchdog.SILENCE_SECONDS,
            read_only=True,
        )


def replace_rows(
    database: Database, name: str, frame: pd.DataFrame, formatted: pa.Table, *, writer: str
) -> None:
    """`formatted` is the frame with its times as ISO 8601 text. `writer` names the forecast."""
    seconds = watchdog.SILENCE_SECONDS * (1 + len(frame) // _ROWS_PER_TIMEOUT)

    def replace(connection: sa.Connection, watch: Watchdog) -> int:
        def step() -> None:
            watch.allow(seconds)

        return _Replacement(connection, database, name, frame, formatted, step).perform(writer)

    if database.file:
        database.file.parent.mkdir(parents=True, exist_ok=True)
    if kept := database.transaction(replace, seconds=seconds, read_only=False):
        notify(
            "shared-table",
            f"{quoted(name)} also keeps {counted(kept, 'series')} of other forecasts.",
        )


class _Replacement:
    def __init__(
        self,
        connection: sa.Connection,
        database: Database,
        name: str,
        frame: pd.DataFrame,
        formatted: pa.Table,
        step: Callable[[], None],
    ) -> None:
        self.connection, self.database = connection, database
        self.formatted, self.step = formatted, step
        self.where = f"{database.name}, table {quoted(name)}"
        schema, name = _placed(connection, name)
        kinds = [_type(frame[n], formatted[n], database.backend) for n in formatted.column_names]
        self.table = _definition(
            schema, name, dict(zip(formatted.column_names, kinds, strict=True))
        )
        texts = dict.fromkeys(("table_name", "writer", "series"), sa.Text())
        self.register = _definition(schema, REGISTER, texts)
        # A series is known by the text columns ahead of the time: its ids and its target.
        ids = []
        for title, column in frame.items():
            if title == "forecast" or not _is_text(column):
                break
            ids.append(str(title))
        distinct = frame[ids].drop_duplicates().astype(object).fillna("")
        self.series = {json.dumps(row) for row in distinct.to_numpy().tolist()}

    def perform(self, writer: str) -> int:
        """Returns how many series of other writers stay in the table."""
        table, (table_name, owner, series) = self.table, self.register.columns
        columns = _existing(self.connection, self.database, table.schema, table.name)
        if _existing(self.connection, self.database, table.schema, REGISTER) is None:
            self.register.create(self.connection)
        entries = self.execute(sa.select(series, owner).where(table_name == table.name))
        owners: dict[str, str] = {row[0]: row[-1] for row in entries.all() if columns}
        for other in {owners.get(key, writer) for key in self.series} - {writer}:
            if writer.startswith(JOB) and other.startswith(JOB):
                raise InputError(
                    f"{self.where}: {other} writes the same series to it. Name another "
                    "output_table, or drop the table if that job is gone."
                )
        kept = {key: who for key, who in owners.items() if who != writer and key not in self.series}
        if columns is None:
            table.create(self.connection)
        elif self.series and not self.has_columns(columns):  # no rows show no types
            self.recreate(is_shared=bool({*owners.values()} - {writer}))
        elif kept:
            self.delete(sorted((self.series | owners.keys()) - kept.keys()))
        else:
            self.execute(table.delete())
        self.insert()
        self.execute(self.register.delete().where(table_name == table.name))
        now = kept | dict.fromkeys(self.series, writer)
        if rows := [{"c0": table.name, "c1": who, "c2": key} for key, who in now.items()]:
            self.execute(self.register.insert(), rows)
        return len(kept)

    def has_columns(self, existing: dict[str, sa.types.TypeEngine[Any]]) -> bool:
        def kind(of: sa.types.TypeEngine[Any]) -> tuple[type, bool]:
            return of.python_type, getattr(of, "timezone", False)

        wanted = {column.name: kind(column.type) for column in self.table.columns}
        return [*wanted] == [*existing] and all(kind(existing[n]) == wanted[n] for n in wanted)

    def recreate(self, *, is_shared: bool) -> None:
        if is_shared or self.database.backend not in _TRANSACTIONAL_DDL:
            raise InputError(
                f"{self.where} has other columns than this result"
                f"{', and rows of another forecast' * is_shared}. "
                "Name another --output-table, or drop the table."
            )
        self.table.drop(self.connection)
        self.table.create(self.connection)

    def delete(self, series: list[str]) -> None:
        width = len(json.loads(series[0])) if series else 0
        columns = list(self.table.columns)[:width]
        ids = sa.tuple_(*(sa.func.coalesce(column, "") for column in columns))
        for first in range(0, len(series), _SERIES_PER_STATEMENT):
            keys = [tuple(json.loads(key)) for key in series[first : first + _SERIES_PER_STATEMENT]]
            self.execute(self.table.delete().where(ids.in_(keys)))

    def insert(self) -> None:
        keys = self.table.columns.keys()
        times = {c.key: c.type.python_type for c in self.table.columns}
        times = {key: kind for key, kind in times.items() if kind in (date, datetime)}
        for batch in self.formatted.rename_columns(keys).to_batches(BATCH_ROWS):
            rows = batch.to_pylist()
            for key, kind in times.items():
                for row in rows:
                    row[key] = row[key] and kind.fromisoformat(row[key])
            if rows:
                self.execute(self.table.insert(), rows)

    def execute(self, statement: sa.Executable, rows: Any = None) -> sa.CursorResult[Any]:
        self.step()
        return self.connection.execute(statement, rows)


def _placed(connection: sa.Connection, name: str) -> tuple[str | None, str]:
    """The schema and the table. A dot is part of the name unless a schema stands before it."""
    schema, dot, table = name.partition(".")
    is_qualified = dot and table and schema in sa.inspect(connection).get_schema_names()
    table = table if is_qualified else name
    longest = connection.dialect.max_identifier_length
    if len(table.encode()) > longest or table.lower() == REGISTER or "\0" in table:
        raise InputError(
            f"--output-table takes a name of at most {longest} bytes, other than {REGISTER}."
        )
    return schema if is_qualified else None, table


def _existing(
    connection: sa.Connection, database: Database, schema: str | None, name: str
) -> dict[str, sa.types.TypeEngine[Any]] | None:
    """The columns of a table that we made, or None if there is no such table."""
    inspector = sa.inspect(connection)
    if not inspector.has_table(name, schema):
        return None
    try:
        marks = [check["name"] for check in inspector.get_check_constraints(name, schema)]
    except sa.exc.NoSuchTableError:  # SQLite has it under another case
        marks = []
    if _mark(name) not in marks:
        raise InputError(
            f"{database.name}: rnnforecast did not make the table {quoted(name)}, and will not "
            "change it. Give --output-table a new name."
        )
    return {column["name"]: column["type"] for column in inspector.get_columns(name, schema)}


def _definition(schema: str | None, name: str, kinds: dict[str, Any]) -> sa.Table:
    """Keys such as c0 keep a user's names out of the statement's parameters."""
    return sa.Table(
        name,
        sa.MetaData(),
        *(sa.Column(n, kind, key=f"c{i}", quote=True) for i, (n, kind) in enumerate(kinds.items())),
        sa.CheckConstraint("1 = 1", name=_mark(name)),
        schema=schema,
        quote=True,
        quote_schema=True,
    )


def _mark(table: str) -> str:
    """A constraint that says we made the table. It goes when the table is dropped, and its hash
    no longer fits when the table is renamed or copied."""
    return f"made_by_rnnforecast_{hashlib.sha256(table.encode()).hexdigest()[:8]}"


def _is_text(column: pd.Series) -> bool:
    return not (pd.api.types.is_numeric_dtype(column) or _holds_times(column))


def _holds_times(column: pd.Series) -> bool:
    return pd.api.types.infer_dtype(column) in ("datetime64", "datetime")


def _type(column: pd.Series, formatted: pa.ChunkedArray, backend: str) -> sa.types.TypeEngine[Any]:
    """SQLite has no type for times, and gets the same text as a CSV file."""
    if _holds_times(column) and backend != "sqlite":
        texts = formatted.chunk(0).dictionary.to_pylist()
        if all(len(text) == len("2024-01-01") for text in texts):
            return sa.Date()
        return sa.DateTime(timezone=datetime.fromisoformat(texts[0]).tzinfo is not None)
    numbers: dict[str, Any] = {
        "f": sa.Double(),
        "i": sa.BigInteger(),
        "u": sa.BigInteger(),
        "b": sa.Boolean(),
    }
    return numbers.get(column.dtype.kind, sa.Text())
