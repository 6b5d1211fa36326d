"""All that a report tells, before it is laid out."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rnnforecast.evaluation.diagnosis import Diagnosis
from rnnforecast.evaluation.model_backtest import ModelBacktest
from rnnforecast.metrics.scoring import Scores
from rnnforecast.notices import Notice
from rnnforecast.output.classification_table import Classification
from rnnforecast.output.overview import Overview
from rnnforecast.panel import Panel
from rnnforecast.store.model_file import TrainedModel

# Of how the command ran, or of what the page shows in its own way.
_LEFT_OUT = {"source", "plan", "frequency", "time-column", "id-columns", "ignored-option"}
_LEFT_OUT |= {"no-forecast", "no-better-than-naive"}
# Version 0.1.0 stored these with the text that was skipped, which may be private.
_QUOTING = {"skipped-lines", "stray-text", "unreadable-time", "second-table", "cut-off", "sheet"}


@dataclass(frozen=True, kw_only=True)
class ReportContent:
    title: str | None
    trained: TrainedModel
    about_model: Mapping[str, Any]
    about_data: Mapping[str, Any]
    paths: Sequence[str]  # that the texts may mention
    panel: Panel
    shown: Sequence[int]  # the series to draw
    were_named: bool  # or else they are the largest
    result: Overview | Classification | str  # or why there is none
    backtest: ModelBacktest | None
    diagnosis: Diagnosis
    notices: Sequence[Notice]

    @property
    def scores(self) -> Scores:
        """The backtest's, or else those from training."""
        return self.backtest.comparison.scores if self.backtest else self.trained.model.scores

    @property
    def notes(self) -> list[Notice]:
        """Warnings first. One from training is kept unless today's reading has its code."""
        left_out = {notice.code for notice in self.notices} | _QUOTING
        earlier = [
            Notice(notice.level, notice.code, f"In training: {notice.message}")
            for notice in self.trained.notices
            if notice.code not in left_out
        ]
        kept = [notice for notice in (*self.notices, *earlier) if notice.code not in _LEFT_OUT]
        return sorted(kept, key=lambda notice: notice.level != "warning")

    def without_folders(self, text: str) -> str:
        """The page gets passed around, and its readers need only the files' names."""
        for path in sorted({p for p in self.paths if Path(p).name in text}, key=len, reverse=True):
            if name := Path(path).name:  # a message has the path as it was typed
                text = text.replace(path, name)
                text = re.sub(rf"[^\s\"]*[/\\](?={re.escape(name)})", "", text)
        return text
