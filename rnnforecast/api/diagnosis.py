"""Ask a trained model why it says what it says."""

from typing import Any

from rnnforecast.api.models import loaded, read_for
from rnnforecast.api.plots import check_plot, write_chart
from rnnforecast.atomic import StrPath
from rnnforecast.data import Source
from rnnforecast.evaluation.diagnosis import Diagnosis, diagnose_model
from rnnforecast.settings.base import Settings
from rnnforecast.settings.commands import DiagnoseOptions
from rnnforecast.store.model_file import TrainedModel


def diagnose(
    model: TrainedModel | StrPath,
    data: Source | None = None,
    *settings: Settings | DiagnoseOptions,
    **keywords: Any,
) -> Diagnosis:
    """Measure what a model's forecast of `data` depends on; by default, of its training files.

    Options are those of `rnnforecast diagnose`, as keywords or as settings objects.
    """
    options = DiagnoseOptions.of(*settings, **keywords)
    asked = options.diagnosing
    check_plot(asked)
    trained = loaded(model)
    dataset = read_for(trained, data, options.reading)
    diagnosis = diagnose_model(trained.model, dataset.panel, threads=asked.threads)
    if asked.plot is not None:
        from rnnforecast.output.charts.diagnosis import diagnosis_chart

        write_chart(diagnosis_chart(diagnosis), asked.plot, dataset.files)
    return diagnosis
