"""Where a table goes: names, placeholders and formats. Light enough to check before any work."""

import os
import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

from rnnforecast import atomic
from rnnforecast.atomic import StrPath
from rnnforecast.errors import InputError

STDOUT = "-"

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
    name = Path(path).name.lower()
    kind = _FORMATS.get(Path(name).suffix)
    if kind is None or (kind == "gzip" and not name.endswith(".csv.gz")):
        raise InputError(
            f"{path}: the extension names no format. "
            "Use .csv, .csv.gz, .tsv, .parquet, .json or .xlsx."
        )
    return kind


def expand_name(path: StrPath, now: datetime | None = None) -> str:
    """Fill {date}, {time} and {datetime} from the clock."""
    moment = now or datetime.now()

    def fill(match: re.Match[str]) -> str:
        if match[1] not in _PLACEHOLDERS:
            known = ", ".join(f"{{{name}}}" for name in _PLACEHOLDERS)
            raise InputError(f"{path}: {match[0]} is not a placeholder. Use {known}.")
        return moment.strftime(_PLACEHOLDERS[match[1]])

    return re.sub(r"\{(\w*)\}", fill, os.fspath(path))


def check_destination(path: StrPath, inputs: Iterable[StrPath] = ()) -> None:
    """Refuse a table's destination now that would be refused after the work."""
    if path != STDOUT:
        name = expand_name(path)
        atomic.check_writable(name, inputs=inputs)
        format_of(name)
