"""Labels and forecast states as the table that users get."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from rnnforecast.classification.prediction import Ranking
from rnnforecast.core.classifier.task import Task
from rnnforecast.output.tables import series_table
from rnnforecast.panel import Ints, Panel
from rnnforecast.settings.output import OutputSettings

_DIGITS = 6
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,14}")


@dataclass(frozen=True, kw_only=True)
class Classification:
    panel: Panel
    task: Task
    ranking: Ranking
    times: pd.Index | None  # of each row; None where a row is a whole sequence
    settings: OutputSettings

    @cached_property
    def table(self) -> pd.DataFrame:
        panel, series, details = self.panel, self.ranking.series, self.settings.details
        columns = self._number() if self.task.classes is None else self._classes(self.task.classes)
        if details and self.task.shape == "categorical":
            columns["cutoff"] = panel.calendar.times(panel.ends).take(series)
            columns["step"] = np.arange(len(series)) - np.searchsorted(series, series) + 1
        return series_table(panel, series, self.times, columns, with_target=details)

    def _number(self) -> dict[str, Any]:
        decimals = _DIGITS - 1 - int(np.floor(np.log10(self.task.scale)))
        values = self.ranking.values[:, 0].round(decimals) + 0.0
        return {"prediction": pd.Series(values).clip(self.settings.min, self.settings.max).array}

    def _classes(self, classes: tuple[str, ...]) -> dict[str, Any]:
        title = "forecast" if self.task.shape == "categorical" else "prediction"
        columns: dict[str, Any] = {}
        for rank in range(self.ranking.classes.shape[1]):
            suffix = f"_{rank + 1}" if rank else ""
            columns[title + suffix] = class_column(classes, self.ranking.classes[:, rank])
            columns[f"probability{suffix}"] = self.ranking.values[:, rank].round(_DIGITS)
        return columns


def class_column(classes: tuple[str, ...], codes: Ints) -> Any:
    names: pd.Series = pd.Series(classes)
    if all(_WHOLE.fullmatch(name) for name in classes):
        names = names.astype(np.int64)  # so that they compare equal to the user's column
    return names.array.take(codes)
