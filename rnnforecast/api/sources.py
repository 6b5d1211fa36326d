"""The data that was read: how messages name it, and the files that no output may replace."""

from collections.abc import Sequence

from rnnforecast.atomic import StrPath
from rnnforecast.data import Dataset
from rnnforecast.panel import Panel
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.wording import joined


def input_files(dataset: Dataset, reading: ReadSettings) -> list[StrPath]:
    return [*dataset.files, *reading.files().values()]


def source_name(sources: Sequence[str]) -> str:
    return joined(sources, 3) or "the data"


def last_time(panel: Panel) -> str:
    return panel.calendar.text(int(panel.ends.max()))
