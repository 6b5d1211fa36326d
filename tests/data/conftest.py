"""Read text or a DataFrame, and see the result as plain lists."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from rnnforecast import data
from rnnforecast.errors import InputError
from rnnforecast.notices import collected
from rnnforecast.settings.reading import ReadSettings


@dataclass
class Result:
    dataset: data.Dataset
    notices: dict[str, str]

    @property
    def panel(self):
        return self.dataset.panel

    @property
    def schema(self):
        return self.dataset.schema

    @property
    def values(self):
        return [None if np.isnan(value) else value for value in self.panel.values.tolist()]

    @property
    def series(self):
        bounds = self.panel.offsets
        return {
            self.panel.name(i): self.values[a : bounds[i + 1]] for i, a in enumerate(bounds[:-1])
        }

    @property
    def times(self):
        """Of the first series."""
        calendar = self.panel.calendar
        return [calendar.text(self.panel.starts[0] + i) for i in range(self.panel.lengths[0])]

    def following(self, count):
        calendar = self.panel.calendar
        return calendar.iso(calendar.following(self.panel.ends[:1], count)[1]).tolist()


@pytest.fixture
def read():
    """Bytes, and text with a line break, are saved as data.csv first."""

    def call(source, schema=None, **options):
        if isinstance(source, str) and "\n" in source:
            source = source.encode()
        if isinstance(source, bytes):
            Path("data.csv").write_bytes(source)
            source = "data.csv"
        with collected(forward=False) as notices:
            dataset = data.read(source, ReadSettings(**options), schema)
        return Result(dataset, {notice.code: notice.shown for notice in notices})

    return call


@pytest.fixture
def refusal(read):
    """The message with which a source is refused."""

    def call(source, schema=None, **options):
        with pytest.raises(InputError) as refused:
            read(source, schema, **options)
        return str(refused.value)

    return call


@pytest.fixture
def daily():
    """CSV text of these cells under date,sales, from Monday 2024-01-01."""

    def make(cells, delimiter=","):
        days = pd.date_range("2024-01-01", periods=len(cells)).strftime("%Y-%m-%d")
        return pd.DataFrame({"date": days, "sales": cells}).to_csv(index=False, sep=delimiter)

    return make


@pytest.fixture
def timed():
    """CSV text of these times under a header, with the values 10, 11, 12..."""

    def make(times, header="when"):
        return pd.DataFrame({header: times, "y": 10 + np.arange(len(times))}).to_csv(index=False)

    return make
