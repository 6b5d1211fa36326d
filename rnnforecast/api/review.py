"""List the series that need a look."""

from typing import Any

import pandas as pd

from rnnforecast.api.delivery import write_output
from rnnforecast.api.frames import Rows, as_given
from rnnforecast.api.models import files_of, loaded, read_for
from rnnforecast.api.sources import Data
from rnnforecast.atomic import StrPath
from rnnforecast.classification.guards import require_numeric_data, require_numeric_model
from rnnforecast.data import read
from rnnforecast.errors import InputError
from rnnforecast.evaluation.review import review_panel
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.shipped import shipped_model
from rnnforecast.notices import collected
from rnnforecast.output.destinations import check_destination
from rnnforecast.output.review_table import review_table
from rnnforecast.panel import Panel
from rnnforecast.settings.base import Settings, flag
from rnnforecast.settings.commands import ReviewOptions
from rnnforecast.store.model_file import TrainedModel


def review(
    data: Data | None = None,
    *settings: Settings | ReviewOptions,
    model: TrainedModel | StrPath | None = None,
    output: StrPath | None = None,
    **keywords: Any,
) -> Rows:
    """A row for each series that needs a look, most important first.

    Without `model` the shipped network judges; without `data`, the model's training files are read.
    Options are those of `rnnforecast review`, as keywords or as settings objects.
    """
    table, panel = run_review(data, ReviewOptions.of(*settings, **keywords), model, output)
    return as_given(table, data, panel.ids)


def review_on(
    model: Model, panel: Panel, *, recent: int | str | None = None, threads: int | None = None
) -> pd.DataFrame:
    """For data already read."""
    require_numeric_model(model, "review")
    return review_table(review_panel(model, panel, recent=recent, threads=threads), panel)


def run_review(
    data: Data | None,
    options: ReviewOptions,
    model: TrainedModel | StrPath | None,
    output: StrPath | None,
) -> tuple[pd.DataFrame, Panel]:
    inputs = [*files_of(data), *files_of(model), *options.files().values()]
    check_destination(output, inputs, table=options.writing.output_table)
    if model is not None:
        for name in options.network.changed().keys() - {"threads"}:
            raise InputError(f"{flag(name)} does not apply with --model, which is used as it is.")
        trained = loaded(model)
        require_numeric_model(trained.model, "review")
        dataset, judge = read_for(trained, data, options.reading), trained.model
    elif data is None:
        raise InputError("Name the DATA to review, or a model with --model.")
    else:
        dataset = read(data, options.full_reading)
        require_numeric_data(dataset, "review")
        with collected(forward=False) as remarks:
            judge = shipped_model(dataset.panel, options.network)
        for remark in remarks:
            if remark.code != "plan":  # it names a horizon, which a review has none of
                remark.tell()
    panel = dataset.panel
    table = review_on(judge, panel, recent=options.review.recent, threads=options.network.threads)
    if output is not None:
        inputs += dataset.files
        write_output(table, output, options.writing, calendar=panel.calendar, inputs=inputs)
    return table, panel
