"""`--future-template`: the rows that `--future-data` needs, with the values known so far."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rnnforecast.api.delivery import write_output
from rnnforecast.api.models import read_for
from rnnforecast.api.sources import Data
from rnnforecast.data import Dataset, read
from rnnforecast.drivers.checks import values_ahead
from rnnforecast.errors import InputError
from rnnforecast.forecasting.planning import make_plan
from rnnforecast.notices import collected, notify
from rnnforecast.output.destinations import check_destination, expand_name
from rnnforecast.settings.commands import ForecastOptions, PredictOptions
from rnnforecast.settings.model import ForecastSettings
from rnnforecast.store.model_file import TrainedModel


def write_template(
    trained: TrainedModel | None,
    data: Data | None,
    options: PredictOptions | ForecastOptions,
    path: str,
) -> None:
    check_destination(path, table=options.writing.output_table)
    if Path(expand_name(path)).is_file():
        raise InputError(
            f"{path} exists, and may hold values that were typed in. Remove it, or give "
            "--future-template another name."
        )
    dataset, table = future_template(trained, data, options)
    write_output(table, path, options.writing, calendar=dataset.panel.calendar)
    notify("next", "Fill it in, and name it with --future-data.")


def future_template(
    trained: TrainedModel | None, data: Data | None, options: PredictOptions | ForecastOptions
) -> tuple[Dataset, pd.DataFrame]:
    """For a model's forecast, or without one for the shipped network's."""
    asked = ForecastSettings(**options.network.given())
    if trained is None:
        assert data is not None
        dataset = read(data, options.full_reading)
    else:
        dataset = read_for(trained, data, options.reading)
        asked = replace(asked, horizon=asked.horizon or trained.model.plan.horizon or None)
    if not dataset.schema.future:
        raise InputError("--future-template lists the --future drivers, and there are none.")
    panel = dataset.panel
    with collected(forward=False):
        steps, times = panel.calendar.following(panel.ends, make_plan(panel, asked).horizon)
    series = np.repeat(np.arange(len(panel)), steps.shape[1])
    table: dict[str, Any] = {name: ids[series] for name, ids in panel.ids.items()}
    table[panel.time_name] = times
    keys = list(table)
    for driver in (driver for driver in panel.drivers if driver.role == "future"):
        values = values_ahead(panel, driver, steps).ravel()
        if driver.categories is not None:
            labels = np.array([*driver.categories, None], object)
            values = labels[np.nan_to_num(values, nan=-1).astype(np.int64)]
        table[driver.name] = values
    return dataset, pd.DataFrame(table).drop_duplicates(keys)  # several targets share their rows
