"""Fit a model: tune, choose, calibrate, score on unseen points, then refit on everything."""

import time
from dataclasses import replace

import numpy as np

from rnnforecast.core.forecaster.sizes import LEVELS
from rnnforecast.core.nn.devices import choose_device, cpu_threads
from rnnforecast.drivers.adjustment import adjust
from rnnforecast.drivers.estimation import fit_drivers
from rnnforecast.forecasting.calibration import UNCHECKED, fit_calibration
from rnnforecast.forecasting.fine_tuning import FineTuning
from rnnforecast.forecasting.holdout import HeldOutBlock, hold_out
from rnnforecast.forecasting.model import LossPoint, Model, TrainingRecord
from rnnforecast.forecasting.planning import make_plan, window_builder
from rnnforecast.forecasting.prediction import predict_at
from rnnforecast.forecasting.starting_point import starting_point
from rnnforecast.metrics.scoring import Scores, score_holdout, unscored
from rnnforecast.notices import Progress, no_progress, notify
from rnnforecast.panel import Floats, Panel
from rnnforecast.settings.model import TrainSettings


def fit(
    panel: Panel,
    settings: TrainSettings,
    *,
    init: Model | None = None,
    progress: Progress = no_progress,
) -> Model:
    began, device = time.monotonic(), choose_device(settings.device)
    start, plan = starting_point(settings, init), make_plan(panel, settings)
    # Only a network that was pretrained on the last steps alone is held to them.
    is_pretrained = start.origin == "shipped" or (init is not None and init.plan.encoded > 0)
    if start.architecture.attention or not is_pretrained:
        plan = replace(plan, encoded=0)
    holdout = hold_out(panel, plan.horizon, np.random.default_rng(settings.seed))
    drivers = fit_drivers(holdout.training, plan, settings, quietly=True) if holdout else None
    model = Model(
        settings=settings,
        plan=plan,
        architecture=start.architecture,
        members=start.members,
        calibration=UNCHECKED,
        record=TrainingRecord(started_from=start.origin),
        scores=unscored("the history is too short to hold any of it out"),
        drivers=drivers,
    )
    with cpu_threads(settings.threads):
        tuning = FineTuning(start, plan, settings, device)
        if holdout is not None:
            validation, test = holdout.validation, holdout.test
            training, checks = adjust(drivers, holdout.training).panel, _adjusted(model, validation)
            tuning.explore(training, checks, lambda done: progress("Training", 0.5 * done))
            progress("Checking", 0.5)
            tuning.judge(checks)
            model = _calibrated(replace(model, members=tuning.members()), [validation])
            model = replace(model, scores=_score(model, test))
            # The scores are taken, so the test block may now help to shape the final model.
            tuning.judge(_adjusted(model, test))
            model = _calibrated(replace(model, members=tuning.members()), [validation, test])
        drivers = fit_drivers(panel, plan, settings)
        everything = adjust(drivers, panel).panel
        tuning.refit(everything, lambda done: progress("Refitting", 0.6 + 0.4 * done))
    progress("Done", 1.0)
    if tuning.share == 0:
        kept = "shipped network" if start.origin == "shipped" else "--init model's network"
        notify("not-tuned", f"Tuning showed no gain on held-out data, so the {kept} is kept.")
    record = _record(tuning, seconds=time.monotonic() - began, device=device.type)
    return replace(model, members=tuning.members(), record=record, drivers=drivers)


def _adjusted(model: Model, block: HeldOutBlock) -> HeldOutBlock:
    adjustment = adjust(model.drivers, block.panel, block.windows, horizon=model.plan.horizon)
    return replace(block, panel=adjustment.panel)


def _calibrated(model: Model, blocks: list[HeldOutBlock]) -> Model:
    raw = replace(model, calibration=None)
    quantiles: list[Floats] = []
    actual: list[Floats] = []
    for block in blocks:
        forecast = predict_at(
            raw,
            block.panel,
            block.windows,
            levels=LEVELS,
            minimum=-np.inf,
            threads=model.settings.threads,
        )
        smooth = ~forecast.is_intermittent & (forecast.notes == "")
        quantiles.append(forecast.quantiles[smooth])
        actual.append(window_builder(model.plan, block.panel).actual(block.windows[smooth]))
    return replace(model, calibration=fit_calibration(np.vstack(quantiles), np.vstack(actual)))


def _score(model: Model, block: HeldOutBlock) -> Scores:
    windows = block.windows
    forecast = predict_at(model, block.panel, windows, threads=model.settings.threads)
    actual = window_builder(model.plan, block.panel).actual(windows)
    scores = score_holdout(block.panel, windows, actual, forecast, naive_lag=model.plan.naive_lag)
    return scores | {"series": len(np.unique(windows.series))}


def _record(tuning: FineTuning, *, seconds: float, device: str) -> TrainingRecord:
    runs = tuning.runs
    steps = sum(run.steps for run in runs)
    return TrainingRecord(
        started_from=tuning.start.origin,
        steps=steps,
        adaptation=tuning.share,
        clipped_share=sum(run.clipped for run in runs) / steps if steps else None,
        curve=tuple(
            LossPoint(step=step, training_loss=training, validation_loss=validation)
            for step, training, validation in (runs[0].curve if runs else ())
        ),
        seconds=round(seconds, 2),
        device=device,
    )
