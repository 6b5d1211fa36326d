"""`--future-template`: the rows that `--future-data` needs, with the values known so far."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rnnforecast.api.delivery import write_output
from rnnforecast.api.models import read_for
from rnnforecast.api.numeric import horizon_of
from rnnforecast.data import Source, read
from rnnforecast.drivers.checks import default_horizon, values_ahead
from rnnforecast.errors import InputError
from rnnforecast.forecasting.horizon import Horizon, choose_horizon
from rnnforecast.notices import notify
from rnnforecast.output.destinations import check_destination, expand_name
from rnnforecast.panel import Panel
from rnnforecast.settings.commands import ForecastOptions, PredictOptions
from rnnforecast.store.model_file import TrainedModel


def write_template(
    trained: TrainedModel | None,
    data: Source | None,
    options: PredictOptions | ForecastOptions,
    path: str,
) -> None:
    check_destination(path, table=options.writing.output_table)
    if Path(expand_name(path)).is_file():
        raise InputError(
            f"{path} exists, and may hold values that were typed in. Remove it, or give "
            "--future-template another name."
        )
    if trained is None:
        assert data is not None
        dataset = read(data, options.full_reading)
    else:
        dataset = read_for(trained, data, options.reading)
    if not dataset.schema.future:
        raise InputError("--future-template lists the --future drivers, and there are none.")
    panel, span = dataset.panel, options.network.horizon
    if trained is None:
        ahead = choose_horizon(panel, span, default_horizon(panel), options.output)
    else:
        ahead = horizon_of(trained.model, panel, span, options.output)
    write_output(_rows(panel, ahead), path, options.writing, calendar=panel.calendar)
    notify("next", "Fill it in, and name it with --future-data.")


def _rows(panel: Panel, ahead: Horizon) -> pd.DataFrame:
    series = np.repeat(np.arange(len(panel)), ahead.steps.shape[1])
    table: dict[str, Any] = {name: ids[series] for name, ids in panel.ids.items()}
    table[panel.time_name] = ahead.times
    keys = list(table)
    for driver in (driver for driver in panel.drivers if driver.role == "future"):
        values = values_ahead(panel, driver, ahead.steps).ravel()
        if driver.categories is not None:
            labels = np.array([*driver.categories, None], object)
            values = labels[np.nan_to_num(values, nan=-1).astype(np.int64)]
        table[driver.name] = values
    rows = pd.DataFrame(table)[ahead.wanted.ravel()]
    return rows.drop_duplicates(keys)  # several targets share their rows
