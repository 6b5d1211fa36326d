"""Forecast from earlier cutoffs, with nothing after a cutoff reaching its fold."""

from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any, TypeVar

import numpy as np

from rnnforecast.core.forecaster.forecast import Forecast, stacked
from rnnforecast.core.forecaster.plan import Plan
from rnnforecast.core.forecaster.windows import Windows
from rnnforecast.data.subtotals import addable
from rnnforecast.errors import InputError
from rnnforecast.evaluation.comparison import Comparison
from rnnforecast.evaluation.folds import choose_cutoffs, known_at, windows_at
from rnnforecast.evaluation.totals import fold_totals, panel_with_totals, resized, spans_after
from rnnforecast.forecasting.horizon import choose_horizon, is_date
from rnnforecast.forecasting.model import Model
from rnnforecast.forecasting.planning import make_plan
from rnnforecast.forecasting.prediction import USUAL_LEVELS, predict_at
from rnnforecast.forecasting.shipped import shipped_model
from rnnforecast.forecasting.totals.periods import Periods
from rnnforecast.forecasting.totals.summing import SUM_LEVELS
from rnnforecast.notices import Notice, Progress, collected, no_progress, notify
from rnnforecast.panel import Ints, Panel
from rnnforecast.settings.evaluation import BacktestSettings
from rnnforecast.settings.model import TrainSettings
from rnnforecast.settings.output import DEFAULT_LEVELS, IntervalSettings, OutputSettings
from rnnforecast.settings.totals import TotalSettings

Mapper = Callable[[Callable[[Any], Any], Iterable[Any]], Iterable[Any]]
"""Like the built-in `map`: results come in order. Functions, tasks and results can be pickled."""

Result = TypeVar("Result")

NOTHING_TO_SCORE = (
    "No series has values both before and after a cutoff, so there is nothing to score. "
    "Use more --folds, or end the data earlier with --until."
)
_USUAL_OUTPUT, _NO_TOTALS = IntervalSettings(), TotalSettings()
_REFITS = {"always": "training at each", "once": "training at the first", "never": "no training"}


@dataclass(frozen=True, kw_only=True)
class FoldTask:
    """One model, trained at the first cutoff if at all, and the folds that it forecasts."""

    panel: Panel
    cutoffs: Ints
    horizon: int
    settings: TrainSettings
    trains: bool = True
    init: Model | None = None  # where training starts, or without it the model itself
    output: IntervalSettings = _USUAL_OUTPUT
    totals: TotalSettings = _NO_TOTALS
    progress: Progress = no_progress


@dataclass(frozen=True)
class FoldForecasts:
    """What a task gives back."""

    windows: Windows
    forecast: Forecast
    warnings: list[Notice]


def run_backtest(
    panel: Panel,
    settings: TrainSettings,
    folds: BacktestSettings,
    *,
    output: IntervalSettings = _USUAL_OUTPUT,
    totals: TotalSettings = _NO_TOTALS,
    init: Model | None = None,
    earliest: int | None = None,
    as_known_at: Callable[[int], Panel] | None = None,
    mapper: Mapper = map,
    progress: Progress = no_progress,
) -> Comparison:
    """`earliest` is the last position that `init` was trained on: no cutoff lies before it.

    `as_known_at` gives the panel with only what the reader could infer by a cutoff.
    """
    given = init if folds.refit == "never" else None
    if is_date(settings.horizon) or totals.total_per:  # each fold looks as far ahead as today's
        usual = given.plan.horizon if given else panel.calendar.default_horizon
        steps = choose_horizon(panel, settings.horizon, usual, totals).last_steps.min()
        settings = settings.updated(horizon=int(steps))
    plan = _plan(panel, settings, given)
    periods = Periods.of(panel, totals) if totals.total_per else None
    cutoffs = choose_cutoffs(panel, plan.horizon, folds, earliest=earliest, periods=periods)
    known = addable(as_known_at(int(cutoffs[0])) if as_known_at else panel, totals)
    panel = replace(known, calendar=panel.calendar)  # The actuals lack every closing day.
    whole = panel_with_totals(panel, totals)
    task = FoldTask(
        panel=known,
        cutoffs=cutoffs,
        horizon=plan.horizon,
        settings=settings,
        trains=folds.refit != "never",
        init=init,
        output=output,
        totals=totals,
    )
    results = run_folds(run_task, task, folds, mapper, progress)
    if not (totals.has_totals and results):
        return compare_folds(panel, results, plan.naive_lag)
    comparison = _joined(whole, results, plan.naive_lag)
    spans = spans_after(panel, comparison.cutoffs, plan.horizon, totals)
    width = spans.first.shape[1] if spans else plan.horizon
    comparison = replace(
        comparison,
        forecast=resized(comparison.forecast, width),
        spans=spans,
        period_starts=periods.starts(spans) if periods and spans else None,
        total_count=len(whole) - len(panel),
    )
    if np.isnan(comparison.actual).all():
        raise InputError(NOTHING_TO_SCORE)
    return comparison


def run_folds(
    work: Callable[[FoldTask], Result],
    task: FoldTask,
    folds: BacktestSettings,
    mapper: Mapper,
    progress: Progress,
) -> list[Result]:
    """Split a task into one for each model that is to be trained, and do them."""
    panel, cutoffs = task.panel, task.cutoffs
    _announce_folds(panel, cutoffs, folds)
    groups = cutoffs[:, None] if folds.refit == "always" else cutoffs[None]
    tasks = [replace(task, cutoffs=group) for group in groups if len(windows_at(panel, group))]
    if mapper is map:  # a progress bar cannot be sent to another process
        parts = (_part_of(progress, index, len(tasks)) for index in range(len(tasks)))
        tasks = [replace(task, progress=part) for task, part in zip(tasks, parts, strict=True)]
    results: list[Result] = []
    for result in mapper(work, tasks):
        results.append(result)
        progress("Backtesting", len(results) / len(tasks))
    return results


def run_task(task: FoldTask) -> FoldForecasts:
    panel, output, threads = task.panel, task.output, task.settings.threads
    windows, levels = windows_at(panel, task.cutoffs), {*output.probabilities, *USUAL_LEVELS}
    asked = OutputSettings(**asdict(output), **asdict(task.totals))
    asked = replace(asked, level=(*output.level, *DEFAULT_LEVELS))
    with collected(forward=False) as notices:
        model = _model(task)
        forecast = predict_at(
            model,
            panel.until(int(task.cutoffs[-1])),
            windows,
            horizon=task.horizon,
            levels=sorted(levels.union(SUM_LEVELS) if asked.has_totals else levels),
            point=asked.point_kind,
            minimum=output.min,
            maximum=output.max,
            threads=threads,
        )
        if asked.has_totals:
            windows, forecast = fold_totals(model, panel, windows, forecast, asked, threads=threads)
    return FoldForecasts(
        windows, forecast, [notice for notice in notices if notice.level == "warning"]
    )


def compare_folds(panel: Panel, results: list[FoldForecasts], naive_lag: int) -> Comparison:
    if not results or np.isnan((comparison := _joined(panel, results, naive_lag)).actual).all():
        raise InputError(NOTHING_TO_SCORE)
    return comparison


def _joined(panel: Panel, results: list[FoldForecasts], naive_lag: int) -> Comparison:
    for notice in dict.fromkeys(notice for result in results for notice in result.warnings):
        notice.tell()
    windows = Windows(
        np.concatenate([result.windows.series for result in results]),
        np.concatenate([result.windows.cuts for result in results]),
    )
    width = max(result.forecast.point.shape[1] for result in results)
    forecast = stacked([resized(result.forecast, width) for result in results])
    return Comparison(panel=panel, windows=windows, forecast=forecast, naive_lag=naive_lag)


def _announce_folds(panel: Panel, cutoffs: Ints, folds: BacktestSettings) -> None:
    first, last = panel.calendar.iso(panel.calendar.times(cutoffs[[0, -1]]))
    several = f"{len(cutoffs):,} cutoffs from {first} to {last} (--folds, --step)"
    which = several if len(cutoffs) > 1 else f"one cutoff, {last} (--folds)"
    notify("folds", f"Forecasting from {which}, with {_REFITS[folds.refit]} (--refit).")
    tried = windows_at(panel, cutoffs).series
    if len(tried) and len(idle := np.setdiff1d(np.arange(len(panel)), tried)):
        notify(
            "not-backtested",
            f"Left out, with no history across any cutoff: {panel.names(idle)}.",
        )


def _plan(panel: Panel, settings: TrainSettings, given: Model | None) -> Plan:
    if given is None:
        return make_plan(panel, settings)
    with collected(forward=False):  # the model's own spans stand, so nothing is being chosen
        asked = make_plan(panel, replace(settings, horizon=settings.horizon or given.plan.horizon))
    return replace(given.plan, horizon=asked.horizon)


def _model(task: FoldTask) -> Model:
    if task.init is not None and not task.trains:
        return task.init
    known = known_at(task.panel, int(task.cutoffs[0]))
    if np.isnan(known.values).all():
        raise InputError("There is no value before the first cutoff. Use fewer --folds.")
    if not task.trains:
        return shipped_model(known, task.settings)
    from rnnforecast.forecasting.fitting import fit  # imports torch

    return fit(known, task.settings, init=task.init, progress=task.progress)


def _part_of(progress: Progress, index: int, count: int) -> Progress:
    label = f"Fold {index + 1} of {count}" if count > 1 else "Training"
    return lambda stage, done: progress(label, (index + done) / count)
