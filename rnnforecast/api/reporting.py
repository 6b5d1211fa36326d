"""One page that says what a model forecasts, how good it is, and why."""

from pathlib import Path
from typing import Any

from rnnforecast import atomic
from rnnforecast.api.classification import classify
from rnnforecast.api.inspection import describe_data, describe_model
from rnnforecast.api.models import files_of, loaded, read_for
from rnnforecast.api.numeric import adjustments_for, predict_on
from rnnforecast.api.sources import input_files
from rnnforecast.atomic import StrPath
from rnnforecast.data import Dataset, Source
from rnnforecast.data.dataframes import is_frame
from rnnforecast.data.subtotals import addable, without_subtotals
from rnnforecast.errors import InputError
from rnnforecast.evaluation.diagnosis import diagnose_model
from rnnforecast.evaluation.model_backtest import ModelBacktest, backtest_model
from rnnforecast.notices import Progress, collected, no_progress, notify, warn
from rnnforecast.output.classification_table import Classification
from rnnforecast.output.destinations import expand_name
from rnnforecast.output.overview import Overview, has_grand_total
from rnnforecast.output.selection import series_to_draw
from rnnforecast.panel import Panel
from rnnforecast.settings.base import Settings
from rnnforecast.settings.commands import ReportOptions
from rnnforecast.settings.output import IntervalSettings, OutputSettings
from rnnforecast.settings.plots import ReportSettings
from rnnforecast.settings.reading import ReadSettings
from rnnforecast.store.model_file import TrainedModel


def report(
    model: TrainedModel | StrPath,
    data: Source | None = None,
    *settings: Settings | ReportOptions,
    output: StrPath | None = None,
    progress: Progress = no_progress,
    **keywords: Any,
) -> str:
    """The HTML of a model's report on `data`, by default its training files; `output` gets it too.

    Options are those of `rnnforecast report`, as keywords or as settings objects.
    """
    # These need the extra.
    from rnnforecast.output.report.content import ReportContent
    from rnnforecast.output.report.page import render

    options = ReportOptions.of(*settings, **keywords)
    asked, intervals = options.page, options.intervals
    trained = loaded(model)
    with collected() as notices:
        dataset = _read(trained, data, options.reading)
        inputs = input_files(dataset, options.reading.over(trained.reading)) + files_of(model)
        inputs += options.files().values()
        path = None if output is None else _page_name(output, inputs)
        result = _result(trained, dataset, options)
        panel = dataset.panel
        if isinstance(result, Overview):  # the backtest is of the same series as the forecast
            panel = addable(panel, result.asked.settings)
        shown = series_to_draw(panel, asked.plot_series)
    past = _backtest(trained, panel, asked, intervals, lambda stage, x: progress(stage, 0.8 * x))
    progress("Diagnosing", 0.8)
    diagnosis = diagnose_model(trained.model, panel, threads=asked.threads)
    progress("Drawing", 0.9)
    earlier_model = trained.model.settings.init or ""
    page = render(
        ReportContent(
            title=asked.title,
            trained=trained,
            about_model=describe_model(trained),
            about_data=describe_data(dataset),
            paths=[*map(str, inputs), *dataset.sources, *trained.sources, earlier_model],
            panel=panel,
            shown=shown,
            were_named=bool(asked.plot_series),
            result=result,
            backtest=past,
            diagnosis=diagnosis,
            notices=notices,
        )
    )
    if path is not None:
        atomic.write_bytes(path, page.encode(), inputs=inputs)
        notify("written", f"Wrote {path}.")
    return page


def _read(trained: TrainedModel, data: Source | None, reading: ReadSettings) -> Dataset:
    """From a common origin if only some series end early, so that there can be a total."""
    dataset = read_for(trained, data, reading)
    ends, is_repeatable = dataset.panel.ends, is_frame(data) or bool(dataset.sources)
    is_ragged = ends.min() < ends.max() and (ends == ends.max()).mean() >= 0.5
    if is_ragged and is_repeatable and not trained.model.task and "origin" not in reading.given():
        return read_for(trained, data, reading.updated(origin="common"))
    return dataset


def _page_name(output: StrPath, inputs: list[StrPath]) -> str:
    name = expand_name(output)
    atomic.check_writable(name, inputs=inputs)
    if Path(name).suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--output {output}: a report is a web page. Name a file ending in .html.")
    return name


def _result(
    trained: TrainedModel, dataset: Dataset, options: ReportOptions
) -> Overview | Classification | str:
    """Or else why there is none: the rest of the page is worth having without future drivers."""
    model, panel, page, asked = trained.model, dataset.panel, options.page, options.totals
    output = OutputSettings(
        **options.intervals.given(), **asked.given(), **options.adjusting.given()
    )
    if not model.task:  # The page opens with the total and its range, whether asked for or not.
        with collected(forward=False):
            is_addable = has_grand_total(without_subtotals(panel))
        output = output.updated(
            totals=asked.totals or is_addable, horizon_total=not asked.total_per
        )
    try:
        if model.task:
            return classify(model, panel, output, horizon=page.horizon)
        rows = adjustments_for(dataset, options.reading.over(trained.reading), output)
        result = predict_on(
            model, panel, output, horizon=page.horizon, adjustments=rows, threads=page.threads
        )
        return Overview(result, wants_sums=asked.has_totals)
    except InputError as error:
        if page.horizon or asked.changed() or options.adjusting.changed():
            raise
        warn("no-forecast", f"The report has no forecast. {error}")
        return str(error)


def _backtest(
    trained: TrainedModel,
    panel: Panel,
    asked: ReportSettings,
    intervals: IntervalSettings,
    progress: Progress,
) -> ModelBacktest | None:
    if asked.folds == 0:
        return None
    if trained.model.task:
        if asked.folds:
            notify("ignored-option", "--folds has no effect on a model of labels or states.")
        return None
    try:
        return backtest_model(
            trained, panel, intervals, folds=asked.folds, threads=asked.threads, progress=progress
        )
    except InputError as error:
        if asked.folds:
            raise
        notify("no-backtest", f"The report has no backtest. {error}")
        return None
