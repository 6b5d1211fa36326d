"""Take back the ' that our own CSV puts before text that a spreadsheet would run as a formula."""

import re
from collections.abc import Iterable

import numpy as np
import pyarrow.compute as pc

from rnnforecast.data.table import Column

_ESCAPE = re.compile(r"^'(?=[=@+\-])")


def without_marks(cells: Iterable[str]) -> list[str]:
    return [_ESCAPE.sub("", cell) for cell in cells]


def unescaped(column: Column, known: Iterable[str] = ()) -> Column:
    """The `known` cells keep their mark, since the data has it too."""
    codes, labels = column.distinct
    if not pc.any(pc.starts_with(labels, "'")).as_py():
        return column
    typed = set(known)
    cells = [cell if cell in typed else _ESCAPE.sub("", cell) for cell in labels.to_pylist()]
    return Column.of_text(column.name, np.array(cells, object)[codes].tolist())
