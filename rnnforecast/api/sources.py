"""The data that was read: how messages name it, and the files that no output may replace."""

from collections.abc import Sequence

import pandas as pd

from rnnforecast.atomic import StrPath
from rnnforecast.data import Dataset
from rnnforecast.panel import Panel
from rnnforecast.settings.reading import ReadSettings

Data = pd.DataFrame | StrPath | Sequence[StrPath]

_NAMED = 3


def input_files(dataset: Dataset, reading: ReadSettings) -> list[StrPath]:
    return [*dataset.files, *filter(None, [reading.future_data])]


def source_name(sources: Sequence[str]) -> str:
    more = f" and {len(sources) - _NAMED:,} more" if len(sources) > _NAMED else ""
    return ", ".join(sources[:_NAMED]) + more if sources else "the data"


def last_time(panel: Panel) -> str:
    return panel.calendar.text(int(panel.ends.max()))
