"""The steps of a forecast, shared by `predict`, `forecast`, a cluster's partitions and jobs."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import pandas as pd

from rnnforecast.api.classification import classify, refuse_numeric_options
from rnnforecast.api.delivery import all_or_nothing, write_output, writer_name
from rnnforecast.api.numeric import adjustments_for, predict_on
from rnnforecast.api.plots import check_plot, plot_forecast
from rnnforecast.api.sources import source_name
from rnnforecast.atomic import StrPath
from rnnforecast.data import Dataset
from rnnforecast.errors import InputError
from rnnforecast.forecasting.alerts import Crossings, check_thresholds, path_crossings
from rnnforecast.forecasting.freshness import check_freshness
from rnnforecast.forecasting.model import Model
from rnnforecast.output.classification_table import Classification
from rnnforecast.output.crossings import crossings_table
from rnnforecast.output.destinations import STDOUT, check_destination
from rnnforecast.output.tables import Prediction
from rnnforecast.settings.commands import RunOptions
from rnnforecast.settings.output import OutputSettings, WriteSettings

Result = Prediction | Classification


class ForecastRun(ABC):
    """A subclass says where the data and the model come from. Guards and outputs belong here."""

    dataset: Dataset
    crossings: Crossings | None = None  # if their file was asked for

    def __init__(
        self,
        options: RunOptions,
        *,
        horizon: int | str | None = None,
        threads: int | None = None,
        destination: StrPath | None = None,
        inputs: Iterable[StrPath] = (),
        now: datetime | None = None,
    ) -> None:
        """`inputs` are files that no output may replace. Those that get read are added to them."""
        self.options, self.horizon, self.threads = options, horizon, threads
        self.destination, self.now = destination, now
        self.inputs = [*inputs, *options.files().values()]

    def perform(self) -> Result:
        self.prepare()
        result = self.forecast(self.choose_model(), self.options.output)
        self.deliver(result)
        self.check_forecast(result)
        return result

    def prepare(self) -> None:
        self.check_outputs()
        self.dataset = self.read()
        self.inputs += self.dataset.files
        self.check_data()

    def check_outputs(self) -> None:
        """Refuse now what could not be written after the work."""
        check_destination(self.destination, self.inputs, table=self.options.writing.output_table)
        if (crossings := self.options.guards.crossings) is not None:
            check_destination(crossings, self.inputs)
            if Path(crossings).resolve() == Path(self.destination or STDOUT).resolve():
                raise InputError("--crossings and the forecast need a file each. Name another.")
        check_plot(self.options.plotting)

    @abstractmethod
    def read(self) -> Dataset: ...

    def check_data(self) -> None:
        """The guards that stop a run before it writes anything."""
        max_age, timezone = self.options.guards.max_age, self.options.reading.timezone
        panel = self.dataset.panel
        check_freshness(panel, max_age, source=self.source, timezone=timezone, now=self.now)

    @abstractmethod
    def choose_model(self) -> Model: ...

    def forecast(self, model: Model, output: OutputSettings) -> Result:
        panel = self.dataset.panel
        if model.task:
            refuse_numeric_options(model, self.options.guards.changed())
            return classify(model, panel, output, horizon=self.horizon)
        rows = adjustments_for(self.dataset, self.options.reading, output)
        result = predict_on(
            model, panel, output, horizon=self.horizon, adjustments=rows, threads=self.threads
        )
        if (guards := self.options.guards).crossings is not None:
            self.crossings = path_crossings(
                model,
                result.panel,
                result.forecast,
                output,
                guards,
                result.changes,
                threads=self.threads,
            )
        return result

    def deliver(self, result: Result) -> None:
        with all_or_nothing():
            self.write(result)

    def write(self, result: Result) -> None:
        plot_forecast(result, self.options.plotting, inputs=self.inputs)
        if path := self.options.guards.crossings:
            if self.crossings is None:
                raise InputError("--crossings needs series that have a history.")
            self.write_beside(crossings_table(result.panel, self.crossings), path)
        if self.destination is not None:  # Last, since a database cannot be held back.
            prediction = result if isinstance(result, Prediction) else None
            self.write_main(self.output_table(result), prediction)

    def write_main(self, table: pd.DataFrame, prediction: Prediction | None = None) -> None:
        """To the destination, if there is one."""
        if self.destination is not None:
            write_output(
                table,
                self.destination,
                self.options.writing,
                calendar=(prediction or self.dataset).panel.calendar,
                inputs=self.inputs,
                writer=self.writer,
                prediction=prediction,
            )

    def write_beside(self, table: pd.DataFrame, path: str) -> None:
        """A further file, which never goes to the forecast's database table."""
        writing = WriteSettings(no_escape=self.options.writing.no_escape)
        write_output(table, path, writing, calendar=self.dataset.panel.calendar, inputs=self.inputs)

    def output_table(self, result: Result) -> pd.DataFrame:
        return result.table

    def check_forecast(self, result: Result) -> None:
        """The guards that trip once the forecast is delivered."""
        if isinstance(result, Prediction):
            check_thresholds(result.panel, result.forecast, self.options.guards)

    @property
    def writer(self) -> str:
        """What tells this forecast from others in a database table: its data and its query."""
        return writer_name(self.dataset.sources, self.options.reading)

    @property
    def source(self) -> str:
        """What to call the data in a message."""
        return source_name(self.dataset.sources)
