"""The groups of settings that each command takes."""

import dataclasses
from dataclasses import dataclass
from typing import Any, Self, TypeVar

from rnnforecast.errors import InputError, suggestion
from rnnforecast.settings.base import Settings
from rnnforecast.settings.cluster import ClusterSettings, PartitionSettings, SampleSettings
from rnnforecast.settings.evaluation import BacktestSettings, TuneSettings
from rnnforecast.settings.guards import GuardSettings
from rnnforecast.settings.model import ForecastSettings, TrainSettings
from rnnforecast.settings.output import (
    IntervalSettings,
    OutputSettings,
    PredictSettings,
    WriteSettings,
)
from rnnforecast.settings.plots import DiagnoseSettings, PlotSettings, ReportSettings
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.settings.review import ReviewSettings
from rnnforecast.settings.totals import AdjustSettings, TotalSettings

_Other = TypeVar("_Other", bound="Options")
_MAY_NAME_COLUMNS = ("holidays", "alert_above", "alert_below")


@dataclass(frozen=True, kw_only=True)
class Options:
    """One command's settings, a group to a field, made once from what its caller gave."""

    reading: ReadSettings

    @property
    def full_reading(self) -> ReadSettings:
        """What to read data with: `reading`, and the columns that other options may name."""
        changed = self.changed()
        columns = self.reading.carrying(*map(changed.get, _MAY_NAME_COLUMNS)).attribute
        return self.reading.updated(attribute=columns) if columns else self.reading

    @classmethod
    def groups(cls) -> dict[str, type[Settings]]:
        return {
            field.name: field.type
            for field in dataclasses.fields(cls)
            if isinstance(field.type, type) and issubclass(field.type, Settings)
        }

    @classmethod
    def of(cls, /, *settings: "Settings | Options", **keywords: Any) -> Self:
        """From settings objects, and from keywords, which override them."""
        if len(settings) == 1 and isinstance(settings[0], cls) and not keywords:
            return settings[0]
        values: dict[str, Any] = {}
        for group in settings:
            if not isinstance(group, Settings | Options):
                raise InputError(f"Options are keywords, such as horizon=14. {group!r} is not one.")
            values |= group.given()
        values |= keywords
        known = [name for group in cls.groups().values() for name in group.names()]
        for name in values:
            if name not in known:
                raise InputError(f'"{name}" is not an option here.{suggestion(name, known)}')
        groups: dict[str, Any] = {name: group.pick(values) for name, group in cls.groups().items()}
        return cls(**groups)

    def narrowed(self, other: type[_Other]) -> _Other:
        """As another command's options, leaving out those that it does not take."""
        chosen = self.given()
        groups: dict[str, Any] = {
            name: group.pick(chosen) for name, group in other.groups().items()
        }
        return other(**groups | {"reading": self.reading})

    def given(self) -> dict[str, Any]:
        return {name: value for group in self._all() for name, value in group.given().items()}

    def changed(self) -> dict[str, Any]:
        return {name: value for group in self._all() for name, value in group.changed().items()}

    def files(self) -> dict[str, str]:
        return {name: value for group in self._all() for name, value in group.files().items()}

    def _all(self) -> list[Settings]:
        return [getattr(self, field) for field in self.groups()]


@dataclass(frozen=True, kw_only=True)
class RunOptions(Options):
    """What `predict`, `forecast` and a job all take."""

    output: OutputSettings
    writing: WriteSettings
    plotting: PlotSettings
    guards: GuardSettings


@dataclass(frozen=True, kw_only=True)
class PredictOptions(RunOptions):
    network: PredictSettings
    cluster: PartitionSettings


@dataclass(frozen=True, kw_only=True)
class ForecastOptions(RunOptions):
    network: ForecastSettings
    cluster: PartitionSettings


@dataclass(frozen=True, kw_only=True)
class TrainOptions(Options):
    training: TrainSettings
    cluster: SampleSettings


@dataclass(frozen=True, kw_only=True)
class InspectOptions(Options):
    plotting: PlotSettings


@dataclass(frozen=True, kw_only=True)
class BacktestOptions(Options):
    folds: BacktestSettings
    training: TrainSettings
    intervals: IntervalSettings
    totals: TotalSettings
    plotting: PlotSettings
    cluster: ClusterSettings


@dataclass(frozen=True, kw_only=True)
class ScoreOptions(Options):
    plotting: PlotSettings


@dataclass(frozen=True, kw_only=True)
class TuneOptions(Options):
    training: TrainSettings
    search: TuneSettings
    cluster: ClusterSettings


@dataclass(frozen=True, kw_only=True)
class DiagnoseOptions(Options):
    diagnosing: DiagnoseSettings


@dataclass(frozen=True, kw_only=True)
class ReviewOptions(Options):
    review: ReviewSettings
    network: ForecastSettings
    writing: WriteSettings


@dataclass(frozen=True, kw_only=True)
class ExplainOptions(Options):
    network: ForecastSettings
    output: OutputSettings
    writing: WriteSettings
    plotting: PlotSettings


@dataclass(frozen=True, kw_only=True)
class ReportOptions(Options):
    page: ReportSettings
    intervals: IntervalSettings
    adjusting: AdjustSettings
    totals: TotalSettings


@dataclass(frozen=True, kw_only=True)
class ScheduleOptions(Options):
    guards: GuardSettings
    training: TrainSettings
    output: OutputSettings
