"""Take back the ' that our own CSV puts before text that a spreadsheet would run as a formula."""

import re
from collections.abc import Iterable

import pyarrow.compute as pc

from rnnforecast.data.table import Column

_ESCAPE = re.compile(r"^'(?=[=@+\-])")


def without_mark(cell: str) -> str:
    return _ESCAPE.sub("", cell)


def unescaped(column: Column, known: Iterable[str] = ()) -> Column:
    """The `known` cells keep their mark, since the data has it too."""
    if not pc.any(pc.starts_with(column.distinct[1], "'")).as_py():
        return column
    typed = set(known)
    cells = column.mapped(lambda cell: cell if cell in typed else without_mark(cell), object)
    return Column.of_text(column.name, cells.tolist())
