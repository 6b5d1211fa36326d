"""A database that a SQLAlchemy URL names: read-only queries, and transactions with a timeout."""

from __future__ import annotations

import re
import sqlite3
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import unquote

from rnnforecast import urls
from rnnforecast.errors import InputError, RnnForecastError
from rnnforecast.extras import require
from rnnforecast.remote import watchdog
from rnnforecast.remote.watchdog import CHECK_SERVER, Watchdog

if TYPE_CHECKING:
    from sqlalchemy import URL, Connection, Engine

T = TypeVar("T")

BATCH_ROWS = 20_000
_SELECT = re.compile(
    r"(?:[\s(]|--[^\n]*|/\*.*?\*/)*+(select|with|values|table|from)\b", re.I | re.S
)
_SLOW_QUERY = "If the query is just slow, allow more with --query-timeout."
_WRITE_LOCK = 0x726E6E66  # "rnnf", the key of a PostgreSQL advisory lock
_DISTRIBUTIONS = {"MySQLdb": "mysqlclient", "mysql": "mysql-connector-python"}


class Database:
    def __init__(self, name: str) -> None:
        url = urls.parse(name)
        assert url
        self.name, self._typed = urls.public(name), url
        self._sqlalchemy = require(
            "sqlalchemy", extra="postgres" if url.scheme.startswith("postgres") else "sql"
        )
        self.url = self._sqlalchemy_url(url)
        self.backend = self.url.get_backend_name()
        self.file = urls.sqlite_file(name)
        if self.backend == "sqlite" and not self.file:
            raise InputError(f"{self.name} names no file. Use three slashes: sqlite:///shop.db.")

    def select(
        self, query: str, convert: Callable[[Sequence[Any]], T], *, seconds: float
    ) -> tuple[list[str], list[T]]:
        """The names of the columns, and each batch of rows as `convert` gives it."""
        if not _SELECT.match(query):
            raise InputError(
                "--query only reads. Give one statement that starts with SELECT or WITH."
            )
        if self.file and not self.file.is_file():
            raise InputError(
                f"{self.name}: there is no file {urls.sqlite_file(self.name) or 'of that name'}. "
                "A path from the root takes four slashes, as in sqlite:////var/shop.db."
            )

        def fetch(connection: Connection, watch: Watchdog) -> tuple[list[str], list[T]]:
            watch.allow(seconds, _SLOW_QUERY)
            # With no_parameters, a % in the query is the query's own.
            options = {"stream_results": True, "no_parameters": True}
            with connection.exec_driver_sql(query, execution_options=options) as result:
                batches = []
                while rows := result.fetchmany(BATCH_ROWS):
                    batches.append(convert(rows))
                    watch.allow(seconds, _SLOW_QUERY)
                return list(result.keys()), batches

        return self.transaction(fetch, seconds=seconds, read_only=True)

    def transaction(
        self, work: Callable[[Connection, Watchdog], T], *, seconds: float, read_only: bool
    ) -> T:
        """`seconds` is the time for each statement. Writers take turns, and commit at the end."""
        watch = Watchdog(self.name)
        engine = self._engine(watch, seconds, read_only)
        is_connected = False

        def perform() -> T:
            nonlocal is_connected
            with engine.connect() as connection:
                is_connected = True
                watch.allow(max(seconds, watchdog.CONNECT_SECONDS))
                for statement in self._opening(seconds, read_only):
                    connection.exec_driver_sql(statement)
                result = work(connection, watch)
                if not read_only:
                    watch.allow(seconds)
                    connection.commit()
                return result

        watch.allow(watchdog.CONNECT_SECONDS)
        try:
            return watch.run(perform)
        except (self._sqlalchemy.exc.SQLAlchemyError, engine.dialect.loaded_dbapi.Error) as error:
            raise self._explained(error, is_connected=is_connected) from None

    def _sqlalchemy_url(self, url: urls.Url) -> URL:
        """The password is set apart, since SQLAlchemy would end it at its first @."""
        scheme = re.sub(r"^postgres(ql)?$", "postgresql+psycopg", url.scheme)
        query = "&".join(f"{key}={value}" for key, value in url.parameters)
        try:
            made: URL = self._sqlalchemy.make_url(f"{scheme}://{url.place}?{query}")
            made.get_dialect()
        except self._sqlalchemy.exc.NoSuchModuleError:
            raise InputError(
                f'{self.name}: SQLAlchemy knows no database "{url.scheme}". Check the spelling, or '
                "install the package that provides its dialect."
            ) from None
        except (self._sqlalchemy.exc.ArgumentError, ValueError):
            raise InputError(
                f"{url.scheme}://...: not a URL such as postgresql://user@host:5432/database."
            ) from None
        user, password = (part and unquote(part) for part in (url.user, url.password))
        return made.set(username=user or None, password=password)

    def _engine(self, watch: Watchdog, seconds: float, read_only: bool) -> Engine:
        arguments: dict[str, Any] = {}
        if self.file:
            path = self.file
            arguments["creator"] = lambda: _sqlite(path, watch, seconds, read_only)
        elif self.url.drivername == "postgresql+psycopg":
            require("psycopg", extra="postgres")
        try:
            engine: Engine = self._sqlalchemy.create_engine(
                self.url, poolclass=self._sqlalchemy.NullPool, **arguments
            )
        except ModuleNotFoundError as error:
            raise InputError(
                f"{self.name} needs the driver {error.name}. Install it with: "
                f"pip install {_DISTRIBUTIONS.get(error.name or '', error.name)}"
            ) from None
        return engine

    def _opening(self, seconds: float, read_only: bool) -> list[str]:
        if self.backend == "sqlite":
            return [] if read_only else ["BEGIN IMMEDIATE"]
        if self.backend == "postgresql":
            # The server gives up just after we do, so that no query or lock of ours lingers.
            limit = min(round(1000 * seconds) + 2000, 2**31 - 1)
            return [
                f"SET TRANSACTION {'READ ONLY' if read_only else 'ISOLATION LEVEL READ COMMITTED'}",
                f"SET LOCAL statement_timeout = {limit}",
                f"SET LOCAL idle_in_transaction_session_timeout = {limit}",
                *([] if read_only else [f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})"]),
            ]
        has_read_only = self.backend in ("mysql", "mariadb", "oracle")
        return ["SET TRANSACTION READ ONLY"] if read_only and has_read_only else []

    def _explained(self, error: Any, *, is_connected: bool) -> RnnForecastError:
        """In the driver's words. SQLAlchemy's own would add the statement and its values."""
        cause = getattr(error, "orig", None) or error
        words = self._typed.scrubbed(str(cause).strip().partition("\n")[0]).rstrip(".")
        if not is_connected:
            advice = CHECK_SERVER
            if re.search("password|authentic|denied", words):
                advice = "Give the password in the environment (PGPASSWORD) or in ~/.pgpass."
            return RnnForecastError(f"{self.name}: cannot connect ({words}). {advice}")
        if getattr(error, "connection_invalidated", False):
            return RnnForecastError(f"{self.name}: the connection was lost ({words}). Try again.")
        # SQLite calls even a syntax error operational, and tells them apart by code.
        code = getattr(cause, "sqlite_errorname", None)
        is_operational = type(cause).__name__ == "OperationalError"
        is_fault = code not in ("SQLITE_ERROR", "SQLITE_READONLY") and is_operational
        return (RnnForecastError if is_fault else InputError)(f"{self.name}: {words}.")


def _sqlite(path: Path, watch: Watchdog, seconds: float, read_only: bool) -> sqlite3.Connection:
    """With no transactions of the driver's own, which would leave out CREATE and DROP."""
    # Not mode=ro, which cannot roll back the journal of a writer that was killed.
    uri = f"{path.absolute().as_uri()}?mode={'rw' if read_only else 'rwc'}"
    connection = sqlite3.connect(uri, uri=True, timeout=0.9 * seconds, isolation_level=None)
    connection.set_progress_handler(lambda: watch.has_given_up, 100_000)
    if read_only:
        connection.execute("PRAGMA query_only = ON")
    return connection
