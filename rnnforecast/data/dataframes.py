"""A Python caller's data in memory: pandas, or through Narwhals any other kind of frame."""

import os
from typing import Any

import pandas as pd

from rnnforecast.settings.base import Frame


def is_frame(source: object) -> bool:
    """Whether it is a frame or a series, as opposed to the names of files."""
    if isinstance(source, str | os.PathLike | list | tuple | None):
        return False
    return isinstance(source, Frame | pd.DataFrame | pd.Series) or wrapped(source) is not None


def as_pandas(source: Any) -> pd.DataFrame:
    """For whatever `is_frame` accepts."""
    source = source.native if isinstance(source, Frame) else source
    if isinstance(source, pd.Series):
        return source.to_frame("value" if source.name is None else source.name)
    if isinstance(source, pd.DataFrame):
        return source
    frame = wrapped(source)
    # Through Arrow, whose whole numbers stay whole beside a null.
    rows = frame.lazy().collect().to_arrow()
    return rows.to_pandas(date_as_object=False, integer_object_nulls=True)


def wrapped(source: Any) -> Any:
    """As a Narwhals frame, eager or lazy, or None if it is not one that Narwhals knows."""
    import narwhals as nw

    found = nw.from_native(source, pass_through=True, allow_series=True)
    if isinstance(found, nw.Series):
        return found.alias(found.name or "value").to_frame()
    return found if isinstance(found, nw.DataFrame | nw.LazyFrame) else None
