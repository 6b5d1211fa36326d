"""Where a table goes: names, placeholders and formats. Light enough to check before any work."""

import os
import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING

from rnnforecast import atomic, urls
from rnnforecast.atomic import StrPath
from rnnforecast.errors import InputError

if TYPE_CHECKING:
    from rnnforecast.remote.database import Database
    from rnnforecast.remote.object_store import ObjectStore

STDOUT = "-"
JOB = "job "  # begins the name of a writer that is a job, whose series no other job may replace

_FORMATS = {
    "": "csv",
    ".csv": "csv",
    ".txt": "csv",
    ".tsv": "tsv",
    ".gz": "gzip",
    ".parquet": "parquet",
    ".json": "json",
    ".xlsx": "xlsx",
}
_PLACEHOLDERS = {"date": "%Y-%m-%d", "time": "%H%M%S", "datetime": "%Y-%m-%dT%H%M%S"}


def format_of(path: StrPath) -> str:
    url = urls.parse(path)
    name = Path(url.place if url else path).name.lower()
    kind = _FORMATS.get(Path(name).suffix)
    if kind is None or (kind == "gzip" and not name.endswith(".csv.gz")):
        raise InputError(
            f"{urls.public(path)}: the extension names no format. "
            "Use .csv, .csv.gz, .tsv, .parquet, .json or .xlsx."
        )
    return kind


def expand_name(path: StrPath, now: datetime | None = None) -> str:
    """Fill {date}, {time} and {datetime} from the clock."""
    moment = now or datetime.now()

    def fill(match: re.Match[str]) -> str:
        if match[1] not in _PLACEHOLDERS:
            known = ", ".join(f"{{{name}}}" for name in _PLACEHOLDERS)
            raise InputError(f"{urls.public(path)}: {match[0]} is not a placeholder. Use {known}.")
        return moment.strftime(_PLACEHOLDERS[match[1]])

    # A password may have braces in it.
    name = os.fspath(path)
    start = name.find(url.place) if (url := urls.parse(name)) else 0
    return name[:start] + re.sub(r"\{(\w*)\}", fill, name[start:])


def check_destination(
    path: StrPath | None, inputs: Iterable[StrPath] = (), *, table: str | None = None
) -> None:
    """Refuse a table's destination now that would be refused after the work."""
    if table is not None and not urls.is_database(path):
        raise InputError(
            "--output-table needs a database's URL as --output, such as sqlite:///shop.db."
        )
    if path is None or path == STDOUT:
        return
    name = expand_name(path)
    if urls.is_database(name):
        database, table = database_named(name, table)
        from rnnforecast.output.database_table import check_table

        check_table(database, table)
    elif urls.is_url(name):
        object_named(name, inputs).check_bucket()
    else:
        atomic.check_writable(name, inputs=[urls.sqlite_file(each) or each for each in inputs])
        format_of(name)


def database_named(url: str, table: str | None) -> tuple["Database", str]:
    from rnnforecast.remote.database import Database

    if not table:
        raise InputError(f"{urls.public(url)} is a database. Name a table with --output-table.")
    database = Database(url)
    if database.file:
        atomic.check_writable(database.file)
    return database, table


def object_named(url: str, inputs: Iterable[StrPath]) -> "ObjectStore":
    from rnnforecast.remote.object_store import ObjectStore

    store = ObjectStore(url)
    format_of(url)
    for source in filter(None, map(urls.parse, inputs)):
        if source.is_object_store and store.lies_in(source):
            raise InputError(f"{urls.public(url)} is part of the data {source}. Write elsewhere.")
    return store
