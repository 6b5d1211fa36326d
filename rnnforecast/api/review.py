"""List the series that need a look."""

from typing import Any

import pandas as pd

from rnnforecast.api.frames import Rows, as_given
from rnnforecast.api.prediction import run_for
from rnnforecast.atomic import StrPath
from rnnforecast.classification.guards import require_numeric_model
from rnnforecast.data import Source
from rnnforecast.errors import InputError
from rnnforecast.evaluation.review import review_panel
from rnnforecast.forecasting.model import Model
from rnnforecast.notices import hiding
from rnnforecast.output.review_table import review_table
from rnnforecast.panel import Panel
from rnnforecast.settings.base import Settings
from rnnforecast.settings.commands import ReviewOptions
from rnnforecast.store.model_file import TrainedModel


def review(
    data: Source | None = None,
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
    data: Source | None,
    options: ReviewOptions,
    model: TrainedModel | StrPath | None,
    output: StrPath | None,
) -> tuple[pd.DataFrame, Panel]:
    if model is not None and options.network.horizon is not None:
        raise InputError("--horizon does not apply with --model, which is used as it is.")
    run = run_for("review", data, options, model, output)
    with hiding("plan"):  # it names a horizon, which a review has none of
        chosen = run.choose_model()
    table = review_on(chosen, run.dataset.panel, recent=options.review.recent, threads=run.threads)
    run.write_main(table)
    return table, run.dataset.panel
