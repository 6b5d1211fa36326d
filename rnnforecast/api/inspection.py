"""How data was understood, and what a model holds."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

import numpy as np

from rnnforecast.api.frames import Rows, as_given
from rnnforecast.api.plots import check_plot, plot_history
from rnnforecast.api.sources import input_files, last_time
from rnnforecast.data import Dataset, Source, read
from rnnforecast.forecasting.planning import make_plan
from rnnforecast.metrics.scoring import SCHEMA_VERSION
from rnnforecast.notices import collected
from rnnforecast.output.tables import history_table
from rnnforecast.settings.base import Settings
from rnnforecast.settings.commands import InspectOptions
from rnnforecast.settings.model import ForecastSettings
from rnnforecast.store.model_file import TrainedModel


@dataclass(frozen=True, repr=False, eq=False)
class Inspection:
    """`summary` is what `inspect --json` prints, and `table` what `--output` writes."""

    summary: dict[str, Any]
    dataset: Dataset
    data: Source

    @cached_property
    def table(self) -> Rows:
        history = history_table(self.dataset.panel)
        if twice := self.dataset.repeated_hour:
            history = twice.apart(history)
        return as_given(history, self.data, self.dataset.schema.ids)

    def __repr__(self) -> str:
        return f"Inspection({self.summary!r})"


def inspect(data: Source, *settings: Settings | InspectOptions, **keywords: Any) -> Inspection:
    """Read data as `train` would, and report what was understood."""
    options = InspectOptions.of(*settings, **keywords)
    reading = options.reading
    check_plot(options.plotting)
    with collected() as notices:
        dataset = read(data, reading)
    summary = describe_data(dataset) | {"notices": [asdict(notice) for notice in notices]}
    plot_history(dataset.panel, options.plotting, inputs=input_files(dataset, reading))
    return Inspection(summary, dataset, data)


def describe_model(trained: TrainedModel) -> dict[str, Any]:
    model = trained.model
    return trained.metrics | {
        "kind": "model",
        "format_version": trained.format_version,
        "tool_version": trained.tool_version,
        "sources": list(trained.sources),
        "rows": trained.rows,
        "trained_series": trained.series,
        "columns": asdict(trained.schema),
        "options": trained.reading.changed() | model.settings.changed(),
        "plan": asdict(model.plan),
        "classes": list(model.task.classes) if model.task and model.task.classes else None,
        "architecture": asdict(model.architecture),
        "members": len(model.members),
        "parameters": sum(array.size for member in model.members for array in member.values()),
        "training": asdict(model.record),
    }


def describe_data(dataset: Dataset) -> dict[str, Any]:
    panel = dataset.panel
    with collected(forward=False):  # the summary states these choices itself
        plan = make_plan(panel, ForecastSettings())
    values = panel.values[~np.isnan(panel.values)]
    is_numeric = panel.states is None and len(values) > 0
    return {
        "schema_version": SCHEMA_VERSION,
        "kind": "data",
        "sources": list(dataset.sources),
        "rows": dataset.rows,
        "time": panel.time_name,
        "ids": list(panel.ids),
        "targets": list(dict.fromkeys(panel.targets.tolist())),
        "drivers": {driver.name: driver.role for driver in panel.drivers},
        "columns": asdict(dataset.schema),
        "frequency": panel.calendar.name,
        "seasons": list(plan.seasons),
        "horizon": plan.horizon,
        "series": len(panel),
        "first_time": panel.calendar.text(int(panel.starts.min())),
        "last_time": last_time(panel),
        "shortest": int(panel.lengths.min()),
        "longest": int(panel.lengths.max()),
        "ending_early": int((panel.ends < panel.ends.max()).sum()),
        "values": len(values),
        "gaps": len(panel.values) - len(values),
        "zeros": int((values == 0).sum()) if is_numeric else None,
        "minimum": float(values.min()) if is_numeric else None,
        "maximum": float(values.max()) if is_numeric else None,
    }
