"""Write a result's table where it was asked for."""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import pandas as pd

from rnnforecast import atomic
from rnnforecast.atomic import StrPath
from rnnforecast.data.calendars.calendar import Calendar
from rnnforecast.notices import collected, notify
from rnnforecast.output.tables import Prediction
from rnnforecast.output.writers import write_table
from rnnforecast.settings.output import WriteSettings
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.wording import counted


def write_output(
    table: pd.DataFrame,
    output: StrPath,
    writing: WriteSettings,
    *,
    calendar: Calendar | None,
    inputs: Iterable[StrPath] = (),
    writer: str = "",
    prediction: Prediction | None = None,
) -> None:
    """`writer` tells this result's rows from others in a database table."""
    written = write_table(
        table,
        output,
        calendar=calendar,
        escape=not writing.no_escape,
        inputs=inputs,
        table=writing.output_table,
        writer=writer,
        prediction=prediction,
    )
    if written:
        notify("written", f"Wrote {counted(len(table), 'row')} to {written}.")


@contextmanager
def all_or_nothing() -> Iterator[None]:
    """Write every file of the block or none, and only then say so."""
    with collected(forward=False) as notices, atomic.together():
        yield
    for notice in notices:
        notice.tell()


def writer_name(sources: Iterable[str], reading: ReadSettings) -> str:
    return hashlib.sha256(ascii([*sources, reading.query]).encode()).hexdigest()[:16]
